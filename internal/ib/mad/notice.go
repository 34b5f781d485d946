package mad

// The generic traps of subnet management.
const (
	TrapGIDIn        = 64 // this and the next three come from the manager itself
	TrapGIDOut       = 65
	TrapGroupCreated = 66
	TrapGroupDeleted = 67

	TrapLinkState     = 128
	TrapLinkIntegrity = 129
	TrapBufferOverrun = 130
	TrapFlowControl   = 131
	TrapLocalState    = 144 // capabilities or description
	TrapSystemGUID    = 145

	TrapBadMKey       = 256
	TrapBadPKey       = 257
	TrapBadQKey       = 258
	TrapSwitchBadPKey = 259
)

// Values of Notice.Type.
const (
	NoticeFatal = iota
	NoticeUrgent
	NoticeSecurity
	NoticeSubnet
	NoticeInfo
)

// ProducerManager is the Notice.Producer of a class manager. A node gives its NodeType.
const ProducerManager = 4

// Notice is the payload of a trap.
type Notice struct {
	Generic  bool
	Type     uint8
	Producer uint32 // or the vendor, unless Generic
	Number   uint16 // or the device, unless Generic
	Issuer   uint16 // LID
	Details  [54]byte
}

// ParseNotice decodes d.
func ParseNotice(d *Data) Notice {
	return Notice{
		Generic: d[0]&0x80 != 0, Type: d[0] & 0x7F, Producer: be.Uint32(d[:]) & 0xFFFFFF,
		Number: be.Uint16(d[4:]), Issuer: be.Uint16(d[6:]), Details: [54]byte(d[10:]),
	}
}

// Put encodes n into d.
func (n Notice) Put(d *Data) {
	*d = Data{}
	be.PutUint32(d[:], uint32(n.Type&0x7F)<<24|n.Producer&0xFFFFFF)
	if n.Generic {
		d[0] |= 0x80
	}
	be.PutUint16(d[4:], n.Number)
	be.PutUint16(d[6:], n.Issuer)
	copy(d[10:], n.Details[:])
}

func (n *Notice) lid() []byte {
	if n.Number == TrapLinkState {
		return n.Details[:]
	}
	return n.Details[2:]
}

// LID returns the port that a trap from 128 on is about. For a bad key, that is
// the sender of the offending packet.
func (n Notice) LID() uint16 { return be.Uint16(n.lid()) }

// SetLID changes it. Number must be set first.
func (n *Notice) SetLID(lid uint16) { be.PutUint16(n.lid(), lid) }

// Port returns the number of the port that traps 129 to 131 are about.
func (n Notice) Port() uint8 { return n.Details[4] }

// SetPort changes it.
func (n *Notice) SetPort(num uint8) { n.Details[4] = num }

// SetCapabilities stores the new PortCapabilities that trap 144 reports.
func (n *Notice) SetCapabilities(mask uint32) { be.PutUint32(n.Details[6:], mask) }

// What else trap 144 can report as changed.
const (
	ChangedDescription = 1 << 0
	ChangedSMPriority  = 1 << 3
)

// Changes returns what trap 144 reports apart from capabilities.
func (n Notice) Changes() uint16 { return be.Uint16(n.Details[10:]) * uint16(n.Details[5]&1) }

// SetChanges changes that.
func (n *Notice) SetChanges(changes uint16) {
	n.Details[5] = uint8(min(changes, 1))
	be.PutUint16(n.Details[10:], changes)
}

// GID returns the port or group that traps 64 to 67 are about.
func (n Notice) GID() [16]byte { return [16]byte(n.Details[6:]) }

// SetGID changes it.
func (n *Notice) SetGID(gid [16]byte) { copy(n.Details[6:], gid[:]) }

// SetOffender fills in trap 256 for a request, its key included.
func (n *Notice) SetOffender(request *Packet) {
	copy(n.Details[4:6], request[offDrSLID:])
	n.Details[6] = request[offMethod]
	copy(n.Details[8:10], request[offAttr:])
	copy(n.Details[10:22], request[offModifier:]) // and the key, which follows it
}

// SetBadKey fills in traps 257 to 259 for a packet's destination and key.
func (n *Notice) SetBadKey(destination, key uint16) {
	be.PutUint16(n.Details[4:], destination)
	if n.Number == TrapSwitchBadPKey {
		be.PutUint16(n.Details[6:], key)
	} else {
		be.PutUint32(n.Details[6:], uint32(key))
	}
}

// WithoutKeys returns the notice without the key that traps 256 to 259 quote.
func (n Notice) WithoutKeys() Notice {
	switch n.Number {
	case TrapBadMKey:
		clear(n.Details[14:22])
	case TrapBadPKey, TrapBadQKey:
		clear(n.Details[6:10])
	case TrapSwitchBadPKey:
		clear(n.Details[6:8])
	}
	return n
}
