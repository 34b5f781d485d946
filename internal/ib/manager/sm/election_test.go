package sm_test

import (
	"maps"
	"testing"
	"time"

	"github.com/weft/weft/internal/ib/mad"
	"github.com/weft/weft/internal/ib/manager/sm"
)

func TestNothingIsWrittenUnderALiveMaster(t *testing.T) {
	r := newRig(t, tree, 1)
	r.options.SweepOnTrap = false // so that changes stay unacknowledged, and tempting
	master := r.start(r.origin, nil)
	r.settle()
	lids := r.lids()
	r.Reboot(r.node("H9"))

	r.options.Priority, r.options.SweepOnTrap = 15, true
	second := r.start(r.at("H20", 1), nil)
	r.run(time.Minute)
	if r.warned(`"H0"[1]`, "standing by"); second.State() != mad.SMStandby || second.Counters().Sets != 0 {
		r.fatalf("state %d after %d writes", second.State(), second.Counters().Sets)
	}

	r.kill(master)
	r.run(5 * time.Second)
	if r.settle(); !maps.Equal(lids, r.lids()) {
		t.Errorf("LIDs were %v, and are %v", lids, r.lids())
	}
}

func TestOneOfTwoNewManagersWins(t *testing.T) {
	r := newRig(t, tree, 1)
	low := r.start(r.origin, nil)
	r.options.Priority = 1
	high := r.start(r.at("H20", 1), nil)
	r.run(10 * time.Second)
	if r.settle(); high.State() != mad.SMMaster || low.State() != mad.SMStandby || low.Counters().Sets != 0 {
		r.fatalf("states %d and %d, and %d writes by the loser", high.State(), low.State(), low.Counters().Sets)
	}
}

func TestTwoRunningSubnetsMerge(t *testing.T) {
	r := newRig(t, cabled("H1:1-S1:1", "H2:1-S1:2", "H3:1-S2:1", "H4:1-S2:2"), 1)
	r.options.SweepInterval = 10 * time.Second
	a, b := r.start(r.at("H1", 1), nil), r.start(r.at("H3", 1), nil)
	r.run(time.Second)
	r.Plug(r.at("S1", 5), r.at("S2", 5), edr)
	r.run(time.Minute)
	if a.State() == b.State() {
		r.fatalf("both are in state %d", a.State())
	}
	if a.State() == mad.SMMaster {
		r.manager = a
	}
	r.settle()
	r.warned("moves from LID")
}

func TestSMInfoIsAnswered(t *testing.T) {
	r := newRig(t, tree, 1)
	r.options.Priority = 9
	r.start(r.origin, nil)
	r.settle()
	var answers []mad.Datagram
	r.onSend = func(d *mad.Datagram) { answers = append(answers, *d) }
	for _, attr := range []mad.Attr{mad.AttrSMInfo, mad.AttrSMInfo, mad.AttrLFT} {
		ask := mad.Datagram{LID: 17}
		ask.Init(mad.ClassLIDRouted, mad.Get, attr, 0, 5)
		r.step(r.manager, sm.Event{Packet: &ask})
	}
	first, second := mad.ParseSMInfo(answers[0].Data()), mad.ParseSMInfo(answers[1].Data())
	want := mad.SMInfo{GUID: r.Fabric().Ports[r.origin].GUID, Key: sm.PublicKey, Activity: first.Activity, Priority: 9, State: mad.SMMaster}
	if first != want || second.Activity == first.Activity || answers[0].LID != 17 || answers[0].Method() != mad.GetResp {
		t.Errorf("answered %+v and then %+v, want %+v", first, second, want)
	}
	if answers[2].Status() != mad.StatusUnsupported {
		t.Errorf("status %#x for an attribute that a manager lacks", answers[2].Status())
	}
}

func TestASilentMasterGetsAllItsPolls(t *testing.T) {
	for _, resumes := range []bool{true, false} {
		r := up(t, tree)
		paused := r.running
		r.running = nil // its port still announces it
		r.options.PollInterval, r.options.PollRetries = 10*time.Second, 4
		second := r.start(r.at("H20", 1), nil)
		if r.run(35 * time.Second); !second.Unsure() || second.Counters().Sets != 0 {
			r.fatalf("state %d after %d writes", second.State(), second.Counters().Sets)
		}
		if resumes {
			r.running = append(r.running, paused...)
		}
		r.run(20 * time.Second)
		if !resumes {
			r.settle()
		} else if r.warned("has the fabric"); second.State() != mad.SMStandby || second.Unsure() || second.Counters().Sets != 0 {
			r.fatalf("state %d after %d writes", second.State(), second.Counters().Sets)
		}
	}
}

func TestTwoHungMastersAreOutwaited(t *testing.T) {
	r := up(t, tree)
	r.running = nil
	r.start(r.at("H20", 1), nil)
	r.run(30 * time.Second)
	r.running = nil
	first := r.info(r.origin)
	first.Set(mad.PortSMLID, uint32(first.LID()))
	r.start(r.at("H9", 1), nil)
	r.run(time.Minute)
	r.warned(`"H0"[1]`, "does not answer")
	r.warned(`"H20"[1]`, "does not answer")
	r.settle()
}
