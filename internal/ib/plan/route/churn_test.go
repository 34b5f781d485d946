package route_test

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"testing"

	"github.com/weft/weft/internal/ib/judge/verify"
	"github.com/weft/weft/internal/ib/plan/route"
	"github.com/weft/weft/internal/ib/topo"
)

var seeds = flag.Uint64("seeds", 200, "the number of random fabrics")

func randomSpec(rng *rand.Rand) string {
	hosts := rng.IntN(4)
	return []string{
		fmt.Sprintf("fat-tree:%d,radix=6", 1+rng.IntN(54)),
		fmt.Sprintf("fat-tree:%d,radix=8,remove=5", 20+rng.IntN(30)),
		fmt.Sprintf("torus:%dx%d,hosts=%d", 2+rng.IntN(5), 2+rng.IntN(4), hosts),
		fmt.Sprintf("mesh:%dx2x2,hosts=%d", 2+rng.IntN(3), hosts),
		fmt.Sprintf("dragonfly:%d,hosts=%d,global=1", 2+rng.IntN(3), hosts),
		fmt.Sprintf("random:%d,hosts=%d,degree=%d", 1+rng.IntN(24), hosts, 2+rng.IntN(4)),
	}[rng.IntN(6)] + fmt.Sprint(",seed=", rng.Int32())
}

// site is a fabric in which things fail, return and are recabled.
type site struct {
	fabric
	rng       *rand.Rand
	downNodes map[topo.NodeID]bool
	downLinks []topo.PortID
}

func (s *site) change() fabric {
	anyPort := func() topo.PortID {
		sw := topo.NodeID(s.rng.IntN(s.Switches))
		return s.Port(sw, 1+uint8(s.rng.IntN(int(s.Nodes[sw].NumPorts))))
	}
	switch s.rng.IntN(9) {
	case 0, 1, 2:
		s.downLinks = append(s.downLinks, anyPort())
	case 3:
		s.downLinks = s.downLinks[min(1, len(s.downLinks)):]
	case 4:
		s.downNodes[topo.NodeID(s.rng.IntN(s.Switches))] = true
	case 5:
		s.downNodes[topo.NodeID(s.rng.IntN(len(s.Nodes)))] = true
	case 6:
		clear(s.downNodes)
	case 7: // a switch port is cabled to any other, perhaps on the same switch
		if a, b := anyPort(), anyPort(); a != b {
			s.Fabric = s.With(a, b, topo.Rate{Width: 4, Speed: topo.Speed(s.rng.IntN(10))})
		}
	case 8: // a host moves
		if len(s.Nodes) > s.Switches {
			host := topo.NodeID(s.Switches + s.rng.IntN(len(s.Nodes)-s.Switches))
			s.Fabric = s.With(anyPort(), s.Port(host, 1), topo.Rate{})
		}
	}
	return s.without(s.downLinks...).only(func(n topo.NodeID) bool { return !s.downNodes[n] })
}

// scrambled returns the tables with some entries overwritten at random.
func (f fabric) scrambled(rng *rand.Rand, t *topo.Tables) *topo.Tables {
	t = t.For(f.Fabric, f.lids.Top())
	for range rng.IntN(3) * f.Switches {
		t.Set(topo.NodeID(rng.IntN(f.Switches)), topo.LID(rng.IntN(t.Blocks()*topo.BlockSize)), uint8(rng.IntN(10)))
	}
	if f.Switches > 0 && rng.IntN(4) == 0 {
		t.Forget(topo.NodeID(rng.IntN(f.Switches)), 0)
	}
	return t
}

func TestEveryEngineSurvivesChurn(t *testing.T) {
	engines := []string{"auto", "auto", "auto", "ftree", "updn", "dnup", "minhop", "dor", "dfsssp", "dfsssp", "lash", "nue"}
	for seed := range *seeds {
		rng := rand.New(rand.NewPCG(seed, 3))
		spec, options := randomSpec(rng), route.Options{Engines: []string{engines[rng.IntN(len(engines))]}}
		t.Run(fmt.Sprint(seed, " ", spec, " ", options.Engines[0]), func(t *testing.T) {
			s := site{addressed(load(spec).Fabric, uint8(rng.IntN(4)/2)), rng, map[topo.NodeID]bool{}, nil}
			var v verify.Verifier
			lanes := 1 << rng.IntN(4)
			plan := s.route(t, route.Request{Lanes: lanes, Options: options})
			for range 15 {
				f, req := s.change(), route.Request{Lanes: lanes, Options: options, Last: plan}
				old := plan.Routing
				if rng.IntN(6) == 0 { // the manager restarts
					old = topo.Routing{Tables: f.scrambled(rng, old.Tables)}
					req = route.Request{Lanes: lanes, Options: options, Found: old.Tables}
				}
				plan = f.route(t, req)
				if again := f.route(t, req); f.changedBlocks(plan.Tables, again.Tables) > 0 {
					t.Fatal("the same request gave other tables")
				}
				if idle := f.route(t, route.Request{Lanes: lanes, Options: options, Last: plan}); f.changedBlocks(plan.Tables, idle.Tables) > 0 {
					t.Fatal("routes moved although nothing changed")
				}
				if _, err := v.Change(f.Fabric, f.lids, old, plan.Routing); err != nil {
					t.Fatal(err)
				}
				if err := plan.CheckLoads(); err != nil {
					t.Fatal(err)
				}
			}
		})
	}
}
