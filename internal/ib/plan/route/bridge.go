package route

import (
	"math"
	"math/bits"
	"slices"

	"github.com/weft/weft/internal/ib/topo"
)

// The prices of a turn on a path that closes a gap in an order.
const (
	tollAllowed = 1
	tollUntried = 5   // against the order, but perhaps another order allows it too
	tollCostly  = 1e4 // it is allowed only if turns in use are given up
)

// maxBridgeSteps limits bridging to about a second.
const maxBridgeSteps = 1 << 28

var pinned = float32(math.Inf(1))

// bridger completes an order while keeping, as far as it can, the turns that
// have a weight. It pins the turns of one path for each gap, so it never opens a
// gap that it has closed.
type bridger struct {
	*turnTable
	order
	toll    map[turn]float64 // of the turns against the order that were tried
	parent  []channel
	cost    []float64
	visited []channel
	steps   int
}

// newBridger starts from an order that allows all turns that have a weight.
func newBridger(t *turnTable, o order) *bridger {
	return &bridger{
		turnTable: t, order: newOrder(t.graph, slices.Clone(o.sequence)), toll: map[turn]float64{},
		parent: slices.Repeat([]channel{hole}, len(t.far)),
	}
}

// bridged returns a complete order that is like o, or fails. It changes the weights.
func (t *turnTable) bridged(o order) (order, bool) {
	t.each(func(x turn, weight *float32) {
		if !o.allows(x.in, x.out) {
			*weight = 0
		}
	})
	b := newBridger(t, o)
	b.cost = make([]float64, len(t.far))
	for source, target, found := b.gap(t.graph, 0); found; source, target, found = b.gap(t.graph, target) {
		b.steps += 2 * t.channels
		path := b.cheapestPath(source, target)
		if path == nil || b.steps > maxBridgeSteps {
			return order{}, false
		}
		b.pin(path)
	}
	return b.order, true
}

func (b *bridger) tollOf(x turn) float64 {
	if b.allows(x.in, x.out) {
		return tollAllowed
	}
	// The further back a turn goes, the more of the order it upsets.
	return max(b.toll[x], float64(tollUntried*bits.Len32(uint32(b.rank[x.in]-b.rank[x.out]))))
}

func (b *bridger) cheapestPath(source, target topo.NodeID) (path []turn) {
	fill(b.cost, math.Inf(1))
	defer fill(b.parent, hole)
	var heap queue
	for _, l := range b.links[source] {
		b.cost[l.out], b.parent[l.out] = 0, hole
		heap.push(0, int32(l.out))
	}
	for len(heap) > 0 {
		next := heap.pop()
		c := channel(next.id)
		if b.far[c] == target {
			for ; b.parent[c] != hole; c = b.parent[c] {
				path = append(path, turn{b.parent[c], c})
			}
			return path
		}
		if next.key > b.cost[c] {
			continue
		}
		b.steps += 4 * len(b.links[b.far[c]])
		for _, l := range b.links[b.far[c]] {
			if l.far == b.near(c) || b.cost[l.out] <= next.key+tollAllowed {
				continue
			}
			if cost := next.key + b.tollOf(turn{c, l.out}); cost < b.cost[l.out] {
				b.cost[l.out], b.parent[l.out] = cost, c
				heap.push(cost, int32(l.out))
			}
		}
	}
	return nil
}

// pin makes the order allow a path for good. If a turn proves dearer than its
// toll said, it raises the toll and pins nothing, so that the search is repeated.
func (b *bridger) pin(path []turn) {
	before := make([]float32, len(path))
	for i, x := range path {
		before[i] = *b.at(x.in, x.out)
		if !b.admit(x) {
			for k, taken := range path[:i] {
				*b.at(taken.in, taken.out) = before[k]
			}
			return
		}
		*b.at(x.in, x.out) = pinned
	}
}

// tryAdmit makes the order allow a turn, unless that closes a cycle of weighted turns.
func (b *bridger) tryAdmit(x turn) bool {
	if b.allows(x.in, x.out) {
		return true
	}
	if b.leadsBack(x) {
		return false
	}
	b.postpone(x)
	return true
}

// admit also gives up turns to make way for x, but only when asked a second time.
func (b *bridger) admit(x turn) bool {
	for !b.tryAdmit(x) {
		if b.toll[x] < tollCostly {
			b.toll[x] = tollCostly
			return false
		}
		lightest := new(pinned)
		for c := x.in; c != x.out; c = b.parent[c] {
			if weight := b.at(b.parent[c], c); *weight < *lightest {
				lightest = weight
			}
		}
		if *lightest == pinned {
			b.toll[x] = math.Inf(1)
			return false
		}
		*lightest = 0
	}
	return true
}

// leadsBack reports whether weighted turns lead from x.out to x.in. If not,
// visited is all that they lead to before x.in.
func (b *bridger) leadsBack(x turn) bool {
	for _, c := range b.visited {
		b.parent[c] = hole
	}
	b.visited = append(b.visited[:0], x.out)
	for i := 0; i < len(b.visited) && b.parent[x.in] == hole; i++ {
		c := b.visited[i]
		b.steps += len(b.links[b.far[c]])
		for _, l := range b.links[b.far[c]] {
			if b.parent[l.out] == hole && b.rank[l.out] <= b.rank[x.in] && *b.at(c, l.out) > 0 {
				b.parent[l.out], b.visited = c, append(b.visited, l.out)
			}
		}
	}
	return b.parent[x.in] != hole
}

// postpone moves the visited channels to just after x.in.
func (b *bridger) postpone(x turn) {
	slices.SortFunc(b.visited, func(c, d channel) int { return int(b.rank[c] - b.rank[d]) })
	first := b.rank[x.out]
	span := b.sequence[first : b.rank[x.in]+1]
	kept := slices.DeleteFunc(span, func(c channel) bool { return c == x.out || b.parent[c] != hole })
	copy(span[len(kept):], b.visited)
	for i, c := range span {
		b.rank[c] = first + int32(i)
	}
}
