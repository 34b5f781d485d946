package datatype

import (
	"unsafe"

	"github.com/weft/weft/internal/sys"
)

// Everything in this file is hot.

const pageSize = 4096

// moveFlat is move for a flat layout.
//
// A masked move that reaches into a page that is not mapped takes hundreds of
// cycles, even if its mask leaves that page out. Packed buffers often end with a
// page, so there the last bytes take plain moves.
func (l *layout) moveFlat(row uintptr, packed unsafe.Pointer, offset, n int64, way direction) {
	masked := hasMaskedMoves && (l.window != 0 || l.starts != 0)
	if masked && -(uintptr(packed)+uintptr(n))%pageSize < windowBytes {
		if body := n - windowBytes; body > 0 {
			l.moveRange(row, packed, offset, body, way, true)
			packed, offset, n = unsafe.Add(packed, body), offset+body, windowBytes
		}
		masked = false
	}
	l.moveRange(row, packed, offset, n, way, masked)
}

// moveRange copies the end of a row, whole rows, and the start of another.
func (l *layout) moveRange(row uintptr, packed unsafe.Pointer, offset, n int64, way direction, masked bool) {
	if offset == 0 && n == l.count*l.rowSize {
		l.moveRows(row, packed, l.count, way, masked)
		return
	}
	rows, offset := divide(offset, l.rowSize)
	row += uintptr(rows * l.stride)
	var done int64
	if offset > 0 {
		done = min(n, l.rowSize-offset)
		l.moveInRow(row, packed, offset, done, way, masked)
		row += uintptr(l.stride)
	}
	rows, rest := divide(n-done, l.rowSize)
	if rows > 0 {
		l.moveRows(row, unsafe.Add(packed, done), rows, way, masked)
	}
	if rest > 0 {
		l.moveInRow(row+uintptr(rows*l.stride), unsafe.Add(packed, n-rest), 0, rest, way, masked)
	}
}

// Rows of several parts are copied a column at a time, in tiles that stay in the
// nearest cache, if enough rows fit one.
const (
	tileBytes = 8 << 10
	leastTile = 16
)

func (l *layout) moveRows(row uintptr, packed unsafe.Pointer, rows int64, way direction, masked bool) {
	if w := l.window.Get(); masked && w != nil && w.serves(l, rows) {
		steps, rest := divide(rows, w.rows)
		w.move(row, l.stride, packed, l.rowSize, steps, way)
		if rest == 0 {
			return
		}
		row, packed, rows = row+uintptr((rows-rest)*l.stride), unsafe.Add(packed, (rows-rest)*l.rowSize), rest
	}
	if l.parts == 1 {
		moveColumn(row+uintptr(l.offsetOf(0)), l.stride, packed, l.rowSize, l.rowSize, rows, way)
		return
	}
	var tile int64
	if rows >= leastTile {
		tile, _ = divide(tileBytes, min(max(l.stride, -l.stride, l.rowSize), l.rowSize+int64(l.parts)*sys.CacheLine))
	}
	if tile < leastTile {
		l.moveRowByRow(row, packed, rows, way, masked)
		return
	}
	for done := int64(0); done < rows; done += tile {
		start := done * l.rowSize
		for part := range l.parts {
			size := l.sizeOf(part)
			moveColumn(row+uintptr(done*l.stride)+uintptr(l.offsetOf(part)), l.stride, unsafe.Add(packed, start), l.rowSize, size, min(tile, rows-done), way)
			start += size
		}
	}
}

func (l *layout) moveRowByRow(row uintptr, packed unsafe.Pointer, rows int64, way direction, masked bool) {
	if l.starts == 0 {
		l.moveIndexed(row, packed, rows, way)
		return
	}
	for i := range rows {
		if at, to := row+uintptr(i*l.stride), unsafe.Add(packed, i*l.rowSize); masked && l.hasShortRuns() {
			moveMasked(at, l.offsets.Get(), l.starts.Get(), to, l.rowSize, way)
		} else {
			l.moveInRow(at, to, 0, l.rowSize, way, false)
		}
	}
}

// maskedRunLimit is the mean length of run up to which masked moves beat calls of copy.
const maskedRunLimit = 256

func (l *layout) hasShortRuns() bool { return l.rowSize <= maskedRunLimit*int64(l.parts) }

// moveInRow copies bytes [offset, offset+n) of one flat row.
func (l *layout) moveInRow(row uintptr, packed unsafe.Pointer, offset, n int64, way direction, masked bool) {
	part, offset := l.find(offset)
	var done int64
	if offset > 0 {
		done = min(n, l.sizeOf(part)-offset)
		moveRun(row+uintptr(l.offsetOf(part))+uintptr(offset), packed, done, way)
		part++
	}
	if l.starts == 0 {
		if parts, _ := divide(n-done, l.partSize); parts > 0 {
			some := layout{partSize: l.partSize, parts: int(parts), offsets: sys.PtrTo(l.offsets.Index(part))}
			some.moveIndexed(row, unsafe.Add(packed, done), 1, way)
			part, done = part+int(parts), done+parts*l.partSize
		}
	} else if masked && done < n && l.hasShortRuns() {
		parts, bytes := moveMasked(row, l.offsets.Index(part), l.starts.Index(part), unsafe.Add(packed, done), n-done, way)
		part, done = part+parts, done+bytes
	}
	for ; done < n; part++ {
		size := min(n-done, l.sizeOf(part))
		moveRun(row+uintptr(l.offsetOf(part)), unsafe.Add(packed, done), size, way)
		done += size
	}
}
