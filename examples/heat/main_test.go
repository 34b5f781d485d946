package main

import (
	"math"
	"testing"

	"github.com/weft/weft/mpi"
	"github.com/weft/weft/mpi/mpitest"
)

// Four such plates, each hot on another edge, add up to one that is hot all over.
// So once it has settled, the mean is a quarter of that.
func TestThePlateSettlesAtAQuarter(t *testing.T) {
	for _, size := range []int{1, 2, 6, 9} {
		mpitest.Run(t, size, func(t *testing.T, world *mpi.Comm) {
			mean, change, err := solve(world, 7, 400)
			if err != nil || math.Abs(mean-hot/4) > 1e-9 || change > 1e-9 {
				t.Errorf("mean %v, change %v, error %v", mean, change, err)
			}
		})
	}
}
