package comm

import (
	"github.com/weft/weft/internal/msg/datatype"
	"github.com/weft/weft/internal/msg/engine"
)

// Token is the answer of a hot twin. Besides the constants it may be a Request,
// which the twin has started and which the full path must pass to Process.Finish.
//
// Twins leave every error to the full path. They keep nothing alive: see Process.Outlive.
type Token uint32

const (
	// Done says that the call has finished, and well.
	Done Token = iota
	// Declined says that nothing was done, and the full path must make the call.
	Declined
	// Unfinished says that the full path must call Comm.Resume.
	Unfinished
	// Operate says that the caller must apply its operator to Comm.Operands, and then call
	// Comm.TryResume. Or it may treat this as Unfinished.
	Operate
)

// Outlive keeps a datatype that the program has freed alive while sends and receives
// that twins started still use it. Their collectives take only memory without gaps.
func (p *Process) Outlive(t *datatype.Type) {
	p.engine.Lock()
	defer p.engine.Unlock()
	p.engine.Outlive(t)
}

// tryAwait waits for a Plain request with the lock held. If it reports false it has
// released the lock, and the full path must take over.
func (p *Process) tryAwait(r *engine.Request) bool {
	var w engine.Waiter
	for r.Pending() {
		if !p.spin(&w) {
			return false
		}
	}
	if unusual(r) {
		p.engine.Unlock()
		return false
	}
	return true
}

// unusual reports whether only the full path can deal with a request.
func unusual(r *engine.Request) bool { return !r.Plain() || r.Truncated() || r.Failed() }

// tryFinish waits for a started request, unless it is nil, retires it and releases
// the lock.
func (p *Process) tryFinish(r *engine.Request, status *Status) Token {
	e := p.engine
	if r == nil {
		e.Unlock()
		return Declined
	}
	if id := r.ID(); !p.tryAwait(r) {
		return Token(id)
	}
	if status != nil {
		*status = r.Result()
	}
	e.Retire(r)
	e.Unlock()
	return Done
}

// tryLeave releases the lock, and names a request unless it is nil.
func tryLeave(e *engine.Engine, r *engine.Request) (id Request) {
	if r != nil {
		id = r.ID()
	}
	e.Unlock()
	return id
}
