package datatype

import (
	"slices"

	"github.com/weft/weft/internal/msg/errs"
)

// The constructors take types that are not nil, and keep no slice that they are given.

// Dup is a new type that equals old, and is committed if old is.
func Dup(old *Type) *Type {
	var b builder
	b.add(0, 1, old)
	t := b.assemble(recipe{combiner: CombinerDup, types: []*Type{old}})
	t.committed.Store(old.Committed())
	return t
}

// Resized is old with another lower bound and extent.
func Resized(old *Type, lowerBound, extent int64) (*Type, error) {
	var b builder
	b.add(0, 1, old)
	b.resize(lowerBound, extent)
	return b.build(recipe{CombinerResized, []argument{addresses(lowerBound, extent)}, []*Type{old}})
}

// Contiguous is count consecutive elements of old.
func Contiguous(count int64, old *Type) (*Type, error) {
	if count < 0 {
		return nil, errs.New(errs.Count, "count %d is negative", count)
	}
	var b builder
	b.add(0, count, old)
	return b.build(recipe{CombinerContiguous, []argument{counts(count)}, []*Type{old}})
}

// Vector is count blocks of length elements each, stride elements apart.
func Vector(count, length, stride int64, old *Type) (*Type, error) {
	return vector(count, length, stride, old.Extent(),
		recipe{CombinerVector, []argument{counts(count, length, stride)}, []*Type{old}})
}

// HVector is Vector with a stride in bytes.
func HVector(count, length, stride int64, old *Type) (*Type, error) {
	return vector(count, length, stride, 1,
		recipe{CombinerHVector, []argument{counts(count, length), addresses(stride)}, []*Type{old}})
}

func vector(count, length, stride, unit int64, r recipe) (*Type, error) {
	if count < 0 {
		return nil, errs.New(errs.Count, "count %d is negative", count)
	}
	if err := checkLength(length); err != nil {
		return nil, err
	}
	var b builder
	if count > 1 {
		stride = b.mul(stride, unit)
	}
	b.addStrided(0, count, stride, length, r.types[0])
	return b.build(r)
}

// Indexed is blocks of old, with lengths and displacements counted in elements.
func Indexed(lengths, displacements []int64, old *Type) (*Type, error) {
	if err := checkLengths(lengths, len(displacements)); err != nil {
		return nil, err
	}
	return indexed(lengths, displacements, old.Extent(), recipe{CombinerIndexed,
		[]argument{counts(int64(len(lengths))), counts(lengths...), counts(displacements...)}, []*Type{old}})
}

// HIndexed is Indexed with displacements in bytes.
func HIndexed(lengths, displacements []int64, old *Type) (*Type, error) {
	if err := checkLengths(lengths, len(displacements)); err != nil {
		return nil, err
	}
	return indexed(lengths, displacements, 1, recipe{CombinerHIndexed,
		[]argument{counts(int64(len(lengths))), counts(lengths...), addresses(displacements...)}, []*Type{old}})
}

// IndexedBlock is Indexed with one length for all blocks.
func IndexedBlock(length int64, displacements []int64, old *Type) (*Type, error) {
	if err := checkLength(length); err != nil {
		return nil, err
	}
	return indexed([]int64{length}, displacements, old.Extent(), recipe{CombinerIndexedBlock,
		[]argument{counts(int64(len(displacements)), length), counts(displacements...)}, []*Type{old}})
}

// HIndexedBlock is IndexedBlock with displacements in bytes.
func HIndexedBlock(length int64, displacements []int64, old *Type) (*Type, error) {
	if err := checkLength(length); err != nil {
		return nil, err
	}
	return indexed([]int64{length}, displacements, 1, recipe{CombinerHIndexedBlock,
		[]argument{counts(int64(len(displacements)), length), addresses(displacements...)}, []*Type{old}})
}

// indexed takes either a length for each block, or one for all.
func indexed(lengths, displacements []int64, unit int64, r recipe) (*Type, error) {
	var b builder
	for i, displacement := range displacements {
		if length := lengths[min(i, len(lengths)-1)]; length > 0 {
			b.add(b.mul(displacement, unit), length, r.types[0])
		}
	}
	return b.build(r)
}

// Struct is blocks of different types at displacements in bytes. Its extent is
// padded to its alignment, unless it holds a resized type.
func Struct(lengths, displacements []int64, types []*Type) (*Type, error) {
	if err := checkLengths(lengths, len(displacements)); err != nil {
		return nil, err
	}
	if len(types) != len(lengths) {
		return nil, errs.New(errs.Arg, "%d types for %d blocks", len(types), len(lengths))
	}
	var b builder
	for i, old := range types {
		b.add(displacements[i], lengths[i], old)
	}
	b.bounds.pad(&b.checked)
	return b.build(recipe{CombinerStruct,
		[]argument{counts(int64(len(lengths))), counts(lengths...), addresses(displacements...)}, slices.Clone(types)})
}

func checkLength(length int64) error {
	if length < 0 {
		return errs.New(errs.Arg, "blocklength %d is negative", length)
	}
	return nil
}

func checkLengths(lengths []int64, blocks int) error {
	if len(lengths) != blocks {
		return errs.New(errs.Arg, "%d block lengths for %d displacements", len(lengths), blocks)
	}
	for i, length := range lengths {
		if length < 0 {
			return errs.New(errs.Arg, "array_of_blocklengths[%d] is negative: %d", i, length)
		}
	}
	return nil
}
