package comm

import (
	"context"
	"slices"

	"github.com/weft/weft/internal/msg/engine"
	"github.com/weft/weft/internal/msg/errs"
)

// until makes progress until ready, or without block just once. It needs the lock. If a
// report needs to know what it waits for, it calls explain, unless that is nil.
func (p *Process) until(ctx context.Context, block bool, explain func() any, ready func() bool) error {
	e := p.engine
	if ready() {
		return nil
	}
	if !block {
		err := e.Glance()
		ready()
		return err
	}
	// Most waits are short, and should not pay for watching the context.
	const unwatched = 64
	var w engine.Waiter
	for round := 0; ; round++ {
		if w.Asked() && w.Subject == nil && explain != nil {
			w.Subject = explain()
			_, w.Outside = w.Subject.(outsider)
		}
		if round == unwatched && ctx.Done() != nil {
			defer context.AfterFunc(ctx, e.Interrupt)()
		}
		if err := e.Idle(&w); err != nil || ready() {
			return err
		}
		if round >= unwatched && ctx.Err() != nil {
			return context.Cause(ctx)
		}
	}
}

// Wait waits for a request, and sets it to null unless it is persistent.
func (p *Process) Wait(id *Request) (Status, error) {
	if *id == 0 {
		return emptyStatus, nil
	}
	p.engine.Lock()
	defer p.engine.Unlock()
	r, err := p.lookup(*id)
	if err != nil {
		return emptyStatus, err
	}
	p.engine.Anticipate(r)
	if err := p.await(r); err != nil {
		return emptyStatus, err
	} else if r.Pending() {
		return emptyStatus, p.blame(r, p.stalled(r, errs.ProcFailedPending))
	}
	if !r.Persistent() {
		*id = 0
	}
	return p.collect(r)
}

// Finish is Wait for the request of a blocking call, which never stays pending.
func (p *Process) Finish(id Request) (Status, error) {
	p.engine.Lock()
	defer p.engine.Unlock()
	r, err := p.lookup(id)
	if err != nil {
		return emptyStatus, err
	}
	return p.finish(r)
}

// WaitEach is Wait for each request in turn, with a status for each, but leaves ids
// alone. It stops at one that is null or persistent or about which there is more to
// say, leaves that as it is, and returns its index or else len(ids).
func (p *Process) WaitEach(ids []Request, statuses []Status) (done int) {
	if p.checks != nil {
		return 0
	}
	e := p.engine
	e.Lock()
	defer e.Unlock()
	for {
		if done += e.Reap(ids[done:], statuses[done:]); done == len(ids) {
			return done
		}
		r := e.Lookup(ids[done])
		if r == nil || !p.awaited(r) {
			return done
		}
		if e.Anticipate(r); p.await(r) != nil {
			return done
		}
	}
}

// Completion says which requests Complete reports, and how. It is one of All, Any
// and Some, with any of the options after them.
type Completion uint8

const (
	// All reports every request, null and inactive ones too, once none is pending.
	All Completion = iota
	// Any reports one request that has completed.
	Any
	// Some reports every request that has completed.
	Some

	// Block waits until there is something to report.
	Block Completion = 1 << 2
	// Keep leaves the requests as they are, as MPI_Request_get_status does.
	Keep Completion = 1 << 3

	quorumMask = Block - 1
)

// Complete is every form of wait and test. For each request that it reports, in
// order, it calls report, which must not call this package, and sets the request
// to null unless it is persistent. Done is false if it must be called again; with
// Any or Some, done without a report means that no request is active.
//
// Its error is about the call as a whole: a stale request, the context's end, or
// the engine's. Then nothing was reported, and the requests stay as they were.
func (p *Process) Complete(ctx context.Context, ids []Request, how Completion, report func(index int, s Status, err error)) (done bool, err error) {
	e := p.engine
	e.Lock()
	defer e.Unlock()
	quorum, first := how&quorumMask, 0 // the first request to report
	for _, id := range ids {
		if id == 0 {
			continue
		}
		r, err := p.lookup(id)
		if err != nil {
			return false, err
		} else if quorum == Any && r.Ordinary() { // a stale one after it can wait for another call
			break
		}
	}
	if p.checks != nil && how&^Keep == All|Block {
		p.checks.commitAll(ids)
	}
	if quorum == Some {
		e.Progress() // so that what is all but complete is reported with the rest
	}
	settled, seen := 0, e.Completions()-1
	explain := func() any { return someRequests{slices.Clone(ids), quorum != All} }
	err = p.until(ctx, how&Block != 0, explain, func() bool {
		if seen == e.Completions() {
			return false
		}
		if seen = e.Completions(); quorum == All {
			settled = p.skipSettled(ids, settled)
			done = settled == len(ids)
		} else {
			first, done = p.firstSettled(ids)
		}
		return done
	})
	if err != nil || !done {
		return false, err
	}
	for i := first; i < len(ids); i++ {
		r := e.Lookup(ids[i])
		status, failure := emptyStatus, error(nil)
		switch {
		case r != nil && r.Ordinary():
			if status = r.Result(); p.checks != nil {
				p.checks.conclude(r)
			}
		case r == nil && ids[i] != 0: // it stood in the list twice
			_, failure = p.lookup(ids[i])
		case r != nil && r.Pending() && !p.awaited(r):
			failure, r = p.blame(r, p.stalled(r, errs.ProcFailedPending)), nil // it stays as it is
		case r == nil || r.Inactive() || r.Pending():
			if quorum != All {
				continue
			}
		default:
			status, failure = p.outcome(r)
		}
		if r != nil && how&Keep == 0 {
			if !r.Persistent() {
				ids[i] = 0
			}
			e.RetireAny(r)
		}
		if report(i, status, failure); quorum == Any {
			break
		}
	}
	return true, nil
}

// skipSettled returns the first pending request from an index on, or len(ids).
func (p *Process) skipSettled(ids []Request, from int) int {
	for ; from < len(ids); from++ {
		if r := p.engine.Lookup(ids[from]); r != nil && p.awaited(r) {
			break
		}
	}
	return from
}

// firstSettled returns the first request that has completed, or len(ids) if none is active.
func (p *Process) firstSettled(ids []Request) (first int, found bool) {
	pending := false
	for i, id := range ids {
		if id == 0 {
			continue
		}
		if r := p.engine.Lookup(id); r != nil && !r.Inactive() {
			if !p.awaited(r) {
				return i, true
			}
			pending = true
		}
	}
	return len(ids), !pending
}
