package datatype

import (
	"math"
	"unsafe"

	"github.com/weft/weft/internal/msg/errs"
	"github.com/weft/weft/internal/sys"
)

// A type is made in its own room, so the memory of one that nobody needs any more can serve
// for another. Everything in this file is hot.

// NoRoom is the flaw of a type that needs more room than it has.
var NoRoom = errs.NewFlaw(errs.NoMem, "the datatype needs more memory")

var (
	tooLarge      = errs.NewFlaw(errs.Arg, "the datatype's size or bounds do not fit in 64 bits")
	negativeBlock = errs.NewFlaw(errs.Arg, "blocklength %d is negative")
)

// Room is the bytes that are usually enough for the type of a recipe that Check accepts.
func (r *Recipe) Room(parts []*Type) int64 {
	const base, dimension, run, block = 384, 288, 16, 80
	each := int64(block)
	switch {
	case r.Combiner == CombinerSubarray || r.Combiner == CombinerDarray:
		each = dimension
	case r.Combiner != CombinerStruct && len(parts) > 0 && parts[0].array == 0:
		each = run
	}
	for i := range r.form().lists {
		each += r.Lists[i&3].bytes(1)
	}
	return base + r.Length*each
}

// Room is the bytes that t has for itself.
func (t *Type) Room() int64 { return 8 * int64(len(t.room)) }

// Parts returns the types that t is made from. The caller must not change them.
func (t *Type) Parts() []*Type {
	return sys.Slice[*Type](uintptr(sys.PtrTo(unsafe.SliceData(t.parts))), t.partCount)
}

// SetParts replaces the parts of a type that nobody needs any more, unless they are more than
// it has had. The garbage collector is not told; see sys.StoreUnseen.
func (t *Type) SetParts(parts []*Type) bool {
	if len(parts) > len(t.parts) {
		return false
	}
	for i := len(parts); i < t.partCount; i++ {
		sys.StoreUnseen(sys.Index(t.parts, i), nil)
	}
	for i, part := range parts {
		sys.StoreUnseen(sys.Index(t.parts, i), part)
	}
	t.partCount = len(parts)
	return true
}

// Remake turns a type that nobody needs any more into that of a recipe and its parts. Check
// must have accepted the recipe. After a flaw the type is good only for another attempt.
func (t *Type) Remake(r *Recipe) errs.Flaw {
	start := uintptr(sys.PtrTo(unsafe.SliceData(t.room)))
	b := builder{free: start, end: start + uintptr(t.Room())}
	t.shape, t.signature, t.committed = shape{}, signature{}, 0
	if !t.record(&b, r) {
		return NoRoom
	}
	flaw := t.assemble(&b)
	b.finish(&t.shape)
	switch {
	case flaw.Found():
		return flaw
	case b.overflowed:
		return tooLarge
	case b.short:
		return NoRoom
	}
	return flaw
}

// record keeps a recipe, with copies of its lists.
func (t *Type) record(b *builder, r *Recipe) bool {
	// Field by field, since a wide load of what the caller has just stored would stall.
	own := &t.recipe
	own.Combiner, own.Large, own.Length = r.Combiner, r.Large, r.Length
	own.Values[0], own.Values[1], own.Values[2] = r.Values[0], r.Values[1], r.Values[2]
	for i := range r.form().lists {
		list := r.Lists[i&3]
		copied := b.take(list.bytes(r.Length))
		if copied == 0 {
			return false
		}
		sys.Move(copied, list.Addr, list.bytes(r.Length))
		own.Lists[i&3] = List{copied, list.Wide}
	}
	return true
}

func (t *Type) assemble(b *builder) (flaw errs.Flaw) {
	r := &t.recipe
	if r.Combiner == CombinerStruct {
		if flaw = b.addBlocks(&t.shape, r, 1, t.Parts()); !flaw.Found() {
			t.pad(&b.checked)
			t.signFields(b)
		}
		return flaw
	}
	old := *sys.Index(t.parts, 0)
	unit := int64(1)
	if r.Combiner == CombinerVector || r.Combiner == CombinerIndexed || r.Combiner == CombinerIndexedBlock {
		unit = old.Extent()
	}
	switch r.Combiner {
	case CombinerDup:
		t.shape, t.committed = old.shape, sys.LoadAcquire(&old.committed)
	case CombinerResized:
		t.shape = old.shape
		t.resize(&b.checked, r.Values[0], r.Values[1])
	case CombinerContiguous:
		flaw = b.addVector(&t.shape, 1, r.Values[0], 0, 0, old)
		if flaw.Found() {
			flaw = negativeCount.With(r.Values[0])
		}
	case CombinerVector, CombinerHVector:
		flaw = b.addVector(&t.shape, r.Values[0], r.Values[1], r.Values[2], unit, old)
	case CombinerSubarray, CombinerDarray:
		flaw = b.addArray(&t.shape, r, old)
	default:
		flaw = b.addBlocks(&t.shape, r, unit, t.Parts())
	}
	t.signRepeats(&b.checked, old)
	return flaw
}

func (b *builder) addVector(s *shape, count, length, stride, unit int64, old *Type) errs.Flaw {
	switch {
	case count < 0:
		return negativeCount.With(count)
	case length < 0:
		return negativeBlock.With(length)
	case count > 1:
		stride = b.mul(stride, unit)
	}
	s.piece = b.place(s, 0, count, stride, length, &old.shape)
	return errs.Flaw{}
}

// finish derives the layout of arrays from that of one element.
func (b *builder) finish(s *shape) {
	b.sub(s.upper, s.lower)
	b.sub(s.trueUpper, s.trueLower)
	if s.array = 0; s.size > 0 && !b.overflowed && !s.dense() {
		s.array = b.repeat(s.piece, sys.Divide(math.MaxInt64, s.size), s.extent()).layout
	}
}
