package coll

// allgatherDirect has every rank read one copy of every other rank's block.
func allgatherDirect(b *builder) {
	b.sendToAll(b.partners(1), in(0))
	if b.remote == 0 {
		b.duplicate(out(b.rank), in(0))
	}
	for _, rank := range b.others(-1) {
		b.receive(b.partner(rank), out(rank))
	}
}

// allgatherTree gathers small blocks at rank 0 and broadcasts them together, so
// that a large team does not open a ring between every two ranks.
func allgatherTree(b *builder) { b.gatherAndSpread(outSlot) }

// allgatherRoomy has the same messages, for a rank whose blocks have more room than they fill.
func allgatherRoomy(b *builder) {
	b.gatherAndSpread(tempSlot)
	b.add(step{action: unlist, dst: outBlocks(b.wholeTeam()), a: blocks(tempSlot, 0, b.size)})
}

func (b *builder) gatherAndSpread(s slot) {
	b.layout = packed
	store := func(r run) place { return blocks(s, r.first, r.end) }
	b.duplicate(store(run{b.rank, b.rank + 1}), in(0))
	b.gatherUp(b.branchOf(b.wholeTeam(), 0, wideRadix), store)
	b.bcastTree(0, store(b.wholeTeam()), wideTree)
}

// allgatherLevels suits blocks that lie side by side. allgatherListed first puts them so.
func allgatherLevels(b *builder) {
	b.layout = packed
	b.doubleAround(outSlot)
}

func allgatherListed(b *builder) {
	b.layout = listed
	b.doubleAround(tempSlot)
	b.add(step{action: unlist, dst: outBlocks(b.wholeTeam()), a: blocks(tempSlot, 0, b.size)})
}

// doubleAround gathers each host's blocks at its leader. The leaders stand in a circle,
// and in each round one passes all that it has to the one as many places back.
func (b *builder) doubleAround(s slot) {
	if !b.consecutive {
		b.hosts = Apart(b.size)
	}
	mates, _ := b.hostMates(0)
	leaders, host := b.leaders(0), run{mates.rank(0), mates.rank(0) + mates.size}
	store := func(r run) place { return blocks(s, r.first, r.end) }
	b.duplicate(store(run{b.rank, b.rank + 1}), in(0))
	b.among(mates, nil, func(b *builder) {
		b.gatherUp(b.branchOf(b.wholeTeam(), 0, wideRadix), func(r run) place { return store(run{host.first + r.first, host.first + r.end}) })
	})
	// arc is the blocks of n hosts from one on, in two pieces if they go round the end.
	arc := func(from, n int) []run {
		first, end := leaders.rank(from), leaders.rank((from+n)%leaders.size)
		if from+n < leaders.size {
			return []run{{first, end}}
		}
		return []run{{first, b.size}, {0, end}}[:1+min(end, 1)]
	}
	for have := 1; have < leaders.size && mates.me == 0; have *= 2 {
		n, ahead := min(have, leaders.size-have), (leaders.me+have)%leaders.size
		for _, r := range arc(leaders.me, n) {
			b.send(leaders.rank((leaders.me-have+leaders.size)%leaders.size), store(r))
		}
		for _, r := range arc(ahead, n) {
			b.receive(leaders.rank(ahead), store(r))
		}
	}
	b.passDown(mates, 0, store(b.wholeTeam()), nomialTree(4))
}
