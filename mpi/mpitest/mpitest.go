// Package mpitest runs the ranks of a job inside go test, with no launcher.
package mpitest

import (
	"errors"
	"fmt"
	"runtime/debug"
	"testing"

	"github.com/weft/weft/internal/msg/comm"
	"github.com/weft/weft/mpi"
)

var errRankEnded = errors.New("a rank's test failed, was skipped or was not selected")

// Run runs body once for each of size ranks, all at the same time, and returns when
// they have ended. Each is a subtest, named like rank0, that must not call t.Parallel.
//
// Once a rank has ended by failing, panicking or being skipped, the calls of the
// others return [mpi.ErrAborted], so that none of them waits for ever. Ranks that are
// proven to be deadlocked fail the test with a report of who waits for whom.
func Run(t *testing.T, size int, body func(t *testing.T, world *mpi.Comm)) {
	t.Helper()
	err := mpi.Local(size, func(world *mpi.Comm) error {
		if deadline, ok := t.Deadline(); ok {
			comm.Unwrap(world).Process().SetHorizon(deadline)
		}
		returned := false
		passed := t.Run(fmt.Sprint("rank", world.Rank()), func(t *testing.T) {
			defer func() {
				if value := recover(); value != nil {
					t.Errorf("panic: %v\n%s", value, debug.Stack())
				}
			}()
			body(t, world)
			returned = true
		})
		if !passed || !returned {
			return errRankEnded
		}
		return nil
	})
	if err != nil && !errors.Is(err, errRankEnded) {
		t.Error(err)
	}
}
