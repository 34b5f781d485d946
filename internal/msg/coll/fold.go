package coll

import "math/bits"

// operand is a value that is at a place, or that a peer will send.
type operand struct {
	peer int // or here
	at   place
}

const here = -1

func local(at place) operand { return operand{here, at} }

// accumulator holds a rank's partial result between the levels of a tree.
var accumulator = temp(0)

// load returns where a reduction finds the rank's own contribution.
func (b *builder) load(input place) place {
	b.own = input.block
	if !b.staged {
		return input
	}
	b.duplicate(accumulator, input)
	return accumulator
}

// target returns where to compute a value. Only a final one can go straight to output.
func (b *builder) target(output place, final bool) place {
	if final && !b.staged {
		return output
	}
	return accumulator
}

// fold reduces operands pairwise, and returns where the result is: at dst, unless
// it is a lone local operand. Only the last step writes dst, which may be an operand.
func (b *builder) fold(dst place, operands []operand) place {
	return b.fetch(b.foldWith(dst, operands, 1), dst)
}

// foldWith may use the temporary blocks from spare on.
func (b *builder) foldWith(dst place, operands []operand, spare int) operand {
	if len(operands) == 1 {
		return operands[0]
	}
	half := 1 << (bits.Len(uint(len(operands)-1)) - 1)
	left := b.foldWith(temp(spare), operands[:half], spare)
	right := b.foldWith(temp(spare+1), operands[half:], spare+1)
	if b.staged || right.peer != here {
		left = local(b.fetch(left, temp(spare)))
	}
	if b.staged {
		right = local(b.fetch(right, temp(spare+1)))
	}
	switch {
	case left.peer != here:
		b.add(step{action: mergeFirst, peer: int32(left.peer), dst: dst, a: right.at})
	case right.peer != here:
		b.add(step{action: mergeSecond, peer: int32(right.peer), dst: dst, a: left.at})
	default:
		b.add(step{action: combine, dst: dst, a: left.at, b: right.at})
	}
	return local(dst)
}

// fetch returns an operand's place, receiving it into spare if a peer has it.
func (b *builder) fetch(o operand, spare place) place {
	if o.peer == here {
		return o.at
	}
	b.receive(o.peer, spare)
	return spare
}

// operand is value if rank is this one, and else what rank will send.
func (b *builder) operand(rank int, value place) operand {
	if rank == b.rank {
		return local(value)
	}
	return operand{peer: rank}
}

// enclosing returns the bounds of the aligned run of width ranks around this one.
func (b *builder) enclosing(width int) (first, end int) {
	first = b.rank / width * width
	return first, min(first+width, b.size)
}
