package coll

func scan(b *builder) { b.prefix(0, b.load(in(0))) }

// exscan is a scan of each rank's left neighbour's input, which rank 0 sits out.
func exscan(b *builder) {
	b.overwrites = true
	if b.rank+1 < b.size {
		b.send(b.rank+1, in(0))
	}
	if b.rank > 0 {
		b.receive(b.rank-1, b.temp(0))
		b.prefix(1, b.temp(0))
	}
}

// prefix scans the ranks from first on, doubling the reach of value in each round.
func (b *builder) prefix(first int, value place) {
	for reach := 1; first+reach < b.size; reach *= 2 {
		if b.rank+reach < b.size {
			b.send(b.rank+reach, value)
		}
		if b.rank-reach >= first {
			dst := b.target(out(0), b.rank-2*reach < first)
			value = b.fold(dst, inOrder([]operand{{peer: b.rank - reach}, local(value)}))
		}
	}
	b.duplicate(out(0), value)
}
