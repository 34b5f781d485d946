package remote

import (
	"runtime"

	"github.com/weft/weft/internal/msg/reduce"
	"github.com/weft/weft/internal/sys"
)

// An update is atomic in one of two ways: by the processor's atomic instructions, or
// by holding its target's Guard. The two do not exclude each other, so all who update
// the same memory must use the same way at any one time.
// Everything here is hot but what may wait for a Guard.

// Guard is a lock in shared memory, whose holders wait for nothing. Zero is free.
type Guard uint32

// try takes the Guard, unless that takes long. Hot.
func (g *Guard) try() bool {
	const spins = 128
	for n := 0; !sys.CompareAndSwap((*uint32)(g), 0, 1); {
		for ; sys.LoadAcquire((*uint32)(g)) != 0; n++ {
			if sys.Relax(); n >= spins {
				return false
			}
		}
	}
	return true
}

func (g *Guard) acquire() {
	for !g.try() {
		// The holder may be a goroutine or a process that is waiting for this core.
		runtime.Gosched()
		sys.Yield()
	}
}

func (g *Guard) release() { sys.StoreRelease((*uint32)(g), 0) }

const (
	// guardedBytes is how much is updated before the Guard is offered to others, if the data
	// passes through the Port's room, and plainGuardedBytes if it does not.
	guardedBytes      = 16 << 10
	plainGuardedBytes = 256 << 10
)

// aliased is true of programs that pass one variable as both operand and result, though they should not.
func (o *Op) aliased() bool { return o.Fetch && o.Origin.Base == o.Result.Base }

// step is how much of an update is done with each hold of the Guard.
func (o *Op) step() int64 {
	if o.dense() && !o.aliased() {
		return plainGuardedBytes
	}
	return guardedBytes
}

// UpdateGuarded does any update whose Target is in this process, under its Guard.
func (p *Port) UpdateGuarded(o *Op, g *Guard) { p.update(o, g, sys.Divide(o.step(), o.Width)*o.Width) }

// TryGuarded is UpdateGuarded, if the update is short and so is the wait for the Guard.
func (p *Port) TryGuarded(o *Op, g *Guard) bool {
	if o.Size > guardedBytes && o.Size > o.step() || !g.try() {
		return false
	}
	p.change(o, o.From, o.Size-o.From)
	g.release()
	return true
}

// TryPlain is TryGuarded for plain bytes that do not overlap, and any verb but Swap. It fetches
// unless result is 0, and needs no lock.
func (g *Guard) TryPlain(verb Verb, k reduce.Kernel, target, origin, result uintptr, size int64) bool {
	if size > plainGuardedBytes || !g.try() {
		return false
	}
	if result != 0 {
		sys.Copy(result, target, size)
	}
	switch verb {
	case Combine:
		k.Apply(target, origin, target, size)
	case Replace:
		sys.Copy(target, origin, size)
	}
	g.release()
	return true
}

// update holds the Guard for step bytes at a time. If anything has gaps, those must
// be no more than guardedBytes.
func (p *Port) update(o *Op, g *Guard, step int64) {
	for at := o.From; at < o.Size; at += step {
		g.acquire()
		p.change(o, at, min(step, o.Size-at))
		g.release()
	}
}

// change updates n bytes from an offset on, and reports whether it wrote to them.
func (p *Port) change(o *Op, at, n int64) bool {
	operand, current := o.Origin.Base+uintptr(at), o.Target.Base+uintptr(at)
	if o.Verb != Read && (!o.Origin.Dense() || o.aliased()) {
		operand = p.staging + guardedBytes
		o.Origin.Pack(operand, at, n)
	}
	if !o.Target.Dense() {
		current = p.staging
		o.Target.Pack(current, at, n)
	}
	replaces := o.Verb == Replace || o.Verb == Swap && equal(current, o.Compare, n)
	if o.Fetch {
		o.Result.Unpack(current, at, n)
	}
	if replaces {
		o.Target.Unpack(operand, at, n)
	} else if o.Verb == Combine {
		if o.Kernel.Apply(current, operand, current, n); !o.Target.Dense() {
			o.Target.Unpack(current, at, n)
		}
	}
	return replaces || o.Verb == Combine
}

func equal(a, b uintptr, n int64) bool {
	for i := range uintptr(n) {
		if *sys.At[byte](a + i) != *sys.At[byte](b + i) {
			return false
		}
	}
	return true
}
