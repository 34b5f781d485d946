package mad

import (
	"bytes"
	"testing"
)

// The layouts are those of libibmad and of OpenSM's ib_types.h.
func TestTablesOnTheWire(t *testing.T) {
	check := func(what string, put func(*Data), want Data) {
		var got Data
		if put(&got); got != want {
			t.Errorf("%s: %x", what, got)
		}
	}
	check("lanes", SL2VL{1, 2, 15: 15}.Put, Data{0x12, 7: 0x0f})
	check("arbitration", func(d *Data) { PutVLArb(d, []VLArbEntry{{1, 64}, {14, 255}}) }, Data{1, 64, 14, 255})
	check("multicast", MFTBlock{1: 1<<15 | 1<<2}.Put, Data{2: 0x80, 4})
	check("GUIDs", GUIDBlock{7: 0x0102030405060708}.Put, Data{56: 1, 2, 3, 4, 5, 6, 7, 8})
	notice := Notice{Generic: true, Type: NoticeInfo, Producer: uint32(Adapter), Number: TrapLocalState, Issuer: 9}
	notice.SetLID(9)
	notice.SetCapabilities(CapIsSM)
	notice.SetChanges(ChangedDescription)
	check("trap 144", notice.Put, Data{0x84, 0, 0, 1, 0, 144, 0, 9, 13: 9, 15: 1, 19: 2, 21: 1})
}

func TestNarrowCountersStopAtTheirEnds(t *testing.T) {
	var d PerfData
	d.PutCounters(AttrPortCounters, &Counters{SymbolErrors: 1 << 20, LinkIntegrityErrors: 3, BufferOverruns: 16, XmitWait: 5})
	d.Select(AttrPortCounters, 1<<SymbolErrors|1<<RcvPackets|1<<XmitWait)
	if want := (PerfData{2: 0x80, 0x01, 0xff, 0xff, 18: 1, 0x3f, 43: 5}); d != want {
		t.Errorf("got %x", d)
	}
}

func TestNoticesCanBePassedOnWithoutTheirKeys(t *testing.T) {
	var request Packet
	request.Init(ClassLIDRouted, Set, AttrPortInfo, 3, 1)
	request.SetMKey(0xabababababababab)
	for number := uint16(TrapBadMKey); number <= TrapSwitchBadPKey; number++ {
		notice := Notice{Number: number}
		if notice.SetLID(7); number == TrapBadMKey {
			notice.SetOffender(&request)
		} else {
			notice.SetBadKey(8, 0xabab)
		}
		if bare := notice.WithoutKeys(); !bytes.Contains(notice.Details[:], []byte{0xab}) || bytes.Contains(bare.Details[:], []byte{0xab}) || bare.LID() != 7 {
			t.Errorf("trap %d: %x became %x", number, notice.Details, bare.Details)
		}
	}
}

func FuzzViews(f *testing.F) {
	f.Add(bytes.Repeat([]byte{0xff}, PacketSize))
	f.Add([]byte{1, 4, 1, 0x81, 65: 3, 0x12, 0x34, 0x56, 80: 9, 140: 1})
	f.Fuzz(func(t *testing.T, raw []byte) {
		var p Packet
		copy(p[:], raw)
		var again Data
		same := func(what string, size int) {
			if !bytes.Equal(again[:size], p.Data()[:size]) {
				t.Errorf("%s came back as %x", what, again)
			}
		}
		ParseSL2VL(p.Data()).Put(&again)
		same("the lane map", 8)
		ParseMFT(p.Data()).Put(&again)
		same("the multicast block", DataSize)
		ParseGUIDs(p.Data()).Put(&again)
		same("the GUIDs", DataSize)
		var entries, entriesAgain [VLArbBlockSize]VLArbEntry
		ParseVLArb(p.Data(), entries[:])
		PutVLArb(&again, entries[:])
		if ParseVLArb(&again, entriesAgain[:]); entries != entriesAgain || len(p.ReturnPath()) != len(p.Path()) {
			t.Errorf("the arbitration came back as %v", entriesAgain)
		}
		for _, attr := range []Attr{AttrPortCounters, AttrPortCountersExt} {
			var d PerfData
			values := p.Perf().Counters(attr)
			d.PutCounters(attr, &values)
			if d.Select(attr, p.Perf().Selected(attr)); d.Counters(attr) != values || d.Selected(attr) != p.Perf().Selected(attr) {
				t.Errorf("the counters came back as %x", d)
			}
		}
		var d PerfData
		if d.PutCaps(p.Perf().Caps()); d.Caps() != p.Perf().Caps() {
			t.Errorf("the capabilities came back as %x", d.Caps())
		}
	})
}
