package sim

import (
	"slices"
	"testing"
	"time"

	"github.com/weft/weft/internal/ib/mad"
	"github.com/weft/weft/internal/ib/topo"
)

// star uses one switch, of LID 9, whose hosts have the LIDs of their switch ports.
type star struct {
	*Network
	sw    *Device
	hosts [4]topo.PortID // by LID
}

func newStar(t testing.TB) *star {
	topology, err := topo.Generate("mesh:2,hosts=3")
	if err != nil {
		t.Fatal(err)
	}
	s := &star{Network: New(topology.Fabric, 1)}
	s.sw = s.Device(0)
	s.sw.Switch.Set(mad.SwitchLFTTop, 9)
	*s.sw.block(0) = mad.Data{mad.NoPort, 1, 2, 3, mad.NoPort}
	for id := range s.ports {
		s.ports[id].info.Set(mad.PortState, uint32(mad.Active))
		s.ports[id].info.Set(mad.PortSMLID, 1)
	}
	s.sw.Port(0).Set(mad.PortLID, 9)
	for lid := uint8(1); lid <= 3; lid++ {
		s.hosts[lid] = s.fabric.Ports[s.fabric.Port(0, lid)].Peer
		s.ports[s.hosts[lid]].info.Set(mad.PortLID, uint32(lid))
	}
	return s
}

// exchange sends a packet from the host with LID 1, and returns all that arrives anywhere.
func (s *star) exchange(d mad.Datagram) (arrived []mad.Datagram) {
	for s.Send(s.hosts[1], &d); s.Receive(&d, s.Now()+time.Millisecond) != topo.NoPort; {
		arrived = append(arrived, d)
	}
	return arrived
}

func request(class mad.Class, lid uint16, method mad.Method, attr mad.Attr, modifier uint32) mad.Datagram {
	d := mad.Datagram{LID: lid}
	d.Init(class, method, attr, modifier, 1)
	return d
}

func TestManagementKeys(t *testing.T) {
	for level, want := range []struct {
		answered bool
		shown    uint64
	}{{true, 77}, {true, 0}, {false, 0}, {false, 0}} {
		s := newStar(t)
		s.Attach(s.hosts[1], true)
		s.exchange(mad.Datagram{})
		info := &s.ports[s.hosts[2]].info
		info.SetMKey(77)
		info.Set(mad.PortMKeyProtect, uint32(level))
		info.Set(mad.PortMKeyLease, 10)
		get := request(mad.ClassLIDRouted, 2, mad.Get, mad.AttrPortInfo, 0)
		shown := func(d mad.Datagram) (uint64, bool) {
			got := s.exchange(d)[0]
			return (*mad.PortInfo)(got.Data()).MKey(), got.Method() == mad.GetResp
		}
		if key, answered := shown(get); answered != want.answered || answered && key != want.shown {
			t.Errorf("level %d: answered %v, with the key %d", level, answered, key)
		}
		set := request(mad.ClassLIDRouted, 2, mad.Set, mad.AttrPKeyTable, 0)
		if got := s.exchange(set); len(got) != 1 || mad.ParseNotice(got[0].Data()).Number != mad.TrapBadMKey || s.keysOf(s.hosts[2])[0] == 0 {
			t.Errorf("level %d: a Set without the key leads to %v", level, got)
		}
		withKey := get
		withKey.SetMKey(77)
		s.Receive(&mad.Datagram{}, s.Now()+9*time.Second)
		if key, answered := shown(withKey); !answered || key != 77 {
			t.Errorf("level %d: the right key is refused", level)
		}
		if s.Receive(&mad.Datagram{}, s.Now()+9*time.Second); s.exchange(set) == nil || info.Get(mad.PortMKeyProtect) != uint32(level) {
			t.Errorf("level %d: the right key did not renew the lease", level)
		}
		s.Receive(&mad.Datagram{}, s.Now()+11*time.Second)
		if key, _ := shown(get); key != 77 {
			t.Errorf("level %d: the key stays hidden after its lease", level)
		}
	}
}

func TestWhatStopsDataIsCounted(t *testing.T) {
	count := func(port uint8, c mad.Counter) func(*star) uint64 {
		return func(s *star) uint64 { return s.sw.ports()[port].more().wide[c] }
	}
	for name, c := range map[string]struct {
		spoil   func(*star, *mad.Datagram)
		counter func(*star) uint64
	}{
		"no route":      {func(s *star, _ *mad.Datagram) { s.sw.block(0)[2] = mad.NoPort }, count(1, mad.RcvSwitchRelayErrors)},
		"inactive link": {func(s *star, _ *mad.Datagram) { s.sw.Port(2).Set(mad.PortState, uint32(mad.Init)) }, count(2, mad.XmitDiscards)},
		"no lane": {func(s *star, d *mad.Datagram) {
			d.SL = 1
			s.ports[s.hosts[1]].info.Set(mad.PortOperationalVLs, 2)
		}, count(2, mad.XmitDiscards)},
		"a claim of full membership": {func(s *star, _ *mad.Datagram) {
			s.sw.Port(1).Set(mad.PortEnforcement, mad.EnforceIn)
			s.sw.Keys(1)[0] = 0x7fff
		}, count(1, mad.RcvConstraintErrors)},
		"another partition's port": {func(s *star, _ *mad.Datagram) {
			s.sw.Port(2).Set(mad.PortEnforcement, mad.EnforceOut)
			s.sw.Keys(2)[0] = 0x8001
		}, count(2, mad.XmitConstraintErrors)},
		"two limited members": {
			func(s *star, _ *mad.Datagram) { s.keysOf(s.hosts[1])[0], s.keysOf(s.hosts[2])[0] = 0x7fff, 0x7fff },
			func(s *star) uint64 { return uint64(s.ports[s.hosts[2]].info.Get(mad.PortPKeyViolations)) },
		},
	} {
		s, d := newStar(t), request(mad.ClassAdmin, 2, mad.Get, 1, 0)
		if got := s.exchange(d); len(got) != 1 || got[0].LID != 1 || c.counter(s) != 0 || count(2, mad.XmitPackets)(s) != 1 {
			t.Fatalf("on a sound fabric, %v arrives", got)
		}
		if c.spoil(s, &d); len(s.exchange(d)) != 0 || c.counter(s) != 1 {
			t.Errorf("%s: the packet arrives, or %d are counted", name, c.counter(s))
		}
	}
}

func TestTablesAreKeptWhereTheModifierSays(t *testing.T) {
	s := newStar(t)
	set := func(lid uint16, attr mad.Attr, modifier uint32, put func(*mad.Data)) mad.Status {
		d := request(mad.ClassLIDRouted, lid, mad.Set, attr, modifier)
		put(d.Data())
		return s.exchange(d)[0].Status()
	}
	one, all := mad.SL2VL{0: 3}, mad.SL2VL{0: 5}
	set(9, mad.AttrSL2VL, mad.AllInputs|mad.SL2VLModifier(0, 2), all.Put)
	set(9, mad.AttrSL2VL, mad.SL2VLModifier(1, 2), one.Put)
	if s.sw.SL2VL(1, 2) != one || s.sw.SL2VL(3, 2) != all || s.sw.SL2VL(2, 1) != standardLanes {
		t.Error("the lane maps are mixed up")
	}
	set(9, mad.AttrMFT, mad.MFTModifier(0, 1), mad.MFTBlock{2: 1<<1 | 1<<3}.Put)
	if got, err := s.Flood(s.hosts[1], mad.MinMulticastLID+34); err != nil || !slices.Equal(got, s.hosts[3:]) {
		t.Errorf("multicast reaches %v: %v", got, err)
	}
	set(2, mad.AttrGUIDInfo, 0, mad.GUIDBlock{5, 6}.Put)
	if got := s.deviceAt(s.hosts[2]).GUIDs(1); got[0] != s.fabric.Ports[s.hosts[2]].GUID || got[1] != 6 {
		t.Errorf("the GUIDs are %x", got)
	}
	for attr, modifier := range map[mad.Attr]uint32{
		mad.AttrSL2VL: mad.SL2VLModifier(200, 1), mad.AttrMFT: mad.MFTModifier(9, 0), mad.AttrGUIDInfo: 4, mad.AttrVLArb: mad.VLArbModifier(1, mad.VLArbLow+1),
	} {
		if status := set(9, attr, modifier, one.Put); status != mad.StatusInvalidField {
			t.Errorf("%v past its end: status %#x", attr, status)
		}
	}
}

// Any program may send anything, twice, and then ask for the same.
func FuzzSend(f *testing.F) {
	for _, attr := range []mad.Attr{0x11, 0x12, 0x14, 0x15, 0x16, 0x17, 0x18, 0x19, 0x1b, 0x1d, 0x20} {
		for _, class := range []mad.Class{mad.ClassDirected, mad.ClassLIDRouted, mad.ClassPerf} {
			d := request(class, 9, mad.Set, attr, 1<<16|1)
			d.SetPath([]uint8{1})
			f.Add(d.Packet[:], d.LID)
		}
	}
	f.Fuzz(func(t *testing.T, raw []byte, lid uint16) {
		s, d := newStar(t), mad.Datagram{LID: lid}
		copy(d.Packet[:], raw)
		for range 2 {
			if got := s.exchange(d); len(got) > 1 {
				t.Errorf("%d packets come of one", len(got))
			}
		}
		_, _ = s.Flood(s.hosts[1], mad.MinMulticastLID)
		_ = s.Audit(s.hosts[1])
	})
}
