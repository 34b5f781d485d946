package rma

import (
	"fmt"
	"math/rand/v2"
	"runtime"
	"sync/atomic"
	"testing"

	"github.com/weft/weft/internal/msg/comm"
	"github.com/weft/weft/internal/msg/datatype"
	"github.com/weft/weft/internal/msg/reduce"
	"github.com/weft/weft/internal/sys"
)

// mixed returns a window in which the odd ranks reach rank 0 as they would from another
// host, and the even ones directly. Rank 1's own memory keeps the window guarded.
func mixed(world *comm.Comm, size int64) *Window {
	spec := over(make([]byte, size))
	if world.Rank() == 0 {
		e := world.Process().Engine()
		e.Lock()
		spec.Base, spec.Keep = must(e.Allocate(size, 8)), nil
		e.Unlock()
		clear(sys.Slice[byte](spec.Base, int(size)))
	}
	w, base := must(New(world, spec)), []uintptr{spec.Base}
	check(world.Run(&comm.Collective{Kind: comm.Bcast, Recv: bufferOf(base, 1, datatype.Uint64)}))
	if t := &w.targets[0]; world.Rank()%2 == 1 {
		t.base, t.direct, t.control = base[0], false, 0
	}
	return w
}

func TestLocksExcludeNearAndFarOrigins(t *testing.T) {
	var holders atomic.Int32 // shared ones count 1, and an exclusive one 100
	runJob(t, 6, nil, func(world *comm.Comm) {
		w, random := mixed(world, 8), rand.New(rand.NewPCG(1, uint64(world.Rank())))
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
		must(w.Free())
	})
}

func TestUpdatesAreAtomicForNearAndFarOrigins(t *testing.T) {
	const ranks, rounds, cells = 4, 500, 2048
	runJob(t, ranks, nil, func(world *comm.Comm) {
		w, ones := mixed(world, 8*cells), make([]int64, cells)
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
		must(w.Free())
	})
}
