package coll

func scan(b *builder) { b.prefix(0, b.load(in(0))) }

// exscan is a scan of each rank's left neighbour's input, which rank 0 sits out.
func exscan(b *builder) {
	b.overwrites = true
	if b.rank+1 < b.size {
		b.send(b.rank+1, in(0))
	}
	if b.rank > 0 {
		value := b.target(out(0), b.rank == 1)
		b.receive(b.rank-1, value)
		b.prefix(1, value)
	}
}

// prefix scans the ranks from first on as Brent and Kung's adder does, with fewer than two
// messages for each and in logarithmically many rounds.
//
// The nth rank answers for the largest aligned run of ranks that it ends. It reduces that from
// the runs of its halves, quarters and so on, and then puts in front what the rank before the run has.
func (b *builder) prefix(first int, value place) {
	n := b.rank - first + 1
	width := n & -n
	for reach := 1; reach <= width && reach < n; reach *= 2 {
		if reach == width && b.rank+width < b.size {
			b.send(b.rank+width, value)
		}
		dst := b.target(out(0), reach == width || 2*reach == n)
		value = b.fold(dst, inOrder([]operand{{peer: b.rank - reach}, local(value)}))
	}
	var readers []int
	for reach := width; reach > 0; reach /= 2 {
		if b.rank+reach < b.size && (reach < width || width == n) {
			readers = append(readers, b.rank+reach)
		}
	}
	b.sendToAll(readers, value)
	b.duplicate(out(0), value)
}
