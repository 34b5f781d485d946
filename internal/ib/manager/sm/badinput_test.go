package sm_test

import (
	"fmt"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/weft/weft/internal/ib/judge/sim"
	"github.com/weft/weft/internal/ib/mad"
	"github.com/weft/weft/internal/ib/manager/sm"
	"github.com/weft/weft/internal/ib/topo"
)

func TestAFaultyNodeIsNamedAndTheRestComesUp(t *testing.T) {
	lie := func(lie sim.Lie) func(*rig, *sim.Device) { return func(_ *rig, d *sim.Device) { d.Lie = lie } }
	twinOf := func(name string) func(*rig, *sim.Device) {
		return func(r *rig, d *sim.Device) { d.Info.GUID = r.device(name).Info.GUID }
	}
	for name, c := range map[string]struct {
		node    string
		fault   func(*rig, *sim.Device)
		warning []string
	}{
		"dead port":             {"H5", lie(sim.Mute(0)), []string{`"S1"[2]`, "no response"}},
		"no PortInfo":           {"H5", lie(sim.Mute(mad.AttrPortInfo)), []string{`"H5"[1]`, "PortInfo: no response"}},
		"no ports":              {"H5", lie(sim.Distort(mad.AttrNodeInfo, func(d *mad.Data) { d[3] = 0 })), []string{`"S1"[2]`, "0 ports"}},
		"port out of range":     {"H5", lie(sim.Distort(mad.AttrNodeInfo, func(d *mad.Data) { d[36] = 200 })), []string{`"S1"[2]`, "port 200"}},
		"unknown type":          {"H5", lie(sim.Distort(mad.AttrNodeInfo, func(d *mad.Data) { d[2] = 9 })), []string{`"S1"[2]`, "node type 9"}},
		"unknown state":         {"H5", lie(sim.Distort(mad.AttrPortInfo, func(d *mad.Data) { d[32] = 9 })), []string{`"H5"[1]`, "state 9"}},
		"never arms":            {"H5", lie(sim.Echo(mad.AttrPortInfo)), []string{`"H5"[1]`, "not Active"}},
		"duplicate host":        {"H30", twinOf("H1"), []string{`"S7"[3]`, "duplicate GUID", `"H1"`, `"S0"[2]`}},
		"duplicate of manager":  {"H30", twinOf("H0"), []string{`"S7"[3]`, "duplicate GUID", `"H0"`}},
		"host with switch GUID": {"H30", twinOf("S0"), []string{`"S7"[3]`, "duplicate GUID", `"S0"`}},
		"duplicate spine":       {"S11", twinOf("S8"), []string{`"S0"[8]`, "duplicate GUID", `"S8"`}},
		"duplicate leaf":        {"S7", twinOf("S0"), []string{`"S8"[8]`, "duplicate GUID", `"S0"`}},
		"no SwitchInfo":         {"S9", lie(sim.Mute(mad.AttrSwitchInfo)), []string{`"S9"`, "SwitchInfo: no response"}},
		"no table writes":       {"S9", lie(sim.Mute(mad.AttrLFT)), []string{`"S9"`, "LinearForwardingTable: no response"}},
		"table does not keep":   {"S9", lie(sim.Distort(mad.AttrLFT, func(d *mad.Data) { d[7] = 99 })), []string{`"S9"`, "does not keep"}},
		"table too small":       {"S9", func(_ *rig, d *sim.Device) { d.Switch.Set(mad.SwitchLFTCap, 16) }, []string{`"S9"`, "holds 16 LIDs"}},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t, tree, 1)
			c.fault(r, r.device(c.node))
			r.start(r.origin, nil)
			r.settle(r.links(r.node(c.node))...)
			r.warned(c.warning...)
			// Retries must neither disturb the rest nor repeat the warning.
			warnings := len(r.warnings)
			r.run(5 * time.Minute)
			if r.settle(r.links(r.node(c.node))...); len(r.warnings) != warnings || len(r.snapshot.Problems) == 0 {
				r.fatalf("later warnings: %q", r.warnings[warnings:])
			}
		})
	}
}

func TestANodeWithoutANameStillJoins(t *testing.T) {
	r := newRig(t, tree, 1)
	r.device("H5").Lie = sim.Mute(mad.AttrNodeDesc)
	r.start(r.origin, nil)
	r.settle()
	r.warned(fmt.Sprintf("%#016x", r.device("H5").Info.GUID), "NodeDescription")
}

func TestExhaustedLIDsLeaveOutTheLastHosts(t *testing.T) {
	r := newRig(t, "fat-tree:648", 1)
	r.options.LMC = 7
	r.start(r.origin, nil)
	r.finishSweep()
	var out []topo.PortID
	for p, lid := range r.lids() {
		if lid == 0 {
			out = append(out, p)
		}
	}
	// 384 runs of 128 LIDs, of which the switches share the first.
	if r.settle(out...); len(out) != 648-383 {
		t.Errorf("%d hosts were left out", len(out))
	}
	r.warned(`"H647"[1]`, "no LID is free")
}

func TestAFabricDeeperThanADirectedRoute(t *testing.T) {
	links := []string{"H1:1-S1:1"}
	for i := 1; i < 70; i++ {
		links = append(links, fmt.Sprintf("S%d:2-S%d:1", i, i+1))
	}
	r := newRig(t, cabled(links...), 1)
	r.start(r.origin, nil)
	r.settle(r.at("S63", 2))
	r.warned(`"S63"[2]`, "63 hops")
}

func TestMalformedResponsesNameTheirSender(t *testing.T) {
	r := newRig(t, tree, 1)
	r.device("H5").Lie = func(p *mad.Packet, honest func()) bool {
		if honest(); p.Attr() == mad.AttrPortInfo {
			p[0] = 7
		}
		return true
	}
	r.start(r.origin, nil)
	r.settle(r.at("H5", 1))
	r.warned("malformed", "[1]", "version 7.1")
}

// OpenSM once crashed, at random, in its handler of SwitchInfo responses.
func TestLateDuplicateAndForeignResponsesAreHarmless(t *testing.T) {
	clean := up(t, tree)
	r := newRig(t, tree, 1)
	r.start(r.origin, nil)
	var seen []mad.Datagram
	rng := rand.New(rand.NewPCG(1, 2))
	injected := 0
	inject := func(d mad.Datagram) {
		for i := range d.Data() {
			d.Data()[i] = uint8(rng.Uint32())
		}
		injected++
		r.step(r.manager, sm.Event{Packet: &d})
	}
	r.onReceive = func(d *mad.Datagram) {
		hook := r.onReceive
		r.onReceive = nil
		for _, offset := range []int{1, 12, 17, 23} { // class, transaction, attribute, modifier
			foreign := *d
			foreign.Packet[offset] ^= 0x80
			inject(foreign)
		}
		foreign := *d
		foreign.Init(mad.ClassDirected, mad.GetResp, mad.AttrSwitchInfo, 1, d.TID())
		if inject(foreign); len(seen) > 0 {
			inject(seen[len(seen)-1])
			inject(seen[rng.IntN(len(seen))])
		}
		seen, r.onReceive = append(seen, *d), hook
	}
	r.settle()
	got, want := r.Counters(), clean.Counters()
	if want.Stray = injected; got != want {
		t.Errorf("counters are %+v, want %+v", got, want)
	}
	// And long after their sweep, when the switch that sent them has gone.
	r.onReceive = nil
	for _, p := range r.links(r.node("S9")) {
		r.Unplug(p)
	}
	for _, d := range seen {
		inject(d)
		r.run(time.Microsecond)
	}
	r.settle()
}

// FuzzPackets lets one device answer with any bytes, and feeds the same bytes
// to the manager as packets of their own.
func FuzzPackets(f *testing.F) {
	f.Add(uint8(3), uint8(5), []byte{0, 0, 0, 0xff})
	f.Add(uint8(1), uint8(2), []byte{1, 0x81, 1, 0x81, 0x80})
	f.Add(uint8(9), uint8(0), []byte{1, 1, 1, 5, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 2})
	f.Fuzz(func(t *testing.T, node, every uint8, noise []byte) {
		r := newRig(t, "random:4,hosts=2,degree=3", 1)
		count := 0
		r.Device(topo.NodeID(int(node) % len(r.Fabric().Nodes))).Lie = func(p *mad.Packet, honest func()) bool {
			honest()
			if count++; count%(int(every)+1) == 0 {
				for i := range min(len(noise), mad.DataSize) {
					p.Data()[i] ^= noise[i]
				}
			}
			return true
		}
		r.start(r.origin, nil)
		var d mad.Datagram
		copy(d.Packet[:], noise)
		for range 4 {
			r.run(300 * time.Microsecond)
			r.step(r.manager, sm.Event{Packet: &d, Lost: every%2 == 1})
		}
		r.run(30 * time.Second)
		r.finishSweep()
	})
}
