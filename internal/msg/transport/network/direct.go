package network

import (
	"github.com/weft/weft/internal/msg/match"
	"github.com/weft/weft/internal/msg/transport"
	"github.com/weft/weft/internal/msg/transport/verbs"
)

// A large message goes from the sender's memory straight to the receiver's, which that
// has exposed: by RDMA, or through a socket with no copies but the kernel's.

// Exposure is what Conceal needs.
type Exposure = verbs.Region

// Expose lets the peer put n bytes at an address. The target is empty if frames are
// better, or the only way. Hot.
func (n *Network) Expose(l *Link, addr uintptr, size int64) (transport.Target, Exposure) {
	if l.verbs == 0 {
		return transport.Target{Addr: uint64(addr)}, 0
	}
	if size >= n.rdmaFrom {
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

// Put is a transfer to exposed memory. Once its bytes are there, the peer gets a frame
// of its Kind and Key, with no payload.
type Put struct {
	To     transport.Target
	Source uintptr
	Size   int64
	Kind   uint8
	Key    match.Key
}

// MaxPut is the most that one Put moves. Hot.
func (n *Network) MaxPut(l *Link) int64 {
	if l.verbs != 0 {
		return n.port.MaxTransfer()
	}
	return 1 << 30
}

// CanPut reports whether there is room for a Put now. Hot.
func (n *Network) CanPut(l *Link) bool {
	if l.verbs != 0 {
		return l.state == open && n.port.CanAccess(l.verbs.Get())
	}
	return l.state == open && !l.stream.Putting()
}

// Put starts a transfer after CanPut. It reports false if frames must do instead. Hot.
func (n *Network) Put(l *Link, p *Put) (ticket uint32, started bool) {
	h := transport.Header{Kind: p.Kind, Flags: n.flags, Key: p.Key}
	c := l.verbs.Get()
	if c == nil {
		l.stream.Put(uintptr(p.To.Addr), p.Source, p.Size, &h)
		l.puts++
		return l.puts, true
	}
	if !n.port.Write(c, p.To, p.Source, p.Size) {
		return 0, false
	}
	ticket = c.Ticket()
	n.port.Commit(c, &h)
	return ticket, true
}

// Done reports whether a transfer no longer needs its source. Hot.
func (l *Link) Done(ticket uint32) bool {
	if l.verbs != 0 {
		return l.verbs.Get().Done(ticket)
	}
	return l.puts != ticket || !l.stream.Putting()
}
