// Package daemon runs the subnet manager. It owns all that the state machine
// does without: the port, the clock, goroutines, signals and the disk.
package daemon

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"os"
	"os/signal"
	"syscall"
	"time"

	"github.com/weft/weft/internal/ib/mad"
	"github.com/weft/weft/internal/ib/settings"
	"github.com/weft/weft/internal/ib/sm"
	"github.com/weft/weft/internal/ib/subnet"
)

// Config says what to run.
type Config struct {
	// Load is called at start, and again for each SIGHUP.
	Load func() (*settings.Settings, error)
	Once bool

	Sim       string // a topology to simulate, in place of the local port
	SimFaults string

	Record      string
	RecordLimit int64

	Stdout, Stderr io.Writer
}

// ErrIncomplete ends a single run that brought up only part of the fabric.
var ErrIncomplete = errors.New("part of the fabric was left out")

// onceSweeps is how often a single run tries for what does not come up at first.
const onceSweeps = 3

type daemon struct {
	Config
	settings *settings.Settings
	sources  *settings.Sources
	book     subnet.LIDBook
	log      *logger
	link     link
	store    *store
	recorder *recorder // nil unless recording
	manager  *sm.Manager

	signals   chan os.Signal
	outcome   chan *subnet.Outcome // nil unless a job is out
	packet    mad.Datagram
	now, wake time.Duration
	snapshot  *subnet.Snapshot
	started   time.Time
}

var errStop = errors.New("stopped")

// Run manages a subnet until a signal ends it or, for a single run,
// the subnet is up. All files are checked before the fabric is touched.
func Run(config Config) (err error) {
	d := &daemon{Config: config, signals: make(chan os.Signal, 8)}
	signal.Notify(d.signals, os.Interrupt, syscall.SIGTERM, syscall.SIGHUP, syscall.SIGUSR1)
	defer signal.Stop(d.signals)
	var policy *sm.Policy
	if d.settings, d.sources, policy, err = d.load(); err != nil {
		return err
	}
	d.store = newStore(d.settings, config.Sim != "")
	if !d.settings.Manager.ReassignLIDs {
		if d.book, err = d.store.readBook(); err != nil {
			return err
		}
	}
	if d.link, err = d.openLink(); err != nil {
		return err
	}
	defer d.link.Close()
	if d.log, err = openLog(d.settings, config.Stdout, config.Stderr); err != nil {
		return err
	}
	defer d.log.close()
	d.reportIgnored(d.settings, policy)
	defer d.store.start(d.log)()
	// Deferred, so that the record of a crash is complete.
	defer func() { err = cmp.Or(err, d.recorder.close()) }()

	d.started = time.Now()
	if err = d.openRecord(d.settings.Manager); err != nil {
		return err
	}
	if err = d.begin(d.settings.Manager, policy); err == nil {
		err = d.loop()
	}
	if errors.Is(err, errStop) {
		d.log.print(slog.LevelInfo, "stopped")
		if !d.Once {
			return nil
		}
	}
	return err
}

// openRecord starts a record, if one is wanted, for a manager that is yet to begin.
func (d *daemon) openRecord(options sm.Options) (err error) {
	if d.Record != "" {
		d.recorder, err = newRecorder(d.Record, d.RecordLimit, header{options, d.sources, d.book})
	}
	return err
}

// begin starts a new state machine.
func (d *daemon) begin(options sm.Options, policy *sm.Policy) error {
	d.manager = sm.New(options, policy, d.book)
	return d.step(sm.Event{})
}

func (d *daemon) loop() (err error) {
	for done := false; !done && err == nil; {
		select {
		case s := <-d.signals:
			err = d.onSignal(s)
		case outcome := <-d.outcome:
			d.outcome = nil
			err = d.step(sm.Event{Outcome: outcome})
		default:
			err = d.receive()
		}
		if err == nil && d.manager.Idle() {
			done, err = d.idle()
		}
	}
	return err
}

// receive waits for a packet. The port cannot be woken, so the wait is short
// while a job is out, and never so long that a signal would seem unheeded.
func (d *daemon) receive() error {
	patience := 100 * time.Millisecond
	if d.outcome != nil {
		patience = time.Millisecond
	}
	received, lost, err := d.link.Receive(&d.packet, min(patience, d.wake-d.now))
	if received {
		return d.step(sm.Event{Packet: &d.packet, Lost: lost})
	}
	if d.now = d.link.Now(); err == nil && d.now >= d.wake {
		return d.step(sm.Event{})
	}
	return err
}

// step gives the manager an event, and does what it asks.
func (d *daemon) step(event sm.Event) error {
	d.now = d.link.Now()
	d.recorder.event(event, d.sources, d.now)
	actions := d.manager.Step(event, d.now)
	d.recorder.actions(actions)
	d.wake = actions.Wake
	if job := actions.Job; job != nil {
		outcome := make(chan *subnet.Outcome, 1)
		d.outcome = outcome
		d.link.Background(func() { outcome <- job.Run() })
	}
	for i := range actions.Send {
		d.link.Send(&actions.Send[i])
	}
	for _, note := range actions.Notes {
		d.log.print(note.Level, note.Text)
	}
	if actions.LIDs != nil {
		d.book = actions.LIDs
		d.store.books.offer(d.book)
	}
	if actions.Publish != nil {
		first := d.snapshot == nil
		d.snapshot = actions.Publish
		d.store.snapshots.offer(actions.Publish)
		if first && !d.Once {
			return d.summarise()
		}
	}
	return nil
}

// idle does what must wait for a pause between sweeps, and reports whether the run is over.
func (d *daemon) idle() (bool, error) {
	if d.Once {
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
	if !d.recorder.pause(d.log) {
		return false, nil
	}
	policy, err := d.sources.Policy()
	if err != nil {
		d.log.printOnce(slog.LevelWarn, "cannot begin a new record: "+err.Error())
		return false, nil
	}
	options := d.settings.Manager
	options.ReassignLIDs, options.Resume = false, d.manager.State() == mad.SMMaster
	if err := d.recorder.close(); err != nil {
		d.log.print(slog.LevelError, "the last record may be incomplete: "+err.Error())
	}
	if err := d.openRecord(options); err != nil {
		d.log.print(slog.LevelError, "the record has ended: "+err.Error()) // the fabric matters more
		return false, nil
	}
	d.log.print(slog.LevelInfo, "beginning a new record, and reading the fabric again for it")
	return false, d.begin(options, policy)
}

func (d *daemon) load() (*settings.Settings, *settings.Sources, *sm.Policy, error) {
	s, err := d.Load()
	if err != nil {
		return nil, nil, nil, err
	}
	sources, err := s.Sources()
	if err != nil {
		return nil, nil, nil, err
	}
	policy, err := sources.Policy()
	return s, sources, policy, err
}

func (d *daemon) reportIgnored(s *settings.Settings, policy *sm.Policy) {
	for _, line := range s.Ignored {
		d.log.print(slog.LevelWarn, line)
	}
	for _, p := range policy.Partitions.Partitions {
		if len(p.Groups) > 0 {
			d.log.print(slog.LevelWarn, s.PartitionFile+": Weft does not act on ipoib and mgid: it has no subnet administration, which IPoIB needs")
			break
		}
	}
}

// reload applies the policy files again, unless anything is wrong with them.
func (d *daemon) reload() error {
	s, sources, policy, err := d.load()
	if err == nil && sources.Partitions == nil && d.sources.Partitions != nil {
		err = fmt.Errorf("without %s, the fabric would be open to all", d.sources.Partitions.Name)
	}
	if err != nil {
		d.log.print(slog.LevelError, "keeping the present configuration: "+err.Error())
		return nil
	}
	d.log.print(slog.LevelInfo, "loaded the configuration; reading the whole fabric again")
	if d.reportIgnored(s, policy); s.Manager != d.settings.Manager {
		d.log.print(slog.LevelWarn, "changes other than to partitions, quirks and routing take effect at the next start")
	}
	d.sources = sources
	return d.step(sm.Event{Policy: policy})
}

func (d *daemon) onSignal(s os.Signal) error {
	switch s {
	case syscall.SIGHUP:
		return d.reload()
	case syscall.SIGUSR1:
		d.log.reopen()
		return nil
	}
	return errStop
}
