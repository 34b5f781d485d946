package sm_test

import (
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/weft/weft/internal/ib/mad"
	"github.com/weft/weft/internal/ib/manager/sm"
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

func TestALocalTrapIsRepressedAtTheLocalLID(t *testing.T) {
	r := up(t, tree)
	own := r.info(r.origin).LID()
	var repressed []uint16
	r.onSend = func(d *mad.Datagram) {
		if d.Method() == mad.TrapRepress {
			repressed = append(repressed, d.LID)
		}
	}
	var trap mad.Datagram
	trap.Init(mad.ClassLIDRouted, mad.Trap, mad.AttrNotice, 0, 7)
	mad.Notice{Generic: true, Number: mad.TrapLocalState, Issuer: own}.Put(trap.Data())
	if r.step(r.manager, sm.Event{Packet: &trap}); !slices.Equal(repressed, []uint16{own}) {
		t.Errorf("repressed at %v, want %d", repressed, own)
	}
}

func TestASwitchThatIsLeftOutIsNotCalledADuplicate(t *testing.T) {
	for _, attr := range []mad.Attr{mad.AttrSwitchInfo, mad.AttrPortInfo, mad.AttrLFT} {
		for _, method := range []mad.Method{mad.Get, mad.Set} {
			r := newRig(t, tree, 1)
			r.device("S1").Lie = func(p *mad.Packet, honest func()) bool {
				if p.Attr() == attr && (p.Method() == method || p.Method() == mad.Set) {
					p.Respond(mad.StatusInvalidField)
				} else {
					honest()
				}
				return true
			}
			r.start(r.origin, nil)
			r.run(10 * time.Second)
			if r.warned(`"S1"`, "left out"); strings.Contains(strings.Join(r.warnings, ""), "duplicate") {
				t.Errorf("%v %d: %q", attr, method, r.warnings)
			}
		}
	}
}
