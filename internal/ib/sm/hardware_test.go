package sm_test

import (
	"maps"
	"testing"

	"github.com/weft/weft/internal/ib/mad"
)

func TestASwitchThatStartsWithAnImpossibleTopComesUp(t *testing.T) {
	r := newRig(t, tree, 1)
	r.device("S1").Switch.Set(mad.SwitchLFTTop, 0xC000)
	r.start(r.origin, nil)
	if r.settle(); len(r.warnings) > 0 {
		t.Errorf("warned %q", r.warnings)
	}
}

func TestOnlyPortsWithExtendedSpeedsAreToldOfThem(t *testing.T) {
	r := newRig(t, cabled("H1:1-S1:5", "H2:2-S1:6"), 1)
	r.device("H2").Port(2).Set(mad.PortCapabilities, 0)
	modifiers := map[uint32]bool{}
	r.start(r.origin, nil).onSend = func(d *mad.Datagram) {
		if d.Method() == mad.Set && d.Attr() == mad.AttrPortInfo {
			modifiers[d.Modifier()] = true
		}
	}
	r.settle()
	if want := map[uint32]bool{0: true, 2: true, 0x80000001: true, 0x80000005: true, 0x80000006: true}; !maps.Equal(modifiers, want) {
		t.Errorf("modifiers %#v, want %#v", modifiers, want)
	}
}

func TestAnEnhancedPortZeroGetsItsLargestMTU(t *testing.T) {
	r := newRig(t, tree, 1)
	managed := r.device("S1")
	managed.Switch.Set(mad.SwitchEnhancedPort0, 1)
	managed.Port(0).Set(mad.PortMTUCap, 4)
	r.start(r.origin, nil)
	if r.settle(); managed.Port(0).Get(mad.PortNeighborMTU) != 4 {
		t.Errorf("MTU code %d, want 4", managed.Port(0).Get(mad.PortNeighborMTU))
	}
}
