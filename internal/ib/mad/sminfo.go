package mad

// SMState is the role of a subnet manager.
type SMState uint8

// The roles.
const (
	SMNotActive SMState = iota
	SMDiscovering
	SMStandby
	SMMaster
)

// The modifier of a Set of SMInfo says what one manager asks of another.
const (
	SMHandover    = 1
	SMAcknowledge = 2
	SMDisable     = 3
	SMGoStandby   = 4
	SMDiscover    = 5
)

// SMInfo is what a subnet manager tells others about itself.
type SMInfo struct {
	GUID     uint64
	Key      uint64
	Activity uint32
	Priority uint8
	State    SMState
}

// ParseSMInfo decodes d.
func ParseSMInfo(d *Data) SMInfo {
	return SMInfo{
		GUID: be.Uint64(d[0:]), Key: be.Uint64(d[8:]), Activity: be.Uint32(d[16:]),
		Priority: d[20] >> 4, State: SMState(d[20] & 0xF),
	}
}

// Put encodes s into d.
func (s SMInfo) Put(d *Data) {
	*d = Data{20: s.Priority<<4 | byte(s.State)&0xF}
	be.PutUint64(d[0:], s.GUID)
	be.PutUint64(d[8:], s.Key)
	be.PutUint32(d[16:], s.Activity)
}

// Outranks reports whether s wins an election against other.
func (s SMInfo) Outranks(other SMInfo) bool {
	if s.Priority != other.Priority {
		return s.Priority > other.Priority
	}
	return s.GUID < other.GUID
}
