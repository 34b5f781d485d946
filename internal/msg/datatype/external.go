package datatype

import (
	"runtime"
	"slices"
	"unsafe"

	"github.com/weft/weft/internal/msg/softfloat"
	"github.com/weft/weft/internal/sys"
)

// ExternalSize is the number of bytes that count elements take in external32,
// the standard's portable representation.
func (t *Type) ExternalSize(count int64) (int64, error) {
	if _, err := t.PackedSize(count); err != nil {
		return 0, err
	}
	return count * t.external, nil
}

// PackExternal is Pack into external32. As the standard prescribes, a long or a
// wide character keeps only its low 32 or 16 bits.
func (t *Type) PackExternal(addr uintptr, count int64, buffer uintptr, size, position int64) (int64, error) {
	n, err := t.fit(count, t.external, buffer, size, position)
	if err == nil {
		t.translate(t.View(addr, count), count, sys.Slice[byte](buffer+uintptr(position), int(n)), packing)
	}
	return position + n, err
}

// UnpackExternal is Unpack from external32.
func (t *Type) UnpackExternal(addr uintptr, count int64, buffer uintptr, size, position int64) (int64, error) {
	n, err := t.fit(count, t.external, buffer, size, position)
	if err == nil {
		t.translate(t.View(addr, count), count, sys.Slice[byte](buffer+uintptr(position), int(n)), unpacking)
	}
	return position + n, err
}

// translate converts between memory and external32, through the packed stream
// of a few elements at a time.
func (t *Type) translate(v View, count int64, external []byte, way direction) {
	if len(external) == 0 {
		return
	}
	batch := min(count, max(16<<10/t.size, 1))
	native := make([]byte, batch*t.size)
	addr := sys.HeapAddress(unsafe.Pointer(&native[0]))
	for done := int64(0); done < count; done += batch {
		bytes := min(batch, count-done) * t.size
		if way == packing {
			v.Pack(addr, done*t.size, bytes)
		}
		t.translateStream(native[:bytes], external[done*t.external:], way)
		if way == unpacking {
			v.Unpack(addr, done*t.size, bytes)
		}
	}
	runtime.KeepAlive(native)
	runtime.KeepAlive(t)
}

func (t *Type) translateStream(native, external []byte, way direction) {
	pending := []term{{int64(len(native)) / t.period.size, t.period}}
	for len(pending) > 0 {
		next := pending[len(pending)-1]
		pending = pending[:len(pending)-1]
		period := next.period
		if period.terms == nil {
			period.translateScalars(native[:next.count*period.size], external, way)
			native, external = native[next.count*period.size:], external[next.count*period.external:]
			continue
		}
		if next.count > 1 {
			pending = append(pending, term{next.count - 1, period})
		}
		for _, inner := range slices.Backward(period.terms) {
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
