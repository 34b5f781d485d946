package main

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/weft/weft/mpi"
	"github.com/weft/weft/mpi/mpitest"
)

func TestTheRunsJoinUpSorted(t *testing.T) {
	for _, size := range []int{1, 3, 8} {
		mpitest.Run(t, size, func(t *testing.T, world *mpi.Comm) {
			world.SetErrorHandler(mpi.AbortOnError)
			for _, c := range []struct{ keys, distinct int }{{0, 1}, {world.Rank() % 2, 9}, {500, 3}, {5000, 1 << 30}} {
				keys, random := make([]int, c.keys), rand.New(rand.NewPCG(uint64(world.Rank()), 0))
				for i := range keys {
					keys[i] = random.IntN(c.distinct)
				}
				before, _ := mpi.AllgatherSlice(world, keys)
				run, _ := sort(world, keys)
				after, _ := mpi.AllgatherSlice(world, run)
				if !slices.Equal(slices.Concat(after...), slices.Sorted(slices.Values(slices.Concat(before...)))) {
					t.Errorf("%+v is not sorted", c)
				}
				if c.keys == 5000 && len(run) > 6000 {
					t.Errorf("this rank holds %d keys", len(run))
				}
			}
		})
	}
}
