// Package mad holds the wire formats of InfiniBand subnet management packets.
//
// Every format is a view over a fixed-size array, so no accessor can run off
// the end of its input, whatever a device sent.
package mad

import (
	"encoding/binary"
	"errors"
	"fmt"
)

var be = binary.BigEndian

// Sizes and limits that the InfiniBand architecture fixes.
const (
	PacketSize    = 256
	DataSize      = 64
	MaxHops       = 63
	MaxUnicastLID = 0xBFFF
	PermissiveLID = 0xFFFF
)

// Class is a management class.
type Class uint8

// The two classes of subnet management, and that of port counters.
const (
	ClassLIDRouted Class = 0x01
	ClassDirected  Class = 0x81
	ClassPerf      Class = 0x04
)

// IsSMP reports whether packets of the class travel between queue pairs 0, on
// the management lane. All others are data to the switches.
func (c Class) IsSMP() bool { return c == ClassLIDRouted || c == ClassDirected }

// Method says what a packet asks for.
type Method uint8

// The methods of subnet management.
const (
	Get         Method = 0x01
	Set         Method = 0x02
	Trap        Method = 0x05
	TrapRepress Method = 0x07
	GetResp     Method = 0x81
)

// Attr identifies an attribute.
type Attr uint16

// The attributes that the manager uses.
const (
	AttrClassPortInfo Attr = 0x01 // in every class but subnet management
	AttrNotice        Attr = 0x02
	AttrNodeDesc      Attr = 0x10
	AttrNodeInfo      Attr = 0x11
	AttrSwitchInfo    Attr = 0x12
	AttrGUIDInfo      Attr = 0x14
	AttrPortInfo      Attr = 0x15
	AttrPKeyTable     Attr = 0x16
	AttrSL2VL         Attr = 0x17
	AttrVLArb         Attr = 0x18
	AttrLFT           Attr = 0x19
	AttrMFT           Attr = 0x1B
	AttrSMInfo        Attr = 0x20
)

func (a Attr) String() string {
	switch a {
	case AttrNotice:
		return "Notice"
	case AttrNodeDesc:
		return "NodeDescription"
	case AttrNodeInfo:
		return "NodeInfo"
	case AttrSwitchInfo:
		return "SwitchInfo"
	case AttrPortInfo:
		return "PortInfo"
	case AttrPKeyTable:
		return "P_KeyTable"
	case AttrLFT:
		return "LinearForwardingTable"
	case AttrGUIDInfo:
		return "GUIDInfo"
	case AttrSL2VL:
		return "SLtoVLMappingTable"
	case AttrVLArb:
		return "VLArbitrationTable"
	case AttrMFT:
		return "MulticastForwardingTable"
	case AttrSMInfo:
		return "SMInfo"
	}
	return fmt.Sprintf("attribute %#x", uint16(a))
}

// Status is the outcome that a response reports.
type Status uint16

// The outcomes common to all classes.
const (
	StatusOK           Status = 0
	StatusBusy         Status = 0x01
	StatusBadVersion   Status = 0x04
	StatusUnsupported  Status = 0x0C
	StatusInvalidField Status = 0x1C
)

// Data is the payload of a packet: one attribute.
type Data = [DataSize]byte

// Packet is a subnet management packet.
type Packet [PacketSize]byte

const (
	offBaseVersion  = 0
	offClass        = 1
	offClassVersion = 2
	offMethod       = 3
	offStatus       = 4
	offHopPointer   = 6
	offHopCount     = 7
	offAgent        = 8
	offTID          = 12 // the low half; the kernel owns the high half
	offAttr         = 16
	offModifier     = 20
	offMKey         = 24
	offDrSLID       = 32
	offDrDLID       = 34
	offData         = 64
	offPath         = 128
	offReturnPath   = 192

	returning = 0x8000 // the direction bit, in the status word of a directed packet
)

// Datagram is a packet with the address of its far end.
type Datagram struct {
	Packet
	LID uint16 // PermissiveLID for directed routes
	SL  uint8

	PathBits  uint8  // which of the local port's LIDs is used
	PKeyIndex uint16 // into the local port's table; subnet management ignores it
	QP        uint32 // the far end's queue pair; zero stands for the usual one of the class
}

// Init makes p an empty request.
func (p *Packet) Init(class Class, method Method, attr Attr, modifier, tid uint32) {
	*p = Packet{offBaseVersion: 1, offClass: byte(class), offClassVersion: 1, offMethod: byte(method)}
	be.PutUint32(p[offTID:], tid)
	be.PutUint16(p[offAttr:], uint16(attr))
	be.PutUint32(p[offModifier:], modifier)
	if class == ClassDirected {
		be.PutUint16(p[offDrSLID:], PermissiveLID)
		be.PutUint16(p[offDrDLID:], PermissiveLID)
	}
}

// Check reports why p is no subnet management packet that Weft understands.
func (p *Packet) Check() error {
	switch {
	case p.Class() != ClassDirected && p.Class() != ClassLIDRouted:
		return fmt.Errorf("management class %#x", p[offClass])
	case p[offBaseVersion] != 1 || p[offClassVersion] != 1:
		return fmt.Errorf("version %d.%d", p[offBaseVersion], p[offClassVersion])
	case p.Class() == ClassDirected && p[offHopCount] > MaxHops:
		return errors.New("more than 63 hops")
	}
	return nil
}

// Class returns the management class.
func (p *Packet) Class() Class { return Class(p[offClass]) }

// Method returns the method, with its response bit.
func (p *Packet) Method() Method { return Method(p[offMethod]) }

// TID returns the half of the transaction ID that a sender may choose.
func (p *Packet) TID() uint32 { return be.Uint32(p[offTID:]) }

// SetTID changes it.
func (p *Packet) SetTID(tid uint32) { be.PutUint32(p[offTID:], tid) }

// Answers reports whether p is the response to a Get or a Set.
func (p *Packet) Answers(request *Packet) bool {
	return p.Method() == GetResp && [offMethod]byte(p[:]) == [offMethod]byte(request[:]) &&
		p.TID() == request.TID() && p.Attr() == request.Attr() && p.Modifier() == request.Modifier()
}

// Agent returns the other half of the transaction ID, by which a host's kernel
// finds the program that a response is for.
func (p *Packet) Agent() uint32 { return be.Uint32(p[offAgent:]) }

// SetAgent changes that half.
func (p *Packet) SetAgent(agent uint32) { be.PutUint32(p[offAgent:], agent) }

// MKey returns the management key of a subnet management packet.
func (p *Packet) MKey() uint64 { return be.Uint64(p[offMKey:]) }

// SetMKey changes the management key.
func (p *Packet) SetMKey(key uint64) { be.PutUint64(p[offMKey:], key) }

// Attr returns the attribute ID.
func (p *Packet) Attr() Attr { return Attr(be.Uint16(p[offAttr:])) }

// Modifier returns the attribute modifier.
func (p *Packet) Modifier() uint32 { return be.Uint32(p[offModifier:]) }

// Status returns the outcome of a response.
func (p *Packet) Status() Status { return Status(be.Uint16(p[offStatus:]) &^ returning) }

// Data returns the payload.
func (p *Packet) Data() *Data { return (*Data)(p[offData:]) }

// Path returns the output port of each hop of a directed route.
func (p *Packet) Path() []uint8 {
	return p[offPath+1:][:min(p[offHopCount], MaxHops)]
}

// SetPath sets the directed route, of at most MaxHops ports.
func (p *Packet) SetPath(ports []uint8) {
	p[offHopCount] = uint8(copy(p[offPath+1:][:MaxHops], ports))
}

// ReturnPath returns the port by which each hop of a directed route came in.
func (p *Packet) ReturnPath() []uint8 {
	return p[offReturnPath+1:][:min(p[offHopCount], MaxHops)]
}

// DirectedLIDs returns the LIDs of the parts before and after a directed route.
// PermissiveLID says that there is no such part.
func (p *Packet) DirectedLIDs() (source, destination uint16) {
	return be.Uint16(p[offDrSLID:]), be.Uint16(p[offDrDLID:])
}

// SetHopPointer records how far along its directed route a packet is.
func (p *Packet) SetHopPointer(hop uint8) { p[offHopPointer] = hop }

// Respond turns a request into its response, in place.
func (p *Packet) Respond(status Status) {
	p[offMethod] = byte(GetResp)
	if p.Class() == ClassDirected {
		status |= returning
	}
	be.PutUint16(p[offStatus:], uint16(status))
}

// Repress turns a trap into the message that stops its repetition, in place.
func (p *Packet) Repress() { p[offMethod] = byte(TrapRepress) }
