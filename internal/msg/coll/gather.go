package coll

func gather(b *builder) {
	if !b.isRoot() {
		b.send(b.partner(b.root), in(0))
		return
	}
	if b.remote == 0 {
		b.duplicate(out(b.rank), in(0))
	}
	for _, rank := range b.others(1) {
		b.receive(b.partner(rank), out(rank))
	}
}

func scatter(b *builder) {
	if !b.isRoot() {
		b.receive(b.partner(b.root), out(0))
		return
	}
	for _, rank := range b.others(1) {
		b.send(b.partner(rank), in(rank))
	}
	if b.remote == 0 {
		b.duplicate(out(0), in(b.rank))
	}
}
