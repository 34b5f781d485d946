package reduce

import (
	"sync"
	"unsafe"

	"github.com/weft/weft/internal/msg/datatype"
	"github.com/weft/weft/internal/sys"
)

// batchBytes is how much is unpacked at a time, so that it stays in cache.
const batchBytes = 16 << 10

// applyUser shows a user's function its operands as they lie in memory.
func (o *Op) applyUser(t *datatype.Type, dst, a, b uintptr, bytes int64) {
	count := bytes / t.Size()
	lower := uintptr(t.TrueLowerBound())
	aligned := ((a-lower)|(dst-lower))%uintptr(t.Alignment()) == 0
	if gapless(t) && aligned && dst != a {
		if dst != b {
			sys.Move(dst, b, bytes)
		}
		o.user(a-lower, dst-lower, count, t)
		return
	}
	if Packs(t) && aligned && t.Size() <= batchBytes {
		o.applyOverLeft(t, a, b, bytes)
		return
	}
	batch := min(count, max(batchBytes/max(t.Extent(), -t.Extent(), t.Size()), 1))
	if max(t.Extent(), -t.Extent()) < t.TrueExtent() && !t.View(0, batch).Dense() {
		batch = 1 // elements may overlap one another
	}
	start, length := footprint(t, batch)
	s := borrow(2 * length)
	defer s.release()
	in := s.addr - uintptr(start)
	inout := in + uintptr(length)
	for done := int64(0); done < count; done += batch {
		n := min(batch, count-done)
		offset, size := uintptr(done*t.Size()), n*t.Size()
		t.View(in, n).Unpack(a+offset, 0, size)
		t.View(inout, n).Unpack(b+offset, 0, size)
		o.user(in, inout, n, t)
		t.View(inout, n).Pack(dst+offset, 0, size)
	}
}

// applyOverLeft sets a = a op b, for elements that lie as the function expects them.
func (o *Op) applyOverLeft(t *datatype.Type, a, b uintptr, bytes int64) {
	batch := batchBytes / t.Size() * t.Size()
	s := borrow(min(batch, bytes))
	defer s.release()
	for done := int64(0); done < bytes; done += batch {
		n := min(batch, bytes-done)
		sys.Copy(s.addr, b+uintptr(done), n)
		o.user(a+uintptr(done), s.addr, n/t.Size(), t)
		sys.Copy(a+uintptr(done), s.addr, n)
	}
}

// Packs reports whether packed elements of t, from the start of a cache line, lie as a user's
// function expects them. Hot.
func Packs(t *datatype.Type) bool { return gapless(t) && t.TrueLowerBound() == 0 }

// gapless reports whether an array of t is one run with no padding, which a user's function
// could write by assigning whole C structs. Hot.
func gapless(t *datatype.Type) bool {
	return t.View(0, 2).Dense() && t.LowerBound() == t.TrueLowerBound()
}

// footprint returns the memory of count elements with their padding, in whole
// cache lines. Bounds far from the data are markers, not padding.
func footprint(t *datatype.Type, count int64) (start, length int64) {
	start, length = t.Span(count)
	before := min(max(t.TrueLowerBound()-t.LowerBound(), 0), batchBytes)
	after := min(max(t.LowerBound()+t.Extent()-t.TrueLowerBound()-t.TrueExtent(), 0), batchBytes)
	end := (start + length + after + sys.CacheLine - 1) &^ (sys.CacheLine - 1)
	start = (start - before) &^ (sys.CacheLine - 1)
	return start, end - start
}

// scratch is memory that stays put, from addr, which starts a cache line.
type scratch struct {
	addr   uintptr
	memory []byte
}

var scratches sync.Pool

func borrow(size int64) *scratch {
	if s, ok := scratches.Get().(*scratch); ok && int64(len(s.memory)) >= size+sys.CacheLine {
		return s
	}
	memory := make([]byte, size+sys.CacheLine)
	return &scratch{(sys.HeapAddress(unsafe.Pointer(&memory[0])) + sys.CacheLine - 1) &^ (sys.CacheLine - 1), memory}
}

func (s *scratch) release() { scratches.Put(s) }
