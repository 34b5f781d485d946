package route

import (
	"cmp"
	"math"
	"slices"
	"sync"

	"github.com/weft/weft/internal/ib/topo"
)

// treesInLayers is the number of multicast trees where there are several tops.
const treesInLayers = 4

// plantTrees gives s spanning trees whose turns, in both directions, close no
// cycle with those of the routes. It keeps the links of the first seed that
// serves, and reports whether routes had to make way.
func (r *router) plantTrees(s *state, seeds [][]channel) (moved bool) {
	if s.treeless {
		s.trees = []topo.Tree{nil}
		return false
	}
	if y := s.layers; y != nil {
		s.trees = make([]topo.Tree, treesInLayers)
		for i := range s.trees {
			if s.trees[i] = treeFrom(r.graph, r.order, pickTop(r.graph, y, i)); s.trees[i] == nil {
				s.trees[i] = escapeTree(r.graph, r.order)
			}
		}
		return false
	}
	tree, o, forced := plant(r.graph, r.order, seeds, func() *turnTable { return r.countTurns(true) })
	if s.trees = []topo.Tree{tree}; forced {
		r.reorder(o)
		r.fillHoles(nil)
	}
	return forced
}

// pickTop chooses by a hash, so that losing one top moves only its own trees.
func pickTop(g *graph, y *layers, tree int) (top topo.NodeID) {
	highest, best := slices.Max(y.level), uint64(0)
	for sw, level := range y.level {
		hash := (g.Nodes[sw].GUID ^ uint64(tree+1)*0xD6E8FEB86659FD93) * 0x9E3779B97F4A7C15
		if hash = (hash ^ hash>>32) * 0xD6E8FEB86659FD93; level == highest && hash >= best {
			top, best = topo.NodeID(sw), hash
		}
	}
	return top
}

// treeFrom grows a shallow tree that obeys an order, or returns nil.
func treeFrom(g *graph, o order, root topo.NodeID) topo.Tree {
	tree := slices.Repeat(topo.Tree{topo.NoPort}, g.Switches)
	// The ranks of the tree's last channel into each switch, and its first out.
	lastIn, firstOut := slices.Repeat([]int32{-1}, g.Switches), slices.Repeat([]int32{math.MaxInt32}, g.Switches)
	queue := append(make([]topo.NodeID, 0, g.Switches), root)
	for i := 0; i < len(queue); i++ {
		sw := queue[i]
		for _, l := range g.links[sw] {
			if in, out := o.rank[l.in], o.rank[l.out]; l.far != root && tree[l.far] == topo.NoPort && in < firstOut[sw] && lastIn[sw] < out {
				lastIn[sw], firstOut[sw] = max(lastIn[sw], in), min(firstOut[sw], out)
				lastIn[l.far], firstOut[l.far] = out, in
				tree[l.far], queue = l.in, append(queue, l.far)
			}
		}
	}
	if len(queue) < g.Switches {
		return nil
	}
	return tree
}

// treeTurns returns the turns from each link of a tree to each other.
func treeTurns(g *graph, tree topo.Tree) (turns []turn) {
	for _, ports := range tree.Ports(g.Fabric) {
		for _, from := range ports {
			for _, to := range ports {
				if from != to {
					turns = append(turns, turn{g.Ports[from].Peer, to})
				}
			}
		}
	}
	return turns
}

// plant returns a spanning tree, and an order that allows its turns and, unless
// forced, all that are used. Those must obey o.
func plant(g *graph, o order, seeds [][]channel, used func() *turnTable) (tree topo.Tree, next order, forced bool) {
	used = sync.OnceValue(used)
	var first *planter
	for i := range len(seeds) + 1 {
		p := newPlanter(g, o, used)
		if i < len(seeds) {
			p.addAll(seeds[i], p.admitFreely)
		} else if p.missing > 0 {
			if shape := recognise(g); shape.layers != nil {
				p.addAll(escapeTree(g, shape.order), p.admitFreely)
			}
		}
		if p.addAll(o.sequence, p.allowed) || p.addAll(o.sequence, p.admitFreely) {
			return p.tree(), p.order, false
		}
		first = cmp.Or(first, p)
	}
	first.addAll(o.sequence, first.admitAtAnyCost)
	return first.tree(), first.order, true
}

// planter joins switches into a tree, a link at a time.
type planter struct {
	*graph
	order
	used    func() *turnTable
	bridger *bridger // nil until a turn goes against the order
	parts   groups
	missing int         // links
	ports   [][]channel // by switch
	turns   []turn
}

func newPlanter(g *graph, o order, used func() *turnTable) *planter {
	roots := g.switchesWhere(func(sw topo.NodeID) bool { return g.island[sw] == sw })
	return &planter{graph: g, order: o, used: used, parts: newGroups(g.Switches), missing: g.Switches - len(roots), ports: make([][]channel, g.Switches)}
}

// addAll takes each link that joins two parts, if admit accepts all its turns,
// and reports whether the tree is whole.
func (p *planter) addAll(links []channel, admit func(turn) bool) bool {
	for _, c := range links {
		if p.missing > 0 && c != topo.NoPort && p.parts.of(int32(p.near(c))) != p.parts.of(int32(p.far[c])) {
			p.add(c, admit)
		}
	}
	return p.missing == 0
}

func (p *planter) add(c channel, admit func(turn) bool) {
	ends, before := [2]channel{c, p.Ports[c].Peer}, len(p.turns)
	for i, end := range ends {
		for _, other := range p.ports[p.near(end)] {
			for _, x := range [2]turn{{ends[1-i], other}, {p.Ports[other].Peer, end}} {
				if !admit(x) {
					p.unpin(before)
					return
				}
				if p.turns = append(p.turns, x); p.bridger != nil {
					*p.bridger.at(x.in, x.out) = pinned
				}
			}
		}
	}
	for _, end := range ends {
		p.ports[p.near(end)] = append(p.ports[p.near(end)], end)
	}
	p.parts.join(int32(p.near(c)), int32(p.far[c]))
	p.missing--
}

func (p *planter) unpin(keep int) {
	for _, x := range p.turns[keep:] {
		if p.bridger != nil {
			*p.bridger.at(x.in, x.out) = *p.used().at(x.in, x.out)
		}
	}
	p.turns = p.turns[:keep]
}

func (p *planter) allowed(x turn) bool { return p.allows(x.in, x.out) }

func (p *planter) admitFreely(x turn) bool {
	if p.allowed(x) {
		return true
	}
	if p.bridger == nil {
		table := *p.used()
		table.weight = slices.Clone(table.weight)
		p.bridger = newBridger(&table, p.order)
		p.order = p.bridger.order // which it changes in place
		for _, taken := range p.turns {
			*table.at(taken.in, taken.out) = pinned
		}
	}
	return p.bridger.steps < maxBridgeSteps && p.bridger.tryAdmit(x)
}

// admitAtAnyCost cannot fail, as the turns of a forest alone hold no cycle.
func (p *planter) admitAtAnyCost(x turn) bool {
	if p.admitFreely(x) {
		return true
	}
	p.bridger.toll[x] = tollCostly
	return p.bridger.admit(x)
}

func (p *planter) tree() topo.Tree {
	tree := slices.Repeat(topo.Tree{topo.NoPort}, p.Switches)
	for queue := p.switchesWhere(func(sw topo.NodeID) bool { return p.island[sw] == sw }); len(queue) > 0; queue = queue[1:] {
		for _, c := range p.ports[queue[0]] {
			if c != tree[queue[0]] {
				tree[p.far[c]], queue = p.Ports[c].Peer, append(queue, p.far[c])
			}
		}
	}
	return tree
}
