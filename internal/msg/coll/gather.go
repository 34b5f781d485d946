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

// inTemps is where a rank keeps the blocks of the ranks below it.
func (br branch) inTemps(r run) place {
	return blocks(tempSlot, r.first-br.own.first, r.end-br.own.first)
}

// storeFor returns where a rank of a gather or a scatter has the blocks of a run: the root
// in its whole buffer, a leaf in its one block, and any other in temporary ones.
func (b *builder) storeFor(br branch, whole slot, one place) func(run) place {
	b.layout = packed
	switch {
	case b.isRoot():
		return func(r run) place { return blocks(whole, r.first, r.end) }
	case br.own.size() == 1:
		return func(run) place { return one }
	}
	return br.inTemps
}

func gatherTree(b *builder) {
	br := b.branchOf(b.wholeTeam(), b.root, wideRadix)
	store := b.storeFor(br, outSlot, in(0))
	b.duplicate(store(run{b.rank, b.rank + 1}), in(0))
	b.gatherUp(br, store)
}

func scatterTree(b *builder) {
	br := b.branchOf(b.wholeTeam(), b.root, wideRadix)
	store := b.storeFor(br, inSlot, out(0))
	b.scatterDown(br, store)
	b.duplicate(out(0), store(run{b.rank, b.rank + 1}))
}
