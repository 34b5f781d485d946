// Package jobtest runs a test's ranks as goroutines. It does not import comm, whose own tests use it.
package jobtest

import (
	"errors"
	"fmt"
	"runtime/debug"
	"sync"
	"testing"
	"time"

	"github.com/weft/weft/internal/job/pmi/layout"
	"github.com/weft/weft/internal/param"
)

// Rank is a comm.Process.
type Rank interface {
	Stop(reason error)
	Finalize() error
}

// Settings describe a job.
type Settings struct {
	CPUs     int                // 1 unless given
	HostOf   func(rank int) int // if there are several
	Tunables []string           // names and values in turn
}

// New returns a job's ranks from comm.NewJobOn.
func New[R Rank](t testing.TB, newJob func(layout.Map, int, *param.Set) ([]R, error), size int, s Settings) []R {
	t.Helper()
	params := param.Defaults()
	for i := 0; i < len(s.Tunables); i += 2 {
		if err := params.Assign(s.Tunables[i], s.Tunables[i+1], "test"); err != nil {
			t.Fatal(err)
		}
	}
	hostOf := make([]int, size)
	for rank := range hostOf {
		if s.HostOf != nil {
			hostOf[rank] = s.HostOf(rank)
		}
	}
	hosts, _ := layout.New(hostOf)
	ranks, err := newJob(hosts, max(s.CPUs, 1), params)
	if err != nil {
		t.Fatal(err)
	}
	return ranks
}

var errAnother = errors.New("another rank failed")

// Run runs body at every rank, and then finalizes it. An error or a panic fails the test
// and stops the others, as does a hang.
func Run[R Rank](t testing.TB, ranks []R, body func(R) error) {
	t.Helper()
	stop := func(reason error) {
		for _, rank := range ranks {
			rank.Stop(reason)
		}
	}
	defer time.AfterFunc(2*time.Minute, func() { stop(errors.New("the job hung")) }).Stop()
	var all sync.WaitGroup
	for i, rank := range ranks {
		all.Go(func() {
			if err := live(rank, body); err != nil && !errors.Is(err, errAnother) {
				t.Errorf("rank %d of %d: %v", i, len(ranks), err)
				stop(errAnother)
			}
		})
	}
	all.Wait()
}

func live[R Rank](rank R, body func(R) error) (err error) {
	defer func() {
		switch thrown := recover().(type) {
		case nil:
		case error:
			err = fmt.Errorf("%w\n%s", thrown, debug.Stack())
		default:
			err = fmt.Errorf("%v\n%s", thrown, debug.Stack())
		}
	}()
	if err := body(rank); err != nil {
		return err
	}
	return rank.Finalize()
}
