package route

import (
	"cmp"
	"slices"

	"github.com/weft/weft/internal/ib/topo"
)

// Outline says where the switches stand in a torus, a mesh or a dragonfly. For any other fabric it is empty.
type Outline struct {
	// Cells holds each switch's coordinates in a grid of Sizes, or nil where the cabling gives none.
	Cells [][]int
	Sizes []int
	// Groups holds the same number for all switches of a dragonfly's group.
	Groups []int32
}

// OutlineOf finds the outline of a fabric that has switches and is no tree, from its cabling.
func OutlineOf(f *topo.Fabric) (o Outline) {
	g := newGraph(f, topo.NewLIDs(f), 1)
	if _, name := torusOrder(g); name != "" {
		o.Cells, o.Sizes = gridCells(newGrid(g))
	} else {
		o.Groups, _ = dragonflyLevels(g)
	}
	return o
}

// span is one axis of a grid. A ring of four is cabled like two dimensions of two.
type span struct {
	parts []*graph
	size  int
}

func gridSpans(d *grid) (spans []span) {
	for _, part := range d.dimensions() {
		if 8*part.channels < d.Switches {
			continue // stray links
		}
		_, size := ringOrder(part)
		d.keepSidesOfSquares(part)
		if pair := slices.IndexFunc(spans, func(s span) bool { return s.size == 2 }); size == 2 && pair >= 0 {
			spans[pair] = span{append(spans[pair].parts, part), 4}
		} else {
			spans = append(spans, span{[]*graph{part}, size})
		}
	}
	slices.SortStableFunc(spans, func(a, b span) int { return cmp.Compare(b.size, a.size) })
	return spans
}

// keepSidesOfSquares drops the links whose dimension is only a guess, as a wrong one would join two planes.
func (d *grid) keepSidesOfSquares(part *graph) {
	for i, links := range part.links {
		sw := topo.NodeID(i)
		part.links[sw] = slices.DeleteFunc(links, func(l link) bool {
			for _, a := range d.around[sw] {
				for _, b := range d.around[l.far] {
					if a != l.far && b != sw && a != b && d.edge(a, b) >= 0 {
						return false
					}
				}
			}
			return true
		})
	}
}

func gridCells(d *grid) (cells [][]int, sizes []int) {
	cells = make([][]int, d.Switches)
	spans := gridSpans(d)
	for i, s := range spans {
		var others []*graph
		for _, other := range slices.Concat(spans[:i], spans[i+1:]) {
			others = append(others, other.parts...)
		}
		for sw, coordinate := range s.coordinates(d.graph, others) {
			if len(cells[sw]) == i && coordinate >= 0 && coordinate < s.size {
				cells[sw] = append(cells[sw], coordinate)
			} else {
				cells[sw] = nil
			}
		}
		sizes = append(sizes, s.size)
	}
	return cells, sizes
}

// coordinates numbers the planes across s: as a line's or, if that has its ends joined, as a ring's.
func (s span) coordinates(g *graph, others []*graph) []int {
	links := s.parts[0].links
	first := slices.IndexFunc(links, func(links []link) bool { return len(links) > 0 })
	if first < 0 {
		return slices.Repeat([]int{unplaced}, g.Switches)
	}
	start := &seed{guid: g.Nodes[first].GUID}
	start.around[0][plus] = g.Nodes[links[first][0].far].GUID
	t, along := &Torus{radix: position{s.size}}, [axes][]*graph{s.parts, others}
	at := t.coordinates(g, start, along, 0)
	for _, part := range s.parts {
		for sw, links := range part.links {
			if at[sw] != unplaced && slices.ContainsFunc(links, func(l link) bool { return at[l.far] > at[sw]+1 }) {
				t.wraps[0] = true
				return t.coordinates(g, start, along, 0)
			}
		}
	}
	return at
}
