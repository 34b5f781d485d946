package route

import (
	"cmp"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/weft/weft/internal/ib/topo"
)

// maxGridDegree is the number of neighbours of a switch in 12 dimensions.
const maxGridDegree = 24

// grid finds the dimensions of a torus or mesh from the cabling alone. Opposite
// sides of a square run in the same dimension, and adjacent sides in different
// ones. That holds when some links or switches are missing, too.
type grid struct {
	*graph
	around [][]topo.NodeID
	same   groups                   // of edges, by dimension
	across map[int32]map[int32]bool // by group: the groups that it makes squares with
}

// newGrid returns nil if a switch has too many neighbours.
func newGrid(g *graph) *grid {
	d := &grid{g, g.neighbours(), newGroups(g.Switches * maxGridDegree), map[int32]map[int32]bool{}}
	if slices.ContainsFunc(d.around, func(around []topo.NodeID) bool { return len(around) > maxGridDegree }) {
		return nil
	}
	d.findDimensions()
	return d
}

// edge numbers the pair of two neighbours, or returns -1 for other switches.
func (d *grid) edge(a, b topo.NodeID) int32 {
	if i := slices.Index(d.around[min(a, b)], max(a, b)); i >= 0 {
		return int32(min(a, b))*maxGridDegree + int32(i)
	}
	return -1
}

// corners visits each two edges that meet at a switch.
func (d *grid) corners(visit func(at, a, b topo.NodeID)) {
	for at, around := range d.around {
		for i, a := range around {
			for _, b := range around[:i] {
				visit(topo.NodeID(at), a, b)
			}
		}
	}
}

func (d *grid) findDimensions() {
	var square [][2]int32
	d.corners(func(at, a, b topo.NodeID) {
		for _, opposite := range d.around[a] {
			if opposite != at && d.edge(opposite, b) >= 0 && d.edge(a, b) < 0 && d.edge(at, opposite) < 0 {
				d.same.join(d.edge(at, a), d.edge(b, opposite))
				square = append(square, [2]int32{d.edge(at, a), d.edge(at, b)})
			}
		}
	})
	for _, sides := range square {
		d.cross(d.same.of(sides[0]), d.same.of(sides[1]))
	}
	// Groups that meet without ever making a square continue each other. A
	// missing link can fake that at one switch, so the commonest go first.
	meetings := map[[2]int32]int{}
	d.corners(func(at, a, b topo.NodeID) {
		x, y := d.same.of(d.edge(at, a)), d.same.of(d.edge(at, b))
		meetings[[2]int32{min(x, y), max(x, y)}]++
	})
	for _, pair := range slices.SortedFunc(maps.Keys(meetings), func(p, q [2]int32) int {
		return cmp.Or(cmp.Compare(meetings[q], meetings[p]), slices.Compare(p[:], q[:]))
	}) {
		x, y := d.same.of(pair[0]), d.same.of(pair[1])
		if x != y && !d.across[x][y] {
			d.same.join(x, y)
			for other := range d.across[max(x, y)] {
				d.cross(min(x, y), other)
			}
		}
	}
}

func (d *grid) cross(x, y int32) {
	for _, pair := range [][2]int32{{x, y}, {y, x}} {
		if d.across[pair[0]] == nil {
			d.across[pair[0]] = map[int32]bool{}
		}
		d.across[pair[0]][pair[1]] = true
	}
}

// dimensions returns, for each dimension, the graph of its links alone.
func (d *grid) dimensions() []*graph {
	var parts []*graph
	index := map[int32]int{}
	for sw, links := range d.links {
		for _, l := range links {
			group := d.same.of(d.edge(topo.NodeID(sw), l.far))
			if _, seen := index[group]; !seen {
				if len(parts) == maxGridDegree {
					return nil
				}
				part := *d.graph
				part.links, part.channels = make([][]link, d.Switches), 0
				index[group], parts = len(parts), append(parts, &part)
			}
			part := parts[index[group]]
			part.links[sw] = append(part.links[sw], l)
			part.channels++
		}
	}
	return parts
}

// torusOrder recognises a torus or mesh, and returns an order in which routes
// finish one dimension before the next. Within a ring they never pass through
// the switch opposite its first. Missing links can leave the order incomplete.
// For any other fabric the shape is empty.
func torusOrder(g *graph) (o order, shape string) {
	d := newGrid(g)
	if g.Switches < 4 || d == nil {
		return order{}, ""
	}
	var sequence []channel
	var sizes []int
	volume, forks := 1, 0
	for _, part := range d.dimensions() {
		rings, size := ringOrder(part)
		sequence = append(sequence, rings...)
		if 8*part.channels < g.Switches {
			continue // stray links
		}
		sizes, volume = append(sizes, size), min(volume*size, 2*g.Switches)
		for _, around := range part.neighbours() {
			forks += max(len(around)-2, 0)
		}
	}
	if len(sizes) == 0 || 8*forks > g.Switches || volume < g.Switches || 4*volume > 5*g.Switches {
		return order{}, ""
	}
	return newOrder(g, sequence), "torus or mesh of " + formatSizes(sizes) + " switches"
}

// ringOrder lists the channels of one ring or line after another, and returns the
// commonest number of switches in one.
func ringOrder(part *graph) (sequence []channel, size int) {
	rings := joined(part, []*graph{part})
	members, votes := make([]int, part.Switches), make([]int, part.Switches+1)
	for sw := range rings {
		members[rings.of(int32(sw))]++
	}
	for _, n := range members {
		votes[n] += n
	}
	firsts := part.switchesWhere(func(sw topo.NodeID) bool { return members[sw] > 0 })
	sequence = (&layers{level: levelsBelow(part, firsts...)}).order(part).sequence
	slices.SortStableFunc(sequence, func(a, b channel) int {
		return cmp.Compare(rings.of(int32(part.far[a])), rings.of(int32(part.far[b])))
	})
	return sequence, slices.Index(votes, slices.Max(votes))
}

// formatSizes writes 6x6x4. A ring of four is cabled like two dimensions of two.
func formatSizes(sizes []int) string {
	slices.Sort(sizes)
	for len(sizes) > 1 && sizes[1] == 2 {
		sizes = append(sizes[2:], 4)
	}
	slices.SortFunc(sizes, func(a, b int) int { return b - a })
	var words []string
	for _, size := range sizes {
		words = append(words, strconv.Itoa(size))
	}
	return strings.Join(words, "x")
}
