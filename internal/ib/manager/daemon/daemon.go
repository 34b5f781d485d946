// Package daemon runs the subnet manager. It owns all that the state machine
// does without: the port, the clock, goroutines, signals, keys and the disk.
package daemon

import (
	"cmp"
	"context"
	"errors"
	"io"
	"log/slog"
	"os"
	"os/signal"
	"runtime"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/weft/weft/internal/ib/mad"
	"github.com/weft/weft/internal/ib/manager/settings"
	"github.com/weft/weft/internal/ib/manager/sm"
	"github.com/weft/weft/internal/ib/manager/subnet"
)

// Config says what to run.
type Config struct {
	// Load is called at start, and again for each SIGHUP.
	Load    func() (*settings.Settings, error)
	Once    bool
	Version string // of the program

	Sim       string // a topology to simulate, in place of the local port
	SimFaults string

	Record      string
	RecordLimit int64

	// Started, if not nil, is called once nothing is left that could refuse the start.
	Started func()

	Stdout, Stderr io.Writer
}

// ErrIncomplete ends a single run that brought up only part of the fabric.
var ErrIncomplete = errors.New("part of the fabric was left out")

type daemon struct {
	Config
	settings *settings.Settings // as at the start
	log      *logger
	store    *store
	started  time.Time
	admin    *admin
	legend   atomic.Pointer[settings.Legend]

	signals chan os.Signal
	orders  chan order
	stopped chan struct{} // closed when the loop has ended
	reloads sync.WaitGroup

	changing sync.Mutex
	latest   configuration // which the loop may not have taken yet

	watching sync.Mutex
	seen     status

	// The rest belongs to the loop.
	link     link
	keys     *keyring
	recorder *recorder // nil unless recording
	manager  *sm.Manager
	earlier  sm.Counters // of the managers that it has replaced
	current  configuration
	book     subnet.LIDBook
	keyBook  subnet.KeyBook // of stand-ins

	outcome            chan *subnet.Outcome // nil unless a job is out
	waiting            []order
	packet             mad.Datagram
	now, wake, shownAt time.Duration
	snapshot           *subnet.Snapshot // nil unless master
	summarised         bool
	backlog            bool // the port had a packet when it was last asked
	tidy               *time.Timer
}

var errStop = errors.New("stopped")

// Run manages a subnet until a signal ends it or, for a single run,
// the subnet is up. All files are checked before the fabric is touched.
func Run(config Config) (err error) {
	d := &daemon{Config: config, signals: make(chan os.Signal, 8), orders: make(chan order, 16), stopped: make(chan struct{})}
	signal.Notify(d.signals, os.Interrupt, syscall.SIGTERM, syscall.SIGHUP, syscall.SIGUSR1)
	defer signal.Stop(d.signals)
	report, err := d.readFiles()
	if err != nil {
		return err
	}
	if d.link, err = d.openLink(); err != nil {
		return err
	}
	defer d.link.Close()
	if d.log, err = openLog(d.settings, config.Stdout, config.Stderr); err != nil {
		return err
	}
	defer d.log.close()
	report()
	defer d.store.start(d.log)()
	removePID, err := writePID(d.settings.PIDFile)
	if err != nil {
		return err
	}
	defer removePID()
	// Deferred, so that the record of a crash is complete.
	defer func() { err = cmp.Or(err, d.recorder.close()) }()

	d.started = time.Now()
	options := d.options()
	if err = d.openRecord(options); err != nil {
		return err
	}
	if err = d.manage(options); errors.Is(err, errStop) {
		d.log.print(slog.LevelInfo, "stopped")
		if !d.Once {
			return nil
		}
	}
	return err
}

// readFiles loads all that a start needs, and returns a function that logs what it found.
func (d *daemon) readFiles() (report func(), err error) {
	if d.settings, err = d.Load(); err != nil {
		return nil, err
	}
	if d.Once && d.settings.Manager.Inactive {
		return nil, errors.New("an inactive manager brings no subnet up, so --once would never end")
	}
	d.store, d.keys = newStore(d.settings, d.Sim != ""), newKeyring(d.settings.Manager)
	legend, err := d.settings.Legend()
	if d.legend.Store(legend); err != nil {
		return nil, err
	}
	stored, err := d.store.readState()
	if err != nil {
		return nil, err
	}
	var warnings []string
	if d.current, warnings, err = d.configure(d.settings, stored); err != nil {
		return nil, err
	}
	if d.latest = d.current; !d.settings.Manager.ReassignLIDs {
		if d.book, err = d.store.readBook(); err != nil {
			return nil, err
		}
	}
	keyBook, err := d.store.readKeyBook()
	d.keyBook = d.keys.hideBook(keyBook)
	return func() { d.report(d.current, stored, warnings) }, err
}

// options returns those of the state machine, with stand-ins for the keys.
func (d *daemon) options() sm.Options {
	options := d.keys.hideOptions(d.settings.Manager)
	options.Brief, options.Stripe = d.Once, sm.MaxWindow
	return options
}

// manage runs the state machine, with all that serves beside it.
func (d *daemon) manage(options sm.Options) error {
	server, err := d.listen()
	if err != nil {
		return err
	}
	defer server.Close()
	served := func() {}
	defer func() { served() }()
	defer d.reloads.Wait()
	defer close(d.stopped)
	d.admin = d.startAdmin()
	defer d.admin.stop()
	if d.Started != nil {
		d.Started()
	}
	d.tidy = time.AfterFunc(sm.Never, runtime.GC)
	defer d.tidy.Stop()
	if err := d.begin(options); err != nil {
		return err
	}
	served = d.serve(server)
	return d.loop()
}

func (d *daemon) onSignal(s os.Signal) error {
	switch s {
	case syscall.SIGHUP:
		d.reloads.Go(func() { _ = d.Reload(context.Background()) }) // it logs what goes wrong
		return nil
	case syscall.SIGUSR1:
		d.log.reopen()
		return nil
	}
	return errStop
}
