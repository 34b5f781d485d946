package route_test

import (
	"slices"
	"testing"

	"github.com/weft/weft/internal/ib/judge/verify"
	"github.com/weft/weft/internal/ib/plan/route"
	"github.com/weft/weft/internal/ib/topo"
)

var benchTrees = []string{"fat-tree:3456", "fat-tree:11664", "fat-tree:11664,remove=2", "fat-tree:40000"}

func eachFabric(b *testing.B, specs []string, run func(*testing.B, fabric)) {
	for _, spec := range specs {
		b.Run(spec, func(b *testing.B) {
			b.ReportAllocs()
			run(b, load(spec))
		})
	}
}

func (f fabric) compute(last *route.Plan) *route.Plan {
	return must(route.Compute(route.Request{Fabric: f.Fabric, LIDs: f.lids, Last: last}))
}

func BenchmarkRoute(b *testing.B) {
	others := []string{"torus:6x6x6", "torus:12x12x12", "dragonfly:8", "dragonfly:12", "random:128,hosts=8,degree=8", "random:1458,hosts=8,degree=12"}
	eachFabric(b, slices.Concat(benchTrees, others), func(b *testing.B, f fabric) {
		var plan *route.Plan
		for b.Loop() {
			plan = f.compute(nil)
		}
		b.ReportMetric(float64(slices.Max(f.loads(plan.Tables, 0))), "busiest")
		b.ReportMetric(f.bandwidth(plan.Tables), "share")
	})
}

func BenchmarkVerify(b *testing.B) {
	eachFabric(b, benchTrees, func(b *testing.B, f fabric) {
		plan := f.compute(nil)
		for b.Loop() {
			must(new(verify.Verifier).Update(f.Fabric, f.lids, nil, plan.Tables))
		}
	})
}

func BenchmarkAdopt(b *testing.B) {
	eachFabric(b, benchTrees, func(b *testing.B, f fabric) {
		found := f.compute(nil).Tables
		for b.Loop() {
			must(route.Compute(route.Request{Fabric: f.Fabric, LIDs: f.lids, Found: found}))
		}
	})
}

// flap times repairing, verifying and ordering as a leaf's first uplink goes
// down, or comes back.
func flap(b *testing.B, up fabric, timeReturn bool) {
	links := up.links()
	down := up.without(links[slices.IndexFunc(links, func(p topo.PortID) bool { return up.Ports[p].Node == 1 })])
	var v verify.Verifier
	plan, writes := up.compute(nil), 0
	must(0, v.Check(up.Fabric, up.lids, plan.Tables).Err())
	step := func(f fabric, timed bool) {
		if !timed {
			b.StopTimer()
			defer b.StartTimer()
		}
		next := f.compute(plan)
		schedule := must(v.Update(f.Fabric, f.lids, plan.Tables, next.Tables))
		if plan = next; timed {
			writes = len(slices.Concat(schedule.Stages...))
		}
	}
	for b.Loop() {
		step(down, !timeReturn)
		step(up, timeReturn)
	}
	b.ReportMetric(float64(writes), "writes")
}

func BenchmarkCut(b *testing.B) {
	eachFabric(b, benchTrees, func(b *testing.B, f fabric) { flap(b, f, false) })
}

func BenchmarkReturn(b *testing.B) {
	eachFabric(b, benchTrees, func(b *testing.B, f fabric) { flap(b, f, true) })
}

// BenchmarkLanes includes the verifier, which has more to do with lanes.
func BenchmarkLanes(b *testing.B) {
	specs := []string{
		"fat-tree:3456", "torus:12x12x6", "random:432,hosts=8,degree=8", "dragonfly:12",
		"fat-tree:11664", "torus:18x18x9", "torus:18x18x9,remove=1", "random:1458,hosts=8,degree=12",
	}
	eachFabric(b, specs, func(b *testing.B, f fabric) {
		for name, req := range map[string]route.Request{"dfsssp": inLanes("dfsssp", 8), "nue-8": inLanes("nue", 8), "nue-1": inLanes("nue", 1)} {
			b.Run(name, func(b *testing.B) {
				for b.Loop() {
					f.route(b, req)
				}
			})
		}
	})
}
