package fabric

import (
	"strings"
	"testing"
)

func TestARunningManagerIsReadWithItsLanesAndDrains(t *testing.T) {
	s := newSite(t).withSim("torus:5x5,hosts=1")
	s.contains(s.survey("1", "check", "sm"), "no manager of this user listens")
	s.start(weft, "sm", "-Q", "-R", "dfsssp", "-D", "0x43").awaitLog("SUBNET UP", 1)
	s.contains(s.survey("0", "check", "sm"), "those in force", "no credit loop")
	s.survey("0", "export", "sm", "-o", "first.json")
	if output := s.survey("0", "what-if", "sm", "S0/2"); strings.Contains(output, "would replace") {
		t.Errorf("the manager's own routes are not kept:\n%s", output)
	}

	// The same routes are safe only with the dumps of their lanes.
	s.await("the dumps", func() bool { return s.read("opensm-sl2vl.dump") != "" })
	s.contains(s.survey("0", "check", "."), "no credit loop")
	s.contains(s.survey("3", "check", "opensm-subnet.lst", "--routes", "opensm.fdbs"), "error: credit-loop", "--path-sl")
	s.contains(s.survey("0", "diff", ".", "sm"), "Nothing changed")

	s.operate("drain", "S0/2")
	s.contains(s.survey("0", "check", "sm"), `"S0"[2] - "S5"[2] is drained`)
	s.contains(s.survey("2", "diff", "first.json", "sm"), "moved")
}
