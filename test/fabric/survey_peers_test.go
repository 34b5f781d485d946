package fabric

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/weft/weft/test/built"
)

var seededFabrics = flag.Int("fabrics", 5, "on how many seeded fabrics to compare `weft fabric check` with ibdmchk and compare-sm")

// number returns the first that a pattern captures, or 0 if it does not match.
func number(text, pattern string) int {
	match := regexp.MustCompile(pattern).FindStringSubmatch(text)
	if match == nil {
		return 0
	}
	value, _ := strconv.Atoi(match[1])
	return value
}

// seeded returns a fabric and OpenSM's flags. In turn they give routes with and
// without credit loops, and with holes.
func seeded(seed int) (spec, flags string) {
	cases := [][2]string{
		{"fat-tree:100,radix=8,levels=3,remove=4", ""},
		{"random:%d,hosts=2,degree=4", ""},
		{"fat-tree:%d,radix=12,taper=2", "-R file -U holes"},
		{"torus:5x4x3,hosts=1,remove=3", "-R nue"},
		{"dragonfly:4,remove=2", ""},
		{"fat-tree:%d,radix=16,remove=9", "-R updn"},
		{"torus:6x5,hosts=2,remove=4", "-R file -U holes"},
	}
	c := cases[seed%len(cases)]
	return strings.Replace(c[0], "%d", fmt.Sprint(24+seed), 1) + fmt.Sprint(",seed=", seed), c[1]
}

// punchHoles writes Weft's tables with a few entries for hosts left out.
func (s *site) punchHoles(seed int) {
	s.survey("0", "route", "fabric.net", "-o", "whole")
	rng := rand.New(rand.NewPCG(uint64(seed), 0))
	s.write("holes", strings.Join(slices.DeleteFunc(slices.Collect(strings.Lines(s.read("whole"))), func(line string) bool {
		// OpenSM must still reach its own host, H0.
		return strings.Contains(line, "portguid 0x0001") && !strings.Contains(line, "0x0001000000000001") && rng.IntN(40) == 0
	}), ""))
}

func TestCheckAgreesWithIbdmchkAndTheJudge(t *testing.T) {
	for seed := range *seededFabrics {
		spec, flags := seeded(seed)
		t.Run(spec, func(t *testing.T) {
			s := newSite(t).withIbsim(spec)
			if strings.Contains(flags, "holes") {
				s.punchHoles(seed)
				flags = strings.Replace(flags, "holes", filepath.Join(s.dir, "holes"), 1)
			}
			s.opensmOnce(append(strings.Fields(flags), "--maxsmps", "64", "-D", "0x43")...)
			ours := s.verdict(".")
			s.write("seen.net", s.cabling())
			s.write("seen.fts", s.tables())
			for _, source := range [][]string{{"seen.net", "seen.fts"}, {"fabric.net", "opensm.fdbs"}} {
				if v := s.verdict(source[0], "--routes", source[1]); v.Loop != ours.Loop || v.Unreachable != ours.Unreachable || v.Balance != ours.Balance {
					t.Errorf("%v give %+v, and the directory %+v", source, v, ours)
				}
			}

			s.prefix = nil
			theirs, _ := s.try("ibdmchk", "-s", "opensm-subnet.lst", "-f", "opensm.fdbs", "-m", "opensm.mcfdbs") // it crashes after its verdict
			if missing := number(theirs, `Found (\d+) missing paths`); missing != ours.Unreachable || number(theirs, `(?:Scanned|out of):(\d+)`) != ours.Pairs {
				t.Errorf("we find %+v, and ibdmchk:\n%s", ours, theirs)
			}
			// With paths missing, ibdmchk gives no verdict on loops.
			if ours.Unreachable == 0 && (strings.Contains(theirs, "Found credit loop") != ours.Loop || strings.Contains(theirs, "no credit loops found") == ours.Loop) {
				t.Errorf("we find %+v, and ibdmchk:\n%s", ours, theirs)
			}

			script, err := filepath.Abs("../../bench/compare-sm")
			s.check(err)
			judged := s.run("python3", "-B", script, "fabric.net", "--judge", "--opensm="+flags)
			broken := slices.ContainsFunc(ours.Findings, func(f struct{ Severity, Kind, Text string }) bool {
				return f.Kind == "unreachable" && f.Severity != "note"
			})
			if strings.Contains(judged, "a credit loop") != ours.Loop || number(judged, `(\d+) broken`) > 0 != broken || number(judged, `busiest_link (\d+)`) != int(ours.Balance.Busiest) {
				t.Errorf("we find %+v, and the judge:\n%s", ours, judged)
			}
			t.Logf("OpenSM %q: credit loop %v, %d of %d pairs unreachable, busiest link %v", strings.Split(flags, " -U")[0], ours.Loop, ours.Unreachable, ours.Pairs, ours.Balance.Busiest)
		})
	}
}

// Switches with SHARP hold an adapter, so traffic starts at spines too, and
// OpenSM's shortest routes then turn from down to up.
func TestOpenSMsLoopIsFoundAndItsTablesReplaced(t *testing.T) {
	var file strings.Builder
	for leaf := range 6 {
		fmt.Fprintf(&file, "Switch 12 \"leaf%d\"\n", leaf)
		for spine := range 4 {
			fmt.Fprintf(&file, "[%d] \"H%d\"[1]\n[%d] \"spine%d\"[%d]\n", spine+1, 4*leaf+spine, spine+5, spine, leaf+1)
		}
	}
	for i := range 24 {
		fmt.Fprintf(&file, "Ca 1 \"H%d\"\n", i)
	}
	for spine := range 4 {
		fmt.Fprintf(&file, "Switch 12 \"spine%d\"\n[12] \"sharp%[1]d\"[1]\nCa 1 \"sharp%[1]d\"\n", spine)
	}
	s := newSite(t).withIbsim(file.String())
	s.opensmOnce("-D", "0x43")
	s.contains(s.survey("3", "check", "."), "error: credit-loop", `then on towards "sharp`)
	s.contains(s.survey("0", "route", ".", "-o", "better"), "credit loop", "The tables of auto")

	for _, manager := range [][]string{{"opensm"}, {weft, "sm"}} {
		s.opensmOnce()
		s.run(append(manager, "-o", "-f", filepath.Join(s.dir, "log"), "-R", "file", "-U", filepath.Join(s.dir, "better"))...)
		s.witness()
		s.write("seen.net", s.cabling())
		s.write("seen.fts", s.tables())
		s.contains(s.survey("0", "diff", "seen.net", "seen.net", "--old-routes", "better", "--new-routes", "seen.fts"), "Nothing changed")
	}
}

func TestOpenSMLoadsTablesMadeBeforeAnyLID(t *testing.T) {
	s := newSite(t).withIbsim("random:14,hosts=2")
	s.survey("0", "route", "random:14,hosts=2", "-o", "tables")
	s.opensmOnce("-R", "file", "-U", filepath.Join(s.dir, "tables"))
	s.witness()
	s.write("seen.fts", s.run("dump_fts"))
	s.contains(s.survey("2", "diff", "fabric.net", "fabric.net", "--old-routes", "tables", "--new-routes", "seen.fts"), "Ports with another LID", "moved       0 of 756")
}

// slurmScript starts a second controller in the rig, whose nodes are the fabric's hosts.
const slurmScript = `set -e
sed -e "/^NodeName=/d; s|$RIG_DIR|$PWD|" "$SLURM_CONF" >slurm.conf
printf '%s\n' SlurmctldPort=6900 TopologyPlugin=topology/tree >>slurm.conf
for i in $(seq 0 59); do echo "NodeName=H$i NodeAddr=127.0.0.1 Port=$((7000 + i))"; done >>slurm.conf
mkdir state
export SLURM_CONF=$PWD/slurm.conf
slurmctld -D -c >slurmctld.log 2>&1 &
trap "kill $!" EXIT
until ss -Hltn 'sport = 6900' | grep -q .; do kill -0 $!; sleep 0.05; done
scontrol show topology`

func TestSlurmctldAcceptsTheTopology(t *testing.T) {
	s := newSite(t)
	built.Needs(t, "slurmctld")
	built.Lacking(t, exec.Command("unshare", "--net", "--mount", "--pid", "--fork", "true").Run())
	s.survey("0", "export", "fat-tree:60,radix=8,rails=2,taper=3", "-o", "topology.conf")
	rig, err := filepath.Abs("../rigs/slurm-cluster")
	s.check(err)
	s.env = append(s.env, "RIG_NODES=1")
	shown, _ := s.try(rig, "bash", "-c", slurmScript)
	s.contains(shown+s.read("slurmctld.log"),
		"SwitchName=leaf2 Level=0 LinkSpeed=1 Nodes=H[6-11]", "SwitchName=level1-1 Level=1 LinkSpeed=1 Nodes=H[0-11] Switches=leaf[1-2]",
		"SwitchName=level2-1 Level=2 LinkSpeed=1 Nodes=H[0-59]")
	if complaint := regexp.MustCompile(`(?im)^.*(fatal|(error|warning).*\b(topolog|switch)).*$`).FindString(s.read("slurmctld.log")); complaint != "" {
		t.Error(complaint)
	}
}
