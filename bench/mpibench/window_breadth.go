package main

import (
	"context"
	"math"
	"sync/atomic"
	"time"
	"unsafe"

	"github.com/weft/weft/mpi"
)

// The cases of windows.h. Rank 0 is the origin and rank 1 the target, unless a case says
// that all ranks take part.

// onBothWindows returns a case on an allocated window, and its twin on the program's own memory.
func onBothWindows(name string, locked bool, step func(*job, int), ops int, sizes ...int) []benchmark {
	setup := func(own bool) func(*job) {
		return func(j *job) {
			j.doubles = openWindow[float64](j, own, locked)
			j.layout = mpi.Strided[float64](j.n, 1, 2)
			j.origin, _ = j.world.Group().Include((j.rank + j.size - 1) % j.size)
			j.target, _ = j.world.Group().Include(j.next())
		}
	}
	return []benchmark{{name, setup(false), step, ops, true, sizes}, {name + "-own", setup(true), step, ops, true, sizes}}
}

// onIntegerWindows is onBothWindows for locked windows of integers.
func onIntegerWindows(name string, step func(*job, int), sizes ...int) []benchmark {
	setup := func(own bool) func(*job) { return func(j *job) { j.window = openWindow[int64](j, own, true) } }
	return []benchmark{{name, setup(false), step, 1, true, sizes}, {name + "-own", setup(true), step, 1, true, sizes}}
}

func forAllRanks(cases []benchmark) []benchmark {
	for i := range cases {
		cases[i].pair = false
	}
	return cases
}

func makeWindow[T any](j *job, own bool, room int) (w *mpi.Window[T]) {
	if own {
		w, _ = mpi.NewWindow(j.world, as[T](j.recv, room))
	} else {
		w, _ = mpi.AllocateWindow[T](j.world, room)
	}
	return w
}

func openWindow[T any](j *job, own, locked bool) *mpi.Window[T] {
	room := 2*j.n + 512
	w := makeWindow[T](j, own, room)
	j.cleanup(func() { _ = w.Free() })
	clear(w.Local())
	fill(j.send[:room], 1)
	if _ = j.world.Barrier(); locked {
		_ = w.LockAll()
		j.cleanup(func() { _ = w.UnlockAll() })
	}
	return w
}

// flushAndCheck completes an access. Now and then it reads back the last element that changed.
func (j *job) flushAndCheck(i, cell int, want float64) {
	if _ = j.doubles.Flush(1); i%64 == 0 {
		j.checkCell(cell, want)
	}
}

func (j *job) checkCell(cell int, want float64) {
	back := j.send[len(j.send)-1:]
	back[0] = -1
	_ = j.doubles.Get(back, 1, cell)
	_ = j.doubles.Flush(1)
	check(back[0] == want)
}

func putBlock(j *job, i int) {
	if j.rank == 0 {
		j.send[j.n-1] = float64(i)
		_ = j.doubles.Put(j.out(), 1, 0)
		j.flushAndCheck(i, j.n-1, float64(i))
	}
}

func getBlock(j *job, i int) {
	if j.rank == 0 {
		j.send[j.n-1] = float64(i + 1)
		_ = j.doubles.Get(j.out(), 1, 0)
		_ = j.doubles.Flush(1)
		check(j.send[j.n-1] == 0)
	}
}

func putStrided(j *job, i int) {
	if j.rank == 0 {
		j.send[j.n-1] = float64(i)
		_ = mpi.Whole(j.out()).Put(j.doubles, 1, 0, j.layout)
		j.flushAndCheck(i, 2*j.n-2, float64(i))
	}
}

func putMany(j *job, i int) {
	if j.rank == 0 {
		j.send[0] = float64(i)
		for k := range rateWindow {
			_ = j.doubles.Put(j.send[:1], 1, k)
		}
		j.flushAndCheck(i, rateWindow-1, float64(i))
	}
}

func accumulate(j *job, i int) {
	if j.rank == 0 {
		_ = j.doubles.Accumulate(j.out(), 1, 0, mpi.Sum[float64]())
		j.flushAndCheck(i, j.n-1, float64(i+1))
	}
}

func accumulateStrided(j *job, i int) {
	if j.rank == 0 {
		_ = mpi.Whole(j.out()).Accumulate(j.doubles, 1, 0, j.layout, mpi.Sum[float64]())
		j.flushAndCheck(i, 2*j.n-2, float64(i+1))
	}
}

func accumulateIntegers(j *job, i int) {
	if j.rank == 0 {
		values := as[int64](j.send, j.n)
		values[j.n-1] = int64(i)
		_ = j.window.Accumulate(values, 1, 0, mpi.Max[int64]())
		if _ = j.window.Flush(1); i%64 == 0 {
			_ = j.window.Get(j.cells[:1], 1, j.n-1)
			_ = j.window.Flush(1)
			check(j.cells[0] == int64(i))
		}
	}
}

func replace(j *job, i int) {
	if j.rank == 0 {
		j.send[j.n-1] = float64(i)
		_ = j.doubles.Accumulate(j.out(), 1, 0, mpi.Replace[float64]())
		j.flushAndCheck(i, j.n-1, float64(i))
	}
}

func getAccumulate(j *job, i int) {
	if j.rank == 0 {
		old := j.send[j.n : 2*j.n]
		_ = j.doubles.GetAccumulate(j.out(), old, 1, 0, mpi.Sum[float64]())
		_ = j.doubles.Flush(1)
		check(old[0] == float64(i) && old[j.n-1] == float64(i))
	}
}

func compareSwap(j *job, i int) {
	if j.rank == 0 {
		old, _ := j.window.CompareAndSwap(int64(i), int64(i+1), 1, 0)
		_ = j.window.Flush(1)
		check(old == int64(i))
	}
}

func getRequest(j *job, i int) {
	if j.rank == 0 {
		j.send[0] = float64(i + 1)
		j.requests[0], _ = j.doubles.Rget(j.send[:1], 1, 0)
		_, _ = j.requests[0].Wait(context.Background())
		check(j.send[0] == 0)
	}
}

// All ranks add to one counter.
func counter(j *job, i int) {
	old, _ := j.window.FetchAndOp(1, 1, 0, mpi.Sum[int64]())
	_ = j.window.Flush(1)
	check(old >= int64(i))
}

// The target makes no call until the origin has put, flushed and said so.
func putToBusy(j *job, i int) {
	if j.rank == 0 {
		for k := range rateWindow {
			j.send[0] = float64(i + 1)
			_ = j.doubles.Put(j.send[:1], 1, k)
			_ = j.doubles.Flush(1)
		}
		recv[byte](j, nil)
		return
	}
	last := (*uint64)(unsafe.Pointer(&j.doubles.Local()[rateWindow-1]))
	for start := hostTime(); atomic.LoadUint64(last) != math.Float64bits(float64(i+1)); {
		if hostTime()-start > time.Millisecond {
			_, _, _ = mpi.Iprobe[byte](j.world, 0, 9)
		}
	}
	send[byte](j, nil)
}

func lockPut(j *job, i int) {
	if j.rank == 0 {
		j.send[0] = float64(i)
		_ = j.doubles.Lock(1)
		if _ = j.doubles.Put(j.send[:1], 1, 0); i%1024 == 0 {
			j.checkCell(1, 0)
		}
		_ = j.doubles.Unlock(1)
	}
}

func lockAllGet(j *job, i int) {
	if j.rank == 0 {
		j.send[0] = float64(i + 1)
		_ = j.doubles.LockAll()
		_ = j.doubles.Get(j.send[:1], 1, 0)
		_ = j.doubles.UnlockAll()
		check(j.send[0] == 0)
	}
}

// All ranks put to the next, from here on.
func (j *job) next() int { return (j.rank + 1) % j.size }

func (j *job) putAndFence(i int) {
	half := i % 2 * j.n
	j.send[j.n-1] = float64(i + 1)
	_ = j.doubles.Put(j.out(), j.next(), half)
	_ = j.doubles.Fence()
	check(j.doubles.Local()[half+j.n-1] == float64(i+1))
}

func fence(j *job, i int) {
	if i == 0 {
		_ = j.doubles.Fence()
	}
	j.putAndFence(i)
}

// life returns the step that is a window's whole life.
func life(own bool) func(*job, int) {
	return func(j *job, i int) {
		j.doubles = makeWindow[float64](j, own, 2*j.n)
		_ = j.doubles.Fence()
		j.putAndFence(i)
		_ = j.doubles.Free()
	}
}

func postStart(j *job, i int) {
	j.send[0] = float64(i + 1)
	_ = j.doubles.Post(j.origin)
	_ = j.doubles.Start(j.target)
	_ = j.doubles.Put(j.send[:1], j.next(), 0)
	_ = j.doubles.Complete()
	_ = j.doubles.Wait()
	check(j.doubles.Local()[0] == j.send[0])
}
