package comm

import (
	"errors"
	"fmt"
	"sync"
	"testing"
	"time"
	"unsafe"

	hostmap "github.com/weft/weft/internal/job/pmi/layout"
	"github.com/weft/weft/internal/msg/datatype"
	"github.com/weft/weft/internal/param"
)

// settings are the tunables and CPUs of a test's job.
type settings struct {
	cpus     int
	hostOf   func(rank int) int // if there are several
	tunables []string           // names and values in turn
}

// variants must all give the same results.
var variants = map[string]settings{
	"roomy":      {cpus: 1 << 10, tunables: []string{"yield_when_idle", "true"}},
	"crowded":    {cpus: 1},
	"rendezvous": {cpus: 1, tunables: []string{"eager_limit", "0"}},
	"throttled":  {cpus: 1 << 10, tunables: []string{"unexpected_limit", "0", "yield_when_idle", "true"}},
	"hosts":      {cpus: 1, hostOf: func(rank int) int { return rank % 4 }},
	"racks":      {cpus: 1, hostOf: func(rank int) int { return rank / 5 }},
}

var plain = settings{cpus: 2}

func newJob(t testing.TB, size int, s settings) []*Process {
	t.Helper()
	params := param.Defaults()
	for i := 0; i < len(s.tunables); i += 2 {
		if err := params.Assign(s.tunables[i], s.tunables[i+1], "test"); err != nil {
			t.Fatal(err)
		}
	}
	hostOf := make([]int, size)
	for rank := range hostOf {
		if s.hostOf != nil {
			hostOf[rank] = s.hostOf(rank)
		}
	}
	hosts, _ := hostmap.New(hostOf)
	ranks, err := NewJobOn(hosts, s.cpus, params)
	if err != nil {
		t.Fatal(err)
	}
	return ranks
}

func runJob(t testing.TB, size int, s settings, body func(world *Comm) error) {
	t.Helper()
	runRanks(t, newJob(t, size, s), body)
}

func runRanks(t testing.TB, ranks []*Process, body func(world *Comm) error) {
	t.Helper()
	size := len(ranks)
	stop := func(reason error) {
		for _, p := range ranks {
			p.Stop(reason)
		}
	}
	watchdog := time.AfterFunc(2*time.Minute, func() { stop(errors.New("the job hung")) })
	defer watchdog.Stop()
	errAnother := errors.New("another rank failed")
	var all sync.WaitGroup
	for rank, p := range ranks {
		all.Go(func() {
			err := body(p.World)
			if err == nil {
				err = p.Finalize()
			}
			if err != nil && !errors.Is(err, errAnother) {
				t.Errorf("rank %d of %d: %v", rank, size, err)
				stop(errAnother)
			}
		})
	}
	all.Wait()
}

func eachVariant(t *testing.T, size int, body func(world *Comm) error) {
	for name, s := range variants {
		t.Run(fmt.Sprint(name, size), func(t *testing.T) { runJob(t, size, s, body) })
	}
}

func ints(values []int64) Buffer {
	return GoBuffer(unsafe.Pointer(unsafe.SliceData(values)), int64(len(values)), datatype.Int64)
}

func ramp(n int, from int64) []int64 {
	values := make([]int64, n)
	for i := range values {
		values[i] = from + int64(i)
	}
	return values
}
