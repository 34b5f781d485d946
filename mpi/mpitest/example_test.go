package mpitest_test

import (
	"testing"

	"github.com/weft/weft/mpi"
	"github.com/weft/weft/mpi/mpitest"
)

// An example gets no *testing.T, so a test lends it one.
var running *testing.T

func TestExampleRun(t *testing.T) {
	running = t
	ExampleRun()
}

// Four ranks pass their numbers round a ring.
func ExampleRun() {
	t := running // the test function's argument
	mpitest.Run(t, 4, func(t *testing.T, world *mpi.Comm) {
		right, left := (world.Rank()+1)%4, (world.Rank()+3)%4
		token := []int{world.Rank()}
		if _, err := mpi.Sendrecv(world, token, right, 0, token, left, 0); err != nil {
			t.Fatal(err)
		}
		if token[0] != left {
			t.Errorf("got %d from rank %d", token[0], left)
		}
	})
}
