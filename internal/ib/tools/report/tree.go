package report

import (
	"cmp"
	"slices"

	"github.com/weft/weft/internal/ib/topo"
)

// treeGroups finds the pods and planes of a tree: leaves that have the same switches above them, and other switches
// that have the same below. A group stands over the rest of its pod.
func (c *cabling) treeGroups(levels []int32) []group {
	groups := []group{}
	if len(levels) == 0 {
		return groups
	}
	groupOf, top := make([]int, len(levels)), slices.Max(levels)
	for level := range top + 1 {
		towards := max(level-1, 1-level)
		beside := func(sw topo.NodeID) []topo.NodeID {
			return slices.DeleteFunc(slices.Clone(c.around[sw]), func(far topo.NodeID) bool { return levels[far] != towards })
		}
		row := alike(slices.DeleteFunc(slices.Clone(c.byName), func(sw topo.NodeID) bool { return levels[sw] != level }), beside)
		var found []group
		for _, members := range evenOut(row) {
			g := group{Members: members, Level: int(level), Pod: -1}
			if level > 0 {
				g.standAbove(groupOf, beside)
			}
			found = append(found, g)
		}
		slices.SortStableFunc(found, func(a, b group) int { return cmp.Compare(a.Pod, b.Pod) })
		for _, g := range found {
			if g.Pod < 0 || level == top {
				g.Pod = len(groups)
			} else {
				g.Pod = groups[g.Pod].Pod
			}
			for _, sw := range g.Members {
				groupOf[sw] = len(groups)
			}
			groups = append(groups, g)
		}
	}
	return groups
}

// standAbove puts a group in the pod of one below it that takes most of its cables.
func (g *group) standAbove(groupOf []int, below func(topo.NodeID) []topo.NodeID) {
	var targets []int
	for _, sw := range g.Members {
		for _, far := range below(sw) {
			targets = append(targets, groupOf[far])
		}
	}
	if len(targets) == 0 {
		return
	}
	slices.Sort(targets)
	if targets[len(targets)/8] == targets[len(targets)*7/8] {
		g.Pod = targets[len(targets)/2]
	}
}

// alike gathers switches that share most of their neighbours, so a missing or misplaced cable parts and joins nothing.
func alike(switches []topo.NodeID, beside func(topo.NodeID) []topo.NodeID) [][]topo.NodeID {
	owner, sets := map[topo.NodeID]int{}, 0 // the set that first had each neighbour
	return gather(switches, func(sw topo.NodeID) int {
		neighbours, votes, set := beside(sw), map[int]int{}, -1
		if len(neighbours) == 0 {
			return -1
		}
		for _, far := range neighbours {
			if other, owned := owner[far]; owned {
				if votes[other]++; 2*votes[other] > len(neighbours) {
					set = other
				}
			}
		}
		if set < 0 {
			set, sets = sets, sets+1
		}
		for _, far := range neighbours {
			if _, owned := owner[far]; !owned {
				owner[far] = set
			}
		}
		return set
	})
}

// evenOut splits large groups, and joins neighbours where there are too many for a row.
func evenOut(row [][]topo.NodeID) (even [][]topo.NodeID) {
	for _, members := range row {
		even = append(even, split(members, largestGroup)...)
	}
	if len(even) <= mostGroups {
		return even
	}
	row, even = even, nil
	for _, run := range split(row, (len(row)+mostGroups-1)/mostGroups) {
		even = append(even, slices.Concat(run...))
	}
	return even
}
