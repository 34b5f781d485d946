package fabric

import (
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
)

const (
	tree = "fat-tree:32,radix=8,levels=2"
	up   = "SUBNET UP:"
)

func TestBringUpAndRepairUnderIbsim(t *testing.T) {
	s := newSite(t).withIbsim(tree)
	m := s.start(weft, "sm", "-s", "0", "-p", "7", "--record", "events", "--api_socket", "api")
	m.awaitLog(up, 1)
	s.witness()
	s.contains(s.on("H17").run("sminfo"), "priority 7", "SMINFO_MASTER")
	before := s.cabling()

	for _, change := range []struct {
		command, node, port string
		links               float64
	}{
		{"Unlink", "S1", "[5]", 63}, {"Unlink", "H9", "", 62}, {"Unlink", "S10", "", 54},
		{"ReLink", "S1", "[5]", 55}, {"ReLink", "H9", "", 56}, {"ReLink", "S10", "", 64},
	} {
		s.tell(`%s "%s"%s`, change.command, s.id(change.node), change.port)
		// The count is of a fabric whose routes are written, however many sweeps that took.
		s.await(fmt.Sprint(change), func() bool { return s.metric(s.metrics("api"), "weft_sm_links") == change.links })
		s.witness()
	}
	if diff := cmp.Diff(before, s.cabling()); diff != "" {
		t.Errorf("LIDs changed:\n%s", diff)
	}
	m.stop()
	if left, _ := filepath.Glob(filepath.Join(s.dir, "sys-*")); len(left) > 0 {
		t.Errorf("left behind: %v", left)
	}

	replayed := quietSite(t).run(weft, "sm", "replay", filepath.Join(s.dir, "events"))
	s.contains(replayed, regexp.MustCompile(up+".*").FindAllString(m.log(), -1)...)
	s.contains(replayed, "are the same as in the recorded run")
}

func TestUnusualNodesUnderIbsim(t *testing.T) {
	t.Parallel()
	for fabric, want := range map[string]string{
		"Ca 2 \"H0\"\n[1] \"H1\"[2]\n\nCa 2 \"H1\"\n": "1 active",
		"Ca 2 \"H0\"\n[1] \"S\"[1]\n[2] \"S\"[2]\n\nCa 2 \"H1\"\n[1] \"S\"[3]\n[2] \"S\"[4]\n\nRt 1 \"R\"\n[1] \"S\"[5]\n\nSwitch 8 \"S\"\n": "2 adapters, 1 routers",
	} {
		s := quietSite(t).withIbsim(fabric)
		s.contains(s.run(weft, "sm", "-o", "-f", "weft.log", "-l", "2"), want)
		s.witness()
	}
}

func TestIbdmchkAcceptsTheDumps(t *testing.T) {
	for _, spec := range []string{tree, "torus:4x4x3,hosts=2", "dragonfly:4,hosts=2,global=2", "random:24,hosts=2,degree=4"} {
		t.Run(spec, func(t *testing.T) {
			s := newSite(t).withIbsim(spec)
			s.once("-D", "0x43")
			s.witness()
			s.prefix = nil
			// It crashes after its verdict, so its status means nothing.
			verdict, _ := s.try("ibdmchk", "-s", "opensm-subnet.lst", "-f", "opensm.fdbs", "-m", "opensm.mcfdbs", "-a")
			if s.contains(verdict, "no credit loops found"); strings.Contains(verdict, "-E-") {
				t.Errorf("ibdmchk:\n%s", verdict)
			}
		})
	}
}

func TestALiveMasterIsLeftAlone(t *testing.T) {
	s := newSite(t).withIbsim(tree)
	opensm := s.start("opensm", "-s", "0")
	s.awaitActive()
	state := func() string { return s.cabling() + s.tables() + s.run("smpquery", "-D", "portinfo", "0,1,2", "1") }
	before := state()

	// The master's questions to each of these may arrive while it ends.
	for range 25 {
		output, status := s.on("H20").try(weft, "sm", "-o", "-r", "-l", "2", "-f", "weft.log")
		if s.contains(output, `"H0"[1]`, "writing nothing"); status != 1 {
			t.Fatalf("exit status %d", status)
		}
	}
	s.write("fast.conf", "sminfo_polling_timeout 100\npolling_retry_number 200\n") // many polls, and a busy master is not taken for dead
	m := s.on("H20").start(weft, "sm", "-F", "fast.conf")
	m.awaitLog("standing by", 1)
	s.contains(s.run("sminfo", "-D", "0,1,5,6,1"), "SMINFO_STANDBY")
	if state() != before {
		t.Error("the fabric was written to")
	}
	opensm.stop()
	m.awaitLog(up, 1)
	s.witness()
}

func TestOpenSMStandsByUnderWeft(t *testing.T) {
	s := newSite(t).withIbsim(tree)
	m := s.start(weft, "sm")
	m.awaitLog(up, 1)
	s.on("H20").start("opensm")
	s.await("OpenSM to stand by", func() bool {
		role, _ := s.try("sminfo", "-D", "0,1,5,6,1")
		return strings.Contains(role, "SMINFO_STANDBY")
	})
	s.contains(s.run("sminfo"), "SMINFO_MASTER")
	s.witness()
}

func TestPortsAndKeysAgreeWithOpenSM(t *testing.T) {
	t.Parallel()
	const host = "0x0001000000000003" // H1
	for name, c := range map[string]struct {
		text  string
		flags []string
	}{
		"no default rule": {"a=0x10: ALL_CAS=full; b=0x8020, defmember=full: " + host + ", ALL_SWITCHES=limi;\n", nil},
		"merged and generated": {"Default=0x7fff , ipoib : ALL=full ;\nauto: " + host + ";\nx=0x300: ALL=full;\n" +
			"x=0x300: " + host + "=limited;\nauto2 : SELF=full;\n", nil},
		"order":                   {"a=0x3: ALL=full;\nb=0x1000: ALL;\nc=0x201: ALL=full;\nd=0x101: ALL_CAS;\n", nil},
		"first index":             {"Default: ALL, SELF=full;\nfirst=0x44,indx0: " + host + "=full;\n", nil},
		"both":                    {"Default=0x7fff: ALL=both;\nb=0x5,defmember=both: ALL_CAS;\n", []string{"-W"}},
		"both, overridden":        {"a=0x1: ALL=full, " + host + "=limited;\nb=0x2: ALL=both, ALL_CAS=full;\n", []string{"-W"}},
		"first index, overridden": {"a=0x5,indx0: ALL;\na=0x5: " + host + "=full;\n", nil},
		"groups":                  {"Default=0x7fff,ipoib:\n mgid=ff12:401b::0707,sl=1 # a group\n ALL=full;\n", nil},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			var results [2][]string
			for i, run := range []func(*site, ...string){(*site).opensmOnce, (*site).once} {
				s := quietSite(t).withIbsim(tree)
				s.write("partitions.conf", c.text)
				run(s, append([]string{"-P", "partitions.conf"}, c.flags...)...)
				for _, port := range [][]string{{"0", "1"}, {"0,1", "0"}, {"0,1", "2"}, {"0,1", "5"}, {"0,1,2", "1"}, {"0,1,3", "1"}} {
					keys := regexp.MustCompile(`0x\w{4}`).FindAllString(s.run("smpquery", "-D", "pkeys", port[0], port[1]), -1)
					if name == "both, overridden" { // OpenSM leaves index 0 empty if the default key is only limited
						slices.Sort(keys)
					}
					info := regexp.MustCompile(`(?m)^(Lid|SMLid|LinkWidthEnabled|LinkSpeed\w*Enabled):.*`).
						ReplaceAllString(s.run("smpquery", "-D", "portinfo", port[0], port[1]), "")
					results[i] = append(results[i], fmt.Sprint(port, slices.Compact(keys)), info)
				}
			}
			if diff := cmp.Diff(results[0], results[1]); diff != "" {
				t.Errorf("-OpenSM +Weft:\n%s", diff)
			}
		})
	}
}

func TestDroppedAttributesUnderIbsim(t *testing.T) {
	s := newSite(t).withIbsim(tree)
	s.write("partitions.conf", "a=0x10: ALL=full;\n")
	s.tell(`Error "%s" 100 17`, s.id("H5")) // NodeInfo
	s.tell(`Error "%s" 100 22`, s.id("H9")) // P_KeyTable
	s.await("ibsim", func() bool {
		_, status := s.try("smpquery", "-D", "pkeys", "0,1,5,3,2")
		return status != 0
	})
	output, status := s.try(weft, "sm", "-o", "-f", "weft.log", "-P", "partitions.conf")
	if s.contains(output, `"S1"[2] is left out`, `"H9"[1]`, "P_KeyTable", "30 adapters"); status != 2 {
		t.Errorf("exit status %d", status)
	}
}

func TestSIGKILLLeavesUsableState(t *testing.T) {
	t.Parallel()
	for delay := 5 * time.Millisecond; delay < 200*time.Millisecond; delay *= 2 {
		s := quietSite(t).withIbsim("fat-tree:288")
		m := s.start(weft, "sm")
		time.Sleep(delay)
		m.signal(syscall.SIGKILL)
		_ = m.Wait()
		book := s.read("guid2lid")
		s.once()
		if s.witness(); book != "" && book != s.read("guid2lid") {
			t.Errorf("killed after %v: guid2lid changed", delay)
		}
	}
}
