// Two faults in Go: the operators differ, and before that the types do.
//
// run: -n 2 {}
// status: 1
// > weft: rank ...ranks disagree on the operator of mpi.AllreduceValue: rank 0 gives MPI_SUM and rank 1 gives MPI_MAX (collective call 1 on MPI_COMM_WORLD; rank 0 at {all}, rank 1 at {all})
//
// run: --check -n 2 {}
// status: 3
// > weft: rank 1...--check: datatypes do not match: rank 0 sends 1 x MPI_INT64_T by mpi.Send at {send}, and rank 1 receives 1 x MPI_DOUBLE by mpi.Recv at {receive}
package main

import "github.com/weft/weft/mpi"

func main() {
	mpi.Main(func(world *mpi.Comm) (err error) {
		op := mpi.Sum[int]()
		if world.Rank() == 0 {
			err = mpi.Send(world, []int{1}, 1, 0) // @send
		} else {
			op = mpi.Max[int]()
			_, err = mpi.Recv(world, []float64{0}, 0, 0) // @receive
		}
		if err == nil {
			_, err = mpi.AllreduceValue(world, 1, op) // @all
		}
		return err
	})
}
