package face

import (
	"unsafe"

	"github.com/weft/weft/internal/msg/attr"
	"github.com/weft/weft/internal/sys"
)

// fortranCall mirrors weft_sections of front/fortran.h. It comes with the few calls in
// which Fortran means something else than C: those on attributes and on array sections.
type fortranCall struct {
	roles  uintptr
	arrays [3]uintptr
}

func (c *call) fromFortran() bool { return c.notice != nil && c.notice.fortran != 0 }

func (c *call) dispatchAny() error {
	if c.fromFortran() {
		return c.dispatchFortran()
	}
	return c.dispatch()
}

// fortranState mirrors the struct callbacks of fortran/glue/glue.h.
type fortranState [6]uintptr

// An attribute is an attr.Word if C set it, and a *fortranValue if Fortran did. Fortran
// reads either as a number, and C reads Fortran's through a pointer.
type fortranValue uintptr

func storedAttribute(word uintptr, byFortran bool) any {
	if byFortran {
		return new(fortranValue(word))
	}
	return attr.Word(word)
}

func attributeWord(stored any, forFortran bool) uintptr {
	switch value, fortrans := stored.(*fortranValue); {
	case !fortrans:
		return uintptr(stored.(attr.Word))
	case forFortran:
		return uintptr(*value)
	default:
		return sys.HeapAddress(unsafe.Pointer(value))
	}
}

// speakFortran makes a key's callbacks Fortran's. Their state lasts as long as the key.
func (k *keyval) speakFortran() {
	k.fortran = new(*sys.At[fortranState](k.state))
	k.state = sys.HeapAddress(unsafe.Pointer(k.fortran))
}
