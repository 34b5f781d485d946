package report

import (
	"slices"

	"github.com/weft/weft/internal/ib/plan/route"
	"github.com/weft/weft/internal/ib/tools/survey"
	"github.com/weft/weft/internal/ib/topo"
)

// shape says where the switches stand: in the rows of a tree, on a grid, or round a ring.
type shape struct {
	Kind   string  `json:"kind"`
	Groups []group `json:"groups"` // in the order in which they are drawn; every switch is in one
	Sizes  []int   `json:"sizes,omitzero"`
	Cells  []int   `json:"cells,omitzero"` // by switch, with the first axis counting fastest; -1 if it is off the grid
}

// group is the switches that fold into one box.
type group struct {
	Members []topo.NodeID `json:"members"`
	Level   int           `json:"level"`
	Pod     int           `json:"pod"` // the group with which it folds and unfolds; most often itself
}

const (
	largestGroup = 32 // so that one which is unfolded leaves room for the rest
	mostGroups   = 64 // in a row of a tree, or round a ring without groups of its own
)

// cabling is the graph of the switches.
type cabling struct {
	around [][]topo.NodeID // distinct neighbours
	byName []topo.NodeID
}

func newCabling(f *topo.Fabric) *cabling {
	c := &cabling{make([][]topo.NodeID, f.Switches), make([]topo.NodeID, f.Switches)}
	for p, far := range f.FarSwitches() {
		if sw := f.Ports[p].Node; far != topo.NoNode && far != sw && !slices.Contains(c.around[sw], far) {
			c.around[sw] = append(c.around[sw], far)
		}
	}
	for sw := range c.byName {
		c.byName[sw] = topo.NodeID(sw)
	}
	slices.SortStableFunc(c.byName, func(a, b topo.NodeID) int { return survey.CompareNames(f.Nodes[a].Desc, f.Nodes[b].Desc) })
	return c
}

func arrange(n *survey.Network) shape {
	f, c := n.Fabric, newCabling(n.Fabric)
	if n.Level != nil {
		return shape{Kind: "tree", Groups: c.treeGroups(n.Level)}
	} else if f.Switches <= 2 {
		return shape{Kind: "tree", Groups: c.treeGroups(make([]int32, f.Switches))}
	}
	s, outline := shape{Kind: "ring"}, route.OutlineOf(f)
	if len(outline.Sizes) > 1 {
		s.Cells = cellsOf(outline)
	}
	switch {
	case s.Cells != nil:
		s.Kind, s.Sizes, s.Groups = "grid", outline.Sizes, ownPods(slices.Collect(slices.Chunk(c.byName, 1)))
	case outline.Groups != nil:
		s.Groups = ownPods(gather(c.byName, func(sw topo.NodeID) int { return int(outline.Groups[sw]) }))
	case f.Switches <= 2*mostGroups:
		s.Groups = ownPods(slices.Collect(slices.Chunk(c.walk(), 1)))
	default:
		s.Groups = ownPods(split(c.walk(), max(8, (f.Switches+mostGroups-1)/mostGroups)))
	}
	return s
}

// cellsOf gives each switch a cell to itself. It returns nil if too many are left without.
func cellsOf(o route.Outline) []int {
	cells, taken := slices.Repeat([]int{-1}, len(o.Cells)), map[int]bool{}
	for sw, coordinates := range o.Cells {
		cell := 0
		for axis, coordinate := range slices.Backward(coordinates) {
			cell = cell*o.Sizes[axis] + coordinate
		}
		if coordinates != nil && !taken[cell] {
			cells[sw], taken[cell] = cell, true
		}
	}
	if 8*len(taken) < 7*len(cells) {
		return nil
	}
	return cells
}

// walk lists the switches so that most follow a neighbour. It takes that neighbour first which has the fewest other
// ways left, as it would be stranded soonest.
func (c *cabling) walk() []topo.NodeID {
	list, seen, ways := make([]topo.NodeID, 0, len(c.around)), make([]bool, len(c.around)), make([]int, len(c.around))
	for sw, around := range c.around {
		ways[sw] = len(around)
	}
	var visit func(sw topo.NodeID)
	visit = func(sw topo.NodeID) {
		if seen[sw] {
			return
		}
		list, seen[sw] = append(list, sw), true
		for _, next := range c.around[sw] {
			ways[next]--
		}
		for _, next := range slices.SortedStableFunc(slices.Values(c.around[sw]), func(a, b topo.NodeID) int { return ways[a] - ways[b] }) {
			visit(next)
		}
	}
	for _, sw := range c.byName {
		visit(sw)
	}
	return list
}

// gather sorts switches into lists by a key, and keeps their order.
func gather(switches []topo.NodeID, key func(topo.NodeID) int) (lists [][]topo.NodeID) {
	index := map[int]int{}
	for _, sw := range switches {
		k := key(sw)
		if _, known := index[k]; !known {
			index[k], lists = len(lists), append(lists, nil)
		}
		lists[index[k]] = append(lists[index[k]], sw)
	}
	return lists
}

// split cuts a list into the fewest even pieces of at most size.
func split[T any](list []T, size int) [][]T {
	pieces := make([][]T, (len(list)+size-1)/size)
	for i := range pieces {
		pieces[i] = list[i*len(list)/len(pieces) : (i+1)*len(list)/len(pieces)]
	}
	return pieces
}

func ownPods(lists [][]topo.NodeID) []group {
	groups := make([]group, len(lists))
	for i, members := range lists {
		groups[i] = group{Members: members, Pod: i}
	}
	return groups
}
