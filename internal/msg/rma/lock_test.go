package rma

import (
	"fmt"
	"math/rand/v2"
	"runtime"
	"sync/atomic"
	"testing"

	"github.com/weft/weft/internal/msg/comm"
	"github.com/weft/weft/internal/msg/datatype"
	"github.com/weft/weft/internal/msg/jobtest"
	"github.com/weft/weft/internal/msg/reduce"
	"github.com/weft/weft/internal/sys"
)

// onTwoHosts runs a job with a window, in which the first half of the ranks reach rank 0
// directly and the rest through the network.
func onTwoHosts(t *testing.T, ranks int, size int64, body func(world *comm.Comm, w *Window)) {
	hostOf := func(rank int) int { return 2 * rank / ranks }
	runJob(t, ranks, jobtest.Settings{HostOf: hostOf}, func(world *comm.Comm) {
		w := must(New(world, Spec{Flavor: Allocated, Part: Part{Size: size, Unit: 1}, Zero: true}))
		if w.targets[0].direct != (hostOf(world.Rank()) == 0) {
			panic("the ranks are not on two hosts")
		}
		body(world, w)
		must(w.Free())
	})
}

func TestLocksExcludeNearAndFarOrigins(t *testing.T) {
	var holders atomic.Int32 // shared ones count 1, and an exclusive one 100
	onTwoHosts(t, 6, 8, func(world *comm.Comm, w *Window) {
		random := rand.New(rand.NewPCG(1, uint64(world.Rank())))
		if world.Rank() == 0 {
			// Both counts are about to wrap.
			c := w.own().control.Get()
			c.asked.Store(1<<64 - 1<<38 - 50)
			c.released.Store(c.asked.Load())
		}
		check(world.Barrier())
		for range 200 {
			kind, weight := SharedLock, int32(1)
			if random.IntN(2) == 0 {
				kind, weight = Exclusive, 100
			}
			if !w.TryLock(kind, 0, 0) {
				check(w.Lock(kind, 0, 0))
			}
			if now := holders.Add(weight); now > 100 {
				panic(fmt.Sprint("the holders weigh ", now))
			}
			runtime.Gosched()
			holders.Add(-weight)
			switch w.TryUnlock(0) {
			case comm.Declined:
				check(w.Unlock(0))
			case comm.Unfinished:
				check(w.ResumeUnlock(0))
			}
		}
	})
}

func TestUpdatesAreAtomicForNearAndFarOrigins(t *testing.T) {
	const ranks, rounds, cells = 4, 500, 2048
	onTwoHosts(t, ranks, 8*cells, func(world *comm.Comm, w *Window) {
		ones := make([]int64, cells)
		for i := range ones {
			ones[i] = 1
		}
		check(w.LockAll(0))
		for i := range int64(rounds) {
			count := 1 + i%2*(cells-1)
			check(w.Do(&Access{Kind: Accumulate, Op: reduce.Sum, Origin: bufferOf(ones, count, datatype.Int64), Count: count, Type: datatype.Int64}))
			check(w.Flush(0, AtTarget))
		}
		check(w.UnlockAll())
		check(world.Barrier())
		if sums := sys.Slice[int64](w.Own().Base, cells); world.Rank() == 0 && (sums[0] != ranks*rounds || sums[cells-1] != ranks*rounds/2) {
			panic(fmt.Sprint("the sums are ", sums[0], " and ", sums[cells-1]))
		}
	})
}
