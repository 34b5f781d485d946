package route

import (
	"math/rand/v2"
	"slices"

	"github.com/weft/weft/internal/ib/topo"
)

// turn is a step from one channel to the next.
type turn struct{ in, out channel }

// turnTable gives each turn a weight: how much it is wanted.
type turnTable struct {
	*graph
	start  []int // by channel
	weight []float32
}

func newTurnTable(g *graph) *turnTable {
	t := &turnTable{graph: g, start: make([]int, len(g.far))}
	size := 0
	for sw, links := range g.links {
		for _, l := range links {
			t.start[l.in] = size - int(g.port0[sw])
			size += int(g.Nodes[sw].NumPorts) + 1
		}
	}
	t.weight = make([]float32, size)
	return t
}

func (t *turnTable) at(in, out channel) *float32 { return &t.weight[t.start[in]+int(out)] }

// usedTurns weighs each turn by the number of owned LIDs that take it.
func (r *routing) usedTurns() *turnTable { return r.countTurns(false) }

func (r *routing) countTurns(unownedToo bool) *turnTable {
	t := newTurnTable(r.graph)
	topo.Parallel(r.Switches, func(i int) {
		sw := topo.NodeID(i)
		for lid, entry := range r.tables.Row(sw) {
			if in := r.channelAt(sw, entry); in != hole && (unownedToo || r.dests[lid].last != topo.NoNode) {
				if out := r.channelAt(r.far[in], r.tables.Row(r.far[in])[lid]); out != hole {
					*t.at(in, out)++
				}
			}
		}
	})
	return t
}

// turnCounts is laid out as the weights of a turnTable. Whole numbers have the same
// sum in whatever order routers add them.
type turnCounts []int64

// countOpen adds to each turn of the open LID its flow, and perLID.
func (r *router) countOpen(t *turnTable, counts turnCounts, perLID int64) {
	for sw, flow := range r.flow {
		if in := r.next(topo.NodeID(sw)); in >= 0 && r.next(r.far[in]) >= 0 {
			counts[t.start[in]+int(r.out[r.far[in]])] += flow + perLID
		}
	}
}

// absorb keeps a share of each weight, and moves the counts to them.
func (t *turnTable) absorb(share float32, counts turnCounts) {
	for i := range t.weight {
		t.weight[i] = float32(t.weight[i]*share) + float32(counts[i])
	}
	clear(counts)
}

// weighTurns adds to each turn the traffic between hosts that takes it.
func (r *router) weighTurns(t *turnTable) {
	senders, counts := r.senders(), make(turnCounts, len(t.weight))
	for _, lid := range r.ownedLIDs() {
		r.open(lid)
		r.measure(senders)
		r.countOpen(t, counts, 0)
	}
	t.absorb(1, counts)
}

// each visits every turn.
func (t *turnTable) each(visit func(x turn, weight *float32)) {
	for _, links := range t.links {
		for _, from := range links {
			for _, to := range links {
				visit(turn{from.in, to.out}, t.at(from.in, to.out))
			}
		}
	}
}

// obey reports whether an order allows all turns that have a weight.
func (t *turnTable) obey(o order) bool {
	ok := true
	t.each(func(x turn, weight *float32) { ok = ok && (*weight == 0 || o.allows(x.in, x.out)) })
	return ok
}

// sorted returns an order that allows all turns that have a weight, and is
// otherwise like the given one. It fails if those turns hold a cycle.
func (t *turnTable) sorted(like order) (order, bool) {
	waiting := make([]int, len(t.far))
	t.each(func(x turn, weight *float32) {
		if *weight > 0 {
			waiting[x.out]++
		}
	})
	var ready queue
	for rank, c := range like.sequence {
		if waiting[c] == 0 {
			ready.push(float64(rank), int32(c))
		}
	}
	sequence := make([]channel, 0, t.channels)
	for len(ready) > 0 {
		c := channel(ready.pop().id)
		sequence = append(sequence, c)
		for _, l := range t.links[t.far[c]] {
			if *t.at(c, l.out) > 0 {
				if waiting[l.out]--; waiting[l.out] == 0 {
					ready.push(float64(like.rank[l.out]), int32(l.out))
				}
			}
		}
	}
	return newOrder(t.graph, sequence), len(sequence) == t.channels
}

// sift moves each of some channels, one after another, to the place where the
// turns that it is allowed weigh most. Every turn counts a little, to leave
// choice for later. Places are keys, as orderBy takes them.
func (t *turnTable) sift(key []float64, channels []channel, rng *rand.Rand) {
	const little = 1.0 / 1024
	type mark struct{ key, gain float64 } // what passing a neighbour's key gains
	var marks []mark
	for _, c := range channels {
		marks = marks[:0]
		for _, l := range t.links[t.near(c)] {
			if l.far != t.far[c] {
				marks = append(marks, mark{key[l.in], float64(*t.at(l.in, c)) + little})
			}
		}
		for _, l := range t.links[t.far[c]] {
			if l.far != t.near(c) {
				marks = append(marks, mark{key[l.out], -float64(*t.at(c, l.out)) - little})
			}
		}
		if len(marks) == 0 {
			continue
		}
		slices.SortFunc(marks, func(a, b mark) int {
			if a.key < b.key || a.key == b.key && a.gain < b.gain {
				return -1
			}
			return 1
		})
		low, high := min(marks[0].key, 0)-1, marks[0].key
		gain, best := 0.0, 0.0
		for i, m := range marks {
			if gain += m.gain; gain > best {
				best, low, high = gain, m.key, max(m.key, float64(t.channels))+1
				if i+1 < len(marks) {
					high = marks[i+1].key
				}
			}
		}
		key[c] = low + float64((high-low)*(0.1+float64(0.8*rng.Float64())))
	}
}
