package datatype

import (
	"math"

	"github.com/weft/weft/internal/msg/errs"
	"github.com/weft/weft/internal/sys"
)

// The indexed types and structs. Everything in this file is hot.

var negativeListed = errs.NewFlaw(errs.Arg, "array_of_blocklengths[%d] is negative: %d")

// listed is a recipe's blocks.
type listed struct {
	count                  int64
	lengths, displacements List
	length                 int64 // of all, if there are no lengths
	unit                   int64 // of displacements, in bytes
}

// addBlocks takes either a type for each block, or one for all.
func (b *builder) addBlocks(s *shape, r *Recipe, unit int64, olds []*Type) errs.Flaw {
	blocks := listed{count: r.Length, lengths: r.Lists[0], displacements: r.Lists[1], unit: unit}
	if r.Combiner == CombinerIndexedBlock || r.Combiner == CombinerHIndexedBlock {
		if blocks.lengths, blocks.displacements, blocks.length = (List{}), r.Lists[0], r.Values[0]; blocks.length < 0 {
			return negativeBlock.With(blocks.length)
		}
	}
	if blocks.count == 0 || len(olds) == 1 && olds[0].dense() && olds[0].size > 0 && b.addRuns(s, &blocks, &olds[0].shape) {
		return errs.Flaw{}
	}
	return b.addPieces(s, &blocks, olds)
}

// sharedBlock lets blocks of the same type and length share a layout.
type sharedBlock struct {
	length int64
	old    sys.Ptr[Type]
	piece  piece
}

const sharedBlocks = 32

// addPieces is addBlocks for any types.
func (b *builder) addPieces(s *shape, blocks *listed, olds []*Type) errs.Flaw {
	pieces, n := allot[piece](b, blocks.count), 0
	var shared sys.Ptr[[sharedBlocks]sharedBlock]
	if blocks.count > sharedBlocks/4 {
		shared = allot[[sharedBlocks]sharedBlock](b, 1)
	}
	if b.short {
		return NoRoom
	}
	if shared != 0 {
		*shared.Get() = [sharedBlocks]sharedBlock{}
	}
	for i := range blocks.count {
		old, length := *sys.Index(olds, min(int(i), len(olds)-1)), blocks.length
		if blocks.lengths.Addr != 0 {
			length = blocks.lengths.at(i)
		}
		if length < 0 {
			return negativeListed.With(i, length)
		}
		if length == 0 {
			continue
		}
		displacement := b.mul(blocks.displacements.at(i), blocks.unit)
		if !b.cover(s, displacement, 1, 0, length, &old.shape) {
			continue
		}
		p := b.block(shared.Get(), length, old)
		*pieces.Index(n) = piece{p.offset + displacement, p.size, p.layout}
		n++
	}
	if !b.overflowed {
		s.piece = b.join(sys.Slice[piece](uintptr(pieces), n))
	}
	return errs.Flaw{}
}

func (b *builder) block(shared *[sharedBlocks]sharedBlock, length int64, old *Type) piece {
	if shared == nil || length == 1 || old.array == 0 {
		return b.repeat(old.piece, length, old.Extent())
	}
	known := &shared[(uintptr(length)+uintptr(sys.PtrTo(old))>>6)%sharedBlocks]
	if known.length != length || known.old.Get() != old {
		*known = sharedBlock{length, sys.PtrTo(old), b.repeat(old.piece, length, old.Extent())}
	}
	return known.piece
}

// survey is what one pass over blocks finds out.
type survey struct {
	runs, elements int64
	// The least and greatest displacement in their own unit, and the highest end in bytes.
	least, greatest, end int64
}

// addRuns is addBlocks for a dense type, in one pass. It leaves to addPieces, and reports
// false for, blocks that are wrong or close to overflowing.
func (b *builder) addRuns(s *shape, blocks *listed, old *shape) bool {
	before := b.free
	l, offsets, starts := allot[layout](b, 1), allot[int64](b, blocks.count), allot[int64](b, blocks.count+1)
	if b.short {
		return true
	}
	var found survey
	even := blocks.lengths.Addr == 0 && surveyEven(&found, blocks, old.size, offsets)
	if !even && !surveyRagged(&found, blocks, old.size, offsets, starts) {
		b.free = before
		return false
	}
	var c checked
	size, low := c.mul(found.elements, old.size), c.mul(found.least, blocks.unit)
	if c.add(c.mul(found.greatest, blocks.unit), size); c.overflowed {
		b.free = before
		return false
	}
	if size == 0 {
		return true
	}
	s.include(&b.checked, &old.bounds, low, found.end-old.size)
	row := l.Get()
	*row = layout{count: 1, rowSize: size, parts: int(found.runs), offsets: offsets, starts: starts}
	if even {
		row.starts, row.partSize, b.free = 0, blocks.length*old.size, uintptr(starts)
	} else {
		b.evenOut(row)
	}
	s.piece = b.simplest(row)
	s.offset += old.offset
	return true
}

// longestBlock keeps the sum of 2^31 lengths from overflowing.
const longestBlock = math.MaxInt32

// surveyEven stores the offsets of blocks of one length, and reports whether those are
// better left as they are: short runs of one size move much faster than a few less of several.
func surveyEven(found *survey, blocks *listed, size int64, offsets sys.Ptr[int64]) bool {
	const short = 64
	if uint64(blocks.length-1) >= short || size > short || blocks.length*size > short {
		return false
	}
	var adjacent int64
	bytes, into := blocks.length*size, sys.Slice[int64](uintptr(offsets), int(blocks.count))
	if blocks.displacements.Wide {
		found.least, found.greatest, adjacent = scale[int64](blocks.displacements.Addr, blocks.unit, bytes, into)
	} else {
		found.least, found.greatest, adjacent = scale[int32](blocks.displacements.Addr, blocks.unit, bytes, into)
	}
	found.runs, found.elements, found.end = blocks.count, blocks.count*blocks.length, found.greatest*blocks.unit+bytes
	return 4*(adjacent+1) < 3*blocks.count
}

// scale turns displacements into offsets, and counts those that are step past the one before.
func scale[D int32 | int64](displacements uintptr, unit, step int64, offsets []int64) (least, greatest, adjacent int64) {
	from := sys.Slice[D](displacements, len(offsets))
	least, greatest = math.MaxInt64, math.MinInt64
	var end int64
	for i := range offsets {
		displacement := int64(*sys.Index(from, i))
		least, greatest = min(least, displacement), max(greatest, displacement)
		offset := displacement * unit
		offsets[i], adjacent, end = offset, adjacent+one(offset == end), offset+step
	}
	return least, greatest, adjacent
}

// surveyRagged stores the runs of blocks, joining those that touch, and reports whether all
// lengths are in range.
func surveyRagged(found *survey, blocks *listed, size int64, offsets, starts sys.Ptr[int64]) bool {
	switch lengths := blocks.lengths; {
	case lengths.Addr == 0 || lengths.Wide:
		if blocks.displacements.Wide {
			return joinRuns[int64, int64](found, blocks, size, offsets, starts)
		}
		return joinRuns[int64, int32](found, blocks, size, offsets, starts)
	case blocks.displacements.Wide:
		return joinRuns[int32, int64](found, blocks, size, offsets, starts)
	}
	return joinRuns[int32, int32](found, blocks, size, offsets, starts)
}

func joinRuns[L, D int32 | int64](found *survey, blocks *listed, size int64, offsets, starts sys.Ptr[int64]) bool {
	lengths, displacements := sys.Ptr[L](blocks.lengths.Addr), sys.Slice[D](blocks.displacements.Addr, int(blocks.count))
	found.least, found.greatest, found.end = math.MaxInt64, math.MinInt64, math.MinInt64
	var runs, elements, end int64
	for i, displacement := range displacements {
		length := blocks.length
		if lengths != 0 {
			length = int64(*lengths.Index(i))
		}
		if uint64(length-1) >= longestBlock {
			if length == 0 {
				continue
			}
			return false
		}
		// A block that touches the last is written too, but not counted: a branch would be a guess.
		offset := int64(displacement) * blocks.unit
		*offsets.Index(int(runs)), *starts.Index(int(runs)) = offset, elements*size
		runs = max(runs+one(offset != end), 1)
		elements, end = elements+length, offset+length*size
		// In the usual, ascending order these branches are easy, and leave registers for the rest.
		if int64(displacement) < found.least {
			found.least = int64(displacement)
		}
		if int64(displacement) > found.greatest {
			found.greatest = int64(displacement)
		}
		if end > found.end {
			found.end = end
		}
	}
	if *starts.Index(int(runs)) = elements * size; runs == 0 {
		found.least, found.greatest = 0, 0
	}
	found.runs, found.elements = runs, elements
	return true
}

func one(condition bool) int64 {
	if condition {
		return 1
	}
	return 0
}
