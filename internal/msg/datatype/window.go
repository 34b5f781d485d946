package datatype

import "unsafe"

const windowBytes = 64

// window moves a few whole rows with three instructions: a masked load, a
// permutation of bytes and a masked store. The masks leave gaps untouched.
type window struct {
	rows                   int64
	offset                 int64  // of the window from its first row
	memoryMask, packedMask uint64 // a bit for each byte that belongs to the rows
	toPacked, toMemory     [windowBytes]uint8
}

// newWindow returns l's window, or nil if none fits or plain moves do as well.
func newWindow(l *layout) *window {
	if !hasMaskedMoves || l.inner != nil || l.rowSize > windowBytes {
		return nil
	}
	low, high := l.offsets[0], l.offsets[0]
	for i, offset := range l.offsets {
		low, high = min(low, offset), max(high, offset+l.sizeOf(i))
	}
	if uint64(high-low) > windowBytes {
		return nil
	}
	rows := min(windowBytes/l.rowSize, l.count)
	if distance := uint64(max(l.stride, -l.stride)); distance > 0 {
		rows = min(rows, int64(uint64(windowBytes-(high-low))/distance)+1)
	}
	if len(l.offsets) == 1 && rows <= 2 {
		return nil
	}
	w := &window{rows: rows, offset: low + min((rows-1)*l.stride, 0)}
	var packed uint8
	for row := range rows {
		for i, offset := range l.offsets {
			for b := range l.sizeOf(i) {
				at := uint8(row*l.stride + offset + b - w.offset)
				w.toPacked[packed], w.toMemory[at] = at, packed
				w.packedMask |= 1 << packed
				w.memoryMask |= 1 << at
				packed++
			}
		}
	}
	return w
}

// move copies steps × w.rows rows. Hot.
func (w *window) move(row uintptr, stride int64, packed unsafe.Pointer, rowSize, steps int64, way direction) {
	memory := pointer(row + uintptr(w.offset))
	if way == packing {
		permute(packed, w.rows*rowSize, w.packedMask, memory, w.rows*stride, w.memoryMask, &w.toPacked, steps)
	} else {
		permute(memory, w.rows*stride, w.memoryMask, packed, w.rows*rowSize, w.packedMask, &w.toMemory, steps)
	}
}
