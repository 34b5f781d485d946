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
		if value, mine := b.reduceTree(0, radix, accumulator); mine {
			b.send(b.partner(b.root), value)
		}
	default:
		if value, mine := b.reduceTree(b.root, radix, out(0)); mine {
			b.duplicate(out(0), value)
		}
	}
}

// reduceTree brings the team's result to root, and there returns where it is.
// Each aligned run of ranks gathers its result at its first rank, or at the root
// if that is among them.
func (b *builder) reduceTree(root, radix int, output place) (value place, mine bool) {
	holder := func(first, end int) int {
		if first <= root && root < end {
			return root
		}
		return first
	}
	value = b.load(in(0))
	for width := 1; width < b.size; width *= radix {
		first, end := b.enclosing(width * radix)
		if to := holder(first, end); to != b.rank {
			b.send(to, value)
			return value, false
		}
		var operands []operand
		for run := first; run < end; run += width {
			operands = append(operands, b.operand(holder(run, run+width), value))
		}
		value = b.fold(b.target(output, width*radix >= b.size), operands)
	}
	return value, true
}
