package reduce

import (
	"runtime"

	"github.com/weft/weft/internal/msg/datatype"
)

// Local is MPI_Reduce_local: inout = in op inout, on count elements in memory.
func (o *Op) Local(t *datatype.Type, in, inout uintptr, count int64) {
	switch {
	case count == 0 || t.Size() == 0:
	case o.user != nil:
		o.user(in, inout, count, t)
	case !o.TryLocal(t, in, inout, count):
		o.Kernel(t).applyPacked(t.View(in, count), t.View(inout, count), count*t.Size())
		runtime.KeepAlive(t)
	}
}

// TryLocal is Local for a predefined operator on elements that need no packing, and
// reports whether they were such. Hot.
func (o *Op) TryLocal(t *datatype.Type, in, inout uintptr, count int64) bool {
	k := o.Kernel(t)
	switch view := t.View(0, count); {
	case k == 0:
		return false
	case view.Dense():
		k.Apply(inout+view.Base, in+view.Base, inout+view.Base, count*t.Size())
	case t.Predefined():
		k.locate(inout, in, inout, uintptr(count*t.Extent()), true)
	default:
		return false
	}
	return true
}

// applyPacked sets b = a op b, a batch at a time.
func (k Kernel) applyPacked(a, b datatype.View, bytes int64) {
	batch := min(bytes, batchBytes/k.Width()*k.Width())
	s := borrow(2 * batch)
	defer s.release()
	left, right := s.addr, s.addr+uintptr(batch)
	for done := int64(0); done < bytes; done += batch {
		n := min(batch, bytes-done)
		a.Pack(left, done, n)
		b.Pack(right, done, n)
		k.Apply(right, left, right, n)
		b.Unpack(right, done, n)
	}
}
