package sm_test

import (
	"testing"

	"github.com/weft/weft/internal/ib/judge/sim"
	"github.com/weft/weft/internal/ib/mad"
	"github.com/weft/weft/internal/ib/manager/sm"
	"github.com/weft/weft/internal/ib/plan/qos"
	"github.com/weft/weft/internal/ib/topo"
)

// checkLanes compares the devices of the subnet with what the settings ask for.
func (r *rig) checkLanes() {
	r.t.Helper()
	s := r.snapshot
	for id, port := range s.Fabric.Ports {
		if r.policy.QoS == nil || port.Peer == topo.NoPort {
			continue
		}
		p, device := topo.PortID(id), r.Device(r.Fabric().Find(s.Fabric.Nodes[port.Node].GUID))
		info := device.Port(port.Num)
		for in := range device.Info.Ports + 1 {
			if got, want := device.SL2VL(in, port.Num), r.policy.QoS.Map(s.Fabric, s.Plan.Lanes, p, in, info); got != want {
				r.fatalf("%s maps input %d to %v, not %v", s.Fabric.PortName(p), in, got, want)
			}
		}
		want := r.policy.QoS.Arbitration(s.Fabric, s.Plan.Lanes, p, info)
		if device.VLArb(port.Num, mad.VLArbLow)[1] != want.Low[1] || device.VLArb(port.Num, mad.VLArbHigh)[0] != want.High[0] ||
			info.Get(mad.PortVLHighLimit) != uint32(want.HighLimit) {
			r.fatalf("%s does not arbitrate by %v", s.Fabric.PortName(p), want)
		}
	}
}

func withQoS(t *testing.T, fabric string, engines ...string) *rig {
	t.Helper()
	r := newRig(t, fabric, 1)
	r.policy.QoS, r.policy.Routing.Engines = &qos.Settings{Enabled: true}, engines
	for name, value := range map[string]string{"qos_high_limit": "6", "qos_ca_sl2vl": "1,0,3,2,15", "qos_ca_vlarb_low": "2:9,1:64"} {
		if err := r.policy.QoS.Set(name, value); err != nil {
			t.Fatal(err)
		}
	}
	return r
}

func TestLaneTablesAreWrittenOnceAndAgainAfterARestart(t *testing.T) {
	r := withQoS(t, tree)
	r.start(r.origin, nil)
	r.settle()
	r.checkLanes()
	r.Reboot(r.node("S1"))
	r.Reboot(r.node("H9"))
	r.settle()
	r.checkLanes()
	r.AfterSet = func(d *sim.Device, attr mad.Attr) {
		if attr == mad.AttrSL2VL || attr == mad.AttrVLArb {
			t.Errorf("%v was written to %s again", attr, d.Desc)
		}
	}
	r.step(r.manager, sm.Event{Command: sm.Reroute})
	r.settle()
}

func TestEnginesThatNeedLanesGetThem(t *testing.T) {
	for _, engine := range []string{"dfsssp", "lash"} {
		r := withQoS(t, "torus:5x5,hosts=1", engine)
		r.start(r.origin, nil)
		for range 2 {
			r.settle()
			if r.checkLanes(); r.snapshot.Plan.Lanes == nil {
				r.fatalf("%s has no lanes", engine)
			}
			f := r.snapshot.Fabric
			own, _ := f.Exit(r.snapshot.Self)
			for p := range f.EndPorts() {
				if sw, _ := f.Exit(p); r.snapshot.Ports[p].Get(mad.PortSMSL) != uint32(r.snapshot.Plan.Lanes.SL(sw, own, 0)) {
					r.fatalf("%s reaches the manager on the wrong level", f.PortName(p))
				}
			}
			r.Unplug(r.links(r.node("S7"))[2])
		}
	}
}

func TestAPortWhoseLanesFailIsLeftOutOnlyIfTheRoutesNeedThem(t *testing.T) {
	r := withQoS(t, tree)
	r.device("S9").Lie = sim.Mute(mad.AttrSL2VL)
	r.start(r.origin, nil)
	r.settle()
	r.warned(`"S9"[`, "without its QoS settings")

	r = withQoS(t, "torus:5x5,hosts=1", "dfsssp")
	r.device("S12").Lie = sim.Distort(mad.AttrSL2VL, func(d *mad.Data) { clear(d[:]) })
	r.start(r.origin, nil)
	r.settle(r.links(r.node("S12"))...)
	r.warned(`"S12"[`, "the routes need its lanes")
}
