package datatype

import "unsafe"

// Everything in this file is hot.

// chunk is a number of bytes that one or two instructions move.
type chunk interface {
	uint8 | uint16 | uint32 | uint64 | [16]byte | [2][16]byte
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

// moveColumn copies count runs of one size, evenly spaced on both sides.
func moveColumn(at uintptr, stride int64, packed unsafe.Pointer, packedStride, size, count int64, way direction) {
	if way == unpacking {
		copyStrided(pointer(at), stride, packed, packedStride, size, count)
	} else {
		copyStrided(packed, packedStride, pointer(at), stride, size, count)
	}
}

func copyStrided(dst unsafe.Pointer, dstStride int64, src unsafe.Pointer, srcStride, size, count int64) {
	for i := range count {
		copy(bytesAt(unsafe.Add(dst, i*dstStride), size), bytesAt(unsafe.Add(src, i*srcStride), size))
	}
}

// moveIndexed copies count runs of one size, at a list of offsets from row.
func moveIndexed(row uintptr, offsets *int64, packed unsafe.Pointer, size, count int64, way direction) {
	switch size {
	case 1:
		moveIndexedOf[uint8](row, offsets, packed, count, way)
	case 2:
		moveIndexedOf[uint16](row, offsets, packed, count, way)
	case 4:
		moveIndexedOf[uint32](row, offsets, packed, count, way)
	case 8:
		moveIndexedOf[uint64](row, offsets, packed, count, way)
	case 16:
		moveIndexedOf[[16]byte](row, offsets, packed, count, way)
	default:
		for i := range count {
			moveRun(row+*(*uintptr)(unsafe.Add(unsafe.Pointer(offsets), i*8)), unsafe.Add(packed, i*size), size, way)
		}
	}
}

func moveIndexedOf[T chunk](row uintptr, offsets *int64, packed unsafe.Pointer, count int64, way direction) {
	size := int64(unsafe.Sizeof(*new(T)))
	if way == unpacking {
		for i := range count {
			*(*T)(pointer(row + *(*uintptr)(unsafe.Add(unsafe.Pointer(offsets), i*8)))) = *(*T)(unsafe.Add(packed, i*size))
		}
		return
	}
	for i := range count {
		*(*T)(unsafe.Add(packed, i*size)) = *(*T)(pointer(row + *(*uintptr)(unsafe.Add(unsafe.Pointer(offsets), i*8))))
	}
}
