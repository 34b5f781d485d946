package mpi_test

import (
	"math"
	"os"
	"os/exec"
	"runtime"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/weft/weft/mpi"
	"github.com/weft/weft/mpi/mpitest"
)

// opened is a window of any flavor, with this rank's elements and where each rank's start.
type opened[T any] struct {
	*mpi.Window[T]
	mine   []T
	starts []int
}

// onFlavors runs a job with a window of n elements a rank, for each flavor.
func onFlavors[T any](t *testing.T, size, n int, body func(t *testing.T, world *mpi.Comm, w opened[T])) {
	for _, flavor := range []string{"allocated", "shared", "own", "dynamic"} {
		t.Run(flavor, func(t *testing.T) {
			mpitest.Run(t, size, func(t *testing.T, world *mpi.Comm) {
				w, start := opened[T]{mine: make([]T, n)}, 0
				switch flavor {
				case "allocated":
					w.Window = must(mpi.AllocateWindow[T](world, n))
				case "shared":
					w.Window = must(mpi.AllocateSharedWindow[T](world, n))
				case "own":
					w.Window = must(mpi.NewWindow(world, w.mine))
				default:
					w.Window = must(mpi.NewDynamicWindow[T](world))
					start = must(w.Attach(w.mine))
				}
				if w.starts = must(mpi.AllgatherValue(world, start)); flavor != "dynamic" {
					w.mine = w.Local()
				}
				body(t, world, w)
				ok(t, w.Free())
			})
		})
	}
}

func TestWindowsCarryStructs(t *testing.T) {
	const n = 3000
	onFlavors(t, 3, n+1, func(t *testing.T, world *mpi.Comm, w opened[padded]) {
		next, previous := (world.Rank()+1)%3, (world.Rank()+2)%3
		ok(t, w.Fence(mpi.NoPrecede))
		ok(t, w.Put(paddedRamp(n, world.Rank()), next, w.starts[next]+1))
		ok(t, w.Put(paddedRamp(1, 0), mpi.ProcNull, 0))
		ok(t, w.Fence())
		same(t, "the rank's elements", w.mine, append([]padded{{}}, paddedRamp(n, previous)...))
		ok(t, w.Fence())
		var got [2]padded // would be on the stack, if the compiler had its way
		ok(t, w.Get(got[:], next, w.starts[next]+n-1))
		growStack(500)
		ok(t, w.Fence(mpi.NoSucceed))
		same(t, "what was got", got[:], paddedRamp(2, world.Rank()+n-2))
	})
}

func TestWindowWordsStayInsideAndInEpochs(t *testing.T) {
	mpitest.Run(t, 2, func(t *testing.T, world *mpi.Comm) {
		w, other, pair := must(mpi.AllocateWindow[int32](world, 5)), 1-world.Rank(), []int32{7, 8}
		fails(t, w.Put(pair, other, 0), mpi.ErrSync)
		ok(t, w.Fence())
		ok(t, w.Put(pair, other, 3))
		fails(t, w.Put(pair, other, 4), mpi.ErrRange)
		fails(t, w.Put(pair, other, -1), mpi.ErrRange)
		fails(t, w.Put(pair, 2, 0), mpi.ErrRank)
		ok(t, w.Fence())
		same(t, "the elements", w.Local(), []int32{0, 0, 0, 7, 8})
		ok(t, w.Free())
		fails(t, w.Put(pair, other, 0), mpi.ErrWindow)

		counters, sum := must(mpi.AllocateWindow[int64](world, 2)), mpi.Sum[int64]()
		ok(t, counters.Lock(other))
		for i := range int64(3) {
			same(t, "the count", must(counters.FetchAndOp(5, other, 1, sum)), 5*i)
		}
		fails(t, errorOf(counters.FetchAndOp(5, other, 2, sum)), mpi.ErrRange)
		fails(t, errorOf(counters.FetchAndOp(5, 2, 0, sum)), mpi.ErrRank)
		ok(t, counters.Unlock(other))
		fails(t, errorOf(counters.FetchAndOp(5, other, 1, sum)), mpi.ErrSync)
		ok(t, counters.Free())
	})
}

func TestWindowEpochsOfPartners(t *testing.T) {
	onFlavors(t, 3, 1, func(t *testing.T, world *mpi.Comm, w opened[int]) {
		for round := 1; round <= 4; round++ {
			if world.Rank() > 0 {
				ok(t, w.Start(must(w.Group().Include(0))))
				ok(t, w.Accumulate([]int{world.Rank()}, 0, w.starts[0], mpi.Sum[int]()))
				ok(t, w.Complete())
				continue
			}
			if ok(t, w.Post(must(w.Group().Exclude(0)))); round%2 == 0 {
				ok(t, w.Wait())
			} else {
				for !must(w.Test()) {
					runtime.Gosched()
				}
			}
			same(t, "the sum", w.mine[0], 3*round)
		}
	})
}

func TestWindowRequests(t *testing.T) {
	const n = 10000
	onFlavors(t, 2, n, func(t *testing.T, world *mpi.Comm, w opened[int]) {
		other, old, got := 1-world.Rank(), make([]int, n), make([]int, n)
		wait := func(r mpi.Request, err error) { ok(t, mpi.WaitAll(t.Context(), []mpi.Request{must(r, err)})) }
		ok(t, w.Lock(other))
		wait(w.Rput(ramp(n, 0), other, w.starts[other]))
		ok(t, w.Flush(other))
		wait(w.Raccumulate(ramp(n, 5), other, w.starts[other], mpi.Max[int]()))
		wait(w.RgetAccumulate(ramp(n, 9), old, other, w.starts[other], mpi.Replace[int]()))
		same(t, "the old values", old, ramp(n, 5))
		ok(t, w.GetAccumulate(nil, old, other, w.starts[other], mpi.NoOp[int]()))
		ok(t, w.FlushLocal(other))
		wait(w.Rget(got, other, w.starts[other]))
		same(t, "the new values", [][]int{old, got}, [][]int{ramp(n, 9), ramp(n, 9)})
		ok(t, w.Unlock(other))
	})
}

func testAtomics[T mpi.Integer](t *testing.T) {
	const ranks, goroutines, rounds = 3, 2, 20
	onFlavors(t, ranks, 2, func(t *testing.T, world *mpi.Comm, w opened[T]) {
		var all sync.WaitGroup
		ok(t, w.LockAll())
		for range goroutines {
			all.Go(func() {
				for range rounds {
					must(w.FetchAndOp(1, 0, w.starts[0], mpi.Sum[T]()))
					for expected, old := T(1), T(0); old != expected; {
						expected = old
						old = must(w.CompareAndSwap(expected, expected+1, 0, w.starts[0]+1))
					}
				}
			})
		}
		all.Wait()
		ok(t, w.FlushAll())
		ok(t, world.Barrier())
		for i := range 2 {
			same(t, "the count", must(w.FetchAndOp(0, 0, w.starts[0]+i, mpi.NoOp[T]())), ranks*goroutines*rounds)
		}
		ok(t, w.UnlockAll())
	})
}

func TestWindowAtomics(t *testing.T) {
	t.Run("int64", testAtomics[int64])
	t.Run("uint32", testAtomics[uint32])
	t.Run("int8", testAtomics[int8])
}

func TestWindowErrors(t *testing.T) {
	onFlavors(t, 2, 4, func(t *testing.T, world *mpi.Comm, w opened[float64]) {
		other, two := 1-world.Rank(), []float64{1, 2}
		fails(t, w.Put(two, other, w.starts[other]), mpi.ErrSync, "mpi.Window.Put", "no epoch")
		ok(t, w.LockShared(other))
		for _, index := range []int{w.starts[other] + 4, w.starts[other] - 1, math.MaxInt, math.MinInt} {
			err := w.Put(two, other, index)
			if err == nil {
				err = w.Flush(other)
			}
			fails(t, err, mpi.ErrRange)
			fails(t, errorOf(w.FetchAndOp(1, other, index, mpi.Sum[float64]())), mpi.ErrRange)
		}
		fails(t, w.Put(two, 2, 0), mpi.ErrRank, "0 to 1")
		fails(t, w.Accumulate(two, other, w.starts[other], mpi.NewOp(math.Max)), mpi.ErrOp, "predefined")
		fails(t, errorOf(w.FetchAndOp(1, other, w.starts[other], mpi.Op[float64]{})), mpi.ErrOp)
		fails(t, errorOf(w.CompareAndSwap(0, 1, other, w.starts[other])), mpi.ErrType, "integer")
		fails(t, w.GetAccumulate(two, two[:1], other, w.starts[other], mpi.Sum[float64]()), mpi.ErrCount)
		fails(t, w.Free(), mpi.ErrSync, "unlock")
		ok(t, w.Unlock(other))
		ok(t, world.Barrier())
		same(t, "the elements", w.mine, make([]float64, 4))
	})
	mpitest.Run(t, 2, func(t *testing.T, world *mpi.Comm) {
		fails(t, errorOf(mpi.AllocateWindow[*int](world, 1)), mpi.ErrType, "pointer")
		fails(t, errorOf(mpi.AllocateWindow[int](world, world.Rank()*math.MaxInt)), mpi.ErrNoMem)
		fails(t, errorOf(mpi.AllocateWindow[int](nil, 1)), mpi.ErrComm)
		fails(t, (*mpi.Window[int])(nil).Put(nil, 0, 0), mpi.ErrWindow)
		fails(t, new(mpi.Window[int]).Put(nil, 0, 0), mpi.ErrWindow)
		w := must(mpi.AllocateWindow[int](world, 1, mpi.Info{"same_size": "true"}))
		ok(t, w.SetInfo(mpi.Info{"no_locks": "true"}))
		same(t, "the hints", w.Info()["same_size"]+w.Info()["no_locks"], "truetrue")
		fails(t, errorOf(w.Attach(make([]int, 1))), mpi.ErrFlavor)
		ok(t, w.Fence())
		ok(t, w.Free())
		fails(t, w.Put([]int{1}, 0, 0), mpi.ErrWindow, "freed")
		fails(t, w.Free(), mpi.ErrWindow)
	})
}

func TestWindowsKeepTheirMemoryExactlyAsLongAsNeeded(t *testing.T) {
	const n = 50000
	mpitest.Run(t, 2, func(t *testing.T, world *mpi.Comm) {
		freed, other := make(chan struct{}, 3), 1-world.Rank()
		forgotten := func() []int {
			memory := ramp(n, 0)
			runtime.AddCleanup(&memory[0], func(struct{}) { freed <- struct{}{} }, struct{}{})
			return memory
		}
		dynamic := must(mpi.NewDynamicWindow[int](world))
		starts := must(mpi.AllgatherValue(world, must(dynamic.Attach(forgotten()))))
		own := must(mpi.NewWindow(world, forgotten()))
		ok(t, dynamic.Fence())
		ok(t, dynamic.Accumulate(forgotten(), other, starts[other], mpi.Max[int]()))
		growStack(100)
		ok(t, dynamic.Fence())
		for _, w := range []opened[int]{{Window: dynamic, starts: starts}, {Window: own, starts: []int{0, 0}}} {
			got := make([]int, n)
			ok(t, w.LockShared(other))
			ok(t, w.Get(got, other, w.starts[other]))
			ok(t, w.Unlock(other))
			same(t, "the elements", got, ramp(n, 0))
			same(t, "the window's memory has been collected", len(freed) > 1 && w.Window == dynamic, false)
			ok(t, w.Free())
		}
		for deadline := time.Now().Add(10 * time.Second); len(freed) < 3; runtime.GC() {
			same(t, "some memory is never collected", time.Now().After(deadline), false)
		}
		runtime.KeepAlive([]any{dynamic, own})
	})
}

// A change of the compiler's budget, or a few more words in window_inline.go, would undo it in silence.
func TestPutAndFlushAreInlined(t *testing.T) {
	said, err := exec.Command("go", "build", "-gcflags=-m", "-o", os.DevNull, "../bench/mpibench").CombinedOutput()
	ok(t, err)
	for _, name := range []string{"mpi.putWord", "rma.(*Window).HasWord", "rma.(*Window).Flushed"} {
		if !strings.Contains(string(said), "inlining call to "+name+"\n") {
			t.Errorf("%s is not inlined into a program", name)
		}
	}
}
