package face

import (
	"sync/atomic"

	"github.com/weft/weft/capi/trampoline"
	"github.com/weft/weft/internal/msg/trail"
	"github.com/weft/weft/internal/sys"
)

// Entry numbers of front/trail.c.
const (
	entryTrail   = -10
	entryAccount = -11
)

// tracing mirrors the structure of front/trail.h.
type tracing struct {
	names, trailBytes uintptr
	trail, file       uintptr
	account           atomic.Uintptr
	trampoline        atomic.Uintptr
}

var (
	traced    *tracing
	timesheet *trail.Meter
)

func startTrail(words uintptr) {
	t := trail.Process()
	if traced = sys.At[tracing](words); traced.trailBytes != trail.FrontBytes {
		endJob(MPI_ERR_INTERN, "libweft.so and the library beside it come from different builds")
	}
	traced.trail, traced.file = t.ServeC()
	t.SetNames(trail.MPI, traced.names)
}

// frontTrampoline is where the front looks for the trampoline. If calls are timed, that is
// not on its fast path.
func frontTrampoline() *atomic.Uintptr {
	if timesheet = trail.Process().Meter(); timesheet == nil {
		return &front.trampoline
	}
	front.twins = servingTwins()
	traced.account.Store(trampoline.Code(tryAccount))
	return &traced.trampoline
}

type accountWords struct {
	call       trail.Call
	start, end uint64
}

// tryAccount leaves a new site to account, since its library may have just been loaded. Hot.
func tryAccount(w *accountWords) token {
	if timesheet.Account(w.call, w.start, w.end) {
		w.start = 0
		return declined
	}
	return finished
}

func account(words uintptr) {
	if w := sys.At[accountWords](words); w.start == 0 || tryAccount(w) == declined {
		trail.Process().Cover(w.call)
	}
}
