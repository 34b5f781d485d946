package mpi

import (
	"runtime"
	"unsafe"

	"github.com/weft/weft/internal/msg/datatype"
	"github.com/weft/weft/internal/msg/errs"
	"github.com/weft/weft/internal/msg/file"
	"github.com/weft/weft/internal/sys"
)

// An Encoding is how a file holds numbers: a data representation, in the standard's
// words. The zero Encoding holds them as memory does.
type Encoding struct {
	core *file.Representation
	err  error
}

// External32 is the standard's portable encoding, which is big-endian.
func External32() Encoding { return Encoding{core: file.External32} }

// NewEncoding returns an encoding in which a number of type T takes size bytes. It is
// for elements that are Ts, or arrays or structs of them. The ranks know it by its name.
func NewEncoding[T Number](name string, size int, encode func(dst []byte, value T), decode func(src []byte) T) Encoding {
	if size < 1 || encode == nil || decode == nil {
		return Encoding{err: errs.New(errs.Arg, "the encoding %q needs a positive size and both its functions", name)}
	}
	own := elementOf[T]().datatype
	sizer := func(scalar *datatype.Type) (int64, error) {
		if scalar != own {
			return 0, errs.New(errs.Conversion, "the encoding %q is for %v, not %v", name, own, scalar)
		}
		return int64(size), nil
	}
	conversion := func(writes bool) file.Conversion {
		return func(addr uintptr, t *datatype.Type, count int64, stored uintptr, position int64) error {
			memory, bytes, batch := t.Tiles(addr), sys.Slice[byte](stored, int(count)*size), make([]T, min(count, 1<<10))
			defer runtime.KeepAlive(batch)
			for first := sys.HeapAddress(unsafe.Pointer(&batch[0])); count > 0; {
				n := min(count, int64(len(batch)))
				if writes {
					memory.Pack(first, position*own.Size(), n*own.Size())
				}
				for i := range n {
					if writes {
						encode(bytes[:size:size], batch[i])
					} else {
						batch[i] = decode(bytes[:size:size])
					}
					bytes = bytes[size:]
				}
				if !writes {
					memory.Unpack(first, position*own.Size(), n*own.Size())
				}
				position, count = position+n, count-n
			}
			return nil
		}
	}
	return Encoding{core: &file.Representation{Name: name, Size: sizer, Read: conversion(false), Write: conversion(true)}}
}
