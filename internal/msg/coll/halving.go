package coll

import "slices"

// Between hosts, large data is reduced by halving. Ranks that are 1, 2, 4 and so on apart
// swap halves of what they have left, which keeps the pairwise order and sends the most
// where ranks are nearest. A short last run hands all that it has to its sibling instead.

// maxSlices ends the halving, and so bounds how many ranks one rank hands its data to.
const maxSlices = 256

func slicesFor(size int) int { return min(floorPower(size), maxSlices) }

// slice is a range of the slices that a segment is cut into.
type slice struct{ from, to uint16 }

// sliceOf is what one of a power of two of ranks has left after halving.
func (b *builder) sliceOf(member, members int) slice {
	s := slice{0, uint16(b.slices)}
	for distance := 1; distance < members; distance *= 2 {
		if middle := (s.from + s.to) / 2; member&distance == 0 {
			s.to = middle
		} else {
			s.from = middle
		}
	}
	return s
}

// A parcel is a slice that went to a peer, or came from it.
type parcel struct {
	peer  int
	slice slice
}

type halvingRound struct{ gave, took []parcel }

// halve leaves a slice of the result with each of the first b.slices ranks, and returns
// where. They work in output, unless that is the accumulator.
func (b *builder) halve(output place) (value place, rounds []halvingRound) {
	value = b.load(in(0))
	// What was sent is overwritten only by a result that depends on it.
	b.slices, b.overwrites = int32(slicesFor(b.size)), false
	for width := 1; width < b.size; width *= 2 {
		first, end := b.enclosing(2 * width)
		if first+width >= end {
			continue
		}
		round := b.halvingRound(run{first, first + width}, run{first + width, end})
		rounds = append(rounds, round)
		for _, p := range round.gave {
			b.send(p.peer, value.cut(p.slice))
		}
		if len(round.took) == 0 {
			break
		}
		p := round.took[0]
		b.slice = p.slice
		operands := []operand{local(value.cut(p.slice)), {peer: p.peer}}
		if p.peer < b.rank {
			slices.Reverse(operands)
		}
		value = b.fold(b.target(output.cut(p.slice), true), inOrder(operands))
	}
	return value, rounds
}

func (b *builder) halvingRound(left, right run) (round halvingRound) {
	owners, rightOwners := slicesFor(left.size()), slicesFor(right.size())
	me := b.rank - left.first
	switch {
	case right.size() == left.size() && owners < int(b.slices):
		other := me ^ owners
		round.gave = []parcel{{left.first + other, b.sliceOf(other, 2*owners)}}
		round.took = []parcel{{left.first + other, b.sliceOf(me, 2*owners)}}
	case left.has(b.rank):
		round.took = []parcel{{right.first + me%rightOwners, b.sliceOf(me, owners)}}
	default:
		for owner := b.rank - right.first; owner < owners; owner += rightOwners {
			round.gave = append(round.gave, parcel{left.first + owner, b.sliceOf(owner, owners)})
		}
	}
	return round
}

// allreduceHalving sends the results back along the way that the operands came.
func allreduceHalving(b *builder) {
	value, rounds := b.halve(out(0))
	if b.rank < int(b.slices) {
		b.duplicate(out(0).cut(value.slice), value)
	}
	for _, round := range slices.Backward(rounds) {
		for _, p := range round.took {
			b.send(p.peer, out(0).cut(p.slice))
		}
		for _, p := range round.gave {
			b.receive(p.peer, out(0).cut(p.slice))
		}
	}
}

func reduceHalving(b *builder) {
	if !b.isRoot() {
		if value, _ := b.halve(b.temp(0)); b.rank < int(b.slices) {
			b.send(b.root, value)
		}
		return
	}
	value, _ := b.halve(out(0))
	for owner := range int(b.slices) {
		if part := out(0).cut(b.sliceOf(owner, int(b.slices))); owner == b.rank {
			b.duplicate(part, value)
		} else {
			b.receive(owner, part)
		}
	}
}
