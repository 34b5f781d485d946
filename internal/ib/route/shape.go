package route

import (
	"slices"

	"github.com/weft/weft/internal/ib/topo"
)

// Recognise returns what auto takes a fabric for and, if that is a fat tree, the
// level of each switch, with leaves at 0.
func Recognise(f *topo.Fabric, lids *topo.LIDs) (name string, level []int32) {
	if f.Switches == 0 {
		return "no switches", nil
	}
	shape := recognise(newGraph(f, lids, int(lids.Top())/topo.BlockSize+1))
	if shape.tree {
		for _, l := range shape.layers.level {
			level = append(level, max(l, 0))
		}
	}
	return shape.name, level
}

// Engines returns the names of the engines.
func Engines() []string { return slices.Clone(engineNames) }
