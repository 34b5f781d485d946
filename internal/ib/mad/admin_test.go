package mad_test

import (
	"testing"

	"github.com/weft/weft/internal/ib/mad"
)

// The sizes are those of OpenSM's ib_types.h.
var recordSizes = map[*mad.Layout]int{
	mad.ClassRecord: 72, mad.NoticeRecord: 80, mad.InformInfo: 40, mad.NodeRecord: 112, mad.PortRecord: 72, mad.SL2VLRecord: 16,
	mad.SwitchRecord: 24, mad.LFTRecord: 72, mad.MFTRecord: 72, mad.ManagerRecord: 32, mad.LinkRecord: 8, mad.GUIDRecord: 72,
	mad.ServiceRecord: 176, mad.PKeyRecord: 72, mad.PathRecord: 64, mad.VLArbRecord: 72, mad.MemberRecord: 56,
	mad.MultiPathRecord: 24, mad.InformRecord: 64,
}

func TestRecordLayouts(t *testing.T) {
	for l, size := range recordSizes {
		if l.Size != size {
			t.Errorf("attribute %#x has %d bytes, not %d", uint16(l.Attr), l.Size, size)
		}
	}
	for bit, f := range map[int]mad.PortField{
		5: mad.PortLID, 15: mad.PortState, 20: mad.PortLMC, 31: mad.PortMTUCap, 42: mad.PortGUIDCap, 45: mad.PortSubnetTimeout,
		53: mad.PortCapabilities2, 57: mad.PortSpeedExtEnabled,
	} {
		var r mad.Record
		(*mad.PortInfo)(r.From(mad.PortRecordInfo)).Set(f, 5)
		if got := r.Get(mad.PortRecord.At(bit)); got != 5 {
			t.Errorf("component %d of a PortInfoRecord reads %d", bit, got)
		}
	}
}

func FuzzRecords(f *testing.F) {
	var p mad.Packet
	p.InitAdmin(mad.GetTable, mad.PathRecord.Attr, 0, 1)
	p.SetStride(mad.PathRecord.Size)
	f.Add(p[:], uint64(0xFFFF))
	f.Fuzz(func(t *testing.T, data []byte, mask uint64) {
		m := mad.Message{Data: data}
		header := m.Header()
		mad.PathOfMultiPath(header.Record(), mad.Mask(mask))
		for l := range recordSizes {
			for _, r := range m.Records(l) {
				if filter := l.Filter(&r, mad.Mask(mask)); !filter.Matches(&r) {
					t.Fatalf("a record of attribute %#x does not match itself", uint16(l.Attr))
				}
			}
		}
	})
}
