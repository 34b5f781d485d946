package comm

import (
	"fmt"
	"testing"
	"unsafe"

	"github.com/weft/weft/internal/msg/datatype"
	"github.com/weft/weft/internal/msg/jobtest"
)

type settings = jobtest.Settings

// variants must all give the same results.
var variants = map[string]settings{
	"roomy":      {CPUs: 1 << 10, Tunables: []string{"yield_when_idle", "true"}},
	"crowded":    {CPUs: 1},
	"rendezvous": {CPUs: 1, Tunables: []string{"eager_limit", "0"}},
	"throttled":  {CPUs: 1 << 10, Tunables: []string{"unexpected_limit", "0", "yield_when_idle", "true"}},
	"hosts":      {CPUs: 1, HostOf: func(rank int) int { return rank % 4 }},
	"racks":      {CPUs: 1, HostOf: func(rank int) int { return rank / 5 }},
}

var plain = settings{CPUs: 2}

func newJob(t testing.TB, size int, s settings) []*Process {
	t.Helper()
	return jobtest.New(t, NewJobOn, size, s)
}

func runJob(t testing.TB, size int, s settings, body func(world *Comm) error) {
	t.Helper()
	runRanks(t, newJob(t, size, s), body)
}

func runRanks(t testing.TB, ranks []*Process, body func(world *Comm) error) {
	t.Helper()
	jobtest.Run(t, ranks, func(p *Process) error { return body(p.World) })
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
