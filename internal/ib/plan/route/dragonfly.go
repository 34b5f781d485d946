package route

import (
	"fmt"
	"slices"
)

// findGroups joins the neighbours that share many other neighbours, as the
// switches of a fully meshed group do.
func findGroups(g *graph) groups {
	around := g.neighbours()
	shared := make([][]int, g.Switches)
	best := make([]int, g.Switches)
	beside := make([]int, g.Switches)
	for sw := range around {
		for _, n := range around[sw] {
			beside[n] = sw + 1
		}
		for _, n := range around[sw] {
			count := 0
			for _, m := range around[n] {
				if beside[m] == sw+1 {
					count++
				}
			}
			shared[sw], best[sw] = append(shared[sw], count), max(best[sw], count)
		}
	}
	typical := slices.Sorted(slices.Values(best))[g.Switches/2]
	group := newGroups(g.Switches)
	for sw := range around {
		for i, n := range around[sw] {
			if 3*shared[sw][i] > 2*typical {
				group.join(int32(sw), int32(n))
			}
		}
	}
	return group
}

// dragonflyLevels recognises meshed groups of switches, most of them linked to
// each other, and makes each group a level. One lane cannot offer a local link
// both before and after the global ones, so no fixed order serves a dragonfly
// well; but in this one a route crosses whole groups, and negotiation from it
// spreads large dragonflies better than from a single centre.
func dragonflyLevels(g *graph) (level []int32, shape string) {
	group := findGroups(g)
	size, global := map[int32]int{}, map[[2]int32]bool{}
	level = make([]int32, g.Switches)
	local := 0
	for sw, around := range g.neighbours() {
		own := group.of(int32(sw))
		size[own]++
		level[sw] = -own
		for _, n := range around {
			if other := group.of(int32(n)); other == own {
				local++
			} else {
				global[[2]int32{own, other}] = true
			}
		}
	}
	pairs, largest := 0, 0
	for _, n := range size {
		pairs, largest = pairs+n*(n-1), max(largest, n)
	}
	count := (g.Switches + largest - 1) / largest
	if count < 3 || largest < 3 || 4*len(size) > 5*count || 4*local < 3*pairs || 4*len(global) < 3*count*(count-1) {
		return nil, ""
	}
	return level, fmt.Sprintf("dragonfly of %d groups of %d switches", count, largest)
}
