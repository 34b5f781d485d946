package reduce

import (
	"math/bits"

	"golang.org/x/sys/cpu"

	"github.com/weft/weft/internal/msg/datatype"
	"github.com/weft/weft/internal/sys"
)

// shuffle takes apart the pairs that fit a vector: each half goes to the top of a lane of its
// own, where a short integer compares as a long one would.
type shuffle struct {
	values, indexes [vectorBytes]uint8 // the byte of the pairs for each byte of the lanes
	lanes           [vectorBytes]uint8 // and the reverse
	// A bit for each byte that is in use.
	valueMask, indexMask, pairMask uint64
	bytes                          uintptr // from one vector of pairs to the next
}

// shuffles goes by the logarithms of the halves' sizes, and by whether they are padded.
var shuffles = func() (all [4][4][2]shuffle) {
	for value := 1; value < 4; value++ {
		for index := 2; index < 4; index++ {
			for padded := range 2 {
				all[value][index][padded].fill(1<<value, 1<<index, spacingOf(1<<value, 1<<index, padded == 1))
			}
		}
	}
	return all
}()

func (s *shuffle) fill(value, index uintptr, pair spacing) {
	lane := max(value, index)
	for top := lane; s.bytes+pair.next <= vectorBytes; s.bytes, top = s.bytes+pair.next, top+lane {
		route := func(from, size uintptr, order *[vectorBytes]uint8, mask *uint64) {
			for at, to := from, top-size; to < top; at, to = at+1, to+1 {
				order[to], s.lanes[at] = uint8(at), uint8(to)
				*mask |= 1 << to
				s.pairMask |= 1 << at
			}
		}
		route(s.bytes, value, &s.values, &s.valueMask)
		route(s.bytes+pair.index, index, &s.indexes, &s.indexMask)
	}
}

// locateVectors does the whole vectors of pairs, of which n bytes hold one or more, if it
// can. It returns their bytes. Hot.
func (k Kernel) locateVectors(dst, a, b, n uintptr, padded bool) uintptr {
	value, index := k.format(), k.index()
	if vectors != avx512 || !cpu.X86.HasAVX512VBMI {
		return 0
	}
	s := &shuffles[bits.TrailingZeros64(uint64(value.Size()))&3][bits.TrailingZeros64(uint64(index.Size()))&3][bit(padded)&1]
	steps := uintptr(sys.Divide(int64(n), int64(s.bytes)))
	// Flipping the sign of a float, or all bits of an integer, reverses the order.
	flip := -uint64(bit(k.code() == maxLoc))
	const signs32, sign64 = 1<<63 | 1<<31, 1 << 63
	switch whole := index == datatype.I32 || index == datatype.I64; {
	case (value == datatype.I16 || value == datatype.I32) && index == datatype.I32:
		locateInt32(s, flip, dst, a, b, steps)
	case value >= datatype.I16 && value <= datatype.I64 && whole:
		locateInt64(s, flip, dst, a, b, steps)
	case value == datatype.F32 && index == datatype.I32:
		locateFloat32(s, flip&signs32, dst, a, b, steps)
	case value == datatype.F64 && whole:
		locateFloat64(s, flip&sign64, dst, a, b, steps)
	case value == datatype.F32 && index == value:
		locateTwoFloat32(s, flip&signs32, dst, a, b, steps)
	case value == datatype.F64 && index == value:
		locateTwoFloat64(s, flip&sign64, dst, a, b, steps)
	default:
		return 0
	}
	return steps * s.bytes
}

func locateInt32(s *shuffle, flip uint64, dst, a, b, steps uintptr)
func locateInt64(s *shuffle, flip uint64, dst, a, b, steps uintptr)
func locateFloat32(s *shuffle, flip uint64, dst, a, b, steps uintptr)
func locateFloat64(s *shuffle, flip uint64, dst, a, b, steps uintptr)
func locateTwoFloat32(s *shuffle, flip uint64, dst, a, b, steps uintptr)
func locateTwoFloat64(s *shuffle, flip uint64, dst, a, b, steps uintptr)
