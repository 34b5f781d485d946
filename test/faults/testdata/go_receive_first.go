// Each rank receives before it sends: directly, in goroutines that others wait for, with
// a context that nothing will cancel, or after stopping timers. Or one rank waits on a channel that nobody has.
//
// run: -n 2 {} plain
// status: 111
// > weft: deadlock: no rank can ever go on
// > weft: rank 0 waits in mpi.Recv at {recv}
// > weft:   for a message from rank 1 with tag 7 on MPI_COMM_WORLD
// > weft: rank 1 waits in mpi.Recv at {recv}
// > weft:   for a message from rank 0 with tag 7 on MPI_COMM_WORLD
// > weft: cycle of 2 ranks: 0 -> 1 -> 0
// only
//
// run: -n 5 -x GOMAXPROCS=1 --mca btl self,tcp {} goroutines
// status: 111
// > weft: each rank r of 0-4 waits in mpi.Recv at {recv}
// > weft:   for a message from rank r+1 with tag 7 on MPI_COMM_WORLD
// > weft: cycle of 5 ranks: 0 -> 1 -> 2 -> 3 -> 4 -> 0
//
// run: -n 2 {} context
// status: 111
// > weft: rank 0 waits in mpi.WaitAll at {wait}
// > weft:   for a message from rank 1 with tag 1 on MPI_COMM_WORLD
//
// run: -n 2 {} stopped
// status: 111
// never: runs on
//
// run: -n 2 {} channel
// status: 111
// > weft: rank 0 waits outside MPI, where threads or goroutines wait for each other
// > weft: rank 1 waits in mpi.Recv at {recv}
//
// run: -n 2 --mca hang_report_after 1s {} ticker
// until: runs on
// status: 143
// > weft: all ranks have been waiting for 1s, which may be a deadlock
// > weft: rank 0 waits in mpi.Recv at {recv}
// > weft: the job runs on, since rank 0 has a timer that is set
package main

import (
	"context"
	"os"
	"sync"
	"time"

	"github.com/weft/weft/mpi"
)

func receive(world *mpi.Comm) error {
	_, err := mpi.Recv(world, make([]int, 1), (world.Rank()+1)%world.Size(), 7) // @recv
	return err
}

func main() {
	mpi.Main(func(world *mpi.Comm) error {
		switch os.Args[1] {
		case "goroutines":
			var all sync.WaitGroup
			for range 20 {
				all.Go(func() { _ = receive(world) })
			}
			all.Wait()
		case "context":
			ctx, cancel := context.WithCancel(context.Background())
			defer cancel()
			request, _ := mpi.Irecv(world, make([]int, 1), 1-world.Rank(), 1)
			return mpi.WaitAll(ctx, []mpi.Request{request}) // @wait
		case "stopped":
			for range 3 {
				ctx, cancel := context.WithTimeout(context.Background(), time.Hour)
				request, _ := world.Ibarrier()
				_ = mpi.WaitAll(ctx, []mpi.Request{request})
				cancel()
			}
		case "channel":
			if world.Rank() == 0 {
				<-make(chan int)
			}
		case "ticker":
			go func() {
				for range time.Tick(time.Minute) {
				}
			}()
		}
		return receive(world)
	})
}
