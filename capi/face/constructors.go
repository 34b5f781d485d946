package face

import (
	"github.com/weft/weft/internal/msg/datatype"
	"github.com/weft/weft/internal/sys"
)

// derivation is a constructor's call. The targets of the constructors only fill it in, and are hot.
type derivation struct {
	datatype.Recipe
	old    sys.Ptr[typeObject]
	fields uintptr // a struct's array of handles
}

func (d *derivation) of(combiner datatype.Combiner, old *typeObject, a, b, c int64) *derivation {
	d.Combiner, d.old = combiner, sys.PtrTo(old)
	d.Values[0], d.Values[1], d.Values[2] = a, b, c
	return d
}

func (d *derivation) with(length int64, lists ...numbers) *derivation {
	d.Length = length
	for i, list := range lists {
		d.Lists[i&3] = datatype.List{Addr: list.address, Wide: list.width == longs}
	}
	return d
}

func typeDup(d *derivation, old *typeObject) *derivation {
	return d.of(datatype.CombinerDup, old, 0, 0, 0)
}

func typeResized(d *derivation, old *typeObject, lower, extent int64) *derivation {
	return d.of(datatype.CombinerResized, old, lower, extent, 0)
}

func typeContiguous(d *derivation, count int64, old *typeObject) *derivation {
	return d.of(datatype.CombinerContiguous, old, count, 0, 0)
}

func typeVector(d *derivation, count, length, stride int64, old *typeObject) *derivation {
	return d.of(datatype.CombinerVector, old, count, length, stride)
}

func typeHvector(d *derivation, count, length, stride int64, old *typeObject) *derivation {
	return d.of(datatype.CombinerHVector, old, count, length, stride)
}

func typeIndexed(d *derivation, count int64, lengths, displacements numbers, old *typeObject) *derivation {
	return d.of(datatype.CombinerIndexed, old, 0, 0, 0).with(count, lengths, displacements)
}

func typeHindexed(d *derivation, count int64, lengths, displacements numbers, old *typeObject) *derivation {
	return d.of(datatype.CombinerHIndexed, old, 0, 0, 0).with(count, lengths, displacements)
}

func typeIndexedBlock(d *derivation, count, length int64, displacements numbers, old *typeObject) *derivation {
	return d.of(datatype.CombinerIndexedBlock, old, length, 0, 0).with(count, displacements)
}

func typeHindexedBlock(d *derivation, count, length int64, displacements numbers, old *typeObject) *derivation {
	return d.of(datatype.CombinerHIndexedBlock, old, length, 0, 0).with(count, displacements)
}

func typeStruct(d *derivation, count int64, lengths, displacements numbers, fields array[handle]) *derivation {
	d.fields = fields.address
	return d.of(datatype.CombinerStruct, nil, 0, 0, 0).with(count, lengths, displacements)
}

func typeSubarray(d *derivation, ndims int, sizes, subsizes, starts numbers, order int, old *typeObject) *derivation {
	return d.of(datatype.CombinerSubarray, old, int64(order), 0, 0).with(int64(ndims), sizes, subsizes, starts)
}

func typeDarray(d *derivation, size, rank, ndims int, gsizes numbers, distribs, dargs, psizes array[int32], order int, old *typeObject) *derivation {
	return d.of(datatype.CombinerDarray, old, int64(size), int64(rank), int64(order)).
		with(int64(ndims), gsizes, numbers{address: distribs.address}, numbers{address: dargs.address}, numbers{address: psizes.address})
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
	return libraryType([2]*typeObject{value, index}, pair)
}
