package remote

import (
	"runtime"
	"unsafe"

	"github.com/weft/weft/internal/msg/errs"
	"github.com/weft/weft/internal/msg/transport"
	"github.com/weft/weft/internal/msg/transport/network"
	"github.com/weft/weft/internal/msg/transport/verbs"
	"github.com/weft/weft/internal/sys"
)

// Memory that its rank has registered is read and written by RDMA, which needs nothing of
// that rank's processor. Such operations keep no order with those that go as calls.

// Registered is how to reach a rank's memory by RDMA.
type Registered struct {
	Valid bool
	Key   uint32
	// Shift turns a Target's address into the owner's, if the memory is mapped here.
	Shift uintptr
}

// device is a link's RDMA operations.
type device struct {
	wire    *network.Wire
	asked   bool // whether there is a wire
	pending fifo[deviceWork]
	// How many operations have begun, and the latest that needs its buffer until it completes.
	begun, lastBorrower int
}

type deviceWork struct {
	ticket uint32
	keep   Keep
}

// SetRegistered says how to reach a rank, which may be this one.
func (p *Port) SetRegistered(rank int, r Registered) {
	if p.registered == nil {
		p.registered = make([]Registered, len(p.links))
	}
	p.registered[rank] = r
}

func (p *Port) registeredAt(rank int) Registered {
	if p.registered == nil {
		return Registered{}
	}
	return p.registered[rank]
}

// wireTo returns nil if there is no RDMA to some memory of a link's rank.
func (p *Port) wireTo(l *link, r Registered) (*network.Wire, error) {
	if err := p.engine.Err(); err != nil || !r.Valid {
		return nil, err
	}
	if d := &l.device; !d.asked {
		wire, err := p.engine.Wire(l.peer)
		if err != nil {
			return nil, err
		}
		d.wire, d.asked = wire, true
	}
	return l.device.wire, nil
}

func (r Registered) target(addr uintptr) transport.Target {
	return transport.Target{Addr: uint64(addr + r.Shift), Key: r.Key}
}

// tryDevice starts a put or a get without gaps, if it can go by RDMA.
func (p *Port) tryDevice(l *link, o *Op, keep *Keep, r Registered) (started bool, err error) {
	if !r.Valid || o.Verb > Get || !o.dense() || p.engine.SharesMemory(l.peer) {
		return false, nil
	}
	w, err := p.wireTo(l, r)
	if w == nil {
		return err != nil, err
	}
	move, here := w.Write, o.Origin.Base
	if o.Verb == Get {
		move, here = w.Read, o.Result.Base
	}
	piece := int64(verbs.MaxPayload)
	if o.Size-o.From >= w.Threshold {
		piece = w.MaxTransfer()
	}
	for at := o.From; at < o.Size; {
		if err := p.until(func() bool { return w.CanAccess(w.Conn) }); err != nil {
			return true, err
		}
		if n := min(o.Size-at, piece); move(w.Conn, r.target(o.Target.Base+uintptr(at)), here+uintptr(at), n) {
			at += n
		} else {
			piece = verbs.MaxPayload // which needs no locked memory
		}
	}
	p.enlist(l)
	d := &l.device
	d.reap()
	*d.pending.push() = deviceWork{w.Conn.Ticket(), *keep}
	if d.begun++; o.Verb == Get || o.Size-o.From >= max(w.Threshold, verbs.MaxPayload+1) {
		d.lastBorrower = d.begun
	}
	return true, nil
}

// reap forgets the operations that are complete, and returns how many are left.
func (d *device) reap() int {
	for d.pending.len() > 0 && d.wire.Conn.Done(d.pending.front().ticket) {
		d.pending.pop()
	}
	return d.pending.len()
}

// awaitDevice waits until a link's RDMA operations so far have reached a stage.
func (p *Port) awaitDevice(l *link, stage Stage) error {
	d := &l.device
	goal := d.begun
	if stage == Local {
		goal = d.lastBorrower
	}
	if d.pending.len() == 0 {
		return nil
	}
	return p.until(func() bool { return d.begun-d.reap() >= goal })
}

// UpdateByDevice does an update of 8-byte elements with the atomics of its target's device,
// and waits for it. Those do not exclude the processor's, so all must update so.
func (p *Port) UpdateByDevice(rank int, o *Op) error {
	r := p.registeredAt(rank)
	w, err := p.wireTo(p.link(rank), r)
	if err == nil && w == nil {
		err = errs.New(errs.Other, "acc_single_intrinsic needs RDMA between all ranks of the window, and there is none to rank %d", rank)
	}
	if err != nil {
		return err
	}
	// Other threads use the Port's room while this one waits.
	cells := new([3]uint64)
	defer runtime.KeepAlive(cells)
	a := atomics{p, w, sys.HeapAddress(unsafe.Pointer(cells))}
	at := o.From
	for runs := range o.Target.Runs(o.From, o.Size-o.From) {
		for i := range runs.Count {
			start := runs.At + i*runs.Step
			if start%8 != 0 || runs.Length%8 != 0 {
				return errs.New(errs.RMARange, "with acc_single_intrinsic, an element of 8 bytes must start at a multiple of 8")
			}
			for addr := start; addr < start+runs.Length; addr, at = addr+8, at+8 {
				if err := a.update(o, at, r.target(uintptr(addr))); err != nil {
					return err
				}
			}
		}
	}
	return nil
}

// atomics has three words of room: what the target held, an operand and a result.
type atomics struct {
	port *Port
	wire *network.Wire
	room uintptr
}

func (a atomics) update(o *Op, at int64, target transport.Target) (err error) {
	old, operand, result := sys.At[uint64](a.room), sys.At[uint64](a.room+8), sys.At[uint64](a.room+16)
	if o.Verb != Read {
		o.Origin.Pack(a.room+8, at, 8)
	}
	switch w := a.wire; {
	case o.Verb == Swap:
		err = a.await(func() { w.CompareSwap(w.Conn, target, *sys.At[uint64](o.Compare), *operand, a.room) })
	case o.Verb == Combine && o.Kernel.AddsWords():
		err = a.await(func() { w.FetchAdd(w.Conn, target, *operand, a.room) })
	default:
		err = a.await(func() { w.FetchAdd(w.Conn, target, 0, a.room) })
		for expected := ^*old; err == nil && o.Verb != Read && *old != expected; {
			if expected, *result = *old, *operand; o.Verb == Combine {
				o.Kernel.Apply(a.room+16, a.room+8, a.room, 8)
			}
			err = a.await(func() { w.CompareSwap(w.Conn, target, expected, *result, a.room) })
		}
	}
	if o.Fetch && err == nil {
		o.Result.Unpack(a.room, at, 8)
	}
	return err
}

func (a atomics) await(post func()) error {
	w := a.wire
	if err := a.port.until(func() bool { return w.CanAccess(w.Conn) }); err != nil {
		return err
	}
	post()
	ticket := w.Conn.Ticket()
	return a.port.until(func() bool { return w.Conn.Done(ticket) })
}
