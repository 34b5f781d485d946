package cluster

import (
	"fmt"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/weft/weft/test/built"
)

// An act is some lines of a script, and patterns that their output must have, or after
// ! must not. Acts share a rig, since starting one takes longer than most of them.
type act struct {
	name, script string
	want         []string
}

func perform(t *testing.T, name string, acts []act) map[string]string {
	t.Helper()
	path := rig(t, name)
	script := "T=" + compile(t, "traffic.c") + "\n"
	t.Parallel()
	for _, a := range acts {
		script += fmt.Sprintf("echo '== %s'\n%s\n", a.name, a.script)
	}
	output, _ := built.Outcome(t, command(t, 8*time.Minute, "env", "RIG_TIMEOUT=450", path, "bash", "-c", "exec 2>&1\n"+script))
	said := map[string]string{}
	for _, a := range acts {
		_, rest, _ := strings.Cut(output, "== "+a.name+"\n")
		said[a.name], _, _ = strings.Cut(rest, "\n== ")
		for _, want := range a.want {
			pattern, unwanted := strings.CutPrefix(want, "!")
			if regexp.MustCompile(pattern).MatchString(said[a.name]) == unwanted {
				t.Errorf("%s: want %q in\n%s", a.name, want, said[a.name])
			}
		}
	}
	t.Log(output)
	return said
}

const right = "traffic is right"

func TestTCPFindsItsWay(t *testing.T) {
	const run = "mpirun -H node1:2,node2:2,node3:1 --display transports "
	perform(t, "ssh-cluster", []act{
		{"mixed with shared memory", run + "$T", []string{right, "2 ranks on node2 reach each other by shm", `on node\d by tcp, at 10\.78\.0\.\d`, "!RDMA"}},
		{
			// Each host has the same docker0, and a subnet that leads nowhere.
			"interfaces that mislead", `for i in 1 2 3; do on-node node$i sh -ec "
				ip link add docker0 type bridge; ip addr add 172.17.0.1/16 dev docker0
				ip link add a0 index 1000 type veth peer name a1; ip addr add 10.1.0.$i/24 dev a0
				ip link set a1 master docker0; for l in docker0 a0 a1; do ip link set \$l up; done
				real=\$(ip -o -4 addr show to 10.78.0.0/24 | cut -d' ' -f2); ip addr add fd00::$i/64 dev \$real nodad"; done
			` + run + "--mca btl_tcp_if_exclude 10.78.0.0/24 $T",
			[]string{right, "by tcp, at fd00::", "!at (10|172)"},
		},
		{"IPv4 first", run + "$T", []string{right, `by tcp, at 10\.78\.0\.`}},
		{"a range of ports", run + "--mca tcp_ports 40000-40000 $T", []string{"TCP ports 40000 to 40000 are all taken"}},
		{"no address", run + "--mca btl_tcp_if_include ib9 $T", []string{"cannot reach rank . on node.: it has no network address"}},
		{"no transport", run + "--mca btl self,sm $T", []string{"no transport reaches the other ranks"}},
		{"no device", "mpirun -n 2 --mca btl self,openib $T", []string{"this host has no RDMA device"}},
	})
}

// testBinary builds a package's tests for a rig that is too slow to compile them.
func testBinary(t *testing.T, pkg string) string {
	t.Helper()
	tree(t)
	binary := filepath.Join(built.Scratch, filepath.Base(pkg)+".test")
	if _, err := built.Tool("env", "CGO_ENABLED=0", "go", "test", "-c", "-o", binary, "../../"+pkg); err != nil {
		t.Fatal(err)
	}
	return binary
}

func TestVerbs(t *testing.T) {
	rig(t, "rxe-guest")
	const (
		run      = "mpirun -n 3 --display transports --mca btl self,verbs "
		byVerbs  = "by verbs, from rxe0:1 with GID index 1"
		counters = "; rdma statistic show link rxe0/1"
	)
	said := perform(t, "rxe-guest", []act{
		{"before", "rdma statistic show link rxe0/1", nil},
		{"from C", run + "$T" + counters, []string{right, byVerbs, "!tcp"}},
		{"the transport suite", testBinary(t, "internal/msg/comm") + " -test.v -test.run Transport -transports verbs", []string{"PASS: TestTransport.*/verbs", "(?m)^PASS$"}},
		{"windows", testBinary(t, "internal/msg/rma") + " -test.v -test.run RDMA -verbs", []string{"PASS: TestRDMA", "(?m)^PASS$"}},
		{"symmetric memory", testBinary(t, "internal/msg/pgas") + " -test.v -test.run RDMA -test.timeout 2m -verbs", []string{"PASS: TestRDMA", "(?m)^PASS$"}},
		{"choices", run + "--mca verbs_device rxe0:1 --mca verbs_gid_index 1 --mca verbs_pkey 0x7fff --mca verbs_service_level 3 $T", []string{right}},
		{"a wrong device", run + "--mca btl_openib_if_include mlx5_0 $T", []string{`verbs_device mlx5_0 names no active port among \[rxe0:1\]`}},
		{"a wrong partition", run + "--mca verbs_pkey 0x8001 $T", []string{"rxe0:1 is not in partition 0x8001"}},
		{"a wrong GID", run + "--mca verbs_gid_index 9 $T", []string{"rxe0:1 has no GID of index 9"}},
		{
			"falling back", "(ulimit -l 64; setpriv --bounding-set -ipc_lock mpirun -n 2 --mca btl ^sm $T)",
			[]string{right, "uses TCP and not RDMA to reach rank . on guest: .*locked memory is limited to 64 KiB"},
		},
		{"little locked memory", "(ulimit -l 3600; setpriv --bounding-set -ipc_lock " + run + "$T)", []string{right, byVerbs}},
		{
			"mixed with shared memory", rig(t, "slurm-cluster") + " srun --mpi=pmi2 -N 2 -n 4 -O env WEFT_DISPLAY_TRANSPORTS=true $T",
			[]string{right, "reach each other by shm", `on node\d by verbs`, "!tcp"},
		},
	})
	count := func(act, counter string) int {
		n, _ := strconv.Atoi(regexp.MustCompile(` ` + counter + ` (\d+)|$`).FindStringSubmatch(said[act])[1])
		return n
	}
	// The large messages alone are 5,000 packets, and would be as many sends without RDMA.
	packets, sends := count("from C", "sent_pkts")-count("before", "sent_pkts"), count("from C", "rdma_sends")-count("before", "rdma_sends")
	if packets < 5000 || sends == 0 || sends > packets/4 {
		t.Errorf("the device counted %d packets and %d sends", packets, sends)
	}
}
