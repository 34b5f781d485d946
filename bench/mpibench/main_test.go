package main

import (
	"testing"

	"github.com/weft/weft/mpi"
	"github.com/weft/weft/mpi/mpitest"
)

// Each step panics on a wrong result.
func TestEveryCasePassesItsOwnChecks(t *testing.T) {
	for suite, ranks := range map[string]int{"core": 3, "breadth": 3, "windows": 2} {
		mpitest.Run(t, ranks, func(_ *testing.T, world *mpi.Comm) {
			j := newJob(world)
			for _, b := range suites[suite] {
				j.prepare(b, min(b.sizes[0], 1<<20))
				for i := 0; i < 3 && (!b.pair || j.rank < 2); i++ {
					b.step(j, i)
				}
				j.finish()
				_ = world.Barrier()
			}
		})
	}
}
