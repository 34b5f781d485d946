package mad

import "net/netip"

// GID is a global address: a subnet prefix and a GUID, or a multicast group.
type GID [16]byte

// DefaultPrefix is the link-local subnet prefix, which is valid in every subnet.
const DefaultPrefix = 0xFE80 << 48

// NewGID joins a prefix and a GUID.
func NewGID(prefix, guid uint64) (g GID) {
	be.PutUint64(g[:], prefix)
	be.PutUint64(g[8:], guid)
	return g
}

// Prefix returns the upper half.
func (g GID) Prefix() uint64 { return be.Uint64(g[:]) }

// GUID returns the lower half.
func (g GID) GUID() uint64 { return be.Uint64(g[8:]) }

// IsMulticast reports whether g names a group.
func (g GID) IsMulticast() bool { return g[0] == 0xFF }

func (g GID) String() string { return netip.AddrFrom16(g).String() }

// Address is the far end of a general management packet. A response goes to the
// address that its request came with, unchanged.
type Address struct {
	LID       uint16
	PKeyIndex uint16 // in the local port's table
	QP        uint32
	SL        uint8
	PathBits  uint8 // which of the local port's LIDs

	Global       bool // there is a global route header, with the fields below
	GIDIndex     uint8
	HopLimit     uint8
	TrafficClass uint8
	FlowLabel    uint32
	GID          GID
}

// Message is a general management packet, or all the segments of a multi-packet
// transfer under one header: the kernel cuts and joins those.
type Message struct {
	Address
	Data []byte
}
