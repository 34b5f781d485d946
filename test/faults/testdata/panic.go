// A goroutine of one rank panics.
//
// run: -n 3 {}
// status: 2
// > weft: rank 2 (panic) exited with status 2 without finalizing
// > weft:   process ... on ...: panic: runtime error: index out of range [2] with length 2
// > weft:   stack:
// > weft:     main.pick ({index})
// > weft:   last calls, latest first:
// > weft:     mpi.AllreduceValue at {sum}
// > weft:     mpi.Send at {send}
// > weft:     mpi.Comm.Barrier at {barrier}
// > weft: 2 other ranks were stopped
package main

import "github.com/weft/weft/mpi"

func pick(values []int, i int, picked chan int) {
	picked <- values[i] // @index
}

func main() {
	mpi.Main(func(world *mpi.Comm) error {
		_ = world.Barrier()                                  // @barrier
		_ = mpi.Send(world, []int{1}, mpi.ProcNull, 0)       // @send
		n, _ := mpi.AllreduceValue(world, 2, mpi.Max[int]()) // @sum
		picked := make(chan int)
		go pick(make([]int, n), world.Rank(), picked)
		<-picked
		return world.Barrier()
	})
}
