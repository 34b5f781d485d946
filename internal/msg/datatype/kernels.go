package datatype

import (
	"unsafe"

	"github.com/weft/weft/internal/sys"
)

// Everything in this file is hot.

// ReadAhead is how far ahead the commonest kernels fetch what they unpack. They take so many
// instructions for each line that the processor would ask another core for too few at a time.
const ReadAhead = 2 << 10

// chunk is a number of bytes that one instruction moves.
type chunk interface {
	uint8 | uint16 | uint32 | uint64 | [16]byte
}

func moveRun(at uintptr, packed unsafe.Pointer, n int64, way direction) {
	dst, src := packed, pointer(at)
	if way == unpacking {
		dst, src = src, dst
	}
	copy(bytesAt(dst, n), bytesAt(src, n))
}

// bytesAt is unsafe.Slice without its checks, which can panic.
func bytesAt(p unsafe.Pointer, n int64) []byte {
	header := struct {
		data     unsafe.Pointer
		len, cap int64
	}{p, n, n}
	return *(*[]byte)(unsafe.Pointer(&header))
}

// moveColumn copies one or more runs of one size, evenly spaced on both sides.
func moveColumn(at uintptr, stride int64, packed unsafe.Pointer, packedStride, size, count int64, way direction) {
	if eights := (count - 1) / 8; size == 8 && packedStride == 8 && eights > 0 {
		moveWords(at, uintptr(stride), packed, uintptr(eights)*64, way)
		at, packed, count = at+uintptr(8*eights*stride), unsafe.Add(packed, 64*eights), count-8*eights
	}
	if way == unpacking {
		copyStrided(pointer(at), stride, packed, packedStride, size, count)
	} else {
		copyStrided(packed, packedStride, pointer(at), stride, size, count)
	}
}

// moveWords is moveColumn for the commonest size, and whole cache lines of packed bytes.
func moveWords(at, stride uintptr, packed unsafe.Pointer, n uintptr, way direction) {
	const burst = 8 // lines
	twice, thrice, four := 2*stride, 3*stride, 4*stride
	word := func(offset uintptr) *uint64 { return (*uint64)(unsafe.Add(pointer(at), offset)) }
	for done := uintptr(0); done < n && way == packing; done, at = done+32, at+four {
		to := (*[4]uint64)(unsafe.Add(packed, done))
		to[0], to[1], to[2], to[3] = *word(0), *word(stride), *word(twice), *word(thrice)
	}
	for done := uintptr(0); done < n && way == unpacking; done, at = done+32, at+four {
		if done%(burst*sys.CacheLine) == 0 && done+ReadAhead < n {
			sys.PrefetchLines(uintptr(packed)+done+ReadAhead, burst)
		}
		from := (*[4]uint64)(unsafe.Add(packed, done))
		*word(0), *word(stride), *word(twice), *word(thrice) = from[0], from[1], from[2], from[3]
	}
}

func copyStrided(dst unsafe.Pointer, dstStride int64, src unsafe.Pointer, srcStride, size, count int64) {
	switch {
	case size > 64:
		for i := range count {
			copy(bytesAt(unsafe.Add(dst, i*dstStride), size), bytesAt(unsafe.Add(src, i*srcStride), size))
		}
	case size > 32:
		for i := range count {
			to, from := unsafe.Add(dst, i*dstStride), unsafe.Add(src, i*srcStride)
			copyEnds[[16]byte](to, from, 16)
			copyEnds[[16]byte](unsafe.Add(to, size-32), unsafe.Add(from, size-32), 16)
		}
	case size >= 16:
		copyStridedBy[[16]byte](dst, dstStride, src, srcStride, size, count)
	case size >= 8:
		copyStridedBy[uint64](dst, dstStride, src, srcStride, size, count)
	case size >= 4:
		copyStridedBy[uint32](dst, dstStride, src, srcStride, size, count)
	case size >= 2:
		copyStridedBy[uint16](dst, dstStride, src, srcStride, size, count)
	default:
		copyStridedBy[uint8](dst, dstStride, src, srcStride, size, count)
	}
}

// copyEnds copies a run as two chunks, which may overlap: its first, and one tail bytes on.
func copyEnds[T chunk](dst, src unsafe.Pointer, tail int64) {
	*(*T)(dst) = *(*T)(src)
	*(*T)(unsafe.Add(dst, tail)) = *(*T)(unsafe.Add(src, tail))
}

// copyStridedBy copies runs of one to two chunks.
func copyStridedBy[T chunk](dst unsafe.Pointer, dstStride int64, src unsafe.Pointer, srcStride, size, count int64) {
	tail := size - int64(unsafe.Sizeof(*new(T)))
	for ; tail == 0 && count > 4; count -= 4 {
		*(*T)(dst) = *(*T)(src)
		*(*T)(unsafe.Add(dst, dstStride)) = *(*T)(unsafe.Add(src, srcStride))
		dst, src = unsafe.Add(dst, 2*dstStride), unsafe.Add(src, 2*srcStride)
		*(*T)(dst) = *(*T)(src)
		*(*T)(unsafe.Add(dst, dstStride)) = *(*T)(unsafe.Add(src, srcStride))
		dst, src = unsafe.Add(dst, 2*dstStride), unsafe.Add(src, 2*srcStride)
	}
	for ; count > 1; count-- {
		copyEnds[T](dst, src, tail)
		dst, src = unsafe.Add(dst, dstStride), unsafe.Add(src, srcStride)
	}
	copyEnds[T](dst, src, tail)
}

// moveIndexed copies the parts of whole rows of a flat layout, in which they have one size.
func (l *layout) moveIndexed(row uintptr, packed unsafe.Pointer, rows int64, way direction) {
	switch size := l.partSize; {
	case size > 32:
		for i := range rows {
			for part := range l.parts {
				moveRun(row+uintptr(i*l.stride+l.offsetOf(part)), unsafe.Add(packed, i*l.rowSize+int64(part)*size), size, way)
			}
		}
	case size >= 16:
		moveIndexedBy[[16]byte](l, row, packed, rows, way)
	case size >= 8:
		moveIndexedBy[uint64](l, row, packed, rows, way)
	case size >= 4:
		moveIndexedBy[uint32](l, row, packed, rows, way)
	case size >= 2:
		moveIndexedBy[uint16](l, row, packed, rows, way)
	default:
		moveIndexedBy[uint8](l, row, packed, rows, way)
	}
}

func moveIndexedBy[T chunk](l *layout, row uintptr, packed unsafe.Pointer, rows int64, way direction) {
	switch exact := l.partSize == int64(unsafe.Sizeof(*new(T))); {
	case exact && way == packing:
		gather[T](l, row, packed, rows)
	case exact:
		scatter[T](l, row, packed, rows)
	case way == packing:
		gatherEnds[T](l, row, packed, rows)
	default:
		scatterEnds[T](l, row, packed, rows)
	}
}

// The four loops below are functions of their own so that each has the registers to itself.

func gatherEnds[T chunk](l *layout, row uintptr, packed unsafe.Pointer, rows int64) {
	offsets, size := l.allOffsets(), l.partSize
	tail := size - int64(unsafe.Sizeof(*new(T)))
	for at := int64(0); rows > 0; rows, row = rows-1, row+uintptr(l.stride) {
		for _, offset := range offsets {
			copyEnds[T](unsafe.Add(packed, at), pointer(row+offset), tail)
			at += size
		}
	}
}

func scatterEnds[T chunk](l *layout, row uintptr, packed unsafe.Pointer, rows int64) {
	offsets, size := l.allOffsets(), l.partSize
	tail := size - int64(unsafe.Sizeof(*new(T)))
	for at := int64(0); rows > 0; rows, row = rows-1, row+uintptr(l.stride) {
		for _, offset := range offsets {
			copyEnds[T](pointer(row+offset), unsafe.Add(packed, at), tail)
			at += size
		}
	}
}

func (l *layout) allOffsets() []uintptr { return sys.Slice[uintptr](uintptr(l.offsets), l.parts) }

func gather[T chunk](l *layout, row uintptr, packed unsafe.Pointer, rows int64) {
	offsets, width := l.allOffsets(), unsafe.Sizeof(*new(T))
	for at := uintptr(0); rows > 0; rows, row = rows-1, row+uintptr(l.stride) {
		i := 0
		for ; i+4 <= len(offsets); i, at = i+4, at+4*width {
			from, to := (*[4]uintptr)(unsafe.Pointer(sys.Index(offsets, i))), (*[4]T)(unsafe.Add(packed, at))
			to[0] = *(*T)(pointer(row + from[0]))
			to[1] = *(*T)(pointer(row + from[1]))
			to[2] = *(*T)(pointer(row + from[2]))
			to[3] = *(*T)(pointer(row + from[3]))
		}
		for ; i < len(offsets); i, at = i+1, at+width {
			*(*T)(unsafe.Add(packed, at)) = *(*T)(pointer(row + *sys.Index(offsets, i)))
		}
	}
}

func scatter[T chunk](l *layout, row uintptr, packed unsafe.Pointer, rows int64) {
	offsets, width := l.allOffsets(), unsafe.Sizeof(*new(T))
	for at := uintptr(0); rows > 0; rows, row = rows-1, row+uintptr(l.stride) {
		i := 0
		for ; i+4 <= len(offsets); i, at = i+4, at+4*width {
			to, from := (*[4]uintptr)(unsafe.Pointer(sys.Index(offsets, i))), (*[4]T)(unsafe.Add(packed, at))
			*(*T)(pointer(row + to[0])) = from[0]
			*(*T)(pointer(row + to[1])) = from[1]
			*(*T)(pointer(row + to[2])) = from[2]
			*(*T)(pointer(row + to[3])) = from[3]
		}
		for ; i < len(offsets); i, at = i+1, at+width {
			*(*T)(pointer(row + *sys.Index(offsets, i))) = *(*T)(unsafe.Add(packed, at))
		}
	}
}
