package mad

// The generic traps that call for a new look at their sender.
const (
	TrapLinkState  = 128
	TrapLocalState = 144 // capabilities or description
	TrapSystemGUID = 145
)

// Notice is the payload of a trap.
type Notice struct {
	Generic bool
	Number  uint16
	Issuer  uint16 // LID
}

// ParseNotice decodes d.
func ParseNotice(d *Data) Notice {
	return Notice{Generic: d[0]&0x80 != 0, Number: be.Uint16(d[4:]), Issuer: be.Uint16(d[6:])}
}

// Put encodes n into d.
func (n Notice) Put(d *Data) {
	*d = Data{}
	if n.Generic {
		d[0] = 0x80
	}
	be.PutUint16(d[4:], n.Number)
	be.PutUint16(d[6:], n.Issuer)
}
