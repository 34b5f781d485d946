package main

import (
	"testing"

	"github.com/weft/weft/mpi"
	"github.com/weft/weft/mpi/mpitest"
)

// Each step panics on a wrong result.
func TestEveryCasePassesItsOwnChecks(t *testing.T) {
	mpitest.Run(t, 3, func(_ *testing.T, world *mpi.Comm) {
		j := newJob(world)
		for _, b := range benchmarks {
			j.prepare(b, b.sizes[0])
			for i := 0; i < 3 && (!b.pair || j.rank < 2); i++ {
				b.step(j, i)
			}
			j.freeWindow()
		}
	})
}
