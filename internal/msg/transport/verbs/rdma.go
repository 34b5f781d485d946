package verbs

import (
	"github.com/weft/weft/internal/msg/transport"
	"github.com/weft/weft/internal/sys"
)

// Region is registered memory, or 0.
type Region uintptr

// Access says what the device may do to a region, besides reading it for this rank.
type Access uint8

// The kinds of access.
const (
	Source  Access = 0
	Sink    Access = accessLocalWrite
	Landing Access = accessLocalWrite | accessRemoteWrite
	Window  Access = accessLocalWrite | accessRemoteWrite | accessRemoteRead | accessRemoteAtomic
)

// Register pins memory for the device. It returns 0 if it cannot. Hot.
func (p *Port) Register(addr uintptr, size int64, access Access) Region {
	if !p.Atomics {
		access &^= accessRemoteAtomic
	}
	return Region(sys.CallC(p.stack, p.c.register, p.pd, addr, uintptr(size), uintptr(access)))
}

// Deregister ends a registration, if there is one. Hot.
func (p *Port) Deregister(r Region) {
	if r != 0 && int32(p.call(p.c.deregister, uintptr(r), 0, 0)) != 0 {
		p.failed, p.Troubled = true, true
	}
}

// Key is how peers name the region. Hot.
func (r Region) Key() uint32 { return sys.At[ibvMR](uintptr(r)).rkey }

// MaxTransfer is the most that one read or write moves. Hot.
func (p *Port) MaxTransfer() int64 { return p.maxTransfer }

// CanAccess reports whether there is room for one access and a frame after it. Hot.
func (p *Port) CanAccess(c *Conn) bool { return c.credits > 0 && p.hasRoom(c, 2) }

// Ticket stands for all work that has been posted on a connection so far. Hot.
func (c *Conn) Ticket() uint32 { return c.posted }

// Done reports whether the work of a ticket has completed, and well. Hot.
func (c *Conn) Done(ticket uint32) bool { return int32(c.completed-ticket) >= 0 && c.status == 0 }

// Write starts to copy n bytes to a peer's memory, after CanAccess. Up to MaxPayload
// the source is free at once. It reports false if the source cannot be registered. Hot.
func (p *Port) Write(c *Conn, to transport.Target, src uintptr, n int64) bool {
	region, ok := p.local(src, n, Source)
	if !ok {
		return false
	}
	if p.send.flags = 0; n <= int64(c.inline) {
		p.send.flags, p.entry.addr = sendInline, src
	} else if region == 0 {
		sys.Copy(p.entry.addr, src, n)
	}
	p.send.opcode, p.send.remote, p.send.operand = opWrite, to.Addr, uint64(to.Key)
	s := p.post(c)
	s.region = uintptr(region)
	p.ring(c, s)
	return true
}

// Read is Write the other way. Hot.
func (p *Port) Read(c *Conn, from transport.Target, dst uintptr, n int64) bool {
	region, ok := p.local(dst, n, Sink)
	if !ok {
		return false
	}
	p.send.opcode, p.send.flags, p.send.remote, p.send.operand = opRead, 0, from.Addr, uint64(from.Key)
	s := p.post(c)
	if s.region = uintptr(region); region == 0 {
		s.result, s.length = dst, n
	}
	p.ring(c, s)
	return true
}

// local points p.entry at the next buffer, or if that is too small at the memory itself.
func (p *Port) local(addr uintptr, n int64, access Access) (region Region, ok bool) {
	if n <= MaxPayload {
		p.entry = ibvSGE{p.free.Get().buffer + payloadOffset, uint32(n), p.lkey}
		return 0, true
	}
	if region = p.Register(addr, n, access); region != 0 {
		p.entry = ibvSGE{addr, uint32(n), sys.At[ibvMR](uintptr(region)).lkey}
	}
	return region, region != 0
}

// FetchAdd starts to add to an aligned 64-bit word of a peer's, after CanAccess. What
// the word held goes to result, unless that is 0. Hot.
func (p *Port) FetchAdd(c *Conn, at transport.Target, add uint64, result uintptr) {
	p.send.opcode, p.send.operand = opFetchAdd, add
	p.atomic(c, at, result)
}

// CompareSwap is FetchAdd that replaces the word if it is old. Hot.
func (p *Port) CompareSwap(c *Conn, at transport.Target, old, value uint64, result uintptr) {
	p.send.opcode, p.send.operand, p.send.swap = opCompareSwap, old, value
	p.atomic(c, at, result)
}

func (p *Port) atomic(c *Conn, at transport.Target, result uintptr) {
	p.send.flags, p.send.remote, p.send.atomicKey = 0, at.Addr, at.Key
	p.local(0, 8, Sink)
	s := p.post(c)
	s.result, s.length = result, 8
	p.ring(c, s)
}
