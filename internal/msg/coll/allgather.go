package coll

// allgatherDirect has every rank read one copy of every other rank's block.
func allgatherDirect(b *builder) {
	b.sendToAll(b.partners(1), in(0))
	if b.remote == 0 {
		b.duplicate(out(b.rank), in(0))
	}
	for _, rank := range b.others(-1) {
		b.receive(b.partner(rank), out(rank))
	}
}

// allgatherTree gathers small blocks at rank 0 and broadcasts them together, so
// that a large team does not open a ring between every two ranks.
func allgatherTree(b *builder) {
	b.duplicate(out(b.rank), in(0))
	for width := 1; width < b.size; width *= wideRadix {
		first, end := b.enclosing(width * wideRadix)
		if first != b.rank {
			b.send(first, outBlocks(b.enclosing(width)))
			break
		}
		for run := first + width; run < end; run += width {
			b.receive(run, outBlocks(run, min(run+width, end)))
		}
	}
	b.bcastTree(0, outBlocks(0, b.size))
}
