package coll

func reduceScatter(b *builder) { b.reduceOwnBlock(out(0)) }

// reduceScatterTree reduces all blocks together, and scatters them.
func reduceScatterTree(b *builder) {
	b.span, b.layout = b.size, packed
	br := b.branchOf(b.wholeTeam(), 0, wideRadix)
	b.reduceUp(br, blocks(inSlot, 0, b.size), b.temp(0))
	b.scatterDown(br, br.inTemps)
	b.duplicate(out(0), br.inTemps(run{b.rank, b.rank + 1}))
}

// reduceOwnBlock sends each block of the input to its rank, and reduces what comes.
func (b *builder) reduceOwnBlock(output place) {
	for _, rank := range b.others(1) {
		b.send(rank, in(rank))
	}
	value := b.load(in(b.rank))
	operands := make([]operand, b.size)
	for rank := range operands {
		operands[rank] = b.operand(rank, value)
	}
	b.duplicate(output, b.fold(b.target(output, true), inOrder(operands)))
}
