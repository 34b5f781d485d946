package verify_test

import (
	"fmt"
	"math/rand/v2"
	"testing"

	"github.com/weft/weft/internal/ib/judge/verify"
	"github.com/weft/weft/internal/ib/topo"
)

// replay applies a schedule a write at a time, each stage in several random
// orders, and judges the state after every write.
func (o oracle) replay(rng *rand.Rand, old, next *topo.Tables, s *verify.Schedule) error {
	now, dropped := old.For(o.Fabric, o.lids.Top()), 0
	for i, stage := range s.Stages {
		start, turnsBefore, working := now, o.turns(now), o.working(now)
		drops := map[topo.LID]bool{} // LIDs whose routes this stage interrupts on purpose
		for _, w := range stage {
			for at, port := range w.Ports {
				lid := topo.LID(int(w.Block)*topo.BlockSize + at)
				if port == topo.NoRoute && working[verify.Route{From: w.Switch, LID: lid}] {
					drops[lid] = true
					dropped++
				}
			}
		}
		for range 2 {
			now = start.Clone()
			for _, pick := range rng.Perm(len(stage)) {
				w := stage[pick]
				now.SetBlock(w.Switch, int(w.Block), w.Ports)
				turns, stillWorking := o.turns(now), o.working(now)
				for x := range turns {
					if !turnsBefore[x] && o.onCycle(turns, x) {
						return fmt.Errorf("stage %d adds a loop at %v", i, x)
					}
				}
				for route := range working {
					if !stillWorking[route] && !drops[route.LID] {
						return fmt.Errorf("stage %d breaks %+v", i, route)
					}
				}
			}
		}
	}
	if dropped != s.Interrupted {
		return fmt.Errorf("%d working entries were dropped, and %d reported", dropped, s.Interrupted)
	}
	for sw := range topo.NodeID(o.Switches) {
		for block := range now.Diff(next, sw) {
			return fmt.Errorf("block %d of switch %d is left wrong", block, sw)
		}
	}
	return nil
}

func TestEveryStepOfAScheduleIsSafe(t *testing.T) {
	var v verify.Verifier
	staged, interrupted := 0, 0
	for seed := range uint64(250) {
		rng := rand.New(rand.NewPCG(seed, 2))
		o := randomOracle(t, rng)
		old := o.sound(rng)
		switch seed % 5 {
		case 1:
			old = o.shortest(rng)
		case 2:
			old = o.damaged(rng, old, 1+rng.IntN(40))
		case 3:
			o = o.cut(rng)
		case 4:
			old.Forget(topo.NodeID(rng.IntN(o.Switches)), 0)
		}
		next := o.shortest(rng)
		if verify.Check(o.Fabric, o.lids, next).Err() != nil {
			next = o.sound(rng)
		}
		routing := topo.Routing{Tables: next}
		if seed%2 == 0 { // with a tree whose turns the old routes know nothing of
			routing.Tables = o.sound(rng)
			next, routing.Trees = routing.Tables, []topo.Tree{make(topo.Tree, o.Switches)}
			for sw := range topo.NodeID(o.Switches) {
				routing.Trees[0][sw], _ = o.hop(next, sw, 1)
			}
		}
		s, err := v.Change(o.Fabric, o.lids, topo.Routing{Tables: old}, routing)
		if err == nil {
			err = o.replay(rng, old, next, s)
		}
		if err != nil {
			t.Fatalf("seed %d: %v", seed, err)
		}
		if s.Interrupted > 0 {
			interrupted++
		} else if len(s.Stages) > 1 {
			staged++
		}
	}
	if interrupted == 0 || staged < 4*interrupted {
		t.Errorf("%d updates were ordered and %d interrupted; want some of each, and far more ordered", staged, interrupted)
	}
}

func TestSimpleUpdatesTakeTheFewestWrites(t *testing.T) {
	o := load(t, "fat-tree:128,radix=16")
	next := o.sound(rand.New(rand.NewPCG(1, 1)))
	holed := next.Clone()
	holed.Set(3, 70, topo.NoRoute)
	for name, c := range map[string]struct {
		old            *topo.Tables
		stages, writes int
	}{
		"from nothing":      {nil, 1, o.Switches * next.Blocks()},
		"from empty tables": {topo.NewTables(o.Fabric, 0), 1, o.Switches * next.Blocks()},
		"from a hole":       {holed, 1, 1},
		"from itself":       {next, 0, 0},
	} {
		s, err := new(verify.Verifier).Update(o.Fabric, o.lids, c.old, next)
		if err != nil {
			t.Fatal(err)
		}
		writes := 0
		for _, stage := range s.Stages {
			writes += len(stage)
		}
		if len(s.Stages) != c.stages || writes != c.writes {
			t.Errorf("%s: %d writes in %d stages, want %d in %d", name, writes, len(s.Stages), c.writes, c.stages)
		}
	}
}

func TestUnknownBlocksAreEmptiedFirst(t *testing.T) {
	o := load(t, "mesh:3,hosts=1")
	next := o.sound(rand.New(rand.NewPCG(1, 1)))
	old := next.Clone()
	old.Forget(1, 0)
	s, err := new(verify.Verifier).Update(o.Fabric, o.lids, old, next)
	if err != nil {
		t.Fatal(err)
	}
	if first := s.Stages[0]; len(first) != 1 || first[0].Switch != 1 || !topo.IsEmpty(first[0].Ports) {
		t.Errorf("the first stage is %+v", first)
	}
}

func TestGivingUpTheSearchMakesNoLoop(t *testing.T) {
	worse := 0
	for seed := range uint64(40) {
		rng := rand.New(rand.NewPCG(seed, 5))
		o := randomOracle(t, rng)
		old, next := o.sound(rng), o.sound(rng)
		patient, err := new(verify.Verifier).Update(o.Fabric, o.lids, old, next)
		if err != nil {
			t.Fatal(err)
		}
		hasty, err := verify.Impatient(1+rng.IntN(50)).Update(o.Fabric, o.lids, old, next)
		if err == nil {
			err = o.replay(rng, old, next, hasty)
		}
		if err != nil {
			t.Fatalf("seed %d: %v", seed, err)
		}
		if hasty.Interrupted > patient.Interrupted {
			worse++
		}
	}
	if worse == 0 {
		t.Error("the limit was never reached")
	}
}
