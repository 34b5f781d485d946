package comm

import (
	"github.com/weft/weft/internal/msg/engine"
	"github.com/weft/weft/internal/msg/errs"
)

// Request names an operation by an index and a generation, in 1<<22 to 1<<31.
// The null request is 0.
type Request = engine.ID

// Status describes a received message. For any other operation, and for a null or
// inactive request, its Source is AnySource and its Tag AnyTag.
type Status = engine.Result

var emptyStatus = Status{Source: AnySource, Tag: AnyTag}

// RequestError is an error of a request or a claimed message, with the
// communicator whose handler should hear of it. That is nil if the request has none.
type RequestError struct {
	Comm *Comm
	Err  error
}

func (e *RequestError) Error() string { return e.Err.Error() }

func (e *RequestError) Unwrap() error { return e.Err }

func (p *Process) blame(r *engine.Request, err error) error {
	if r == nil {
		return err
	}
	return &RequestError{p.owner(r.Context()), err}
}

func (p *Process) lookup(id Request) (*engine.Request, error) {
	if r := p.engine.Lookup(id); r != nil {
		return r, nil
	}
	if id == 0 {
		return nil, errs.New(errs.Request, "the request is null")
	}
	return nil, errs.New(errs.Request, "request %#x has been completed or freed already, or is not a request", uint32(id))
}

// outcome describes a request that is not pending.
func (p *Process) outcome(r *engine.Request) (Status, error) {
	if p.checks != nil {
		p.checks.conclude(r)
	}
	status, err := p.engine.Outcome(r)
	if r.Truncated() {
		sent, room := r.Sizes()
		err = errs.New(errs.Truncate, "the message from rank %d with tag %d has %d bytes, and the buffer holds %d", status.Source, status.Tag, sent, room)
	}
	if err != nil {
		err = p.blame(r, err)
	}
	return status, err
}

// collect is outcome, and retires the request.
func (p *Process) collect(r *engine.Request) (Status, error) {
	status, err := p.outcome(r)
	p.engine.RetireAny(r)
	return status, err
}

// finish waits for a request and collects it.
func (p *Process) finish(r *engine.Request) (Status, error) {
	if r.Pending() {
		if err := p.await(r); err != nil {
			return emptyStatus, err
		} else if r.Pending() {
			return emptyStatus, p.withdrawStalled(r)
		}
	}
	return p.collect(r)
}

// launch makes a request of a task, and starts it unless it is persistent.
func (p *Process) launch(context uint64, task engine.Task, persistent bool) (Request, error) {
	p.engine.Lock()
	defer p.engine.Unlock()
	return p.launchLocked(context, task, persistent)
}

func (p *Process) launchLocked(context uint64, task engine.Task, persistent bool) (Request, error) {
	e := p.engine
	r := e.NewTask(context, task)
	if r == nil {
		return 0, e.Refusal()
	}
	if persistent {
		r.Persist()
	} else if err := e.StartAny(r); err != nil {
		e.RetireAny(r)
		return 0, err
	}
	if p.checks != nil {
		p.checks.track(r.ID())
	}
	return r.ID(), nil
}

// withRequest calls fn with the lock held, and blames the request for its error.
func (p *Process) withRequest(id Request, fn func(*engine.Request) error) error {
	p.engine.Lock()
	defer p.engine.Unlock()
	r, err := p.lookup(id)
	if err != nil {
		return err
	}
	if err = fn(r); err != nil {
		return p.blame(r, err)
	}
	return nil
}

// Refuse blames an error in a call's other arguments on its request.
func (p *Process) Refuse(id Request, err error) error {
	return p.withRequest(id, func(*engine.Request) error { return err })
}

// Start starts an inactive persistent request.
func (p *Process) Start(id Request) error {
	return p.withRequest(id, func(r *engine.Request) error {
		switch {
		case !r.Persistent():
			return errs.New(errs.Request, "the request is not persistent")
		case !r.Inactive():
			return errs.New(errs.Request, "the request is still active; wait for it before starting it again")
		case p.engine.Err() != nil:
			return p.engine.Err()
		}
		if p.checks != nil {
			p.checks.begin(r)
		}
		return p.engine.StartAny(r)
	})
}

// Cancel asks for a send or a receive to be withdrawn. The request must still be
// completed, and its status says whether it was.
func (p *Process) Cancel(id Request) error {
	return p.withRequest(id, func(r *engine.Request) error {
		if p.engine.Task(r) != nil && r.Pending() {
			return errs.New(errs.Request, "only a plain send or receive can be cancelled, not a collective, a send-receive, a partitioned operation or a flush")
		}
		if r.Transfers() {
			p.engine.Poll() // a probe may have promised it a message that is still in its ring
		}
		p.engine.Cancel(r)
		return nil
	})
}

// FreeRequest frees a request. A send or receive that is active still completes.
func (p *Process) FreeRequest(id Request) error {
	return p.withRequest(id, func(r *engine.Request) error {
		task, bound := p.engine.Task(r), r.Light()
		switch task.(type) {
		case *runner, *partitionedSend, *partitionedReceive:
			bound = true
		}
		if bound && !r.Inactive() {
			return errs.New(errs.Request, "an active collective or partitioned operation cannot be freed; wait for it")
		}
		if v, ok := task.(*partitionedReceive); ok {
			v.release()
		}
		if p.checks != nil {
			if err := p.checks.release(r); err != nil {
				return err
			}
		}
		p.engine.Free(r)
		return nil
	})
}
