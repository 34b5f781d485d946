package mpi_test

import (
	"errors"
	"testing"

	"github.com/weft/weft/mpi"
	"github.com/weft/weft/mpi/mpitest"
)

// Losses need processes, and are tested in test/faults.
func TestAgreeRevokeAndShrink(t *testing.T) {
	mpitest.Run(t, 3, func(t *testing.T, world *mpi.Comm) {
		flag := 4 | world.Rank()
		request, _ := world.Iagree(&flag)
		if _, err := request.Wait(t.Context()); err != nil || flag != 4 || world.Failed().Size()+world.AckFailed().Size() != 0 {
			t.Errorf("agreed on %d, with %v", flag, err)
		}
		if world.Rank() == 2 {
			_ = world.Revoke()
		}
		if _, err := mpi.Recv(world, []int{0}, 2, 0); !errors.Is(err, mpi.ErrRevoked) || !world.Revoked() {
			t.Errorf("got %v", err)
		}
		if living, err := world.Shrink(); err != nil || living.Compare(world) != mpi.Congruent || living.Revoked() {
			t.Errorf("got %v", err)
		}
	})
}
