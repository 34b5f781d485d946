package route

import (
	"math/rand/v2"
	"slices"
	"sync"

	"github.com/weft/weft/internal/ib/topo"
)

// The effort spent on an order. Work is in channels times routed LIDs.
const (
	minRounds     = 8
	maxRounds     = 16
	negotiateWork = 4_000_000
	// Switches that are left out of the drafts get poor routes, so only a vast
	// fabric is sampled.
	roundWork = 128_000_000
)

const (
	// The price of a turn against the order rises between these.
	firstBend, lastBend = 0.1, 3
	// memory is the share of a turn's weight that lasts into the next round.
	memory = 0.8
)

// standIn returns a graph with one LID for each of a sample of switches, which
// stands for all the LIDs on it.
func standIn(g *graph) *graph {
	small := *g
	targets := g.senders()
	if len(targets) < 2 { // until hosts appear, expect them everywhere
		small.hosts = slices.Repeat([]int64{1}, g.Switches)
		targets = small.senders()
	}
	small.dests = nil
	for _, sw := range sample(targets, max(64, roundWork/g.channels)) {
		small.dests = append(small.dests, dest{last: sw, weight: int32(small.hosts[sw])})
	}
	return &small
}

// escapeTree returns a spanning tree that obeys an order made by layers. Any
// order that allows its turns is complete.
func escapeTree(g *graph, o order) topo.Tree {
	tree := slices.Repeat(topo.Tree{topo.NoPort}, g.Switches)
	for sw, links := range g.links {
		if i := slices.IndexFunc(links, func(l link) bool { return int(o.rank[l.out]) < g.channels/2 }); i >= 0 {
			tree[sw] = links[i].out
		}
	}
	return tree
}

// negotiate finds a complete order for any graph, starting from layers. It
// drafts balanced routes that may turn against the order at a price, reorders the
// channels to allow the busiest turns, and repeats at a rising price.
func negotiate(g *graph, start *layers) order {
	if g.channels == 0 {
		return start.order(g)
	}
	escape, wanted := treeTurns(g, escapeTree(g, start.order(g))), newTurnTable(g)
	r := emptyRouter(standIn(g), start.order(g), freeHop)
	rng := rand.New(rand.NewPCG(1, 0))
	lids, taken := r.ownedLIDs(), make(turnCounts, len(wanted.weight))
	var counting sync.Mutex
	rounds := min(max(negotiateWork/(len(lids)*g.channels), minRounds), maxRounds)
	for round := range rounds {
		progress := float64(round) / float64(rounds-1)
		r.bend = firstBend + float64((lastBend-firstBend)*progress*progress*progress)
		shuffle(rng, lids)
		r.sweep(lids, func(lane *router) {
			lane.reroute()
			counting.Lock()
			defer counting.Unlock()
			lane.countOpen(wanted, taken, 1)
		})
		r.setFull(min(r.busiest(), r.typical()*2))
		wanted.absorb(memory, taken)
		for _, x := range escape {
			*wanted.at(x.in, x.out) = 1 << 45
		}
		key, channels := r.keys(), slices.Clone(r.sequence)
		for range 2 {
			shuffle(rng, channels)
			wanted.sift(key, channels, rng)
		}
		// Rounding can make two keys equal, and so lose a turn.
		if next := orderBy(g, key); !slices.ContainsFunc(escape, func(x turn) bool { return !next.allows(x.in, x.out) }) {
			r.order = next
		}
	}
	return r.order
}

func shuffle[T any](rng *rand.Rand, s []T) {
	rng.Shuffle(len(s), func(i, j int) { s[i], s[j] = s[j], s[i] })
}
