package mpitest_test

import (
	"os"
	"os/exec"
	"regexp"
	"testing"
	"time"

	"github.com/weft/weft/mpi"
	"github.com/weft/weft/mpi/mpitest"
)

// The test runs itself again, to watch a job's test fail. Rank 1 is stuck in MPI, or outside it.
func TestADeadlockFailsTheTest(t *testing.T) {
	if where := os.Getenv("MPITEST_STUCK"); where != "" {
		mpitest.Run(t, 2, func(_ *testing.T, world *mpi.Comm) {
			if where == "outside" && world.Rank() == 1 {
				select {}
			}
			_, _ = mpi.Recv(world, []int{0}, 1-world.Rank(), 4)
		})
		return
	}
	const first = `deadlock: no rank can ever go on\s+rank 0 waits in mpi.Recv at deadlock_test.go:\d+\s+for a message from rank 1 with tag 4 on MPI_COMM_WORLD\s+`
	for where, second := range map[string]string{"inside": "rank 1 waits in mpi.Recv", "outside": "rank 1 waits outside MPI"} {
		t.Run(where, func(t *testing.T) {
			t.Parallel()
			cmd := exec.Command(os.Args[0], "-test.run", "^TestADeadlockFailsTheTest$", "-test.timeout", "2m")
			cmd.Env = append(os.Environ(), "MPITEST_STUCK="+where)
			if output, err := cmd.CombinedOutput(); err == nil || !regexp.MustCompile(first+second).Match(output) {
				t.Errorf("it ended with %v:\n%s", err, output)
			}
		})
	}
}

// The test's own deadline does not count as a timer, but any before it does.
func TestATimerIsNoDeadlock(t *testing.T) {
	mpitest.Run(t, 2, func(t *testing.T, world *mpi.Comm) {
		time.AfterFunc(2*time.Second, func() { _ = mpi.SendValue(world, 1, 1-world.Rank(), 0) })
		if _, _, err := mpi.RecvValue[int](world, 1-world.Rank(), 0); err != nil {
			t.Error(err)
		}
	})
}
