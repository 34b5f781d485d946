package mpitest_test

import (
	"testing"

	"github.com/weft/weft/mpi"
	"github.com/weft/weft/mpi/mpitest"
)

func TestRing(t *testing.T) {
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

// A test of four ranks in a ring.
func Example() {
	// go test runs TestRing, above.
}
