package coll

func reduceScatter(b *builder) { b.reduceOwnBlock(out(0)) }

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
	b.duplicate(output, b.fold(b.target(output, true), operands))
}
