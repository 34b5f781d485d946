package mpi_test

import (
	"context"
	"runtime"
	"slices"
	"testing"
	"time"
	"unsafe"

	"github.com/weft/weft/mpi"
	"github.com/weft/weft/mpi/mpitest"
)

//go:noinline
func growStack(depth int) byte {
	var frame [1024]byte
	if frame[depth%len(frame)] = 1; depth == 0 {
		runtime.GC()
		return 0
	}
	return growStack(depth-1) + frame[1]
}

func TestBuffersSurviveStackGrowth(t *testing.T) {
	mpitest.Run(t, 2, func(t *testing.T, world *mpi.Comm) {
		var got, sum [4]int // would be on the stack, if the compiler had its way
		r := []mpi.Request{must(mpi.Irecv(world, got[:], 1-world.Rank(), 0)), {}}
		if sum[3] = 5; world.Rank() == 0 {
			r[1] = must(mpi.Iallreduce(world, sum[:], sum[:], mpi.Sum[int]()))
		}
		growStack(2000)
		ok(t, mpi.Send(world, []int{1, 2, 3, 4}, 1-world.Rank(), 0))
		if world.Rank() == 1 {
			r[1] = must(mpi.Iallreduce(world, sum[:], sum[:], mpi.Sum[int]()))
		}
		ok(t, mpi.WaitAll(t.Context(), r))
		same(t, "the buffers", [2][4]int{got, sum}, [2][4]int{{1, 2, 3, 4}, {3: 10}})
	})
}

func TestBuffersLiveExactlyAsLongAsTheirOperations(t *testing.T) {
	const n = 50000
	mpitest.Run(t, 2, func(t *testing.T, world *mpi.Comm) {
		freed := make(chan struct{}, 4)
		forgotten := func() []int {
			buf := ramp(n, 0)
			runtime.AddCleanup(&buf[0], func(struct{}) { freed <- struct{}{} }, struct{}{})
			return buf
		}
		sync := must(world.Dup())
		if world.Rank() == 1 {
			ok(t, sync.Barrier())
			got, _, err := mpi.RecvSlice[int](world, 0, 0)
			ok(t, err)
			ok(t, mpi.Send(world, got, 0, 0))
			parts := [][]int{nil, make([]int, n)}
			r := must(mpi.Ialltoallv(world, [][]int{got, nil}, [][]int{parts[1], nil}))
			must(r.Wait(t.Context()))
			same(t, "the data's survival", slices.Equal(got, ramp(n, 0)) && slices.Equal(parts[1], got), true)
			return
		}
		requests := []mpi.Request{
			must(mpi.Isend(world, forgotten(), 1, 0, mpi.Synchronous)),
			must(mpi.Irecv(world, forgotten(), 1, 0)),
			must(mpi.Ialltoallv(world, [][]int{nil, forgotten()}, [][]int{nil, forgotten()})),
		}
		for range 5 {
			runtime.GC()
			runtime.KeepAlive(slices.Repeat([]int{-1}, n))
		}
		same(t, "the number freed too early", len(freed), 0)
		ok(t, sync.Barrier())
		ok(t, mpi.WaitAll(t.Context(), requests))
		for deadline := time.Now().Add(20 * time.Second); len(freed) < cap(freed) && time.Now().Before(deadline); time.Sleep(time.Millisecond) {
			runtime.GC()
		}
		same(t, "the number freed in the end", len(freed), cap(freed))
	})
}

func TestPaddingAndBlankFieldsAreLeftAlone(t *testing.T) {
	type sparse struct {
		a int8
		_ [3]int16
		b int32
	}
	mpitest.Run(t, 1, func(t *testing.T, world *mpi.Comm) {
		raw := slices.Repeat([]uint32{0xffffffff}, 3*40)
		got := unsafe.Slice((*sparse)(unsafe.Pointer(&raw[0])), 40)
		must(mpi.Sendrecv(world, make([]byte, 5*40), 0, 0, got, 0, 0))
		same(t, "the memory", raw, slices.Repeat([]uint32{0xffffff00, 0xffffffff, 0}, 40))
	})
}

func TestSmallMessagesAllocateNothing(t *testing.T) {
	if raceDetector {
		t.Skip("pools drop their contents under the race detector")
	}
	const runs = 300
	mpitest.Run(t, 2, func(t *testing.T, world *mpi.Comm) {
		ctx, cancel := context.WithCancel(t.Context())
		defer cancel()
		peer, out, in, structs := 1-world.Rank(), make([]float64, 2), make([]float64, 4), make([]padded, 1)
		parts, requests := [][]float64{in[:2], in[2:]}, make([]mpi.Request, 2)
		persistent := []mpi.Request{must(mpi.RecvInit(world, in, peer, 1)), must(mpi.SendInit(world, out, peer, 1))}
		round := func() {
			ok(t, mpi.Send(world, structs, peer, 0))
			must(mpi.Recv(world, structs, peer, 0))
			ok(t, mpi.SendValue(world, 1, peer, 0))
			_, _, err := mpi.RecvValue[int](world, peer, 0)
			ok(t, err)
			must(mpi.Sendrecv(world, out, peer, 0, in, peer, 0))
			requests[0], requests[1] = must(mpi.Irecv(world, in, peer, 0)), must(mpi.Isend(world, out, peer, 0, mpi.Synchronous))
			must(requests[1].Wait(context.Background()))
			must(mpi.WaitAny(context.Background(), requests))
			ok(t, mpi.StartAll(persistent))
			ok(t, mpi.WaitAll(context.Background(), persistent))
			requests[0] = must(mpi.Isend(world, out, mpi.ProcNull, 0))
			must(requests[0].Wait(ctx))
			ok(t, world.Barrier())
			ok(t, mpi.Bcast(world, out, 0))
			ok(t, mpi.Allgather(world, out, in))
			ok(t, mpi.Allgatherv(world, out, parts))
			ok(t, mpi.Alltoall(world, out, in[:2]))
			must(mpi.AllreduceValue(world, 1.0, mpi.Sum[float64]()))
		}
		if world.Rank() == 0 { // it counts both ranks' allocations
			same(t, "the allocations in a round", testing.AllocsPerRun(runs, round), 0)
			return
		}
		for range runs + 1 {
			round()
		}
	})
}
