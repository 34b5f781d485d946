package coll

// reduceWide suits small data, and reduceNarrow spreads the arithmetic of large
// data over the ranks, whose segments follow each other up the tree.
func reduceWide(b *builder)   { b.reduce(wideRadix) }
func reduceNarrow(b *builder) { b.reduce(2) }

func (b *builder) reduce(radix int) {
	switch {
	case b.root == Root:
		b.receive(b.partner(0), out(0))
	case b.remote > 0:
		if value, mine := b.reduceTree(0, radix, b.temp(0)); mine {
			b.send(b.partner(b.root), value)
		}
	default:
		if value, mine := b.reduceTree(b.root, radix, out(0)); mine {
			b.duplicate(out(0), value)
		}
	}
}

// reduceTree brings the team's result to root, and there returns where it is.
func (b *builder) reduceTree(root, radix int, output place) (value place, mine bool) {
	return b.reduceUp(b.branchOf(b.wholeTeam(), root, radix), in(0), output), b.rank == root
}
