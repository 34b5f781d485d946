package sm_test

import (
	"maps"
	"slices"
	"testing"
	"time"

	"github.com/weft/weft/internal/ib/mad"
	"github.com/weft/weft/internal/ib/manager/sm"
	"github.com/weft/weft/internal/ib/manager/subnet"
	"github.com/weft/weft/internal/ib/topo"
)

const secret = 0x5ec2e7

// pair returns a rig with a master on H0, and OpenSM's patience.
func pair(t *testing.T, priority uint8, key uint64) (*rig, *manager) {
	t.Helper()
	r := newRig(t, tree, 1)
	r.options.Priority, r.options.Key = priority, key
	r.options.PollInterval, r.options.PollRetries = 10*time.Second, 4
	master := r.start(r.origin, nil)
	r.settle()
	return r, master
}

// ledBy requires m to be the only master, of a sound fabric.
func (r *rig) ledBy(m *manager) {
	r.t.Helper()
	r.manager = m
	for _, other := range r.running {
		if want := map[bool]mad.SMState{true: mad.SMMaster, false: mad.SMStandby}[other == m]; other.State() != want {
			r.manager = other
			r.fatalf("the manager on %s is in state %d, not %d", r.Fabric().PortName(other.port), other.State(), want)
		}
	}
	r.settle()
}

func (r *rig) countReregistrations() map[topo.PortID]int {
	told := map[topo.PortID]int{}
	r.OnReregister = func(p topo.PortID) { told[p]++ }
	return told
}

func TestTheBetterManagerIsHandedTheFabric(t *testing.T) {
	for _, key := range []uint64{0, sm.PublicKey, secret} {
		r, first := pair(t, 1, key)
		lids, told := r.lids(), r.countReregistrations()
		r.options.Priority, r.options.ReassignLIDs = 5, true
		second := r.start(r.at("H20", 1), nil)
		r.run(2 * time.Second)
		r.ledBy(first)
		r.step(second, sm.Event{Command: sm.Prepared})
		r.run(500 * time.Millisecond)
		if r.ledBy(second); !maps.Equal(lids, r.lids()) || second.Counters().Blocks != 0 || first.MasterLID() != lids[second.port] {
			r.fatalf("%d blocks written; LIDs were %v, and are %v", second.Counters().Blocks, lids, r.lids())
		}
		for _, p := range r.hosts() {
			if told[p] != 1 {
				r.fatalf("%s was told %d times to register again", r.Fabric().PortName(p), told[p])
			}
		}
		r.kill(second)
		r.run(2 * time.Second)
		if r.ledBy(first); !maps.Equal(lids, r.lids()) {
			t.Errorf("LIDs were %v, and are %v", lids, r.lids())
		}
	}
}

func TestAStandbyAsksForTheFabricIfNoTrapHasAnnouncedIt(t *testing.T) {
	r, first := pair(t, 1, secret)
	first.onReceive = func(d *mad.Datagram) {
		if d.Method() == mad.Trap && mad.ParseNotice(d.Data()).Changes() == 0 {
			*d = mad.Datagram{}
		}
	}
	r.options.Priority = 5
	second := r.start(r.at("H20", 1), nil)
	r.run(4 * time.Second)
	r.ledBy(second)
}

func TestHostsThatComeUpAreNotToldToRegisterAgain(t *testing.T) {
	r := newRig(t, tree, 1)
	told := r.countReregistrations()
	r.start(r.origin, nil)
	r.settle()
	r.Reboot(r.node("H5"))
	r.step(r.manager, sm.Event{Command: sm.Sweep})
	if r.settle(); len(told) > 0 {
		t.Errorf("told: %v", told)
	}
}

func TestAHostThatWasCutOffIsToldToRegisterAgain(t *testing.T) {
	r := up(t, cabled("H1:1-S1:1", "S1:2-S2:2", "H2:1-S2:1"))
	told := r.countReregistrations()
	r.Unplug(r.at("S1", 2))
	r.finishSweep()
	r.Plug(r.at("S1", 2), r.at("S2", 2), edr)
	if r.settle(); told[r.at("H2", 1)] != 1 || told[r.origin] != 0 {
		t.Errorf("told: %v", told)
	}
}

func TestAHostThatIsDownDuringATakeoverKeepsItsLID(t *testing.T) {
	r := newRig(t, tree, 1)
	late, cable := r.at("H3", 1), r.peer(r.at("H3", 1))
	r.Unplug(late)
	master := r.start(r.origin, subnet.LIDBook{r.guid(late): {First: 700, Last: 700}})
	r.settle()
	standby := r.start(r.at("H20", 1), nil)
	r.run(time.Second)
	r.Plug(late, cable, edr)
	r.run(6 * time.Minute)
	r.Unplug(late)
	r.Reboot(r.node("H3"))
	r.kill(master)
	r.run(2 * time.Second)
	r.Plug(late, cable, edr)
	if r.ledBy(standby); r.info(late).LID() != 700 {
		t.Errorf("LID %d", r.info(late).LID())
	}
}

func TestAStandbyThatLosesItsRouteToTheMasterStaysOne(t *testing.T) {
	r, master := pair(t, 5, secret)
	r.options.Priority = 0
	standby := r.start(r.at("H20", 1), nil)
	for num := uint8(5); num < 8; num++ {
		r.run(3 * time.Second)
		r.Unplug(r.at("S5", num))
	}
	r.run(time.Minute)
	if r.ledBy(master); standby.Counters().Sets != 0 {
		t.Errorf("%d writes", standby.Counters().Sets)
	}
}

func TestAMasterWhoseLinkGoesDownIsReplacedUntilItReturns(t *testing.T) {
	r, master := pair(t, 5, secret)
	lids, cable := r.lids(), r.peer(r.origin)
	r.options.Priority = 0
	standby := r.start(r.at("H20", 1), nil)
	r.run(time.Second)
	r.Unplug(r.origin)
	r.run(3 * time.Second)
	if r.settle(); standby.State() != mad.SMMaster {
		r.fatalf("no takeover")
	}
	r.Plug(r.origin, cable, edr)
	r.run(15 * time.Second)
	if r.ledBy(master); !maps.Equal(lids, r.lids()) {
		t.Errorf("LIDs were %v, and are %v", lids, r.lids())
	}
}

func TestAPausedMasterGetsItsFabricBack(t *testing.T) {
	r, master := pair(t, 5, secret)
	lids := r.lids()
	r.options.Priority = 0
	standby := r.start(r.at("H20", 1), nil)
	r.run(time.Second)
	r.running = []*manager{standby}
	if r.run(39 * time.Second); standby.State() != mad.SMStandby {
		r.fatalf("it did not wait")
	}
	r.run(6 * time.Second)
	r.ledBy(standby)
	r.running = append(r.running, master)
	r.run(15 * time.Second)
	if r.ledBy(master); !maps.Equal(lids, r.lids()) {
		t.Errorf("LIDs were %v, and are %v", lids, r.lids())
	}
}

func TestAnUnknownManagerIsReportedAndGetsNothing(t *testing.T) {
	for reason, estrange := range map[string]func(*rig){
		"SM_Key":           func(r *rig) { r.options.Key++ },
		"allowed_sm_guids": func(r *rig) { r.amend(func(p *sm.Policy) { p.Peers = []uint64{r.guid(r.origin), 99} }) },
	} {
		r, master := pair(t, 1, secret)
		estrange(r)
		r.options.Priority = 15
		master.onSend = func(d *mad.Datagram) {
			if d.Attr() == mad.AttrSMInfo && d.Method() == mad.GetResp && mad.ParseSMInfo(d.Data()).Key != 0 && reason == "SM_Key" {
				t.Error("it was shown the key")
			}
		}
		stranger := r.start(r.at("H20", 1), nil)
		r.run(time.Minute)
		r.ledBy(master)
		r.warned(`unknown subnet manager on "H20"[1]`, reason)
		if list := master.snapshot.Managers; len(list) != 2 || !list[1].Unknown || list[1].Priority != 15 || stranger.Counters().Sets != 0 {
			t.Errorf("managers %+v, and %d writes", list, stranger.Counters().Sets)
		}
		r.kill(stranger)
		if r.settle(); len(master.snapshot.Managers) != 1 {
			t.Errorf("managers %+v", master.snapshot.Managers)
		}
	}
}

// ask sends SMInfo twice from H1, on which no Weft runs, and returns the first answer or nil.
// If that port is asked back, it answers as OpenSM would, with ownKey.
func (r *rig) ask(method mad.Method, modifier uint32, payload mad.SMInfo, ownKey uint64) *mad.Datagram {
	from := r.at("H1", 1)
	d := mad.Datagram{LID: mad.PermissiveLID}
	d.Init(mad.ClassDirected, method, mad.AttrSMInfo, modifier, 0x4242)
	d.SetPath([]uint8{1, r.Fabric().Ports[r.peer(r.port)].Num})
	payload.Put(d.Data())
	for range 2 { // as when a poll and a sweep coincide
		r.Send(from, new(d))
	}
	var first *mad.Datagram
	for end := r.Now() + 100*time.Millisecond; ; {
		switch to := r.Receive(&d, end); {
		case to == topo.NoPort:
			return nil
		case to == r.port:
			r.step(r.manager, sm.Event{Packet: &d})
		case to == from && d.Method() == mad.GetResp && first == nil:
			first = new(d)
		case to == from && d.Method() == mad.GetResp:
			if mad.ParseSMInfo(d.Data()).Key != mad.ParseSMInfo(first.Data()).Key {
				r.fatalf("two answers have different keys")
			}
			return first
		case to == from:
			mad.SMInfo{GUID: r.guid(from), Key: ownKey, State: mad.SMStandby}.Put(d.Data())
			d.Respond(mad.StatusOK)
			r.Send(from, &d)
		}
	}
}

func TestTheKeyIsShownOnlyToAManagerThatHasIt(t *testing.T) {
	r, _ := pair(t, 15, secret)
	shown := func(ownKey uint64) uint64 { return mad.ParseSMInfo(r.ask(mad.Get, 0, mad.SMInfo{}, ownKey).Data()).Key }
	if key := shown(secret); key != 0 {
		t.Errorf("a tool was shown %#x", key)
	}
	r.Attach(r.at("H1", 1), true)
	if wrong, right := shown(secret+1), shown(secret); wrong != 0 || right != secret {
		t.Errorf("managers were shown %#x and %#x", wrong, right)
	}
}

func TestOrdersNeedTheKeyAndTheRightRoles(t *testing.T) {
	r := newRig(t, tree, 1)
	r.options.Key = secret
	master := r.start(r.at("H20", 1), nil)
	r.settle()
	r.options.Inactive = true
	r.start(r.at("H2", 1), nil)
	r.run(time.Minute)
	for _, c := range []struct {
		order  uint32
		key    uint64
		sender mad.SMState
	}{
		{mad.SMHandover, secret, mad.SMMaster},
		{mad.SMGoStandby, secret + 1, mad.SMMaster},
		{mad.SMGoStandby, secret, mad.SMStandby},
		{99, secret, mad.SMMaster},
	} {
		d := r.ask(mad.Set, c.order, mad.SMInfo{GUID: 7, Key: c.key, State: c.sender}, 0)
		if info := mad.ParseSMInfo(d.Data()); d.Status() == mad.StatusOK || r.State() != mad.SMNotActive || (info.Key == secret) != (c.key == secret) {
			r.fatalf("%+v: status %#x, %+v", c, d.Status(), info)
		}
	}
	if r.Counters().Sets != 0 {
		t.Error("an inactive manager wrote to the fabric")
	}
	order := func(order uint32, role mad.SMState) {
		t.Helper()
		r.ask(mad.Set, order, mad.SMInfo{GUID: 7, Key: secret, State: mad.SMMaster}, 0)
		if r.run(5 * time.Second); r.State() != role {
			r.fatalf("state %d after order %d", r.State(), order)
		}
	}
	order(mad.SMGoStandby, mad.SMMaster) // its GUID is the lower
	r.kill(master)
	r.options.Priority, r.options.Inactive = 9, false
	second := r.manager
	r.start(r.at("H20", 1), nil)
	r.manager = second
	order(mad.SMAcknowledge, mad.SMStandby)
	order(mad.SMDiscover, mad.SMStandby)
	order(mad.SMDisable, mad.SMNotActive)
}

// Managers start, die and pause while packets are lost and cables are pulled.
func TestTheBestManagerEndsUpMaster(t *testing.T) {
	eachSeed(t, *faultRuns/6, func(h *havoc) {
		h.Faults.Loss, h.Faults.Duplicate, h.Faults.Reorder = 0.05*float64(h.rng.IntN(2)), 0.05, 0.5
		h.options.Key, h.options.PollInterval, h.options.PollRetries = []uint64{sm.PublicKey, secret}[h.rng.IntN(2)], 10*time.Second, 4
		hosts := h.hosts()
		h.addFeatures()
		h.start(h.origin, nil)
		h.regroup()
		h.run(5 * time.Minute)
		lids := h.lids()
		for range 8 {
			at := hosts[h.rng.IntN(min(len(hosts), 3))*(len(hosts)-1)/2]
			if i := slices.IndexFunc(h.running, func(m *manager) bool { return m.port == at }); i < 0 {
				h.options.Priority = uint8(h.rng.IntN(3))
				h.start(at, nil)
			} else if m := h.running[i]; h.note("stop", h.rng.IntN(3)) > 0 {
				h.kill(m)
			} else {
				h.running = slices.Delete(h.running, i, i+1)
				h.run(8 * h.pause())
				h.running = append(h.running, m)
			}
			h.run(h.pause())
		}
		if h.Faults.Loss = 0; len(h.running) == 0 {
			h.start(h.origin, nil)
		}
		h.run(3 * time.Minute)
		best := h.running[0]
		for _, m := range h.running {
			if m.Info().Outranks(best.Info()) {
				best = m
			}
		}
		h.ledBy(best)
		if h.checkGroups(); !maps.Equal(lids, h.lids()) {
			h.fatalf("LIDs were %v, and are %v", lids, h.lids())
		}
	})
}
