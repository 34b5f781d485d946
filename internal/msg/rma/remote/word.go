package remote

import (
	"math"
	"sync/atomic"

	"github.com/weft/weft/internal/msg/datatype"
	"github.com/weft/weft/internal/msg/reduce"
	"github.com/weft/weft/internal/sys"
)

// Updates by atomic instructions. All is hot.

// mostWords is how many elements are still quicker one by one than under a Guard that others want.
const mostWords = 4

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
