package coll

import "slices"

// operand is a value that is at a place, or that a peer will send.
type operand struct {
	peer int // or here
	at   place
	// first is the lowest rank that it stands for, which gives its place in the order.
	first int
}

const here = -1

func local(at place) operand { return operand{peer: here, at: at} }

func (o operand) from(first int) operand {
	o.first = first
	return o
}

// inOrder is for operands that each stand for as many ranks, but perhaps the last.
func inOrder(operands []operand) []operand {
	for i := range operands {
		operands[i].first = i
	}
	return operands
}

// load returns where a reduction finds the rank's own contribution.
func (b *builder) load(input place) place {
	b.own, b.overwrites = input.block, true
	if b.handling != staged {
		return input
	}
	b.duplicate(b.temp(0), input)
	return b.temp(0)
}

// target returns where to compute a value. Only a final one can go straight to output.
func (b *builder) target(output place, final bool) place {
	if final && b.handling != staged {
		return output
	}
	return b.temp(0)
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
	middle := operands[0].first + floorPower(operands[len(operands)-1].first-operands[0].first)
	half := slices.IndexFunc(operands, func(o operand) bool { return o.first >= middle })
	left := b.foldWith(b.temp(spare), operands[:half], spare)
	right := b.foldWith(b.temp(spare+1), operands[half:], spare+1)
	if b.handling != fused || right.peer != here {
		left = local(b.fetch(left, b.temp(spare)))
	}
	received := right.peer != here
	if b.handling != fused {
		right = local(b.fetch(right, b.temp(spare+1)))
	}
	switch {
	case left.peer != here:
		b.add(step{action: mergeFirst, peer: int32(left.peer), dst: dst, a: right.at})
	case right.peer != here:
		b.add(step{action: mergeSecond, peer: int32(right.peer), dst: dst, a: left.at})
	case received && dst != right.at:
		// A program's operator overwrites its second operand, so this takes the fewest copies.
		b.add(step{action: combine, dst: right.at, a: left.at, b: right.at})
		b.duplicate(dst, right.at)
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
