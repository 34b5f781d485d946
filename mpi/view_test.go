package mpi_test

import (
	"context"
	"math"
	"path/filepath"
	"testing"
	"unsafe"

	"github.com/weft/weft/mpi"
	"github.com/weft/weft/mpi/mpitest"
)

func TestViewsPickTheSameElementsEverywhere(t *testing.T) {
	const n = 60
	name := filepath.Join(t.TempDir(), "data")
	for _, c := range []struct {
		layout mpi.Layout[padded]
		picks  []int
	}{
		{mpi.Strided[padded](3, 2, 29), []int{0, 1, 29, 30, 58, 59}},
		{mpi.Strided[padded](0, 2, 5), nil},
		{mpi.Subarray[padded]([]int{3, 4, 5}, []int{2, 1, 2}, []int{1, 3, 3}), []int{38, 39, 58, 59}},
		{mpi.Indexed[padded]([]int{2, 3, 59}), []int{2, 3, 59}},
		{mpi.Indexed[padded]([]int{0, 1, 7, 8, 9, 10, 57, 58, 59}), []int{0, 1, 7, 8, 9, 10, 57, 58, 59}},
		{mpi.Blocks[padded]([]int{2, 7, 99, 58}, []int{1, 3, 0, 2}), []int{2, 7, 8, 9, 58, 59}},
	} {
		source, packed, spread := paddedRamp(n, 1), make([]padded, len(c.picks)), make([]padded, n)
		for i, index := range c.picks {
			packed[i], spread[index] = source[index], source[index]
		}
		mpitest.Run(t, 2, func(t *testing.T, world *mpi.Comm) {
			other, from, ctx := 1-world.Rank(), c.layout.Of(source), context.Background()
			fills := func(what string, fill func(into mpi.View[padded])) {
				got := make([]padded, n)
				fill(c.layout.Of(got))
				same(t, what, got, spread)
			}
			send := must(from.Isend(world, other, 0))
			got, _, err := mpi.RecvSlice[padded](world, other, 0)
			ok(t, err)
			same(t, "a view as a slice", got, packed)
			must(send.Wait(ctx))
			fills("Recv", func(into mpi.View[padded]) {
				ok(t, from.Send(world, other, 0, mpi.Buffered))
				same(t, "the count", must(into.Recv(world, other, 0)).Count, from.Len())
			})
			fills("Sendrecv", func(into mpi.View[padded]) { must(mpi.Whole(packed).Sendrecv(world, other, 0, into, other, 0)) })
			fills("persistent requests", func(into mpi.View[padded]) {
				requests := []mpi.Request{must(into.RecvInit(world, other, 0)), must(from.SendInit(world, other, 0))}
				ok(t, mpi.StartAll(requests))
				ok(t, mpi.WaitAll(ctx, requests))
			})
			fills("Bcast", func(into mpi.View[padded]) {
				for root := range 2 {
					ok(t, []mpi.View[padded]{into, from}[other^root].Bcast(world, root))
				}
			})

			w := must(mpi.AllocateWindow[padded](world, n+1))
			ok(t, w.Fence())
			ok(t, from.Put(w, other, 1, c.layout))
			ok(t, w.Fence())
			same(t, "the window", w.Local()[1:], spread)
			fills("Get", func(into mpi.View[padded]) {
				ok(t, into.Get(w, other, 1, c.layout))
				ok(t, w.Fence())
			})
			ok(t, w.Free())

			f := must(mpi.OpenFile(world, name, scratchFile))
			ok(t, mpi.SetView(f, int64(world.Rank())*n*int64(unsafe.Sizeof(padded{})), c.layout))
			ok(t, from.WriteAll(f, mpi.At(0)))
			fills("Read", func(into mpi.View[padded]) { same(t, "the count", must(into.Read(f, mpi.At(0))), len(packed)) })
			ok(t, f.Close())
		})
	}
}

func TestViewsAccumulate(t *testing.T) {
	mpitest.Run(t, 3, func(t *testing.T, world *mpi.Comm) {
		w := must(mpi.AllocateWindow[int](world, 5))
		ok(t, w.Fence())
		ok(t, mpi.Indexed[int]([]int{2, 0}).Of([]int{1, 2, 3}).Accumulate(w, 0, 1, mpi.Strided[int](2, 1, 3), mpi.Sum[int]()))
		ok(t, mpi.Strided[int](2, 1, 2).Of([]int{1, 2, 3}).Accumulate(w, 0, 2, mpi.Layout[int]{}, mpi.Sum[int]()))
		fails(t, mpi.Whole([]int{1}).Put(w, 0, 0, mpi.Strided[int](2, 1, 3)), mpi.ErrCount)
		fails(t, mpi.Whole([]int{1, 2}).Put(w, 0, 2, mpi.Strided[int](2, 1, 3)), mpi.ErrRange)
		ok(t, w.Fence())
		if world.Rank() == 0 {
			same(t, "the window", w.Local(), []int{0, 9, 3, 9, 3})
		}
		ok(t, w.Free())
	})
}

func TestViewsStayInsideTheirSlices(t *testing.T) {
	mpitest.Run(t, 1, func(t *testing.T, world *mpi.Comm) {
		receive := func(l mpi.Layout[int]) error { return errorOf(l.Of(make([]int, 10, 99)).Irecv(world, 0, 0)) }
		fails(t, receive(mpi.Strided[int](2, 1, 10)), mpi.ErrCount, "index 10 of a slice of 10")
		fails(t, receive(mpi.Subarray[int]([]int{3, 4}, []int{1, 1}, []int{2, 2})), mpi.ErrCount)
		fails(t, receive(mpi.Indexed[int]([]int{10, 0})), mpi.ErrCount)
		for _, wrong := range []mpi.Layout[int]{
			mpi.Strided[int](2, 1, -1), mpi.Strided[int](math.MaxInt, 1, math.MaxInt), mpi.Indexed[int]([]int{-1}),
			mpi.Blocks[int]([]int{0}, nil), mpi.Blocks[int]([]int{-1}, []int{2}), mpi.Blocks[int]([]int{3}, []int{-1}), mpi.Blocks[int]([]int{math.MaxInt}, []int{1}),
			mpi.Indexed[int]([]int{math.MaxInt}), mpi.Subarray[int]([]int{4}, []int{2}, []int{3}), mpi.Subarray[int]([]int{4}, nil, nil),
		} {
			fails(t, wrong.Err(), mpi.ErrArg)
			fails(t, receive(wrong), mpi.ErrArg)
		}
		fails(t, mpi.Strided[string](1, 1, 1).Of([]string{""}).Send(world, 0, 0), mpi.ErrType)
		fails(t, mpi.Whole([]int{1}).Bcast(nil, 0), mpi.ErrComm)
	})
}
