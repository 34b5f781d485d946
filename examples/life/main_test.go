package main

import (
	"testing"

	"github.com/weft/weft/mpi"
	"github.com/weft/weft/mpi/mpitest"
)

// The start is the R-pentomino, in a corner, so it grows across every kind of border.
// On an endless board it has 121 cells after 100 steps.
func TestEveryLayoutPlaysTheSameGame(t *testing.T) {
	for _, size := range []int{1, 2, 6, 7} {
		mpitest.Run(t, size, func(t *testing.T, world *mpi.Comm) {
			if alive, err := play(world, 100); err != nil || alive != 121 {
				t.Errorf("%d cells are alive, error %v", alive, err)
			}
		})
	}
}
