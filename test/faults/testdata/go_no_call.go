// Every rank waits for a goroutine that was never started, so that none is in MPI.
//
// run: -n 2 {}
// status: 111
// > weft: deadlock: no rank can ever go on
// > weft: ranks 0-1 wait outside MPI, where threads or goroutines wait for each other
// only
package main

import (
	"sync"

	"github.com/weft/weft/mpi"
)

func main() {
	mpi.Main(func(world *mpi.Comm) error {
		var workers sync.WaitGroup
		workers.Add(1)
		workers.Wait()
		return world.Barrier()
	})
}
