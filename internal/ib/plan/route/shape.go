package route

import (
	"slices"

	"github.com/weft/weft/internal/ib/topo"
)

// Recognise returns what auto takes a fabric for and, if that is a fat tree, the
// level of each switch, with leaves at 0.
func Recognise(f *topo.Fabric) (name string, level []int32) {
	if f.Switches == 0 {
		return "no switches", nil
	}
	g := newGraph(f, topo.NewLIDs(f), 1)
	for p := range f.EndPorts() {
		if sw, exit := f.Exit(p); sw != topo.NoNode && exit != 0 {
			g.hosts[sw]++
		}
	}
	shape := recognise(g)
	if shape.tree {
		for _, l := range shape.layers.level {
			level = append(level, max(l, 0))
		}
	}
	return shape.name, level
}

// Engines returns the names of the engines.
func Engines() []string { return slices.Clone(engineNames) }
