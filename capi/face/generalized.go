package face

import (
	"cmp"
	"slices"
	"sync"
	"sync/atomic"
	"unsafe"

	"github.com/weft/weft/internal/msg/comm"
	"github.com/weft/weft/internal/msg/errs"
	"github.com/weft/weft/internal/sys"
)

// generalized is a request that the program carries out itself. Its functions run
// outside every lock, since they call MPI.
type generalized struct {
	*comm.Generalized
	handle                     handle
	query, free, cancel, state uintptr
	// Of completed and freed, whichever comes second releases the request.
	steps atomic.Uint32
}

const (
	completedStep = 1 << iota
	freedStep
)

var (
	generalizedRequests sync.Map     // by handle
	generalizedCount    atomic.Int64 // spares other programs the lookups
)

// generalizedOf returns nil for any other request.
func generalizedOf(h handle) *generalized {
	if generalizedCount.Load() == 0 {
		return nil
	}
	found, _ := generalizedRequests.Load(h)
	g, _ := found.(*generalized)
	return g
}

func grequestStart(query, free, cancel, state uintptr) (handle, error) {
	operation, request, err := process.Self.StartGeneralized()
	if err == nil {
		generalizedCount.Add(1)
		generalizedRequests.Store(handle(request), &generalized{Generalized: operation, handle: handle(request), query: query, free: free, cancel: cancel, state: state})
	}
	return handle(request), err
}

func grequestComplete(h handle) error {
	g := generalizedOf(h)
	if g == nil {
		return errs.New(errs.Request, "request %#x is no generalized request, or has been completed and freed", h)
	}
	// The step comes first, because another thread's wait may return at once.
	before := g.steps.Or(completedStep)
	if err := g.Complete(nil); err != nil || before != freedStep {
		return err
	}
	return g.release()
}

func (g *generalized) call(s signature, function, argument uintptr) error {
	if function == 0 {
		return nil
	}
	if code := callbackOf(s).call(function, g.state, argument); code != MPI_SUCCESS {
		return programsCode(code)
	}
	return nil
}

func (g *generalized) release() error {
	generalizedRequests.Delete(g.handle)
	generalizedCount.Add(-1)
	return g.call(returnsCode, g.free, 0)
}

// abandon follows MPI_Request_free.
func (g *generalized) abandon() error {
	if g.steps.Or(freedStep) == completedStep {
		return g.release()
	}
	return nil
}

func (g *generalized) withdraw() error {
	return g.call(returnsCode, g.cancel, uintptr(g.steps.Load()&completedStep))
}

// outcome asks the program for a completed request's status, and unless the request
// is kept releases it.
func (g *generalized) outcome(keep bool) (comm.Status, error) {
	s := new(status)
	s.empty()
	err := g.call(query, g.query, sys.HeapAddress(unsafe.Pointer(s)))
	if !keep {
		err = cmp.Or(g.release(), err)
	}
	return comm.Status{Source: s.source, Tag: s.tag, Bytes: s.bytes, Cancelled: s.cancelled != 0}, err
}

// completeGeneralized is complete for a list that may have generalized requests.
// It holds the reports back until the engine's lock is released.
func (c *call) completeGeneralized(list []handle, how comm.Completion, report func(int, comm.Status, error)) (bool, error) {
	type finding struct {
		index  int
		result comm.Status
		err    error
	}
	var findings []finding
	before := slices.Clone(list)
	done, err := c.completePlain(list, how, func(i int, result comm.Status, err error) {
		findings = append(findings, finding{i, result, err})
	})
	for _, f := range findings {
		if g := generalizedOf(before[f.index]); g != nil && f.err == nil {
			f.result, f.err = g.outcome(how&comm.Keep != 0)
		}
		report(f.index, f.result, f.err)
	}
	return done, err
}
