package coll

// Neighbours is whom a rank receives from and sends to in a neighbourhood
// collective, in the order of the blocks. A negative rank is nobody.
type Neighbours struct {
	In, Out []int
	// Facing says that blocks come in pairs, behind and ahead, so that what a rank
	// sends ahead is received from behind. That tells apart the two edges to one
	// neighbour in a ring of one or two ranks.
	Facing bool
}

// WithNeighbours returns a team of the same ranks that can run neighbourhood collectives.
func (t *Team) WithNeighbours(n Neighbours) *Team {
	laidOut := *t
	laidOut.neighbours, laidOut.plans = n, nil
	return &laidOut
}

// exchangeWithNeighbours sends the same block along every edge, or each its own.
// Messages between two ranks keep their order, which pairs up repeated edges.
func exchangeWithNeighbours(same bool) func(*builder) {
	return func(b *builder) {
		var peers []int
		var loops []place // what goes to this rank itself
		for i, rank := range b.neighbours.Out {
			if same {
				i = 0
			}
			switch {
			case rank < 0:
			case rank == b.rank:
				loops = append(loops, in(i))
			case same:
				peers = append(peers, rank)
			default:
				b.send(rank, in(i))
			}
		}
		b.sendToAll(peers, in(0))
		for i := range b.neighbours.In {
			if b.neighbours.Facing {
				i ^= 1
			}
			if rank := b.neighbours.In[i]; rank == b.rank && len(loops) > 0 {
				b.duplicate(out(i), loops[0])
				loops = loops[1:]
			} else if rank >= 0 {
				b.receive(rank, out(i))
			}
		}
	}
}
