package datatype

import (
	"unsafe"

	"github.com/weft/weft/internal/sys"
)

// Everything in this file is hot.

const windowBytes = 64

// window moves a few whole rows with three instructions: a masked load, a
// permutation of bytes and a masked store. The masks leave gaps untouched.
type window struct {
	rows   int64
	offset int64  // of the window from its first row
	state  uint32 // of the rest, which most types never need

	memoryMask, packedMask uint64 // a bit for each byte that belongs to the rows
	toPacked, toMemory     [windowBytes]uint8
}

// The states of a window.
const (
	blank = iota
	filling
	filled
)

// worthFilling is the fewest runs for whose sake a window is filled.
const worthFilling = 16

// window returns l's window, or 0 if none fits or plain moves do as well.
func (b *builder) window(l *layout) sys.Ptr[window] {
	distance := max(l.stride, -l.stride)
	if !hasMaskedMoves || l.inner != 0 || uint64(l.rowSize) > windowBytes || l.parts == 1 && uint64(distance) >= windowBytes/2 {
		return 0
	}
	low, high := l.offsetOf(0), l.offsetOf(0)
	for i := range l.parts {
		low, high = min(low, l.offsetOf(i)), max(high, l.offsetOf(i)+l.sizeOf(i))
	}
	if uint64(high-low) > windowBytes {
		return 0
	}
	rows := min(sys.Divide(windowBytes, l.rowSize), l.count)
	if distance != 0 {
		rows = min(rows, sys.Divide(windowBytes-(high-low), distance)+1)
	}
	if l.parts == 1 && rows <= 2 {
		return 0
	}
	at := allot[window](b, 1)
	if w := at.Get(); w != nil {
		w.rows, w.offset, w.state = rows, low+min((rows-1)*l.stride, 0), blank
	}
	return at
}

// serves reports whether w is ready to move so many of l's rows. One caller fills it, and
// the others do without meanwhile.
func (w *window) serves(l *layout, rows int64) bool {
	return rows >= w.rows && (sys.LoadAcquire(&w.state) == filled || rows*int64(l.parts) >= worthFilling && w.fill(l))
}

func (w *window) fill(l *layout) bool {
	if !sys.CompareAndSwap(&w.state, blank, filling) {
		return false
	}
	var packed, memoryMask uint64
	for row := range w.rows {
		for i := range l.parts {
			at, size := uint64(row*l.stride+l.offsetOf(i)-w.offset), uint64(l.sizeOf(i))
			memoryMask |= (1<<size - 1) << at
			for end := at + size; at < end; at, packed = at+1, packed+1 {
				w.toPacked[packed%windowBytes], w.toMemory[at%windowBytes] = uint8(at), uint8(packed)
			}
		}
	}
	w.memoryMask, w.packedMask = memoryMask, 1<<packed-1
	sys.StoreRelease(&w.state, filled)
	return true
}

// move copies steps × w.rows rows.
func (w *window) move(row uintptr, stride int64, packed unsafe.Pointer, rowSize, steps int64, way direction) {
	memory := pointer(row + uintptr(w.offset))
	if way == packing {
		permute(packed, w.rows*rowSize, w.packedMask, memory, w.rows*stride, w.memoryMask, &w.toPacked, steps)
	} else {
		permute(memory, w.rows*stride, w.memoryMask, packed, w.rows*rowSize, w.packedMask, &w.toMemory, steps)
	}
}
