package remote

import (
	"math/rand/v2"
	"os"
	"unsafe"

	"golang.org/x/sys/unix"

	"github.com/weft/weft/internal/msg/errs"
	"github.com/weft/weft/internal/sys"
)

// The kernel can copy to and from another process of the host. That takes a microsecond,
// several times as long as a call to a rank that is in the library. But a rank that is
// computing serves calls only once its helper thread has woken and found a core, so then
// the origin goes across and does the work itself.

// Identity lets a rank of the same host find a Port's process.
type Identity struct {
	pid    int64
	secret uint64  // which that process holds at proof: in another namespace, pid is a stranger
	proof  uintptr // 0 in the Identity of no process
}

// Identity returns what others need for Introduce.
func (p *Port) Identity() Identity {
	if p.secret == 0 {
		p.secret = rand.Uint64() | 1
	}
	return Identity{int64(os.Getpid()), p.secret, sys.HeapAddress(unsafe.Pointer(&p.secret))}
}

// crossing is the way to a rank's memory through the kernel.
type crossing struct {
	Identity
	guard  sys.Ptr[Guard]
	pulse  sys.Ptr[uint32]
	beat   uint32 // what that was when last read
	proven bool
	absent bool  // it was away when last looked for
	trust  uint8 // for how many more calls it need not be looked for, while it answers at once
}

// Introduce lets this Port go across to a rank that shares memory with it, and whose
// Guard is mapped here. The rank then no longer checks all accesses, so the caller must.
// Its pulse keeps changing while it makes calls that never wait, but serve.
func (p *Port) Introduce(rank int, who Identity, guard *Guard, pulse *uint32) {
	p.link(rank).crossing = crossing{Identity: who, guard: sys.PtrTo(guard), pulse: sys.PtrTo(pulse)}
}

// canCross reports whether a link's rank is away, and has nothing from this one to do
// that going across would overtake. Hot.
func (p *Port) canCross(l *link, size int64) bool {
	const betweenCalls = 24 // spins, after which a rank that loops over calls is back
	const trusted = 32
	// A large operation is so much quicker with its target's help that it is worth a longer wait.
	c, patience := &l.crossing, min(size>>12, 512)
	if c.proof == 0 || !p.Urgent || l.answered != l.calls {
		return false
	}
	if c.trust > 0 && l.lingered != l.calls {
		c.trust--
		return false
	}
	if c.trust = 0; !p.engine.Away(l.peer) {
		c.absent = false
		return false
	}
	beat := sys.LoadAcquire(c.pulse.Get())
	if c.absent && beat == c.beat && patience < betweenCalls {
		return true
	}
	c.absent, c.beat = true, beat
	for n := int64(0); c.absent && n < max(patience, betweenCalls); n++ {
		sys.Relax()
		c.absent = p.engine.Away(l.peer) && sys.LoadAcquire(c.pulse.Get()) == beat
	}
	if !c.absent && sys.LoadAcquire(c.pulse.Get()) != beat {
		c.trust = trusted // it keeps writing what was read here, so looking takes longer than a call
	}
	return c.absent
}

// prove reports whether the system allows a crossing. Many do not, which the first try shows.
func (p *Port) prove(c *crossing) bool {
	if !c.proven {
		if c.proven = c.read(p.staging, c.proof, 8) == nil && *sys.At[uint64](p.staging) == c.secret; !c.proven {
			c.proof = 0
		}
	}
	return c.proven
}

// worthCrossing is canCross for a link's batch. Hot.
func (p *Port) worthCrossing(l *link) bool {
	const mostPieces = 16 // take about as long as a helper to wake
	return l.batch.pieces <= mostPieces && !l.batch.intricate && p.canCross(l, 0)
}

// serveAcross does a link's batch, which is then empty.
func (p *Port) serveAcross(l *link) (err error) {
	result := p.fetched
	for at := l.batch.start; at < l.batch.end() && err == nil; {
		h := sys.At[header](at)
		o := h.op(h.addr, result)
		if at, err = h.next(), p.doAcross(l, &o, o.Size); h.fetch {
			result += uintptr(h.size)
		}
	}
	l.deliver(p.fetched)
	l.batch, l.asked, l.confirmed = batch{}, l.sent, l.sent
	return err
}

// tryAcross does a large operation without gaps, if it can go across.
func (p *Port) tryAcross(l *link, o *Op) (done bool, err error) {
	if o.Size-o.From <= smallPiece || l.confirmed != l.started || !o.dense() || !p.canCross(l, o.Size-o.From) || !p.prove(&l.crossing) {
		return false, nil
	}
	return true, p.doAcross(l, o, guardedBytes-guardedBytes%o.Width)
}

// doAcross does an operation without gaps. An update takes step bytes at a time.
func (p *Port) doAcross(l *link, o *Op, step int64) (err error) {
	c, from := &l.crossing, uintptr(o.From)
	switch o.Verb {
	case Put:
		err = c.write(o.Target.Base+from, o.Origin.Base+from, o.Size-o.From)
		p.engine.Stored()
	case Get:
		p.engine.BeforeLoad()
		err = c.read(o.Result.Base+from, o.Target.Base+from, o.Size-o.From)
	default:
		for part := *o; part.From < o.Size && err == nil; part.From += step {
			part.Size = min(part.From+step, o.Size)
			err = p.updateAcross(c, part)
		}
	}
	if err != nil {
		return errs.New(errs.RMARange, "rank %d has no memory where it said that its part of the window is: %v", l.rank, err)
	}
	return nil
}

// updateAcross updates a copy of the target, and puts that back.
func (p *Port) updateAcross(c *crossing, o Op) error {
	target, n := o.Target.Base+uintptr(o.From), o.Size-o.From
	c.guard.Get().acquire()
	defer c.guard.Get().release()
	if err := c.read(p.staging, target, n); err != nil {
		return err
	}
	o.Target.Base = p.staging - uintptr(o.From)
	if !p.change(&o, o.From, n) {
		return nil
	}
	p.engine.Stored()
	return c.write(target, p.staging, n)
}

func (c *crossing) read(here, there uintptr, n int64) error {
	return c.copy(unix.SYS_PROCESS_VM_READV, here, there, n)
}

func (c *crossing) write(there, here uintptr, n int64) error {
	return c.copy(unix.SYS_PROCESS_VM_WRITEV, here, there, n)
}

func (c *crossing) copy(call, here, there uintptr, n int64) error {
	for done := uintptr(0); done < uintptr(n); { // one call moves less than 2 GiB
		local, far := [2]uintptr{here + done, uintptr(n) - done}, [2]uintptr{there + done, uintptr(n) - done}
		var moved uintptr
		var errno unix.Errno
		if n <= guardedBytes { // too short to hand the processor to another goroutine, least of all under a Guard
			moved, _, errno = unix.RawSyscall6(call, uintptr(c.pid), uintptr(unsafe.Pointer(&local)), 1, uintptr(unsafe.Pointer(&far)), 1, 0)
		} else {
			moved, _, errno = unix.Syscall6(call, uintptr(c.pid), uintptr(unsafe.Pointer(&local)), 1, uintptr(unsafe.Pointer(&far)), 1, 0)
		}
		if errno != 0 {
			return errno
		}
		done += moved
	}
	return nil
}
