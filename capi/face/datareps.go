package face

import (
	"math"
	"sync"

	"github.com/weft/weft/internal/msg/datatype"
	"github.com/weft/weft/internal/msg/errs"
	"github.com/weft/weft/internal/msg/file"
)

// representations holds each *file.Representation by its name.
var representations sync.Map

func init() {
	whenLinked = append(whenLinked, func() {
		for _, r := range []*file.Representation{file.Native, file.Internal, file.External32} {
			representations.Store(r.Name, r)
		}
	})
}

// representationNamed returns nil for an unknown name.
func representationNamed(name string) *file.Representation {
	found, _ := representations.Load(name)
	r, _ := found.(*file.Representation)
	return r
}

func registerDatarep(c *call, name string, read, write, extent, state uintptr) error {
	if name == "" || len(name) >= MPI_MAX_DATAREP_STRING {
		return errs.New(errs.Arg, "datarep has %d bytes; a name has 1 to %d", len(name), MPI_MAX_DATAREP_STRING-1)
	}
	crowded.Store(true) // a nonblocking access calls these functions from a goroutine
	r := &file.Representation{
		Name: name, Size: sizerFrom(extent, state),
		Read: conversionFrom(read, state, c.large()), Write: conversionFrom(write, state, c.large()),
	}
	if _, taken := representations.LoadOrStore(name, r); taken {
		return errs.New(errs.DupDatarep, "the data representation %q is defined already", name)
	}
	return nil
}

func sizerFrom(function, state uintptr) datatype.Sizer {
	return func(scalar *datatype.Type) (int64, error) {
		b := callbackOf(extentQuery)
		code := b.call(function, uintptr(objectOf(scalar).handle), b.cell(0), state)
		switch size := int64(b.cells[0]); {
		case code != MPI_SUCCESS:
			return 0, errs.New(errs.Conversion, "asking for the extent of %v in the file: %v", scalar, programsCode(code))
		case size == MPI_UNDEFINED:
			return 0, errs.New(errs.ValueTooLarge, "the extent of %v in the file is MPI_UNDEFINED", scalar)
		case size <= 0:
			return 0, errs.New(errs.Conversion, "the extent of %v in the file is %d, not positive", scalar, size)
		default:
			return size, nil
		}
	}
}

func conversionFrom(function, state uintptr, large bool) file.Conversion {
	if function == MPI_CONVERSION_FN_NULL {
		return nil
	}
	return func(addr uintptr, t *datatype.Type, count int64, stored uintptr, position int64) error {
		if !large && count > math.MaxInt32 {
			return errs.New(errs.ValueTooLarge, "an int cannot count the %d items in an element; use MPI_Register_datarep_c", count)
		}
		h, done := lendHandle(t)
		defer done()
		if code := callbackOf(conversion).call(function, addr, uintptr(h), uintptr(count), stored, uintptr(position), state); code != MPI_SUCCESS {
			return programsCode(code)
		}
		return nil
	}
}
