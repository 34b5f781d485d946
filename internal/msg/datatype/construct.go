package datatype

import (
	"runtime"
	"unsafe"

	"github.com/weft/weft/internal/msg/errs"
	"github.com/weft/weft/internal/sys"
)

// The constructors take types that are not nil, and keep no slice that they are given.

// New makes the type of a recipe from its parts: one, or for a struct one for each block.
func New(r *Recipe, parts ...*Type) (*Type, error) {
	if flaw := r.Check(); flaw.Found() {
		return nil, flaw.Err()
	}
	for room := r.Room(parts); ; room *= 2 {
		t := &Type{room: make([]uint64, room/8+1)}
		if t.parts = t.onlyPart[:]; len(parts) > 1 {
			t.parts = make([]*Type, len(parts))
		}
		t.partCount = copy(t.parts, parts)
		if flaw := t.Remake(r); !flaw.Found() {
			return t, nil
		} else if flaw != NoRoom {
			return nil, flaw.Err()
		}
	}
}

// withLists is New for a recipe whose lists are slices.
func withLists[N int | int64](r Recipe, parts []*Type, lists ...[]N) (*Type, error) {
	defer runtime.KeepAlive(lists)
	r.Length = int64(len(lists[0]))
	for i, list := range lists {
		if len(list) != len(lists[0]) {
			names := r.form().lists
			return nil, errs.New(errs.Arg, "there are %d %s for %d %s", len(list), names[i], r.Length, names[0])
		}
		r.Lists[i] = List{sys.HeapAddress(unsafe.Pointer(unsafe.SliceData(list))), true}
	}
	return New(&r, parts...)
}

// Dup is a new type that equals old, and is committed if old is.
func Dup(old *Type) *Type {
	t, _ := New(&Recipe{Combiner: CombinerDup}, old) // it is no larger than old
	return t
}

// Resized is old with another lower bound and extent.
func Resized(old *Type, lowerBound, extent int64) (*Type, error) {
	return New(&Recipe{Combiner: CombinerResized, Values: [3]int64{lowerBound, extent}}, old)
}

// Contiguous is count consecutive elements of old.
func Contiguous(count int64, old *Type) (*Type, error) {
	return New(&Recipe{Combiner: CombinerContiguous, Values: [3]int64{count}}, old)
}

// Vector is count blocks of length elements each, stride elements apart.
func Vector(count, length, stride int64, old *Type) (*Type, error) {
	return New(&Recipe{Combiner: CombinerVector, Values: [3]int64{count, length, stride}}, old)
}

// HVector is Vector with a stride in bytes.
func HVector(count, length, stride int64, old *Type) (*Type, error) {
	return New(&Recipe{Combiner: CombinerHVector, Values: [3]int64{count, length, stride}}, old)
}

// Indexed is blocks of old, with lengths and displacements counted in elements.
func Indexed[N int | int64](lengths, displacements []N, old *Type) (*Type, error) {
	return withLists(Recipe{Combiner: CombinerIndexed}, []*Type{old}, lengths, displacements)
}

// HIndexed is Indexed with displacements in bytes.
func HIndexed(lengths, displacements []int64, old *Type) (*Type, error) {
	return withLists(Recipe{Combiner: CombinerHIndexed}, []*Type{old}, lengths, displacements)
}

// IndexedBlock is Indexed with one length for all blocks.
func IndexedBlock[N int | int64](length int64, displacements []N, old *Type) (*Type, error) {
	return withLists(Recipe{Combiner: CombinerIndexedBlock, Values: [3]int64{length}}, []*Type{old}, displacements)
}

// HIndexedBlock is IndexedBlock with displacements in bytes.
func HIndexedBlock(length int64, displacements []int64, old *Type) (*Type, error) {
	return withLists(Recipe{Combiner: CombinerHIndexedBlock, Values: [3]int64{length}}, []*Type{old}, displacements)
}

// Struct is blocks of different types at displacements in bytes. Its extent is
// padded to its alignment, unless it holds a resized type.
func Struct(lengths, displacements []int64, types []*Type) (*Type, error) {
	if len(types) != len(lengths) {
		return nil, errs.New(errs.Arg, "there are %d types for %d blocklengths", len(types), len(lengths))
	}
	return withLists(Recipe{Combiner: CombinerStruct}, types, lengths, displacements)
}

// Subarray is the part of an array of old that has the given shape and corner.
func Subarray[N int | int64](sizes, subsizes, starts []N, order Order, old *Type) (*Type, error) {
	return withLists(Recipe{Combiner: CombinerSubarray, Values: [3]int64{int64(order)}}, []*Type{old}, sizes, subsizes, starts)
}

// Darray is the part of an array of old that one rank of a grid of processes owns.
func Darray(size, rank int64, gsizes, distribs, dargs, psizes []int64, order Order, old *Type) (*Type, error) {
	return withLists(Recipe{Combiner: CombinerDarray, Values: [3]int64{size, rank, int64(order)}}, []*Type{old}, gsizes, distribs, dargs, psizes)
}
