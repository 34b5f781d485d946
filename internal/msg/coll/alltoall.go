package coll

func alltoall(b *builder) {
	for _, rank := range b.others(1) {
		b.send(b.partner(rank), in(rank))
	}
	if b.remote == 0 {
		b.duplicate(out(b.rank), in(b.rank))
	}
	for _, rank := range b.others(-1) {
		b.receive(b.partner(rank), out(rank))
	}
}
