package coll

// allreduceExchange is recursive doubling in a higher radix. In each round, aligned
// runs of ranks that have the same partial result swap it with their sibling
// runs. The members of a short last run each serve several ranks.
func allreduceExchange(b *builder) {
	radix := 4
	if b.crowded {
		radix = wideRadix
	}
	value := b.load(in(0))
	for width := 1; width < b.size; width *= radix {
		mine, mineEnd := b.enclosing(width)
		first, end := b.enclosing(width * radix)
		var readers []int
		var operands []operand
		for run := first; run < end; run += width {
			members := min(width, end-run)
			operands = append(operands, b.operand(run+(b.rank-mine)%members, value))
			for offset := b.rank - mine; run != mine && offset < members; offset += mineEnd - mine {
				readers = append(readers, run+offset)
			}
		}
		b.sendToAll(readers, value)
		value = b.fold(b.target(out(0), width*radix >= b.size), inOrder(operands))
	}
	b.duplicate(out(0), value)
}

// allreduceTree reduces to rank 0 and broadcasts. It takes twice the rounds of an
// exchange, and far fewer messages.
func allreduceTree(b *builder) {
	if b.remote == 0 {
		if value, mine := b.reduceTree(0, wideRadix, out(0)); mine {
			b.duplicate(out(0), value)
		}
	} else if value, mine := b.reduceTree(0, wideRadix, b.temp(0)); mine {
		b.send(b.partner(0), value)
		b.receive(b.partner(0), out(0))
	}
	b.bcastTree(0, out(0), wideTree)
}

// allreduceLevels is a tree whose top level is an exchange, which saves a round. For a
// few hosts it is one message from each to each.
func allreduceLevels(b *builder) {
	parts := b.parts(b.wholeTeam(), wideRadix)
	br := b.branchOf(b.myPart(parts), 0, wideRadix)
	if value := b.reduceUp(br, in(0), b.temp(0)); br.parent == nobody {
		var peers []int
		for _, part := range parts {
			if part != br.own {
				peers = append(peers, part.first)
			}
		}
		b.sendToAll(peers, value)
		b.duplicate(out(0), b.fold(b.target(out(0), true), b.operandsOf(parts, 0, value)))
	}
	b.spreadDown(br, out(0))
}

// barrierLevels has one rank of each host answer for it, wherever its ranks are.
func barrierLevels(b *builder) {
	mates, leader := b.hostMates(0)
	host := func(phase func(*builder, branch)) {
		b.among(mates, nil, func(b *builder) { phase(b, b.branchOf(b.wholeTeam(), leader, wideRadix)) })
	}
	host(func(b *builder, br branch) { b.gatherUp(br, func(run) place { return out(0) }) })
	if leaders := b.leaders(0); mates.me == leader {
		b.among(leaders, Apart(leaders.size), barrierFrom(allreduceLevels))
	}
	host(func(b *builder, br branch) { b.spreadDown(br, out(0)) })
}

// allreduceSplit gives each rank one block of large data to reduce for all.
func allreduceSplit(b *builder) {
	b.reduceOwnBlock(out(b.rank))
	b.sendToAll(b.others(1), out(b.rank))
	for _, rank := range b.others(-1) {
		b.receive(rank, out(rank))
	}
}

// barrierFrom turns an allreduce into a barrier, whose messages are empty.
func barrierFrom(allreduce func(*builder)) func(*builder) {
	return func(b *builder) {
		full := newBuilder(b.shape)
		allreduce(full)
		for _, s := range full.steps {
			switch s.action {
			case send, sendFirst, sendAgain:
				b.send(int(s.peer), in(0))
			case receive, mergeFirst, mergeSecond:
				b.receive(int(s.peer), out(0))
			}
		}
	}
}
