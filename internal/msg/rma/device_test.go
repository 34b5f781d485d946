package rma

import (
	"bytes"
	"flag"
	"fmt"
	"testing"

	"github.com/weft/weft/internal/msg/comm"
	"github.com/weft/weft/internal/msg/datatype"
	"github.com/weft/weft/internal/msg/info"
	"github.com/weft/weft/internal/msg/jobtest"
	"github.com/weft/weft/internal/msg/reduce"
	"github.com/weft/weft/internal/sys"
)

var haveVerbs = flag.Bool("verbs", false, "run the tests that need an RDMA device")

func needVerbs(t *testing.T) {
	if !*haveVerbs {
		t.Skip("test/cluster runs it with -verbs, in a guest that has a device")
	}
}

func TestRDMAAccessesAgreeWithAModel(t *testing.T) {
	needVerbs(t)
	for _, from := range []string{"1M", "10K"} {
		memory, model := make([]byte, modelBytes), make([]byte, modelBytes)
		runJob(t, 2, jobtest.Settings{Tunables: []string{"transports", "verbs", "verbs_rdma_from", from}}, func(world *comm.Comm) {
			w := must(New(world, over(memory[:modelBytes*world.Rank()])))
			if world.Rank() == 0 {
				accessAtRandom(w, model, 0)
			}
			if must(w.Free()); world.Rank() == 1 && !bytes.Equal(memory, model) {
				panic("the window differs from its model")
			}
		})
	}
}

// The target holds its engine's lock throughout, so nothing of it can serve a call.
func TestRDMANeedsNothingOfItsTarget(t *testing.T) {
	needVerbs(t)
	const ranks, rounds = 4, 40
	held, done := make(chan bool), make(chan bool)
	runJob(t, 4, jobtest.Settings{HostOf: func(rank int) int { return rank / 2 }}, func(world *comm.Comm) {
		spec := Spec{Flavor: Allocated, Part: Part{Size: 8 * (1 + ranks), Unit: 8}, Zero: true, Hints: new(info.Info)}
		check(spec.Hints.Set("acc_single_intrinsic", "true"))
		w, me := must(New(world, spec)), int64(world.Rank())
		check(w.LockAll(NoCheck))
		access := func(kind Kind, at, value int64) {
			cells := []int64{value, 0}
			a := Access{Kind: kind, Origin: bufferOf(cells, 1, datatype.Int64), Disp: at, Count: 1, Type: datatype.Int64}
			if kind == GetAccumulate {
				a.Op, a.Result = reduce.Sum, bufferOf(cells[1:], 1, datatype.Int64)
			}
			check(w.Do(&a))
			check(w.Flush(0, AtTarget))
		}
		access(GetAccumulate, 0, 1) // which connects
		if check(world.Barrier()); me == 0 {
			w.engine.Lock()
			close(held)
			for range ranks - 1 {
				<-done
			}
			w.engine.Unlock()
		} else {
			<-held
			for range rounds {
				access(GetAccumulate, 0, 1)
			}
			access(Put, me, me)
			done <- true
		}
		check(w.UnlockAll())
		if got := fmt.Sprint(sys.Slice[int64](w.Own().Base, ranks)); me == 0 && got != fmt.Sprint([]int{ranks + (ranks-1)*rounds, 1, 2, 3}) {
			panic("the window holds " + got)
		}
		must(w.Free())
	})
}
