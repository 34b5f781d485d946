package sm_test

import (
	"fmt"
	"maps"
	"strings"
	"testing"
	"time"

	"github.com/weft/weft/internal/ib/mad"
	"github.com/weft/weft/internal/ib/manager/subnet"
)

const tree = "fat-tree:32,radix=8,levels=2" // leaves S0 to S7, with hosts on ports 1 to 4

// cabled describes a fabric by links such as "H1:1-S1:3@4xNDR". Names start
// with H, S or R for their type, and the manager is on the first adapter.
func cabled(links ...string) string {
	var order []string
	lines := map[string]string{}
	for _, link := range links {
		link, rate, _ := strings.Cut(link+"@4xEDR", "@")
		rate, _, _ = strings.Cut(rate, "@")
		words := strings.FieldsFunc(link, func(r rune) bool { return r == ':' || r == '-' })
		for _, end := range [][]string{words, {words[2], words[3], words[0], words[1]}} {
			if lines[end[0]] == "" {
				order = append(order, end[0])
				lines[end[0]] = fmt.Sprintf("\n%s %q\n", map[byte]string{'H': "Ca 2", 'R': "Rt 2", 'S': "Switch 12"}[end[0][0]], end[0])
			}
			lines[end[0]] += fmt.Sprintf("[%s] %q[%s] # %s\n", end[1], end[2], end[3], rate)
		}
	}
	var text string
	for _, name := range order {
		text += lines[name]
	}
	return text
}

func TestShapesComeUp(t *testing.T) {
	for name, fabric := range map[string]string{
		"back to back":       cabled("H1:2-H2:1"),
		"both ports looped":  cabled("H1:1-H1:2"),
		"one switch":         cabled("H1:1-S1:1", "H2:1-S1:2"),
		"two-port adapters":  cabled("H1:1-S1:1", "H1:2-S2:1", "H2:1-S1:2", "H2:2-S2:2", "S1:3-S2:3"),
		"router":             cabled("H1:1-S1:1", "R1:2-S1:2"),
		"parallel cables":    cabled("H1:1-S1:1", "H2:1-S2:1", "S1:2-S2:3", "S1:3-S2:2"),
		"switch into itself": cabled("H1:1-S1:1", "S1:2-S1:3"),
		"only switches":      cabled("S1:1-S2:1", "S2:2-S3:1", "S3:2-S1:2"),
		"second subnet":      cabled("H1:1-S1:1", "H2:1-S1:2", "H2:2-S2:1"),
		"fat tree":           tree,
		"torus":              "torus:4x4x3",
	} {
		t.Run(name, func(t *testing.T) {
			if r := up(t, fabric); len(r.warnings) > 0 {
				t.Errorf("warnings: %q", r.warnings)
			}
		})
	}
}

func TestManagerOnASwitch(t *testing.T) {
	r := newRig(t, tree, 1)
	r.start(r.at("S9", 0), nil)
	r.settle()
	r.Unplug(r.at("S9", 1))
	r.settle()
}

func TestEverySpeedIsRecognised(t *testing.T) {
	for _, rate := range []string{"1xSDR", "4xDDR", "8xQDR", "12xFDR", "4xEDR", "2xHDR", "4xNDR", "4xXDR"} {
		s := up(t, cabled("H1:1-S1:1@"+rate)).snapshot
		if got := s.Fabric.Ports[s.Self].Rate.String(); got != rate {
			t.Errorf("a link at %s was taken for %s", rate, got)
		}
	}
}

func TestLinksGetWhatBothEndsSupport(t *testing.T) {
	r := newRig(t, tree, 1)
	r.options.Ports.MaxVLs = 3
	r.device("H1").Port(1).Set(mad.PortMTUCap, 3)
	r.info(r.peer(r.at("H2", 1))).Set(mad.PortVLCap, 2)
	r.policy.Quirks, _ = subnet.ParseQuirks("quirks", fmt.Sprintf("guid=%#x max_mtu=2048 max_vls=1", r.device("H3").Info.GUID))
	r.start(r.origin, nil)
	r.settle()
	for name, want := range map[string][2]uint32{"H0": {5, 3}, "H1": {3, 3}, "H2": {5, 2}, "H3": {4, 1}} {
		info := r.device(name).Port(1)
		if got := [2]uint32{info.Get(mad.PortNeighborMTU), info.Get(mad.PortOperationalVLs)}; got != want {
			t.Errorf("%s has MTU and lanes %v, want %v", name, got, want)
		}
	}
}

func TestLIDsSurviveAPowerCut(t *testing.T) {
	for lmc := range uint8(3) {
		first := newRig(t, tree, 1)
		first.options.LMC = lmc
		first.start(first.origin, nil)
		first.settle()

		// The manager moves, and one host is late.
		second := newRig(t, tree, 2)
		second.options.LMC = lmc
		late, leaf := second.at("H5", 1), second.peer(second.at("H5", 1))
		second.Unplug(late)
		second.start(second.at("H20", 1), first.book)
		second.settle()
		second.Plug(late, leaf, edr)
		second.settle()
		if !maps.Equal(first.lids(), second.lids()) {
			t.Errorf("LMC %d: LIDs were %v, and are %v", lmc, first.lids(), second.lids())
		}
	}
}

func TestTakingOverARunningFabricWritesNothing(t *testing.T) {
	for _, fabric := range []string{tree, "random:20,hosts=3,degree=4"} {
		r := up(t, fabric)
		lids := r.lids()
		// Not even a book that disagrees may move a port that is in use.
		r.book = subnet.LIDBook{r.Fabric().Ports[r.at("H3", 1)].GUID: {First: 900, Last: 900}}
		r.options.Reregister = false
		r.restart()
		r.settle()
		if sets := r.Counters().Sets; sets != 0 || !maps.Equal(lids, r.lids()) {
			r.fatalf("%s: %d writes; LIDs were %v, and are %v", fabric, sets, lids, r.lids())
		}
	}
}

func TestReassignLIDs(t *testing.T) {
	r := newRig(t, tree, 1)
	guid := r.Fabric().Ports[r.at("H3", 1)].GUID
	r.start(r.origin, subnet.LIDBook{guid: {First: 900, Last: 900}})
	if r.settle(); r.device("H3").Port(1).LID() != 900 {
		t.Fatal("the book was not followed")
	}
	r.options.ReassignLIDs = true
	r.restart()
	if r.settle(); r.snapshot.LIDs.Top() != 32+12 {
		t.Errorf("the top LID is %d", r.snapshot.LIDs.Top())
	}
}

func TestKilledAtAnyMoment(t *testing.T) {
	lids := up(t, tree).lids()
	for after := time.Duration(0); after < 4*time.Millisecond; after += 37 * time.Microsecond {
		r := newRig(t, tree, 1)
		r.start(r.origin, nil)
		r.run(after)
		r.book = nil // it never reached the disk
		r.restart()
		if r.settle(); !maps.Equal(lids, r.lids()) {
			r.fatalf("killed after %v: LIDs are %v, not %v", after, r.lids(), lids)
		}
	}
}

func TestRequestsInFlightAreBounded(t *testing.T) {
	r := newRig(t, "fat-tree:648", 1)
	r.options.Window = 16
	slow := r.device("S3")
	r.policy.Quirks, _ = subnet.ParseQuirks("quirks", fmt.Sprintf("guid %#x max_smps 1", slow.Info.GUID))
	flying := map[uint32]string{}
	most := map[string]int{}
	r.start(r.origin, nil)
	r.onReceive = func(d *mad.Datagram) { delete(flying, d.TID()) }
	r.onSend = func(d *mad.Datagram) {
		if flying[d.TID()] = ""; d.Attr() != mad.AttrNodeInfo {
			flying[d.TID()] = fmt.Sprintf("%d", d.Path())
		}
		counts := map[string]int{"all": len(flying)}
		for _, path := range flying {
			counts[path]++
		}
		for path, count := range counts {
			most[path] = max(most[path], count)
		}
	}
	r.settle()
	single := 0
	for path, count := range most {
		if path != "" && path != "all" && count > 4 {
			t.Errorf("%d requests at once to %s", count, path)
		}
		if strings.Count(path, " ") == 2 && count == 1 { // a leaf is three hops away
			single++
		}
	}
	if most["all"] != 16 || single != 1 {
		t.Errorf("%d requests at once, and %d leaves with one at a time; want 16 and 1", most["all"], single)
	}
}

func TestLossNarrowsTheWindow(t *testing.T) {
	average := func(loss float64) float64 {
		r := newRig(t, "fat-tree:648", 1)
		r.Faults.Loss = loss
		sent, sum := map[uint32]time.Duration{}, 0
		r.start(r.origin, nil)
		r.onReceive = func(d *mad.Datagram) { delete(sent, d.TID()) }
		r.onSend = func(d *mad.Datagram) {
			maps.DeleteFunc(sent, func(_ uint32, at time.Duration) bool { return r.Now() >= at+r.options.Timeout })
			sent[d.TID()] = r.Now()
			sum += len(sent)
		}
		r.settle()
		return float64(sum) / float64(r.Counters().Sent)
	}
	if clean, lossy := average(0), average(0.02); clean < 48 || lossy > clean/2 {
		t.Errorf("on average %.0f requests in flight without loss, and %.0f with", clean, lossy)
	}
}
