package mpitest_test

import (
	"errors"
	"os"
	"os/exec"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/weft/weft/mpi"
	"github.com/weft/weft/mpi/mpitest"
)

func TestEveryRankRuns(t *testing.T) {
	var seen atomic.Int64
	mpitest.Run(t, 5, func(t *testing.T, world *mpi.Comm) {
		if err := world.Barrier(); err != nil || world.Size() != 5 {
			t.Errorf("size %d, %v", world.Size(), err)
		}
		seen.Add(1 << world.Rank())
	})
	if seen.Load() != 31 {
		t.Errorf("the ranks that ran are %b", seen.Load())
	}
}

// The test runs itself again, to watch a job's test fail.
func TestARankThatEndsEarlyReleasesTheOthers(t *testing.T) {
	endings := map[string]func(*testing.T, *mpi.Comm){
		"fatal": func(t *testing.T, _ *mpi.Comm) { t.Fatal("on purpose") },
		"error": func(t *testing.T, _ *mpi.Comm) { t.Error("on purpose") },
		"panic": func(*testing.T, *mpi.Comm) { panic("on purpose") },
		"abort": func(_ *testing.T, c *mpi.Comm) { c.Abort(1, errors.New("on purpose")) },
		"skip":  func(t *testing.T, _ *mpi.Comm) { t.Skip("on purpose") },
	}
	if end := endings[os.Getenv("MPITEST_ENDING")]; end != nil {
		mpitest.Run(t, 3, func(t *testing.T, world *mpi.Comm) {
			if world.Rank() == 1 {
				end(t, world)
			} else if _, _, err := mpi.RecvValue[int](world, 1, 0); errors.Is(err, mpi.ErrAborted) {
				t.Log("released")
			}
		})
		return
	}
	for name := range endings {
		again := exec.Command(os.Args[0], "-test.v", "-test.timeout=20s", "-test.run=^"+t.Name()+"$")
		again.Env = append(os.Environ(), "MPITEST_ENDING="+name)
		out, err := again.CombinedOutput()
		if text := string(out); (err == nil) != (name == "skip") || !strings.Contains(text, "on purpose") || strings.Count(text, "released") != 2 {
			t.Errorf("%s ended with %v and:\n%s", name, err, text)
		}
	}
}
