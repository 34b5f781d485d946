package mad

import "slices"

func times(count, width int) []int { return slices.Repeat([]int{width}, count) }

var informWidths = []int{128, 16, 16, -16, 8, 8, 16, 16, 24, -3, 5, -8, 24}

// The records of subnet administration.
var (
	ClassRecord  = layout(AttrClassPortInfo, 8, 8, 16, 27, 5, 128, 32, 16, 16, 32, 32, 128, 32, 16, 16, 32, 32)
	NoticeRecord = layout(AttrNotice, 512, 128)
	InformInfo   = layout(0x03, informWidths...)
	NodeRecord   = layout(0x11, 16, -16, 8, 8, 8, 8, 64, 64, 64, 16, 16, 32, 8, 24, 512)
	PortRecord   = layout(0x12, 16, 8, -8,
		64, 64, 16, 16, 32, 16, 16, 8, 8, 8, 8, 4, 4, 4, 4, 2, -3, 3, 4, 4, 4, 4, 4, 4, 8, 8, 8,
		4, 4, 3, 5, 4, 1, 1, 1, 1, 16, 16, 16, 8, 1, -2, 5, -3, 5, 4, 4, 16, -8, 24, 16, 4, 4, -3, 5)
	SL2VLRecord   = layout(0x13, slices.Concat([]int{16, 8, 8, -32}, times(16, 4))...)
	SwitchRecord  = layout(0x14, 16, -16, 16, 16, 16, 16, 8, 8, 8, 5, 1, 2, 16, 16, 1, 1, 1, 1, 1, -11, 16)
	LFTRecord     = layout(0x15, 16, 16, -32, 512)
	MFTRecord     = layout(0x17, 16, 4, -3, 9, -32, 512)
	ManagerRecord = layout(0x18, 16, -16, 64, 64, 32, 4, 4)
	LinkRecord    = layout(0x20, 16, 8, 8, 16)
	GUIDRecord    = layout(0x30, slices.Concat([]int{16, 8, -8, -32}, times(GUIDBlockSize, 64))...)
	ServiceRecord = layout(0x31,
		slices.Concat([]int{64, 128, 16, -16, 32, 128, 512}, times(16, 8), times(8, 16), times(4, 32), times(2, 64))...)
	PKeyRecord      = layout(0x33, 16, 16, 8, -24, 512)
	PathRecord      = layout(0x35, 8, 56, 128, 128, 16, 16, 1, -3, 20, 8, 8, 1, 7, 16, 12, 4, 2, 6, 2, 6, 2, 6, 8, -48)
	VLArbRecord     = layout(0x36, 16, 8, 8, -32, 512)
	MemberRecord    = layout(0x38, 128, 128, 32, 16, 2, 6, 8, 16, 2, 6, 2, 6, 4, 20, 8, 4, 4, 1, -23)
	MultiPathRecord = layout(0x3A, 1, -3, 20, 8, 8, 1, 7, 16, 12, 4, 2, 6, 2, 6, 2, 6, 8, 2, -6, 8, 8, 56) // and then GIDs
	InformRecord    = layout(0xF3, slices.Concat([]int{128, 16, -48}, informWidths)...)
)

// RecordLID is the first component of each record that describes a node or port.
var RecordLID = NodeRecord.At(0)

// The components that Weft names. One that is named for an attribute is the first of it.
var (
	ClassBaseVersion, ClassVersion = ClassRecord.At(0), ClassRecord.At(1)
	ClassCaps, ClassCaps2          = ClassRecord.At(2), ClassRecord.At(3)
	ClassRespTime                  = ClassRecord.At(4)
	ClassRedirectQP                = ClassRecord.At(9)
	ClassRedirectQKey              = ClassRecord.At(10)
	ClassTrapQKey                  = ClassRecord.At(16)

	NoticeData, NoticeIssuerGID = NoticeRecord.At(0), NoticeRecord.At(1)

	NodeNodeInfo, NodeGUID, NodePortGUID = NodeRecord.At(2), NodeRecord.At(7), NodeRecord.At(8)
	NodeDescription                      = NodeRecord.At(14)

	PortRecordNumber, PortRecordInfo = PortRecord.At(1), PortRecord.At(3)
	PortRecordCaps, PortRecordCaps2  = PortRecord.At(7), PortRecord.At(53)

	SL2VLIn, SL2VLOut, SL2VLTable          = SL2VLRecord.At(1), SL2VLRecord.At(2), SL2VLRecord.At(4)
	SwitchRecordInfo                       = SwitchRecord.At(2)
	LFTNumber, LFTTable                    = LFTRecord.At(1), LFTRecord.At(3)
	MFTPosition, MFTNumber, MFTTable       = MFTRecord.At(1), MFTRecord.At(3), MFTRecord.At(5)
	ManagerInfo                            = ManagerRecord.At(2)
	LinkFromPort, LinkToPort, LinkToLID    = LinkRecord.At(1), LinkRecord.At(2), LinkRecord.At(3)
	GUIDNumber, GUIDTable                  = GUIDRecord.At(1), GUIDRecord.At(4)
	PKeyNumber, PKeyPort, PKeyTable        = PKeyRecord.At(1), PKeyRecord.At(2), PKeyRecord.At(4)
	VLArbPort, VLArbNumber, VLArbTable     = VLArbRecord.At(1), VLArbRecord.At(2), VLArbRecord.At(4)
	ServiceID, ServiceGID, ServicePKey     = ServiceRecord.At(0), ServiceRecord.At(1), ServiceRecord.At(2)
	ServiceLease, ServiceKey, ServiceName  = ServiceRecord.At(4), ServiceRecord.At(5), ServiceRecord.At(6)
	MultiPathSources, MultiPathTargets     = MultiPathRecord.At(19), MultiPathRecord.At(20)
	InformSubscriber, InformRecordInfo     = InformRecord.At(0), InformRecord.At(3)
	InformGID, InformFirstLID              = InformInfo.At(0), InformInfo.At(1)
	InformLastLID, InformGeneric           = InformInfo.At(2), InformInfo.At(4)
	InformSubscribe, InformType            = InformInfo.At(5), InformInfo.At(6)
	InformNumber, InformQP, InformProducer = InformInfo.At(7), InformInfo.At(8), InformInfo.At(12)

	PathServiceID            = Component{Mask: 3, width: 64} // which takes two bits
	PathDGID, PathSGID       = PathRecord.At(2), PathRecord.At(3)
	PathDLID, PathSLID       = PathRecord.At(4), PathRecord.At(5)
	PathRaw, PathFlowLabel   = PathRecord.At(6), PathRecord.At(8)
	PathHopLimit, PathTClass = PathRecord.At(9), PathRecord.At(10)
	PathReversible           = PathRecord.At(11)
	PathCount, PathPKey      = PathRecord.At(12), PathRecord.At(13)
	PathQoSClass, PathSL     = PathRecord.At(14), PathRecord.At(15)
	PathMTU                  = Selected{PathRecord.At(16), PathRecord.At(17)}
	PathRate                 = Selected{PathRecord.At(18), PathRecord.At(19)}
	PathLife                 = Selected{PathRecord.At(20), PathRecord.At(21)}
	PathPreference           = PathRecord.At(22)

	MemberMGID, MemberGID     = MemberRecord.At(0), MemberRecord.At(1)
	MemberQKey, MemberMLID    = MemberRecord.At(2), MemberRecord.At(3)
	MemberMTU                 = Selected{MemberRecord.At(4), MemberRecord.At(5)}
	MemberTClass, MemberPKey  = MemberRecord.At(6), MemberRecord.At(7)
	MemberRate                = Selected{MemberRecord.At(8), MemberRecord.At(9)}
	MemberLife                = Selected{MemberRecord.At(10), MemberRecord.At(11)}
	MemberSL, MemberFlowLabel = MemberRecord.At(12), MemberRecord.At(13)
	MemberHopLimit            = MemberRecord.At(14)
	MemberScope, MemberState  = MemberRecord.At(15), MemberRecord.At(16)
	MemberProxy               = MemberRecord.At(17)
)

// GUIDAt returns the component for one GUID of a block.
func GUIDAt(i int) Component { return GUIDRecord.At(4 + i) }

// Selected is a value with a selector, which says how an answer must compare to it.
type Selected struct{ Selector, Value Component }

// Mask returns both components.
func (s Selected) Mask() Mask { return s.Selector.Mask | s.Value.Mask }

// The selectors.
const (
	Greater = iota
	Less
	Exactly
	Best
)

// SetExactly stores a value as an answer gives it.
func (r *Record) SetExactly(s Selected, value uint8) {
	r[s.Selector.offset/8] = Exactly<<6 | value&0x3F
}

// The ways to belong to a multicast group, as bits of MemberState.
const (
	JoinFull = 1 << iota
	JoinNonMember
	JoinSendOnly
	JoinSendOnlyFull
)

// PathOfMultiPath returns the path query that a MultiPathRecord makes for each
// pair of its GIDs.
func PathOfMultiPath(r *Record, m Mask) (path Record, mask Mask) {
	const shared = 16 // components, from the raw flag to the packet life
	first, high, low := PathRaw, MultiPathRecord.At(shared), MultiPathRecord.At(21)
	copy(path[first.offset/8:], r[:high.offset/8])
	mask = m & (1<<shared - 1) * first.Mask
	for i, part := range []Component{high, low} {
		if m.Has(part) {
			path.Set(PathRecord.At(i), r.Get(part))
			mask |= PathRecord.At(i).Mask
		}
	}
	return path, mask
}
