package mad

import (
	"bytes"
	"testing"
	"unicode"
	"unicode/utf8"

	"pgregory.net/rapid"
)

func TestFieldsAgreeWithBitByBitAccess(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		data := Data(rapid.SliceOfN(rapid.Byte(), DataSize, DataSize).Draw(t, "data"))
		offset := rapid.Uint16Max(511).Draw(t, "offset")
		f := field{offset, rapid.Uint16Range(1, min(32, 64-offset%64)).Draw(t, "width")}
		value, want := rapid.Uint32().Draw(t, "value"), data
		for i := range f.width {
			bit := f.offset + f.width - 1 - i
			want[bit/8] = want[bit/8]&^(0x80>>(bit%8)) | uint8(value>>i&1)<<(7-bit%8)
		}
		if f.set(&data, value); data != want || f.get(&data) != value<<(32-f.width)>>(32-f.width) {
			t.Fatalf("got %x, want %x", data, want)
		}
	})
}

func TestDirectedRequestOnTheWire(t *testing.T) {
	var got Packet
	got.Init(ClassDirected, Set, AttrLFT, 0x102, 0xa1b2c3d4)
	got.SetPath([]uint8{1, 19})
	want := Packet{1, 0x81, 1, 2, 7: 2, 12: 0xa1, 0xb2, 0xc3, 0xd4, 17: 0x19, 22: 1, 2, 32: 0xff, 0xff, 0xff, 0xff, 129: 1, 19}
	if got != want {
		t.Errorf("got %x", got)
	}
	want[3], want[4], want[5] = 0x81, 0x80, 0x1c
	if got.Respond(StatusInvalidField); got != want || got.Status() != StatusInvalidField {
		t.Errorf("the response is %x", got)
	}
}

// The bytes are those that libibmad 65 and Linux's mlx5 driver decode.
func TestExtendedSpeedsNeedTheirCapability(t *testing.T) {
	port := PortInfo{35: 0x40, 56: 0x20, 62: 0x80}
	for want, owner := range map[Speed]PortInfo{QDR: {}, NDR: {22: 0x40}, XDR: {22: 0xc0, 60: 0x08}} {
		if got := port.Speed(&owner); got != want {
			t.Errorf("speed %d, want %d", got, want)
		}
	}
}

func FuzzDecode(f *testing.F) {
	f.Add([]byte{1, 0x81, 1, 0x81, 7: 200, 66: 2, 36, 80: 1, 90: 1, 100: 3})
	f.Add(append(make([]byte, offData), "node\n\x1b[2J\xff"...))
	f.Fuzz(func(t *testing.T, raw []byte) {
		var p Packet
		copy(p[:], raw)
		if len(p.Path()) > MaxHops || p.Check() == nil && len(p.Path()) != int(p[offHopCount]) {
			t.Errorf("a path of %d hops", len(p.Path()))
		}
		var again Data
		if info, err := ParseNodeInfo(p.Data()); err == nil {
			if info.Put(&again); !bytes.Equal(again[2:40], p.Data()[2:40]) {
				t.Errorf("NodeInfo came back as %x", again)
			}
		}
		if ParseSMInfo(p.Data()).Put(&again); ParseSMInfo(&again) != ParseSMInfo(p.Data()) {
			t.Errorf("SMInfo came back as %x", again)
		}
		if ParseNotice(p.Data()).Put(&again); ParseNotice(&again) != ParseNotice(p.Data()) {
			t.Errorf("the notice came back as %x", again)
		}
		if port := (*PortInfo)(p.Data()); port.Speed(port) > XDR || port.Lanes() > 12 {
			t.Errorf("speed %d on %d lanes", port.Speed(port), port.Lanes())
		}
		desc := ParseNodeDesc(p.Data())
		if !utf8.ValidString(desc) || bytes.ContainsFunc([]byte(desc), unicode.IsControl) {
			t.Errorf("the description %q", desc)
		}
	})
}
