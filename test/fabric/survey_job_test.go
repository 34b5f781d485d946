package fabric

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

type loadResult struct {
	Busiest   float64
	Placement struct {
		Busiest float64
		Flags   string
	}
}

// The heat example exchanges halos on a grid of 6 by 6 ranks. Each has a host of
// its own, with a daemon that a stand-in for ssh starts here.
func TestARecordedHaloExchangeIsPlacedBetter(t *testing.T) {
	const tapered, hosts = "fat-tree:36,radix=12,taper=3", 36
	s := newSite(t)
	s.check(exec.Command("go", "build", "-buildvcs=false", "-o", s.dir, "../../examples/heat").Run())
	shell, err := filepath.Abs("../../cmd/weft/testdata/remote-shell")
	s.check(err)
	s.env = append(s.env, "LOGINS=/dev/null")
	record := func(profile, flags string) string {
		args := append([]string{weft, "run", "--mca", "launch_agent", shell, "-iface", "lo", "--profile", profile}, strings.Fields(flags)...)
		return s.run(append(args, filepath.Join(s.dir, "heat"), "600", "10")...)
	}
	load := func(profile string, flags ...string) (r loadResult) {
		s.check(json.Unmarshal([]byte(s.survey("0", append([]string{"load", tapered, "--json", "--traffic", profile}, flags...)...)), &r))
		return r
	}
	var scattered strings.Builder
	for _, host := range rand.New(rand.NewPCG(1, 0)).Perm(hosts) {
		fmt.Fprintf(&scattered, "H%d slots=1\n", host)
	}
	s.write("random.hosts", scattered.String())

	answer := record("before", "--hostfile random.hosts")
	before := load("before", "-o", "better.hosts")
	s.contains(record("after", before.Placement.Flags), answer)
	after := load("after")
	t.Logf("the busiest link carries %v bytes, and %v when placed as suggested", before.Busiest, after.Busiest)
	if after.Busiest != before.Placement.Busiest || after.Busiest == 0 || 2*after.Busiest > before.Busiest {
		t.Errorf("%v were foreseen", before.Placement.Busiest)
	}
}

func TestRanksThatWentRoundTheHostsAreRegrouped(t *testing.T) {
	s := newSite(t)
	for step, want := range map[int]string{1: "--hostfile hosts -n 32", 8: "--hostfile hosts --map-by node -n 32"} {
		matrix := "weft-traffic 1\n"
		for rank := range 32 {
			matrix += fmt.Sprintf("rank %d H%d\n", rank, rank%8)
		}
		for rank := range 32 {
			matrix += fmt.Sprintf("flow %d %d 1000 1\n", rank, (rank+step)%32)
		}
		s.write("job", matrix+"end\n")
		s.contains(s.survey("0", "load", "fat-tree:8,radix=4", "--traffic", "job", "-o", "hosts", "--json"), want)
		s.contains(s.read("hosts"), "\nH7 slots=4\n")
	}
}
