package errs

import (
	"strings"
	"unsafe"

	"github.com/weft/weft/internal/sys"
)

// Flaw is an error that hot code can make: a value that fits in registers, and is
// worded only if somebody asks. The zero Flaw is none.
type Flaw struct {
	wording *wording
	a, b, c int64
}

type wording struct {
	class  Class
	format string
}

// NewFlaw declares a flaw. Its format has a %d for each of up to three numbers, or else
// a %s for a name and at most one %d.
func NewFlaw(class Class, format string) Flaw { return Flaw{wording: &wording{class, format}} }

// With gives the flaw its numbers. Hot.
func (f Flaw) With(numbers ...int64) Flaw {
	if len(numbers) > 0 {
		f.a = numbers[0]
	}
	if len(numbers) > 1 {
		f.b = numbers[1]
	}
	if len(numbers) > 2 {
		f.c = numbers[2]
	}
	return f
}

// About gives the flaw its name, which must be a constant. Hot.
func (f Flaw) About(name string) Flaw {
	f.b, f.c = int64(sys.PtrTo(unsafe.StringData(name))), int64(len(name))
	return f
}

// Found reports whether f is a flaw. Hot.
func (f Flaw) Found() bool { return f.wording != nil }

// Err returns the flaw as an error, or nil.
func (f Flaw) Err() error {
	if !f.Found() {
		return nil
	}
	return f.word()
}

func (f Flaw) word() error {
	format := f.wording.format
	if before, after, named := strings.Cut(format, "%s"); named {
		format = before + string(sys.Slice[byte](uintptr(f.b), int(f.c))) + after
	}
	return New(f.wording.class, format, []any{f.a, f.b, f.c}[:strings.Count(format, "%d")]...)
}
