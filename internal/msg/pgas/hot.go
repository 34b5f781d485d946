package pgas

import (
	"sync/atomic"

	"github.com/weft/weft/internal/msg/comm"
	"github.com/weft/weft/internal/msg/engine"
	"github.com/weft/weft/internal/sys"
)

// The twins here either do all of a call, or nothing that its full path would not do again.
// Everything in this file is hot.

// TryWait is Wait, if that needs neither a message sent nor a sleep.
func (p *PE) TryWait(w *Watch) (result uint64, done bool) {
	if !p.sound(w) {
		return 0, false
	}
	if result, done = p.scan(w); done || !p.settled() || !p.engine.TryLock() {
		return result, done
	}
	for waiter := (engine.Waiter{}); p.engine.Spin(&waiter); {
		if result, done = p.scan(w); done {
			p.engine.Unlock()
			break
		}
	}
	return result, done
}

// TryTest is Test, if that needs no message sent. The faces have short cuts for a single
// variable, which ask SkipsGlance themselves.
func (p *PE) TryTest(w *Watch) (result uint64, ok bool) {
	if !p.sound(w) {
		return 0, false
	}
	if result, ok = p.scan(w); ok || w.Count > 1 && p.SkipsGlance() {
		return result, true
	}
	if !p.settled() || !p.engine.TryLock() || !p.engine.TryGlance() {
		return 0, false
	}
	p.engine.Unlock()
	return result, true
}

// TestsPerGlance is how seldom SkipsGlance is false.
const TestsPerGlance = 128

// SkipsGlance is true for most tests if no message can bring what they look for. The rest
// let MPI move, and others have the core. Threads may lose each other's counts.
func (p *PE) SkipsGlance() bool {
	tests := sys.LoadAcquire(&p.tests) + 1
	sys.StoreRelease(&p.tests, tests)
	return tests%TestsPerGlance != 0 && p.AllNear()
}

// directLock returns a lock's tail and this PE's half, or nils if either is not mapped.
func (p *PE) directLock(addr uintptr) (tail, own *uint32) {
	if r := p.find(addr, 8); r != nil && addr%8 == 0 {
		if at := p.Direct(addr, 4, p.homeOf(addr-r.Start)); at != 0 {
			return sys.At[uint32](at), sys.At[uint32](addr + 4)
		}
	}
	return nil, nil
}

// LockIfFree is Lock, if the lock is free and in shared memory.
func (p *PE) LockIfFree(addr uintptr) bool {
	tail, own := p.directLock(addr)
	if tail == nil || sys.LoadAcquire(tail) != 0 || !atomic.CompareAndSwapUint32(own, 0, queued) {
		return false
	}
	if !atomic.CompareAndSwapUint32(tail, 0, uint32(p.me+1)) {
		sys.StoreRelease(own, 0)
		return false
	}
	return true
}

// UnlockIfUnwanted is Unlock, if the lock is in shared memory and there is nothing to wait for.
func (p *PE) UnlockIfUnwanted(addr uintptr) bool {
	tail, own := p.directLock(addr)
	if tail == nil || sys.LoadAcquire(own)&^granted != queued || !p.settled() || !atomic.CompareAndSwapUint32(tail, uint32(p.me+1), 0) {
		return false
	}
	sys.StoreRelease(own, 0)
	return true
}

// TryMoveStrided is MoveStrided in shared memory.
func (p *PE) TryMoveStrided(t *Transfer, symmetricStride, localStride int) bool {
	at := p.Direct(t.Symmetric, strideSpan(t.Count, t.Width, symmetricStride), t.PE)
	if at == 0 || t.Local == 0 || symmetricStride < 1 || localStride < 1 {
		return false
	}
	if step, localStep := uintptr(symmetricStride)*t.Width, uintptr(localStride)*t.Width; t.Get {
		copyPieces(t.Local, at, t.Width, t.Count, localStep, step)
	} else {
		copyPieces(at, t.Local, t.Width, t.Count, step, localStep)
	}
	return true
}

// apart reports whether a collective's arrays are symmetric and do not overlap.
func (t *Team) apart(dest, destSize, source, sourceSize uintptr) bool {
	return t.pe.find(dest, destSize) != nil && t.pe.Readable(source, sourceSize) && !overlap(dest, destSize, source, sourceSize)
}

// TryBroadcast is the twin of Broadcast.
func (t *Team) TryBroadcast(dest, source, size uintptr, root int, toRoot bool) comm.Token {
	if !t.apart(dest, size, source, size) && (dest != source || t.pe.find(dest, size) == nil) || t.InWorld(root) < 0 {
		return comm.Declined
	}
	k := comm.Collective{Kind: comm.Bcast, Root: root, Recv: bytesAt(dest, size)}
	if t.Me() == root && dest != source {
		if k.Recv.Addr = source; toRoot {
			Copy(dest, source, size)
		}
	}
	return t.comm.TryRun(&k)
}

// TryCollectEqual is the twin of CollectEqual.
func (t *Team) TryCollectEqual(dest, source, size uintptr) comm.Token {
	if !t.apart(dest, Bytes(size, uintptr(t.Size())), source, size) {
		return comm.Declined
	}
	Copy(dest+uintptr(t.Me())*size, source, size)
	k := comm.Collective{Kind: comm.Allgather, InPlace: true, Recv: bytesAt(dest, size)}
	return t.comm.TryRun(&k)
}

// TryAllToAll is the twin of AllToAll, for adjacent blocks of a size.
func (t *Team) TryAllToAll(dest, source, size uintptr) comm.Token {
	if all := Bytes(size, uintptr(t.Size())); !t.apart(dest, all, source, all) {
		return comm.Declined
	}
	k := comm.Collective{Kind: comm.Alltoall, Send: bytesAt(source, size), Recv: bytesAt(dest, size)}
	return t.comm.TryRun(&k)
}
