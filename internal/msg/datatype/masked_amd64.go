package datatype

import (
	"unsafe"

	"golang.org/x/sys/cpu"
)

var hasMaskedMoves = cpu.X86.HasAVX512BW && cpu.X86.HasAVX512VL && cpu.X86.HasAVX512VBMI && cpu.X86.HasBMI2

// permute repeats steps times, at least once: byte i of dst becomes byte order[i]
// of src if bit i of dstMask is set, and both sides move on by their strides. It
// reads only the bytes in srcMask. Hot.
//
//go:noescape
func permute(dst unsafe.Pointer, dstStride int64, dstMask uint64, src unsafe.Pointer, srcStride int64, srcMask uint64, order *[windowBytes]uint8, steps int64)

// moveMasked copies as many whole parts of a flat row as fit in limit bytes, and
// returns their number and bytes. Up to a vector, a run's length costs no branch. Hot.
//
//go:noescape
func moveMasked(row uintptr, offsets, starts *int64, packed unsafe.Pointer, limit int64, way direction) (parts int, bytes int64)

// sift copies n bytes through a sieve, from memory that is laid out alike at a distance. Hot.
//
//go:noescape
func sift(s *sieve, distance uintptr, n int64)
