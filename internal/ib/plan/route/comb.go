package route

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/weft/weft/internal/ib/judge/verify"
	"github.com/weft/weft/internal/ib/topo"
)

// maxRoots limits the multicast trees that are tried around missing switches.
const maxRoots = 8

// comb returns the tree that runs along x from a root, along y from each of those
// switches, and then along z, or nil if that misses some.
//
// Routes that turn back to go round a missing switch end in its ring of the last
// dimension. If multicast led on from there they could loop, so the switches of
// that ring hang from their neighbours instead.
func (l *lattice) comb(root topo.NodeID) topo.Tree {
	tree, reached := slices.Repeat(topo.Tree{topo.NoPort}, l.Switches), []topo.NodeID{root}
	for axis := range axes {
		last := len(reached) > 1 && axis == l.lastAxis()
		for _, start := range reached {
			if !last || l.ringIsWhole(start, axis) {
				reached = l.tooth(tree, reached, start, axis)
			}
		}
	}
	for _, sw := range reached {
		for _, link := range l.links[sw] {
			if link.far != root && tree[link.far] == topo.NoPort && l.axis[link.out] >= 0 && l.ringIsWhole(sw, l.lastAxis()) {
				tree[link.far], reached = link.in, append(reached, link.far)
			}
		}
	}
	if len(reached) < l.Switches {
		return nil
	}
	return tree
}

func (t *Torus) lastAxis() int {
	axis := axes - 1
	for axis > 0 && t.radix[axis] == 1 {
		axis--
	}
	return axis
}

func (l *lattice) ringIsWhole(sw topo.NodeID, axis int) bool {
	p := l.at[sw]
	for p[axis] = range l.radix[axis] {
		if _, present := l.index[p]; !present {
			return false
		}
	}
	return true
}

// tooth adds a ring to the tree. It crosses the dateline only if the ring is broken.
func (l *lattice) tooth(tree topo.Tree, reached []topo.NodeID, start topo.NodeID, axis int) []topo.NodeID {
	ends := [2]topo.NodeID{start, start}
	for _, mayCross := range [2]bool{false, true} {
		for direction := range ends {
			for {
				sw := ends[direction]
				next := l.neighbour(sw, axis, direction)
				if next == topo.NoNode || next == start || tree[next] != topo.NoPort || !mayCross && l.crosses(axis, l.at[sw][axis], l.at[next][axis]) {
					break
				}
				tree[next] = l.Ports[l.port0[sw]+channel(l.ways[sw][axis][direction][0])].Peer
				ends[direction], reached = next, append(reached, next)
			}
		}
	}
	return reached
}

// plant finds a safe comb, with a root as near the centre as it can.
func (l *lattice) plant(lids *topo.LIDs, r topo.Routing) ([]topo.Tree, error) {
	offCentre := func(sw topo.NodeID) (sum int) {
		for axis, coordinate := range l.at[sw] {
			sum += max(coordinate-l.radix[axis]/2, l.radix[axis]/2-coordinate)
		}
		return sum
	}
	roots := l.switchesWhere(func(topo.NodeID) bool { return true })
	slices.SortStableFunc(roots, func(a, b topo.NodeID) int { return cmp.Compare(offCentre(a), offCentre(b)) })
	err, tries := errors.New("faults leave no tree for multicast in dimension order"), 0
	for _, root := range roots {
		if r.Trees = []topo.Tree{l.comb(root)}; r.Trees[0] == nil {
			continue
		}
		if l.Switches == l.radix[0]*l.radix[1]*l.radix[2] { // no route turns back
			return r.Trees, nil
		}
		if err = verify.CheckRouting(l.Fabric, lids, r).Err(); err == nil {
			return r.Trees, nil
		}
		if err, tries = fmt.Errorf("the routes around missing switches hold %w", err), tries+1; tries == maxRoots {
			break
		}
	}
	return nil, err
}
