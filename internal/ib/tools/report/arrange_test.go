package report

import (
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/weft/weft/internal/ib/tools/survey"
	"github.com/weft/weft/internal/ib/tools/survey/surveytest"
	"github.com/weft/weft/internal/ib/topo"
)

func shapeOf(spec string) (*topo.Fabric, shape) {
	f := surveytest.Fabric(spec)
	return f, arrange(survey.New(f, topo.NewLIDs(f), topo.Routing{}))
}

func TestEverySwitchIsInOneGroup(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		f, s := shapeOf(surveytest.Spec(t))
		var all []topo.NodeID
		for i, g := range s.Groups {
			if all = append(all, g.Members...); len(g.Members) == 0 || g.Pod > i || s.Groups[g.Pod].Pod != g.Pod {
				t.Fatalf("group %d is %+v", i, g)
			}
		}
		if slices.Sort(all); len(all) != f.Switches || len(slices.Compact(all)) != f.Switches {
			t.Fatalf("%d switches are drawn as %+v", f.Switches, s)
		}
	})
}

func TestGroupsArePodsAndPlanesThoughCablesAreMissing(t *testing.T) {
	for spec, want := range map[string]struct{ groups, size, pods int }{
		"fat-tree:11664": {90, 18, 54}, "fat-tree:3456,remove=5": {60, 12, 36}, "dragonfly:8,remove=2": {33, 8, 33}, "random:1024": {64, 16, 64},
	} {
		_, s := shapeOf(spec)
		pods := 0
		for i, g := range s.Groups {
			if g.Pod == i {
				pods++
			}
			if len(g.Members) != want.size {
				t.Errorf("%s has a group of %d", spec, len(g.Members))
			}
		}
		if len(s.Groups) != want.groups || pods != want.pods {
			t.Errorf("%s has %d groups in %d pods", spec, len(s.Groups), pods)
		}
	}
}

func TestCablesOfAGridJoinNeighbouringCells(t *testing.T) {
	for spec, sizes := range map[string][]int{
		"torus:6x5": {6, 5}, "torus:3x3x3": {3, 3, 3}, "torus:4x4x4": {4, 4, 4}, "torus:8x6x5,remove=3": {8, 6, 5},
		"mesh:7x5x2": {7, 5, 2}, "mesh:9x9,remove=2": {9, 9}, "torus:5x5x3x3": {5, 5, 3, 3},
	} {
		f, s := shapeOf(spec)
		if s.Kind != "grid" || !slices.Equal(s.Sizes, sizes) || slices.Contains(s.Cells, -1) {
			t.Errorf("%s is a %s of %v, with the cells %v", spec, s.Kind, s.Sizes, s.Cells)
			continue
		}
		for p, far := range f.FarSwitches() {
			if far == topo.NoNode {
				continue
			}
			a, b, steps := s.Cells[f.Ports[p].Node], s.Cells[far], 0
			for _, size := range sizes {
				apart := max(a%size-b%size, b%size-a%size)
				if spec[0] == 't' {
					apart = min(apart, size-apart)
				}
				a, b, steps = a/size, b/size, steps+apart
			}
			if steps != 1 {
				t.Fatalf("%s: %s is %d cells from its neighbour", spec, f.PortName(topo.PortID(p)), steps)
			}
		}
	}
}
