package daemon

import (
	"cmp"
	"errors"
	"log/slog"
	"time"

	"github.com/weft/weft/internal/ib/mad"
	"github.com/weft/weft/internal/ib/manager/sm"
	"github.com/weft/weft/internal/ib/manager/subnet"
)

const (
	// onceSweeps is how often a single run tries for what does not come up at first.
	onceSweeps = 3
	// showPause spaces the updates of the status during a sweep.
	showPause = 5 * time.Millisecond
	// tidyPause after new routes, their garbage is collected, so that the next repair
	// finds room and does not share the processors with the collector.
	tidyPause = 250 * time.Millisecond
)

// begin starts a new state machine.
func (d *daemon) begin(options sm.Options) error {
	d.manager = sm.New(options, d.current.policy, d.book)
	defer d.show()
	if len(d.keyBook) > 0 {
		return d.step(sm.Event{MKeys: d.keyBook})
	}
	return d.step(sm.Event{})
}

func (d *daemon) loop() (err error) {
	for done := false; !done && err == nil; {
		// The loop is their only reader, and a select would cost as much as a packet's step.
		switch {
		case len(d.signals) > 0:
			err = d.onSignal(<-d.signals)
		case len(d.outcome) > 0:
			err = d.takeOutcome(<-d.outcome)
		case len(d.orders) > 0:
			err = d.obey(<-d.orders)
		default:
			err = d.receive()
		}
		idle := d.manager.Idle()
		if idle || d.now-d.shownAt >= showPause {
			d.show()
		}
		if err == nil && idle {
			done, err = d.idle()
		}
	}
	return err
}

// receive waits for a packet. The port cannot be woken, so the wait is short
// while a job is out, and never so long that a signal or an order would seem unheeded.
func (d *daemon) receive() error {
	if d.admin.hasNews.Load() {
		return d.hearAdmin()
	}
	patience := 20 * time.Millisecond
	if d.outcome != nil {
		patience = time.Millisecond
	}
	if d.manager.Planning() && !d.backlog {
		// Only a trap or a question can come, and the outcome should not wait for the port.
		select {
		case outcome := <-d.outcome:
			return d.takeOutcome(outcome)
		case <-time.After(patience):
			patience = 0
		}
	}
	received, lost, err := d.link.Receive(&d.packet, min(patience, d.wake-d.now))
	if d.backlog = received; received {
		d.keys.hide(&d.packet.Packet)
		return d.step(sm.Event{Packet: &d.packet, Lost: lost})
	}
	if d.now = d.link.Now(); err == nil && d.now >= d.wake {
		return d.step(sm.Event{})
	}
	return err
}

func (d *daemon) takeOutcome(outcome *subnet.Outcome) error {
	d.outcome = nil
	return d.step(sm.Event{Outcome: outcome})
}

// step gives the manager an event, and does what it asks.
func (d *daemon) step(event sm.Event) error {
	d.now = d.link.Now()
	d.recorder.event(&event, d.current.sources, d.now)
	actions := d.manager.Step(event, d.now)
	d.recorder.actions(actions)
	d.wake = actions.Wake
	d.admin.follow(d.manager, actions) // before a host is told to register
	if job := actions.Job; job != nil {
		outcome := make(chan *subnet.Outcome, 1)
		d.outcome = outcome
		d.link.Background(func() { outcome <- job.Run() })
	}
	for i := range actions.Send {
		d.keys.reveal(&actions.Send[i].Packet)
		d.link.Send(&actions.Send[i])
	}
	if actions.LIDs != nil {
		d.book = actions.LIDs
		d.store.books.offer(d.book)
	}
	if actions.MKeys != nil {
		d.keyBook = actions.MKeys
		d.store.keyBooks.offer(d.keys.revealBook(d.keyBook))
	}
	if d.manager.State() != mad.SMMaster {
		d.snapshot = nil
	}
	if actions.Publish != nil {
		if d.snapshot == nil || d.snapshot.Plan != actions.Publish.Plan {
			d.tidy.Reset(tidyPause)
		}
		d.snapshot = actions.Publish
		d.store.snapshots.offer(d.snapshot)
		d.show() // before the log says that the subnet is up
	}
	for _, note := range actions.Notes {
		d.log.print(note.Level, note.Text, note.Attrs...)
	}
	if d.snapshot != nil && !d.summarised && !d.Once {
		d.summarised = true
		return d.summarise()
	}
	return nil
}

// idle does what must wait for a pause between sweeps, and reports whether the run is over.
func (d *daemon) idle() (bool, error) {
	if d.Once {
		return d.endOnce()
	}
	if !d.recorder.pause(d.log) {
		return false, nil
	}
	options := d.options()
	role := d.manager.State()
	options.ReassignLIDs, options.Resume, options.Inactive = false, role == mad.SMMaster, role == mad.SMNotActive
	if err := d.recorder.close(); err != nil {
		d.log.print(slog.LevelError, "the last record may be incomplete: "+err.Error())
	}
	if err := d.openRecord(options); err != nil {
		d.log.print(slog.LevelError, "the record has ended: "+err.Error()) // the fabric matters more
		return false, nil
	}
	d.log.print(slog.LevelInfo, "beginning a new record, and reading the fabric again for it")
	d.earlier = d.earlier.Plus(d.manager.Counters())
	groups, aliases := d.manager.Clients()
	if err := d.begin(options); err != nil {
		return false, err
	}
	return false, d.step(sm.Event{Groups: groups, Aliases: aliases})
}

func (d *daemon) endOnce() (bool, error) {
	snapshot, trouble := d.snapshot, d.manager.Trouble()
	whole := trouble == "" && snapshot != nil && len(snapshot.Problems) == 0
	switch {
	case d.manager.Unsure(), !whole && d.manager.State() != mad.SMStandby && d.manager.Counters().Sweeps < onceSweeps:
		return false, nil
	case trouble != "":
		return true, errors.New(trouble)
	case !whole:
		return true, cmp.Or(d.summarise(), ErrIncomplete)
	}
	return true, d.summarise()
}

// openRecord starts a record, if one is wanted, for a manager that is yet to begin.
func (d *daemon) openRecord(options sm.Options) (err error) {
	if d.Record != "" {
		d.recorder, err = newRecorder(d.Record, d.RecordLimit, header{options, d.current.sources, d.book})
	}
	return err
}
