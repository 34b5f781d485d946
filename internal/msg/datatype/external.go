package datatype

import (
	"encoding/binary"
	"runtime"
	"slices"
	"unsafe"

	"github.com/weft/weft/internal/msg/errs"
	"github.com/weft/weft/internal/msg/softfloat"
	"github.com/weft/weft/internal/sys"
)

// ExternalSize is the number of bytes that count elements take in external32,
// the standard's portable representation.
func (t *Type) ExternalSize(count int64) (int64, errs.Flaw) {
	_, flaw := t.PackedSize(count)
	return count * t.external, flaw
}

// PackExternal is Pack into external32. As the standard prescribes, a long or a
// wide character keeps only its low 32 or 16 bits.
func (t *Type) PackExternal(addr uintptr, count int64, buffer uintptr, size, position int64) (int64, errs.Flaw) {
	n, flaw := t.fit(count, t.external, buffer, size, position)
	if n > 0 {
		t.translate(t.View(addr, count), count*t.size, sys.Slice[byte](buffer+uintptr(position), int(n)), packing)
	}
	return position + n, flaw
}

// UnpackExternal is Unpack from external32.
func (t *Type) UnpackExternal(addr uintptr, count int64, buffer uintptr, size, position int64) (int64, errs.Flaw) {
	n, flaw := t.fit(count, t.external, buffer, size, position)
	if n > 0 {
		t.translate(t.View(addr, count), count*t.size, sys.Slice[byte](buffer+uintptr(position), int(n)), unpacking)
	}
	return position + n, flaw
}

// Internalize sets the first n bytes of a view of t from external32. If they end
// inside an element, external must still be long enough for all of that.
func (t *Type) Internalize(v View, n int64, external []byte) { t.translate(v, n, external, unpacking) }

// translate converts between n bytes of memory and external32, through the packed
// stream of a few periods at a time.
func (t *Type) translate(v View, n int64, external []byte, way direction) {
	if n == 0 {
		return
	}
	period := t.period.Get()
	count := (n-1)/period.size + 1
	batch := min(count, max(16<<10/period.size, 1))
	native := make([]byte, batch*period.size)
	addr := sys.HeapAddress(unsafe.Pointer(&native[0]))
	for done := int64(0); done < count; done += batch {
		at, bytes := done*period.size, min(batch, count-done)*period.size
		if way == packing {
			v.Pack(addr, at, bytes)
		}
		t.translateStream(native[:bytes], external[done*period.external:], way)
		if way == unpacking {
			v.Unpack(addr, at, min(bytes, n-at))
		}
	}
	runtime.KeepAlive(native)
	runtime.KeepAlive(t)
}

func (t *Type) translateStream(native, external []byte, way direction) {
	pending := []term{{int64(len(native)) / t.period.Get().size, t.period}}
	for len(pending) > 0 {
		next := pending[len(pending)-1]
		pending = pending[:len(pending)-1]
		period := next.period.Get()
		if period.termCount == 0 {
			period.translateScalars(native[:next.count*period.size], external, way)
			native, external = native[next.count*period.size:], external[next.count*period.external:]
			continue
		}
		if next.count > 1 {
			pending = append(pending, term{next.count - 1, next.period})
		}
		for _, inner := range slices.Backward(period.terms()) {
			pending = append(pending, inner)
		}
	}
}

// translateScalars converts numbers to or from big-endian, and long doubles to or
// from binary128.
func (t *Type) translateScalars(native, external []byte, way direction) {
	format := t.scalar.Format
	width := format.Size()
	externalWidth := t.external * width / t.size
	if externalWidth == width && width <= 8 {
		if way == packing {
			reverseEach(external[:len(native)], native, width)
		} else {
			reverseEach(native, external[:len(native)], width)
		}
		return
	}
	for ; len(native) > 0; native, external = native[width:], external[externalWidth:] {
		n, e := native[:width], external[:externalWidth]
		if way == packing {
			copy(e, n)
			if format == F80 {
				softfloat.Quad.Store(unsafe.Pointer(&e[0]), softfloat.Extended.Load(unsafe.Pointer(&n[0])))
			}
			slices.Reverse(e)
			continue
		}
		copy(n, e)
		slices.Reverse(n[:externalWidth])
		if format == F80 {
			softfloat.Extended.Store(unsafe.Pointer(&n[0]), softfloat.Quad.Load(unsafe.Pointer(&n[0])))
		}
		for i := externalWidth; i < width; i++ {
			n[i] = 0
			if format == I64 && e[0] >= 0x80 {
				n[i] = 0xff
			}
		}
	}
}

// reverseEach copies numbers of up to eight bytes, and changes their byte order.
func reverseEach(dst, src []byte, width int64) {
	switch width {
	case 8:
		for i := 0; i+8 <= len(src); i += 8 {
			binary.BigEndian.PutUint64(dst[i:], binary.LittleEndian.Uint64(src[i:]))
		}
	case 4:
		for i := 0; i+4 <= len(src); i += 4 {
			binary.BigEndian.PutUint32(dst[i:], binary.LittleEndian.Uint32(src[i:]))
		}
	case 2:
		for i := 0; i+2 <= len(src); i += 2 {
			binary.BigEndian.PutUint16(dst[i:], binary.LittleEndian.Uint16(src[i:]))
		}
	default:
		copy(dst, src)
	}
}
