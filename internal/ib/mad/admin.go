package mad

// ClassAdmin is subnet administration.
const ClassAdmin Class = 0x03

// AdminVersion is the only version of it in use.
const AdminVersion = 2

// The methods that subnet administration adds. A response has the top bit set.
const (
	Report     Method = 0x06
	GetTable   Method = 0x12
	GetTrace   Method = 0x13
	GetMulti   Method = 0x14
	Delete     Method = 0x15
	ReportResp Method = 0x86
)

// IsResponse reports whether m answers a request.
func (m Method) IsResponse() bool { return m&0x80 != 0 }

// The outcomes that subnet administration adds.
const (
	StatusNoResources   Status = 0x100
	StatusInvalid       Status = 0x200
	StatusNoRecords     Status = 0x300
	StatusTooMany       Status = 0x400
	StatusInvalidGID    Status = 0x500
	StatusFewComponents Status = 0x600
	StatusDenied        Status = 0x700
)

// AdminHeaderSize is the length of what precedes the records of a message.
const AdminHeaderSize = 56

const (
	offTransfer = 24 // the header of a multi-packet transfer: version, type, flags
	offSAKey    = 36
	offStride   = 44
	offMask     = 48
)

// InitAdmin makes p an empty request of subnet administration.
func (p *Packet) InitAdmin(method Method, attr Attr, modifier, tid uint32) {
	p.Init(ClassAdmin, method, attr, modifier, tid)
	p[offClassVersion] = AdminVersion
}

// IsAdmin reports whether p is subnet administration of the known version.
func (p *Packet) IsAdmin() bool {
	return p[offBaseVersion] == 1 && p.Class() == ClassAdmin && p[offClassVersion] == AdminVersion
}

// SAKey returns the key that makes a request trusted, or 0.
func (p *Packet) SAKey() uint64 { return be.Uint64(p[offSAKey:]) }

// SetSAKey changes it.
func (p *Packet) SetSAKey(key uint64) { be.PutUint64(p[offSAKey:], key) }

// Mask returns the components of the record that a request means.
func (p *Packet) Mask() Mask { return Mask(be.Uint64(p[offMask:])) }

// SetMask changes them.
func (p *Packet) SetMask(m Mask) { be.PutUint64(p[offMask:], uint64(m)) }

// Stride returns the distance between records, in bytes.
func (p *Packet) Stride() int { return 8 * int(be.Uint16(p[offStride:])) }

// SetStride changes it.
func (p *Packet) SetStride(bytes int) { be.PutUint16(p[offStride:], uint16(bytes/8)) }

// Record returns the first record.
func (p *Packet) Record() *Record { return (*Record)(p[AdminHeaderSize:]) }

// SetTransfer asks the kernel to send the message as a multi-packet transfer,
// which also tells the receiver its exact length.
func (p *Packet) SetTransfer() {
	const version, data, active = 1, 1, 1
	copy(p[offTransfer:], []byte{version, data, active})
}

// RespondAdmin turns the header of a request into that of its response.
func (p *Packet) RespondAdmin(attr Attr, status Status) {
	if p.Method() == Set {
		p[offMethod] = byte(Get)
	}
	p[offMethod] |= 0x80
	be.PutUint16(p[offStatus:], uint16(status))
	be.PutUint16(p[offAttr:], uint16(attr))
	clear(p[offTransfer:offMask])
}

// Header returns the start of a message as a packet, padded with zeros.
func (m *Message) Header() (p Packet) {
	copy(p[:], m.Data)
	return p
}

// Records returns the records of a response. It leaves out a last one that is
// cut short, and all of them if they are too small for their layout.
func (m *Message) Records(l *Layout) []Record {
	header := m.Header()
	stride := header.Stride()
	if stride < l.Size || len(m.Data) < AdminHeaderSize {
		return nil
	}
	records := make([]Record, (len(m.Data)-AdminHeaderSize)/stride)
	for i := range records {
		copy(records[i][:l.Size], m.Data[AdminHeaderSize+i*stride:])
	}
	return records
}
