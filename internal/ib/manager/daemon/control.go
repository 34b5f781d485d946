package daemon

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/weft/weft/internal/ib/mad"
	"github.com/weft/weft/internal/ib/manager/api"
	"github.com/weft/weft/internal/ib/manager/settings"
	"github.com/weft/weft/internal/ib/manager/sm"
	"github.com/weft/weft/internal/ib/manager/subnet"
)

// The exported methods of daemon are safe to call from any goroutine.

// status is the manager as the loop last saw it.
type status struct {
	Own        mad.SMInfo // its GUID, priority and role
	Leader     mad.SMInfo // whom a standby polls
	LeaderName string
	Trouble    string // why it has brought no subnet up
	Sweeping   bool
	Counters   sm.Counters // since the process began
	Policy     *sm.Policy
	Snapshot   *subnet.Snapshot // nil unless it is master
	Turn       time.Time        // stands still if the loop hangs
}

// Status returns the manager's state.
func (d *daemon) Status() status {
	d.watching.Lock()
	defer d.watching.Unlock()
	return d.seen
}

// Snapshot returns the subnet, or nil unless the manager is master and has brought it up.
func (d *daemon) Snapshot() *subnet.Snapshot { return d.Status().Snapshot }

// show updates the status, and answers the orders that have had their effect.
func (d *daemon) show() {
	m := d.manager
	seen := status{
		Own: m.Info(), Trouble: m.Trouble(), Sweeping: !m.Idle(), Counters: d.earlier.Plus(m.Counters()),
		Policy: d.current.policy, Snapshot: d.snapshot, Turn: time.Now(),
	}
	seen.LeaderName, seen.Leader = m.Leader()
	d.watching.Lock()
	d.seen, d.shownAt = seen, d.now
	d.watching.Unlock()
	d.waiting = slices.DeleteFunc(d.waiting, func(o order) bool {
		switch {
		case seen.Own.State != mad.SMMaster && o.event.Policy != nil:
			o.done <- nil // it applies when this manager takes over
		case seen.Own.State != mad.SMMaster:
			o.done <- errNotMaster
		case d.earlier.Sweeps+m.Finished() <= o.sweeps:
			return false
		case seen.Trouble != "":
			o.done <- errors.New(seen.Trouble)
		default:
			o.done <- nil
		}
		return true
	})
}

var (
	errNotMaster = api.ErrNotMaster
	errStopping  = errors.New("the subnet manager is stopping")
)

// order is an event from outside the loop.
type order struct {
	event   sm.Event
	sources *settings.Sources // of its policy
	sweeps  int               // that had begun before it
	done    chan error
}

func (d *daemon) post(o order) <-chan error {
	o.done = make(chan error, 1)
	select {
	case d.orders <- o:
	case <-d.stopped:
	}
	return o.done
}

func (d *daemon) await(ctx context.Context, done <-chan error) error {
	select {
	case err := <-done:
		return err
	case <-ctx.Done():
		return ctx.Err()
	case <-d.stopped:
		return errStopping
	}
}

func (d *daemon) obey(o order) error {
	if o.sources != nil {
		d.current = configuration{o.sources, o.event.Policy}
	}
	o.sweeps = d.earlier.Sweeps + d.manager.Counters().Sweeps
	d.waiting = append(d.waiting, o)
	return d.step(o.event)
}

// Sweep reads the whole fabric again, and returns when it is settled.
func (d *daemon) Sweep(ctx context.Context) error {
	return d.await(ctx, d.post(order{event: sm.Event{Command: sm.Sweep}}))
}

// Reroute routes the fabric afresh, and returns when the switches have the new tables.
func (d *daemon) Reroute(ctx context.Context) error {
	return d.await(ctx, d.post(order{event: sm.Event{Command: sm.Reroute}}))
}
