package network

import (
	"github.com/weft/weft/internal/msg/match"
	"github.com/weft/weft/internal/msg/transport"
	"github.com/weft/weft/internal/msg/transport/stream"
	"github.com/weft/weft/internal/msg/transport/verbs"
)

// A large message goes from the sender's memory straight to the receiver's: by RDMA to
// memory that the receiver has exposed, or through a socket with no copies but the kernel's.

// Exposure is what Conceal needs.
type Exposure = verbs.Region

// Expose lets the peer put n bytes at an address. The target is empty if frames are
// better, or the only way. Hot.
func (n *Network) Expose(l *Link, addr uintptr, size int64) (transport.Target, Exposure) {
	if l.verbs != 0 && size >= n.rdmaFrom {
		if region := n.port.Register(addr, size, verbs.Landing); region != 0 {
			return transport.Target{Addr: uint64(addr), Key: region.Key()}, region
		}
	}
	return transport.Target{}, 0
}

// Conceal undoes Expose. Hot.
func (n *Network) Conceal(e Exposure) {
	if e != 0 {
		n.port.Deregister(e)
	}
}

// Land names the place for a payload, when Next has given a frame with the flag Bulk. Hot.
func (l *Link) Land(addr uintptr) { l.stream.Land(addr) }

// Put is a frame whose payload is not copied. By verbs it needs a target, and then comes
// with the kind Landed, and its size as its tag.
type Put struct {
	To           transport.Target
	Source       uintptr
	Size         int64
	Kind, Landed uint8
	Key          match.Key
}

// MaxPut is the most that one Put moves. Hot.
func (n *Network) MaxPut(l *Link) int64 {
	if l.verbs != 0 {
		return n.port.MaxTransfer()
	}
	return stream.MaxPut
}

// CanPut reports whether there is room for a Put now. Hot.
func (n *Network) CanPut(l *Link) bool {
	if l.verbs != 0 {
		return l.state == open && n.port.CanAccess(l.verbs.Get())
	}
	return l.state == open && l.stream.CanPut()
}

// Put starts a transfer after CanPut. It reports false if frames must do instead. Hot.
func (n *Network) Put(l *Link, p *Put) (ticket uint32, started bool) {
	c := l.verbs.Get()
	if c == nil {
		l.stream.Put(&transport.Header{Length: uint32(p.Size), Kind: p.Kind, Flags: n.flagsFor(l), Key: p.Key}, p.Source)
		l.puts++
		return l.puts, true
	}
	if !n.port.Write(c, p.To, p.Source, p.Size) {
		return 0, false
	}
	ticket, p.Key.Tag = c.Ticket(), int32(p.Size)
	n.port.Commit(c, &transport.Header{Kind: p.Landed, Flags: n.flagsFor(l), Key: p.Key})
	return ticket, true
}

// Done reports whether a transfer no longer needs its source. Hot.
func (l *Link) Done(ticket uint32) bool {
	if l.verbs != 0 {
		return l.verbs.Get().Done(ticket)
	}
	return l.puts != ticket || !l.stream.Putting()
}
