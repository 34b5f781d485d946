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

func alltoallSparse(b *builder) {
	b.sparse = true
	alltoall(b)
}

// alltoallBruck takes small blocks to their ranks in hops of 1, 2, 4 and so on. A block
// waits at the index of the distance that it has to go in all.
func alltoallBruck(b *builder) {
	b.layout, b.overwrites = packed, true
	all, ahead := blocks(tempSlot, 0, b.size), b.size-b.rank
	b.duplicate(blocks(tempSlot, 0, ahead), blocks(inSlot, b.rank, b.size))
	b.duplicate(blocks(tempSlot, ahead, b.size), blocks(inSlot, 0, b.rank))
	for hop := 1; hop < b.size; hop *= 2 {
		n := b.size/(2*hop)*hop + max(b.size%(2*hop)-hop, 0)
		parcel := blocks(tempSlot, b.size, b.size+n)
		b.add(step{action: sift, dst: parcel, a: all, b: in(hop)})
		b.send((b.rank+hop)%b.size, parcel)
		b.receive((b.rank-hop+b.size)%b.size, parcel)
		b.add(step{action: unsift, dst: all, a: parcel, b: in(hop)})
	}
	b.add(step{action: mirror, dst: outBlocks(b.wholeTeam()), a: all, b: in(b.rank)})
}
