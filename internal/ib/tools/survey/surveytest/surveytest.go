// Package surveytest makes networks for the tests of the analyses.
package surveytest

import (
	"fmt"

	"pgregory.net/rapid"

	"github.com/weft/weft/internal/ib/names"
	"github.com/weft/weft/internal/ib/plan/route"
	"github.com/weft/weft/internal/ib/tools/survey"
	"github.com/weft/weft/internal/ib/topo"
)

// Must returns a value that a test's own input cannot fail to give.
func Must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// Fabric generates a fabric.
func Fabric(spec string) *topo.Fabric { return Must(topo.Generate(spec)).Fabric }

// Port returns the port that a name such as S0/5 stands for, or that of a host.
func Port(f *topo.Fabric, name string) topo.PortID {
	place := Must(names.Find(f, name))
	if place.Port == topo.NoPort {
		return place.End(f)
	}
	return place.Port
}

// Route returns a fabric with the default routes.
func Route(f *topo.Fabric) *survey.Network {
	n := survey.New(f, Must(topo.SequentialLIDs(f, 0)), topo.Routing{})
	return n.WithPlan(f, Must(route.Compute(route.Request{Fabric: f, LIDs: n.LIDs})))
}

// Spec draws a small fabric of any shape.
func Spec(t *rapid.T) string {
	shape := rapid.SampledFrom([]string{
		"fat-tree:30,radix=8", "fat-tree:50,radix=6,levels=3", "fat-tree:36,radix=8,taper=3", "fat-tree:12,radix=8,rails=2",
		"torus:4x3,hosts=2", "mesh:4x4,hosts=1", "dragonfly:3", "random:12,hosts=2", "random:9,degree=3,hosts=1",
	}).Draw(t, "shape")
	return fmt.Sprintf("%s,remove=%d,seed=%d", shape, rapid.SampledFrom([]int{0, 5, 20}).Draw(t, "remove"), rapid.IntRange(0, 999).Draw(t, "seed"))
}

// Spoil returns a network with a few entries of its tables set at random.
func Spoil(t *rapid.T, n *survey.Network) *survey.Network {
	tables := n.Tables.Clone()
	for range rapid.IntRange(0, 6).Draw(t, "faults") {
		tables.Set(topo.NodeID(rapid.IntRange(0, n.Fabric.Switches-1).Draw(t, "switch")),
			topo.LID(rapid.IntRange(1, int(n.LIDs.Top())).Draw(t, "lid")), uint8(rapid.IntRange(-1, 9).Draw(t, "port")))
	}
	spoilt := n.With(n.Fabric, topo.Routing{Tables: tables})
	spoilt.Origin = "spoilt"
	return spoilt
}
