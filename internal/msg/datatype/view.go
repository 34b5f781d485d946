package datatype

import (
	"unsafe"

	"github.com/weft/weft/internal/sys"
)

// View is typed memory, seen as its stream of packed bytes. It holds no pointer
// that the garbage collector sees: keep its Type and its memory alive.
type View struct {
	Base   uintptr // the first byte, if the view is dense
	layout sys.Ptr[layout]
}

// Bytes is a view of plain bytes. Hot.
func Bytes(addr uintptr) View { return View{Base: addr} }

// View returns the view of count elements at an address. Hot.
func (t *Type) View(addr uintptr, count int64) View {
	l := t.array
	if count <= 1 {
		l = t.layout
	}
	return View{addr + uintptr(t.offset), l}
}

// Dense reports whether the stream lies in memory as one run, from Base. Hot.
func (v View) Dense() bool { return v.layout == 0 }

// Pack copies bytes [offset, offset+n) of the stream to dst. Hot.
func (v View) Pack(dst uintptr, offset, n int64) {
	if v.Dense() {
		sys.Copy(dst, v.Base+uintptr(offset), n)
	} else if n > 0 {
		v.layout.Get().move(v.Base, pointer(dst), offset, n, packing)
	}
}

// Unpack sets bytes [offset, offset+n) of the stream from src. It writes nothing
// outside the type map. Hot.
func (v View) Unpack(src uintptr, offset, n int64) {
	if v.Dense() {
		sys.Copy(v.Base+uintptr(offset), src, n)
	} else if n > 0 {
		v.layout.Get().move(v.Base, pointer(src), offset, n, unpacking)
	}
}

// Copy copies n bytes from one stream to another. Hot.
func Copy(dst View, dstOffset int64, src View, srcOffset, n int64) {
	switch s := (sieve{}); {
	case dst.Dense():
		src.Pack(dst.Base+uintptr(dstOffset), srcOffset, n)
	case src.Dense():
		dst.Unpack(src.Base+uintptr(srcOffset), dstOffset, n)
	case hasMaskedMoves && dst.layout == src.layout && dstOffset == srcOffset && s.aim(dst.layout.Get(), dst.Base, dstOffset, n):
		sift(&s, src.Base-dst.Base, n)
	default:
		bounce(dst, dstOffset, src, srcOffset, n)
	}
}

//go:noinline
func bounce(dst View, dstOffset int64, src View, srcOffset, n int64) {
	var buffer [4096]byte
	for done := int64(0); done < n; done += int64(len(buffer)) {
		step := min(n-done, int64(len(buffer)))
		src.layout.Get().move(src.Base, unsafe.Pointer(&buffer), srcOffset+done, step, packing)
		dst.layout.Get().move(dst.Base, unsafe.Pointer(&buffer), dstOffset+done, step, unpacking)
	}
}

func pointer(addr uintptr) unsafe.Pointer { return unsafe.Pointer(sys.At[byte](addr)) }
