package sm_test

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/weft/weft/internal/ib/judge/sim"
	"github.com/weft/weft/internal/ib/judge/verify"
	"github.com/weft/weft/internal/ib/mad"
	"github.com/weft/weft/internal/ib/manager/subnet"
	"github.com/weft/weft/internal/ib/plan/mcast"
	"github.com/weft/weft/internal/ib/plan/qos"
	"github.com/weft/weft/internal/ib/topo"
)

var (
	firstSeed = flag.Uint64("first-seed", 0, "seed of the first fault run")
	faultRuns = flag.Uint64("fault-runs", 300, "number of fault runs")
)

func randomFabric(rng *rand.Rand) string {
	hosts := 1 + rng.IntN(4)
	return [...]string{
		fmt.Sprintf("random:%d,hosts=%d,degree=%d", 3+rng.IntN(14), hosts, 2+rng.IntN(4)),
		fmt.Sprintf("random:%d,hosts=%d,degree=%d", 3+rng.IntN(30), hosts, 3+rng.IntN(2)),
		fmt.Sprintf("fat-tree:%d,radix=8,levels=2", 8+rng.IntN(25)),
		fmt.Sprintf("fat-tree:%d,radix=%d,levels=3", 12+rng.IntN(5), 4+2*rng.IntN(2)),
		fmt.Sprintf("torus:%dx%d,hosts=%d", 3+rng.IntN(2), 3+rng.IntN(3), hosts),
		fmt.Sprintf("dragonfly:%d,hosts=%d,global=1", 2+rng.IntN(3), hosts),
	}[rng.IntN(6)] + fmt.Sprintf(",seed=%d", rng.Int32())
}

// havoc does to a fabric what operators, cables and firmware do.
type havoc struct {
	*rig
	rng    *rand.Rand
	pulled [][2]topo.PortID
}

func (h *havoc) note(what string, kind int) int {
	h.t.Logf("%v %s, kind %d", h.Now(), what, kind)
	return kind
}

func (h *havoc) anyNode() topo.NodeID { return topo.NodeID(h.rng.IntN(len(h.Fabric().Nodes))) }

func (h *havoc) anySwitch() topo.NodeID { return topo.NodeID(h.rng.IntN(h.Fabric().Switches)) }

func (h *havoc) anyLink() topo.PortID {
	if links := h.links(h.anySwitch()); len(links) > 0 {
		return links[h.rng.IntN(len(links))]
	}
	return h.origin
}

func (h *havoc) pull(p topo.PortID) {
	if h.peer(p) != topo.NoPort {
		h.pulled = append(h.pulled, [2]topo.PortID{p, h.peer(p)})
		h.Unplug(p)
	}
}

func (h *havoc) putBack(count int) {
	h.rng.Shuffle(len(h.pulled), func(i, j int) { h.pulled[i], h.pulled[j] = h.pulled[j], h.pulled[i] })
	for ; count > 0 && len(h.pulled) > 0; count, h.pulled = count-1, h.pulled[1:] {
		if a, b := h.pulled[0][0], h.pulled[0][1]; h.peer(a) == topo.NoPort && h.peer(b) == topo.NoPort {
			h.Plug(a, b, edr)
		}
	}
}

// change alters the cabling, or restarts something.
func (h *havoc) change() {
	switch h.note("change", h.rng.IntN(8)) {
	case 0, 1:
		h.pull(h.anyLink())
	case 2:
		h.putBack(1 + h.rng.IntN(8))
	case 3:
		for _, p := range h.links(h.anySwitch()) {
			h.pull(p)
		}
	case 4:
		h.Reboot(h.anyNode())
	case 5:
		h.Reboot(h.anySwitch())
	case 6:
		a, b := h.anyLink(), h.anyLink()
		if c, d := h.peer(a), h.peer(b); c != topo.NoPort && d != topo.NoPort && a != b && a != d {
			h.Plug(a, d, edr)
			h.Plug(b, c, edr)
		}
	case 7:
		h.restart()
	}
}

// corrupt makes a device or a link misbehave until heal.
func (h *havoc) corrupt() {
	attr := [...]mad.Attr{mad.AttrNodeInfo, mad.AttrNodeDesc, mad.AttrSwitchInfo, mad.AttrPortInfo, mad.AttrPKeyTable, mad.AttrLFT,
		mad.AttrMFT, mad.AttrSL2VL, mad.AttrVLArb}[h.rng.IntN(9)]
	device := h.Device([...]topo.NodeID{h.anyNode(), h.anySwitch()}[h.rng.IntN(2)])
	switch h.note(fmt.Sprint("corrupt ", device.Desc, " ", attr), h.rng.IntN(5)) {
	case 0:
		device.Lie = sim.Mute(0)
	case 1:
		device.Lie = sim.Mute(attr)
	case 2:
		device.Lie = sim.Distort(attr, func(d *mad.Data) { *d = mad.Data{} })
	case 3:
		device.Lie = sim.Distort(attr, func(d *mad.Data) { d[h.rng.IntN(len(d))] = uint8(h.rng.Uint32()) })
	case 4:
		h.Silence(h.anyLink(), true)
	}
}

// heal ends the faults. A device that told lies is restarted, as it would be
// for new firmware: nothing else could tell the manager to stop believing them.
func (h *havoc) heal() {
	h.Faults = sim.Faults{}
	for id := range h.Fabric().Ports {
		h.Silence(topo.PortID(id), false)
	}
	for id := range topo.NodeID(len(h.Fabric().Nodes)) {
		if device := h.Device(id); device.Lie != nil {
			device.Lie = nil
			if h.Reboot(id); id == h.Fabric().Ports[h.origin].Node {
				h.restart()
			}
		}
	}
	h.putBack(h.rng.IntN(2 * (len(h.pulled) + 1)))
	for _, link := range h.pulled {
		if h.peer(h.origin) == topo.NoPort && slices.Contains(link[:], h.origin) {
			h.Plug(link[0], link[1], edr)
		}
	}
	if h.peer(h.origin) == topo.NoPort {
		h.Plug(h.origin, h.Fabric().Port(h.anySwitch(), 1), edr)
	}
}

// addFeatures turns on what not every site uses, each by chance.
func (h *havoc) addFeatures() {
	if h.rng.IntN(3) == 0 {
		h.policy.QoS = &qos.Settings{Enabled: true}
		h.policy.Routing.Engines = [][]string{nil, {"dfsssp"}, {"lash"}}[h.rng.IntN(3)]
	}
	if h.rng.IntN(3) == 0 {
		h.options.MKey, h.options.MKeyLevel = 77, uint8(h.rng.IntN(3))
	}
	h.groups = map[uint16]mcast.Group{}
}

// regroup gives one of a few groups new members.
func (h *havoc) regroup() {
	h.join(mad.MinMulticastLID+uint16(h.rng.IntN(4)*15), slices.DeleteFunc(h.hosts(), func(topo.PortID) bool { return h.rng.IntN(2) == 0 })...)
}

func eachSeed(t *testing.T, runs uint64, run func(*havoc)) {
	for seed := *firstSeed; seed < *firstSeed+runs; seed++ {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			t.Parallel()
			rng := rand.New(rand.NewPCG(seed, 1))
			r := newRig(t, randomFabric(rng), seed)
			r.options.LMC = uint8(max(rng.IntN(6)-3, 0))
			r.options.SweepInterval = 10 * time.Second
			r.planTime = time.Duration(rng.Int64N(int64(5 * time.Millisecond)))
			run(&havoc{rig: r, rng: rng})
		})
	}
}

// pause returns anything from a microsecond, which lands in the middle of a
// sweep, to several seconds.
func (h *havoc) pause() time.Duration { return time.Microsecond << h.rng.IntN(24) }

func TestFaultRunsConverge(t *testing.T) {
	eachSeed(t, *faultRuns, func(h *havoc) {
		chance := func(most float64) float64 { return max(0, (2*h.rng.Float64()-1)*most) }
		h.Faults = sim.Faults{
			Loss: chance(0.15), Delay: chance(0.05), Reorder: chance(1), Duplicate: chance(0.3),
			Foreign: chance(0.2), Reboot: chance(0.005),
		}
		h.setPartitions("Default=0x7fff: ALL=limited; storage=0x10: ALL_CAS=full;")
		h.addFeatures()
		h.start(h.origin, nil)
		for range 1 + h.rng.IntN(12) {
			h.regroup()
			if h.run(h.pause()); h.rng.IntN(4) == 0 {
				h.corrupt()
			} else {
				h.change()
			}
		}
		h.run(h.pause())
		h.heal()
		h.run(10 * time.Minute) // past the longest hold and retry
		h.settle()
		if problems := h.snapshot.Problems; len(problems) > 0 || h.Trouble() != "" {
			h.fatalf("still left out: %q %s", problems, h.Trouble())
		}
		h.checkGroups()
		h.checkLanes()
		for p := range h.Fabric().EndPorts() {
			host := h.Fabric().Ports[p].Num != 0
			if !host || p == h.origin || h.Trace(h.origin, h.info(p).LID()) != p {
				continue
			}
			keys := slices.DeleteFunc(slices.Sorted(slices.Values(h.keys(p))), func(key uint16) bool { return key == 0 })
			if !slices.Equal(keys, []uint16{0x7fff, 0x8010}) {
				h.fatalf("%s has the keys %#x", h.Fabric().PortName(p), keys)
			}
		}
	})
}

// workingRoutes returns the pairs of end ports, by LID, that can talk.
func (r *rig) workingRoutes() (routes [][2]int) {
	for from := range r.Fabric().EndPorts() {
		for to := range r.Fabric().EndPorts() {
			// Each host's routes are those of its switch.
			if lid := r.info(to).LID(); r.Fabric().Ports[from].Num == 0 && r.Trace(from, lid) == to && r.Trace(r.origin, r.info(from).LID()) == from {
				routes = append(routes, [2]int{int(from), int(lid)})
			}
		}
	}
	return routes
}

// watchEveryWrite fails the test if any single write closes a credit loop, or
// breaks one of the given routes without the verifier having announced it.
func (r *rig) watchEveryWrite(routes [][2]int) {
	r.onPlan = func(outcome *subnet.Outcome) {
		if outcome.Schedule.Interrupted > 0 {
			routes = nil
		}
	}
	r.AfterSet = func(d *sim.Device, attr mad.Attr) {
		if d.Info.Type != mad.Switch || attr == mad.AttrPKeyTable {
			return
		}
		for _, route := range routes {
			if r.Trace(topo.PortID(route[0]), uint16(route[1])) == topo.NoPort {
				r.fatalf("a write of %v to %s broke the route from %s to LID %d", attr, d.Desc, r.Fabric().PortName(topo.PortID(route[0])), route[1])
			}
		}
		for mlid, g := range r.groups {
			for _, p := range r.hosts() {
				if _, err := r.Flood(p, mlid); err != nil && len(g.Members) > 0 {
					r.fatalf("a write of %v to %s: %v", attr, d.Desc, err)
				}
			}
		}
		live, tables := r.Live()
		lids := topo.NewLIDs(live)
		for p := range r.Fabric().EndPorts() {
			_ = lids.Assign(p, topo.LID(r.info(p).LID()), uint8(r.info(p).Get(mad.PortLMC))) // some have none yet
		}
		if report := verify.Check(live, lids, tables); report.Loop != nil {
			r.fatalf("a write of %v to %s closed a credit loop: %v", attr, d.Desc, report.Loop)
		}
	}
}

func TestNoWriteAddsALoopOrBreaksARoute(t *testing.T) {
	eachSeed(t, *faultRuns/5, func(h *havoc) {
		h.Faults = sim.Faults{Loss: 0.02, Reorder: 0.5, Duplicate: 0.05}
		h.options.Retries, h.groups = 8, map[uint16]mcast.Group{}
		h.start(h.origin, nil)
		h.regroup()
		h.watchEveryWrite(nil)
		h.settle()
		for range 4 {
			if h.change(); h.peer(h.origin) == topo.NoPort {
				h.putBack(len(h.pulled))
			}
			h.watchEveryWrite(h.workingRoutes())
			h.run(90 * time.Second)
			h.settle()
			h.checkGroups()
		}
	})
}
