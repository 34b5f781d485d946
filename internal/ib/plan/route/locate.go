package route

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/weft/weft/internal/ib/topo"
)

// position is a switch's coordinates. The dateline of a ring lies just below 0.
type position [axes]int

const unplaced = math.MinInt

var offGrid = position{unplaced, unplaced, unplaced}

// step returns the neighbouring position, which may be outside a mesh.
func (t *Torus) step(p position, axis, direction int) position {
	p[axis] = t.wrap(axis, p[axis]+1-2*direction)
	return p
}

func (t *Torus) wrap(axis, coordinate int) int {
	if radix := t.radix[axis]; t.wraps[axis] {
		return (coordinate%radix + radix) % radix
	}
	return coordinate
}

func (t *Torus) holds(p position) bool {
	for axis, coordinate := range p {
		if coordinate < 0 || coordinate >= t.radix[axis] {
			return false
		}
	}
	return true
}

// heading returns the way from a position to a neighbouring one.
func (t *Torus) heading(from, to position) (axis, direction int, adjacent bool) {
	for axis := range axes {
		for direction := range 2 {
			if from != offGrid && t.radix[axis] > 1 && t.step(from, axis, direction) == to {
				return axis, direction, true
			}
		}
	}
	return 0, 0, false
}

// locate returns the position of each switch: as remembered, by GUID, if that
// still suits the cabling, and otherwise from the first seed that serves.
func (t *Torus) locate(g *graph, remembered map[uint64]position) ([]position, error) {
	known := slices.Repeat([]position{offGrid}, g.Switches)
	for sw := range known {
		if p, found := remembered[g.Nodes[sw].GUID]; found {
			known[sw] = p
		}
	}
	if remembered != nil && t.extend(g, known) == nil && t.strayLink(g, known) == nil {
		return known, nil
	}
	d := newGrid(g)
	if d == nil {
		return known, fmt.Errorf("a switch has more than %d neighbours", maxGridDegree)
	}
	var failure error
	for _, s := range t.seeds {
		at, err := t.fromSeed(d, &s)
		if err == nil {
			return at, nil
		}
		failure = cmp.Or(failure, fmt.Errorf("with the seed at line %d of its file, %w", s.line, err))
	}
	return known, failure
}

func (t *Torus) fromSeed(d *grid, s *seed) ([]position, error) {
	g := d.graph
	for _, guid := range slices.Concat([]uint64{s.guid}, s.around[0][:], s.around[1][:], s.around[2][:]) {
		if guid != 0 && !g.IsSwitch(g.Find(guid)) {
			return nil, fmt.Errorf("no switch has the GUID %#x", guid)
		}
	}
	along, at := t.sortLinks(d, s), make([]position, g.Switches)
	for axis := range axes {
		for sw, coordinate := range t.coordinates(g, s, along, axis) {
			at[sw][axis] = coordinate
		}
	}
	for sw := range at {
		if slices.Contains(at[sw][:], unplaced) {
			at[sw] = offGrid
		}
	}
	if err := t.extend(g, at); err != nil {
		return nil, err
	}
	return at, t.strayLink(g, at, along[:]...)
}

// sortLinks returns the links along each axis. A dimension that the cabling shows
// is that axis whose seed links it alone bridges, so those may be down.
func (t *Torus) sortLinks(d *grid, s *seed) (along [axes][]*graph) {
	parts, origin := d.dimensions(), int32(d.Find(s.guid))
	for i, part := range parts {
		rest := joined(d.graph, slices.Concat(parts[:i], parts[i+1:]))
		for axis, around := range s.around {
			if slices.ContainsFunc(around[:], func(guid uint64) bool { return guid != 0 && rest.of(origin) != rest.of(int32(d.Find(guid))) }) {
				along[axis] = append(along[axis], part)
				break
			}
		}
	}
	return along
}

// joined groups the switches that the links of some parts connect.
func joined(g *graph, parts []*graph) groups {
	pieces := newGroups(g.Switches)
	for _, part := range parts {
		for sw, links := range part.links {
			for _, l := range links {
				pieces.join(int32(sw), int32(l.far))
			}
		}
	}
	return pieces
}

// coordinates numbers the planes across an axis, outwards from the seed.
func (t *Torus) coordinates(g *graph, s *seed, along [axes][]*graph, axis int) []int {
	result := make([]int, g.Switches)
	if t.radix[axis] == 1 {
		return result
	}
	planes := joined(g, slices.Concat(along[(axis+1)%axes], along[(axis+2)%axes]))
	numbers := slices.Repeat([]int{unplaced}, g.Switches)
	of := func(sw topo.NodeID) *int { return &numbers[planes.of(int32(sw))] }
	origin := t.wrap(axis, -s.dateline[axis])
	for direction, guid := range s.around[axis] {
		if guid != 0 {
			*of(g.Find(guid)) = t.wrap(axis, origin+1-2*direction)
		}
	}
	*of(g.Find(s.guid)) = origin
	for progress := true; progress; {
		progress = false
		for sw := range topo.NodeID(g.Switches) {
			behind, ahead := unplaced, (*int)(nil)
			for _, part := range along[axis] {
				for _, l := range part.links[sw] {
					if *of(l.far) == unplaced {
						ahead = of(l.far)
					} else {
						behind = *of(l.far)
					}
				}
			}
			if here := *of(sw); here != unplaced && behind != unplaced && ahead != nil {
				*ahead, progress = t.wrap(axis, 2*here-behind), true
			}
		}
	}
	lowest := 0
	if !t.wraps[axis] {
		lowest = slices.Min(slices.DeleteFunc(slices.Clone(numbers), func(n int) bool { return n == unplaced }))
	}
	for sw := range result {
		if result[sw] = *of(topo.NodeID(sw)); result[sw] != unplaced {
			result[sw] -= lowest
		}
	}
	return result
}

// extend places each switch for which only one free position is next to all its
// placed neighbours, and fails unless every switch then has a position to itself.
func (t *Torus) extend(g *graph, at []position) error {
	taken := map[position]topo.NodeID{}
	for sw, p := range at {
		if other, clash := taken[p]; p != offGrid && (clash || !t.holds(p)) {
			err := fmt.Errorf("%s lies outside a grid of %v", g.NodeName(topo.NodeID(sw)), t.radix)
			if clash {
				err = fmt.Errorf("%s and %s are both at %v in a grid of %v", g.NodeName(other), g.NodeName(topo.NodeID(sw)), p, t.radix)
			}
			return err
		}
		taken[p] = topo.NodeID(sw)
	}
	for progress := true; progress; {
		progress = false
		for sw := range at {
			if at[sw] != offGrid {
				continue
			}
			if free := t.freeBeside(g.links[sw], at, taken); len(free) == 1 {
				at[sw], taken[free[0]], progress = free[0], topo.NodeID(sw), true
			}
		}
	}
	if sw := slices.Index(at, offGrid); sw >= 0 {
		return errors.New(g.NodeName(topo.NodeID(sw)) + " has no place in the grid")
	}
	return nil
}

func (t *Torus) freeBeside(links []link, at []position, taken map[position]topo.NodeID) (free []position) {
	links = slices.DeleteFunc(slices.Clone(links), func(l link) bool { return at[l.far] == offGrid })
	for way := range 2 * axes * min(len(links), 1) {
		p := t.step(at[links[0].far], way/2, way%2)
		_, used := taken[p]
		if !used && t.holds(p) && !slices.ContainsFunc(links, func(l link) bool { _, _, beside := t.heading(p, at[l.far]); return !beside }) {
			free = append(free, p)
		}
	}
	return free
}

// strayLink names a link, of some parts or else of the whole graph, between
// switches that are not neighbours.
func (t *Torus) strayLink(g *graph, at []position, parts ...[]*graph) error {
	if parts == nil {
		parts = [][]*graph{{g}}
	}
	for _, part := range slices.Concat(parts...) {
		for sw, links := range part.links {
			for _, l := range links {
				if _, _, beside := t.heading(at[sw], at[l.far]); !beside {
					return fmt.Errorf("%s joins %v to %v, which are not neighbours in a grid of %v", g.PortName(l.out), at[sw], at[l.far], t.radix)
				}
			}
		}
	}
	return nil
}
