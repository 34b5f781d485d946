package mpi

import (
	"context"
	"errors"

	"github.com/weft/weft/internal/msg/comm"
	"github.com/weft/weft/internal/msg/errs"
	"github.com/weft/weft/internal/msg/trail"
)

// A Status describes a message.
type Status struct {
	Source, Tag int
	Count       int  // of elements; Undefined if the message does not hold whole ones
	Cancelled   bool // the operation was withdrawn, and moved nothing
}

// status converts for a receive or a probe of elements e.
func (e *element) status(s comm.Status) Status {
	status := Status{Source: int(s.Source), Tag: int(s.Tag), Cancelled: s.Cancelled}
	if s.Bytes != 0 {
		count, whole := e.datatype.Count(s.Bytes)
		if status.Count = int(count); !whole {
			status.Count = Undefined
		}
	}
	return status
}

// received is status, and adds an error if the message held another type.
func (e *element) received(s comm.Status, err error) (Status, error) {
	status := e.status(s)
	if err == nil && status.Count == Undefined {
		err = errs.New(errs.Type, "the message from rank %d with tag %d has %d bytes, which are not whole elements of type %v", s.Source, s.Tag, s.Bytes, e.goType)
	}
	return status, err
}

// A Request is an operation that goes on after the call that started it. Until it
// completes, its buffers must not be written, nor its receive buffers read. They
// are kept alive.
//
// A request from a call whose name ends in Init is persistent: it is inactive until
// [Request.Start], is so again after each completion, and lives until [Request.Free].
// Any other is inactive for good once a wait or a test has seen it complete, like
// the zero Request. Waiting for an inactive request returns at once.
//
// A Request may be moved by assignment, but only one copy of it may be used.
type Request struct {
	// The compiler keeps a struct in registers only up to four fields and four words.
	comm     *Comm
	bytes    int64 // that a receive got
	envelope struct{ source, tag int32 }
	state
}

type state struct {
	id        comm.Request
	element   uint16 // the number of a receive's
	cancelled bool
	completed bool // since it was last started
}

// started returns the outcome of a call that makes a request.
func (c *Comm) started(call string, received uint16, id comm.Request, err error) (Request, error) {
	if err != nil {
		return Request{}, c.fail(call, err)
	}
	return Request{comm: c, state: state{id: id, element: received}}, nil
}

// Status describes the message that a completed receive got. For other operations
// only Cancelled has a meaning.
func (r *Request) Status() Status {
	s := comm.Status{Source: r.envelope.source, Tag: r.envelope.tag, Bytes: r.bytes, Cancelled: r.cancelled}
	return r.received().status(s)
}

// received is the element of a receive, and otherwise nil.
func (r *Request) received() *element {
	if r.element == 0 {
		return nil
	}
	return (*numbered.Load())[r.element]
}

func (r *Request) keep(s comm.Status) {
	r.envelope.source, r.envelope.tag, r.bytes, r.cancelled, r.completed = s.Source, s.Tag, s.Bytes, s.Cancelled, true
}

// record keeps the outcome of a request that has completed, and checks its size.
func (r *Request) record(s comm.Status, err error) error {
	if stillPending(err) {
		return err
	}
	if r.keep(s); r.element != 0 {
		_, err = r.received().received(s, err)
	}
	return err
}

// Wait waits for the operation to complete. If ctx ends first, it returns the cause
// and the request stays active: wait again, perhaps after [Request.Cancel].
func (r *Request) Wait(ctx context.Context) (Status, error) {
	if trail.Noted(r.comm.trail()) == 0 {
		defer r.comm.trail().Enter().Leave()
	}
	if r.id != 0 && !r.completed && ctx.Done() == nil {
		s, err := r.comm.process.Wait(&r.id)
		err = r.record(s, err)
		return r.Status(), r.comm.report("Wait", err)
	}
	_, err := r.complete(ctx, "Wait", comm.Block)
	return r.Status(), err
}

// Test reports whether the operation has completed, without waiting.
func (r *Request) Test() (done bool, err error) {
	if trail.Noted(r.comm.trail()) == 0 {
		defer r.comm.trail().Enter().Leave()
	}
	return r.complete(context.Background(), "Test", 0)
}

func (r *Request) complete(ctx context.Context, call string, how comm.Completion) (done bool, err error) {
	if r.id == 0 {
		return true, nil
	}
	ids := [...]comm.Request{r.id}
	var failure error
	done, err = r.comm.process.Complete(ctx, ids[:], comm.Any|how, func(_ int, s comm.Status, err error) {
		failure = r.record(s, err)
	})
	if r.id = ids[0]; err != nil {
		return false, r.comm.interrupted(ctx, call, err)
	}
	return done && !stillPending(failure), r.comm.report(call, failure)
}

func stillPending(err error) bool { return err != nil && errors.Is(err, ErrProcFailedPending) }

// interrupted is fail for a wait, whose context may have ended.
func (c *Comm) interrupted(ctx context.Context, call string, err error) error {
	if ctx.Err() != nil && errors.Is(err, context.Cause(ctx)) {
		return c.describe(call, err)
	}
	return c.fail(call, err)
}

func (r *Request) control(call string, do func(*comm.Process, comm.Request) error) error {
	if r.id == 0 {
		return r.comm.fail(call, errs.New(errs.Request, "the request is zero, completed or freed"))
	}
	return r.comm.report(call, do(r.comm.process.Process, r.id))
}

// Start starts an inactive persistent request.
func (r *Request) Start() error {
	if trail.Noted(r.comm.trail()) == 0 {
		defer r.comm.trail().Enter().Leave()
	}
	return r.start("Start")
}

func (r *Request) start(call string) error {
	r.completed = false
	return r.control(call, (*comm.Process).Start)
}

// Cancel asks for a send or a receive to be withdrawn. It must still be waited for,
// and its status then says whether it was.
func (r *Request) Cancel() error {
	defer r.comm.trail().Enter().Leave()
	if r.id == 0 {
		return nil
	}
	return r.control("Cancel", (*comm.Process).Cancel)
}

// Free releases a persistent request, or gives up on hearing of a send or a receive,
// which still completes.
func (r *Request) Free() error {
	defer r.comm.trail().Enter().Leave()
	if r.id == 0 {
		return nil
	}
	err := r.control("Free", (*comm.Process).FreeRequest)
	if err == nil {
		r.id = 0
	}
	return err
}
