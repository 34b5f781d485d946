package face

import (
	"github.com/weft/weft/internal/msg/datatype"
	"github.com/weft/weft/internal/msg/errs"
)

// derivation is a constructor's call, waiting for its result.
type derivation struct {
	large bool
	parts []*typeObject
}

func (c *call) deriving(parts ...*typeObject) derivation { return derivation{c.large(), parts} }

func (d derivation) gives(t *datatype.Type, err error) (handle, error) {
	if err != nil {
		return 0, err
	}
	object := newTypeObject(t, d.parts...)
	object.large = d.large
	return object.share(), nil
}

func typeContiguous(c *call, count int64, old *typeObject) (handle, error) {
	return c.deriving(old).gives(datatype.Contiguous(count, old.Type))
}

func typeVector(c *call, count, length, stride int64, old *typeObject) (handle, error) {
	return c.deriving(old).gives(datatype.Vector(count, length, stride, old.Type))
}

func typeHvector(c *call, count, length, stride int64, old *typeObject) (handle, error) {
	return c.deriving(old).gives(datatype.HVector(count, length, stride, old.Type))
}

func typeIndexed(c *call, count int64, lengths, displacements numbers, old *typeObject) (handle, error) {
	return c.deriving(old).gives(datatype.Indexed(lengths.read(count), displacements.read(count), old.Type))
}

func typeHindexed(c *call, count int64, lengths, displacements numbers, old *typeObject) (handle, error) {
	return c.deriving(old).gives(datatype.HIndexed(lengths.read(count), displacements.read(count), old.Type))
}

func typeIndexedBlock(c *call, count, length int64, displacements numbers, old *typeObject) (handle, error) {
	return c.deriving(old).gives(datatype.IndexedBlock(length, displacements.read(count), old.Type))
}

func typeHindexedBlock(c *call, count, length int64, displacements numbers, old *typeObject) (handle, error) {
	return c.deriving(old).gives(datatype.HIndexedBlock(length, displacements.read(count), old.Type))
}

func typeStruct(c *call, count int64, lengths, displacements numbers, handles array[handle]) (handle, error) {
	parts := typesAt(handles, count)
	fields := make([]*datatype.Type, len(parts))
	for i, part := range parts {
		fields[i] = part.Type
	}
	return c.deriving(parts...).gives(datatype.Struct(lengths.read(count), displacements.read(count), fields))
}

func dimensions(ndims int) int64 {
	if ndims <= 0 {
		reject(errs.Arg, "ndims %d is not positive", ndims)
	}
	return int64(ndims)
}

func typeSubarray(c *call, ndims int, sizes, subsizes, starts numbers, order int, old *typeObject) (handle, error) {
	n := dimensions(ndims)
	return c.deriving(old).gives(datatype.Subarray(sizes.read(n), subsizes.read(n), starts.read(n), datatype.Order(order), old.Type))
}

func typeDarray(c *call, size, rank, ndims int, gsizes numbers, distribs, dargs, psizes array[int32], order int, old *typeObject) (handle, error) {
	n := dimensions(ndims)
	read := func(a array[int32]) []int64 { return convert[int64](a.first(n)) }
	return c.deriving(old).gives(datatype.Darray(int64(size), int64(rank), gsizes.read(n), read(distribs), read(dargs), read(psizes), datatype.Order(order), old.Type))
}

func typeResized(c *call, old *typeObject, lower, extent int64) (handle, error) {
	return c.deriving(old).gives(datatype.Resized(old.Type, lower, extent))
}

// fortranKind is a request for one of the library's Fortran types.
type fortranKind struct{ class, precision, exponents int }

func (k fortranKind) gives(t *datatype.Type, err error) (handle, error) {
	if err != nil {
		return 0, err
	}
	return libraryType(k, t), nil
}

func typeF90Integer(r int) (handle, error) {
	return fortranKind{MPI_TYPECLASS_INTEGER, 0, r}.gives(datatype.F90Integer(int64(r)))
}

func typeF90Real(p, r int) (handle, error) {
	return fortranKind{MPI_TYPECLASS_REAL, p, r}.gives(datatype.F90Real(int64(p), int64(r)))
}

func typeF90Complex(p, r int) (handle, error) {
	return fortranKind{MPI_TYPECLASS_COMPLEX, p, r}.gives(datatype.F90Complex(int64(p), int64(r)))
}

func typeMatchSize(class, size int) (handle, error) {
	t, err := datatype.MatchSize(datatype.TypeClass(class), int64(size))
	if err != nil {
		return 0, err
	}
	return objectOf(t).handle, nil
}

func typeValueIndex(value, index *typeObject) handle {
	pair := datatype.ValueIndex(value.Type, index.Type)
	if pair == nil {
		return MPI_DATATYPE_NULL
	}
	return libraryType([2]*typeObject{value, index}, pair, value, index)
}

func typeEnvelopeLarge(t *typeObject) (integers, addresses, counts, datatypes int64, combiner int) {
	c := t.Contents(t.large)
	return int64(len(c.Integers)), int64(len(c.Addresses)), int64(len(c.LargeCounts)), int64(len(c.Types)), int(c.Combiner)
}

func (t *typeObject) refuseLarge() {
	if t.large {
		reject(errs.Type, "a _c constructor made the datatype, so only the _c form can decode it")
	}
}

func typeEnvelope(t *typeObject) (integers, addresses, datatypes int64, combiner int) {
	t.refuseLarge()
	integers, addresses, _, datatypes, combiner = typeEnvelopeLarge(t)
	return integers, addresses, datatypes, combiner
}

func typeContents(t *typeObject, maxIntegers, maxAddresses, maxTypes int64, integers array[int32], addresses numbers, handles array[handle]) error {
	t.refuseLarge()
	return typeContentsLarge(t, maxIntegers, maxAddresses, 0, maxTypes, integers, addresses, numbers{}, handles)
}

func typeContentsLarge(t *typeObject, maxIntegers, maxAddresses, maxCounts, maxTypes int64, integers array[int32], addresses, counts numbers, handles array[handle]) error {
	if t.Combiner() == datatype.CombinerNamed {
		return errs.New(errs.Type, "%v is a named datatype, which has no contents", t.Type)
	}
	c := t.Contents(t.large)
	copy(room(integers, maxIntegers, len(c.Integers)), convert[int32](c.Integers))
	copy(room(array[int64]{addresses.address, addresses.name}, maxAddresses, len(c.Addresses)), c.Addresses)
	copy(room(array[int64]{counts.address, counts.name}, maxCounts, len(c.LargeCounts)), c.LargeCounts)
	for i, cells := 0, room(handles, maxTypes, len(t.parts)); i < len(cells); i++ {
		cells[i] = t.parts[i].share()
	}
	return nil
}

// room returns the first n elements of an array that has capacity for them.
func room[T any](a array[T], capacity int64, n int) []T {
	if capacity < int64(n) {
		reject(errs.Arg, "max_%s is %d, and the datatype has %d", a.name, capacity, n)
	}
	return a.first(int64(n))
}
