package rma

import (
	"runtime"
	"unsafe"

	"github.com/weft/weft/internal/msg/comm"
	"github.com/weft/weft/internal/msg/datatype"
	"github.com/weft/weft/internal/msg/engine"
	"github.com/weft/weft/internal/msg/rma/remote"
)

// Do starts an access, which the end of its epoch or a flush completes.
func (w *Window) Do(a *Access) error {
	if w.checks != nil {
		_, _, _, err := w.startChecked(a)
		return err
	}
	_, _, err := w.start(a)
	return err
}

// Await is Do that returns once the access is complete at this rank.
func (w *Window) Await(a *Access) error {
	if w.checks != nil {
		id, err := w.Request(a)
		if err == nil {
			_, err = w.comm.Process().Finish(id)
		}
		return err
	}
	ticket, pending, err := w.start(a)
	if !pending {
		return err
	}
	w.engine.Lock()
	defer w.engine.Unlock()
	ticket.Linger()
	stopped := w.until(func() (done bool) {
		done, err = ticket.Done()
		return done
	})
	if stopped != nil {
		return stopped
	}
	return err
}

// Request is Do with a request, which completes when the access does at this rank.
func (w *Window) Request(a *Access) (comm.Request, error) {
	if w.checks == nil {
		return w.requestFor(w.start(a))
	}
	ticket, uses, pending, err := w.startChecked(a)
	id, err := w.requestFor(ticket, pending, err)
	if err == nil {
		w.engine.Lock()
		defer w.engine.Unlock()
		w.checks.Attach(id, uses...)
	}
	return id, err
}

func (w *Window) requestFor(ticket remote.Ticket, pending bool, err error) (comm.Request, error) {
	if err != nil {
		return 0, err
	}
	if pending && !w.endsAtOnce(ticket) {
		return w.comm.Process().Launch(w.comm.Context(), ticketTask{ticket}, false)
	}
	return w.comm.Completed(0)
}

func (w *Window) endsAtOnce(ticket remote.Ticket) bool {
	w.engine.Lock()
	defer w.engine.Unlock()
	return ticket.Linger()
}

// Completed is the full path of TryCompleted.
func (w *Window) Completed(fetchedFrom int) (comm.Request, error) {
	var ticket remote.Ticket
	t := w.at(fetchedFrom)
	pending := t != nil && !t.direct
	if pending {
		w.engine.Lock()
		ticket = w.port.Fetches(fetchedFrom)
		w.engine.Unlock()
	}
	return w.requestFor(ticket, pending, nil)
}

type ticketTask struct{ remote.Ticket }

func (ticketTask) Start() error { return nil }

func (t ticketTask) Advance(bool) (engine.Advance, error) {
	if done, err := t.Done(); done {
		return engine.Finished, err
	}
	return engine.Stalled, nil
}

func (ticketTask) Result() engine.Result {
	return engine.Result{Source: comm.AnySource, Tag: comm.AnyTag}
}

// start does an access, or leaves it pending with a ticket.
func (w *Window) start(a *Access) (ticket remote.Ticket, pending bool, err error) {
	defer runtime.KeepAlive(a)
	var p plan
	if f := w.describe(&p, a); f != sound {
		return ticket, false, w.explain(f, a)
	}
	t := p.target.Get()
	if t == nil {
		return ticket, false, nil
	}
	w.meter(a.Rank, &p)
	if p.Verb <= remote.Get && t.isOpen() {
		if w.copy(&p.Op); p.Verb == remote.Put || !w.tick() {
			return ticket, false, nil
		}
		return ticket, false, w.locked(w.fenceAndTick)
	}
	w.engine.Lock()
	defer w.engine.Unlock()
	if w.freed() {
		return ticket, false, errFreed
	}
	if err := w.lockLate(a.Rank); err != nil {
		return ticket, false, err
	}
	if p.Size > 0 {
		ticket, pending, err = w.issue(a, t, &p.Op)
	}
	if p.fetched > p.Size && err == nil {
		p.Verb, p.Kernel, p.From, p.Size = remote.Read, 0, p.Size, p.fetched
		ticket, pending, err = w.issue(a, t, &p.Op)
	}
	if err == nil && !pending {
		err = w.fenceAndTick()
	}
	return ticket, pending && err == nil, err
}

// issue is start for one operation. It needs the lock.
func (w *Window) issue(a *Access, t *target, o *remote.Op) (ticket remote.Ticket, pending bool, err error) {
	if w.intrinsic && o.Verb >= remote.Read && o.Width == 8 {
		return ticket, false, w.port.UpdateByDevice(a.Rank, o)
	}
	if !t.direct && a.Rank != w.comm.Rank() {
		if err := w.awaitCaughtUp(t); err != nil {
			return ticket, false, err
		}
		ticket, err = w.port.Start(a.Rank, o, &remote.Keep{
			Memory: [...]unsafe.Pointer{a.Origin.Keep, a.Result.Keep, a.Compare.Keep},
			Types:  [...]*datatype.Type{a.Origin.Type, a.Result.Type, a.Type},
		})
		return ticket, true, err
	}
	if !t.direct {
		if err := w.checkAttached(o); err != nil {
			return ticket, false, err
		}
	}
	if o.Verb <= remote.Get {
		w.copy(o)
		return ticket, false, nil
	}
	return ticket, false, w.update(t, o)
}

// checkAttached checks an operation on this rank's own part of a dynamic window.
func (w *Window) checkAttached(o *remote.Op) error {
	for runs := range o.Target.Runs(o.From, o.Size-o.From) {
		if addr, stray := w.port.Exposed.Stray(&runs); stray {
			return remote.ErrStray(w.comm.Rank(), addr, runs.Length)
		}
	}
	return nil
}

// copy does a put or a get on memory that is mapped here. Hot.
func (w *Window) copy(o *remote.Op) {
	if o.Verb == remote.Get {
		w.engine.BeforeLoad()
	}
	if o.Copy(); o.Verb == remote.Put {
		w.engine.Stored()
	}
}
