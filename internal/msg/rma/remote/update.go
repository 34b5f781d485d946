package remote

import (
	"math"
	"runtime"
	"sync/atomic"

	"github.com/weft/weft/internal/msg/datatype"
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
	// mostWords is how many elements are still quicker one by one than under a Guard
	// that others want.
	mostWords = 4
	// guardedBytes is how much is updated before the Guard is offered to others, if the data
	// passes through the Port's room, and plainGuardedBytes if it does not.
	guardedBytes      = 16 << 10
	plainGuardedBytes = 256 << 10
)

// IsWord reports whether the processor can update an element atomically.
func IsWord(addr uintptr, width int64) bool {
	return (width == 8 || width == 4) && addr&uintptr(width-1) == 0
}

// Native reports whether an update suits UpdateWords.
func (o *Op) Native() bool {
	return IsWord(o.Target.Base, o.Width) && o.Size <= mostWords*o.Width && o.dense()
}

// LoadWord reads 4 or 8 bytes of private memory.
func LoadWord(addr uintptr, width int64) uint64 {
	if width == 8 {
		return *sys.At[uint64](addr)
	}
	return uint64(*sys.At[uint32](addr))
}

// StoreWord writes 4 or 8 bytes of private memory.
func StoreWord(addr uintptr, width int64, value uint64) {
	if width == 8 {
		*sys.At[uint64](addr) = value
	} else {
		*sys.At[uint32](addr) = uint32(value)
	}
}

// UpdateWords does a Native update with atomic instructions.
func (p *Port) UpdateWords(o *Op) {
	for at := uintptr(o.From); at < uintptr(o.Size); at += uintptr(o.Width) {
		var operand, compare uint64
		if o.Verb != Read {
			operand = LoadWord(o.Origin.Base+at, o.Width)
		}
		if o.Verb == Swap {
			compare = LoadWord(o.Compare, o.Width)
		}
		old := p.UpdateWord(o.Verb, o.Kernel, o.Target.Base+at, o.Width, operand, compare)
		if o.Fetch {
			StoreWord(o.Result.Base+at, o.Width, old)
		}
	}
}

// AddWord is UpdateWord for a sum of integers.
func AddWord(addr uintptr, width int64, operand uint64) uint64 {
	if width == 4 {
		return uint64(atomic.AddUint32(sys.At[uint32](addr), uint32(operand))) - operand
	}
	return atomic.AddUint64(sys.At[uint64](addr), operand) - operand
}

var sumOfDoubles = reduce.Sum.Kernel(datatype.Float64)

// UpdateWord updates an element for which IsWord holds, and returns what it was. Of
// its words, only the low width bytes count.
func (p *Port) UpdateWord(verb Verb, k reduce.Kernel, addr uintptr, width int64, operand, compare uint64) uint64 {
	long, short := sys.At[uint64](addr), sys.At[uint32](addr)
	switch {
	case k.AddsWords():
		return AddWord(addr, width, operand)
	case verb == Replace && width == 8:
		return atomic.SwapUint64(long, operand)
	case verb == Replace:
		return uint64(atomic.SwapUint32(short, uint32(operand)))
	}
	for p.engine.BeforeLoad(); ; {
		var old uint64
		if width == 8 {
			old = atomic.LoadUint64(long)
		} else {
			old = uint64(atomic.LoadUint32(short))
		}
		value := operand
		if verb == Read || verb == Swap && old != compare {
			return old
		} else if k == sumOfDoubles {
			value = math.Float64bits(math.Float64frombits(operand) + math.Float64frombits(old))
		} else if verb == Combine {
			// A kernel takes addresses, and those of a goroutine's stack do not last.
			cells := sys.At[[2]uint64](p.staging)
			cells[0], cells[1] = operand, old
			k.Apply(p.staging, p.staging, p.staging+8, width)
			value = cells[0]
		}
		if width == 8 && atomic.CompareAndSwapUint64(long, old, value) || width == 4 && atomic.CompareAndSwapUint32(short, uint32(old), uint32(value)) {
			return old
		}
	}
}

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
	if verb == Combine {
		k.Apply(target, origin, target, size)
	} else if verb == Replace {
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
