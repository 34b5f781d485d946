package daemon

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"sync/atomic"
	"time"

	"github.com/weft/weft/internal/ib/mad"
	"github.com/weft/weft/internal/ib/manager/api"
	"github.com/weft/weft/internal/ib/manager/perf"
	"github.com/weft/weft/internal/ib/manager/settings"
	"github.com/weft/weft/internal/ib/umad"
)

// counters reads the ports' counters, on a goroutine and a channel of its own.
type counters struct {
	*daemon
	channel *umad.Channel
	monitor *perf.Monitor
	refusal error // why no counters can be read
	report  atomic.Pointer[perf.Report]
	asks    chan chan<- error
	done    chan struct{}

	judgedBy     *settings.Legend
	unread       int
	asking, next []chan<- error // wait for the pass under way, and for the one after it
	due          time.Duration
}

func (d *daemon) startCounters() *counters {
	c := &counters{daemon: d, asks: make(chan chan<- error), done: make(chan struct{})}
	port, isReal := d.link.(*realLink)
	if !isReal {
		c.refusal = errors.New("--sim has no counters; run the manager under weft sim run")
	} else if c.channel, c.refusal = port.OpenChannel(umad.Service{Class: mad.ClassPerf, Version: 1}); c.refusal != nil {
		d.log.print(slog.LevelWarn, "no counters will be read: "+c.refusal.Error())
	}
	if c.refusal != nil {
		close(c.done)
		return c
	}
	options := d.settings.Counters
	if options.SL = d.settings.Manager.Ports.SMSL; !d.settings.ReadCounters {
		options.Interval = 0
	}
	c.judgedBy = d.legend.Load()
	c.monitor = perf.New(options, c.judgedBy.Thresholds)
	go func() {
		defer close(c.done)
		c.refusal = c.run()
	}()
	return c
}

// read begins a pass, and waits for its end.
func (c *counters) read(ctx context.Context) error {
	done := make(chan error, 1)
	select {
	case c.asks <- done:
		return c.await(ctx, done)
	case <-c.done:
		return c.refusal
	}
}

// run waits at the port only during a pass. An error there ends the manager too.
func (c *counters) run() error {
	const patience = 20 * time.Millisecond
	for err := c.take(perf.Event{}); ; {
		if err != nil {
			return err
		}
		wait := c.due - time.Since(c.started)
		var timeout <-chan time.Time
		if c.monitor.Idle() {
			timeout = time.After(wait)
		} else if err = c.listen(min(wait, patience)); err == nil {
			timeout = time.After(0)
		} else {
			return err
		}
		select {
		case <-c.stopped:
			return errStopping
		case done := <-c.asks:
			c.next = append(c.next, done)
		case <-timeout:
		}
		read := c.monitor.Idle() && len(c.next) > 0
		if read {
			c.asking, c.next = c.next, nil
		}
		err = c.take(perf.Event{Read: read})
	}
}

func (c *counters) listen(wait time.Duration) error {
	messages, err := c.channel.Receive(wait)
	for i := 0; i < len(messages) && err == nil; i++ {
		d := mad.Datagram{LID: messages[i].LID}
		copy(d.Packet[:], messages[i].Data)
		err = c.take(perf.Event{Packet: &d})
	}
	return err
}

// take gives the monitor an event, and does what it asks.
func (c *counters) take(event perf.Event) error {
	if legend := c.legend.Load(); legend != c.judgedBy {
		c.judgedBy, event.Thresholds = legend, &legend.Thresholds
	}
	snapshot := c.Snapshot()
	actions := c.monitor.Step(event, snapshot, time.Since(c.started))
	c.due = actions.Wake
	for i := range actions.Send {
		d := &actions.Send[i]
		message := mad.Message{Address: mad.Address{LID: d.LID, PKeyIndex: d.PKeyIndex, QP: d.QP, SL: d.SL}, Data: d.Packet[:]}
		if err := c.channel.Send(&message, perf.Timeout); err != nil {
			return err
		}
	}
	var outcome error
	if snapshot == nil {
		outcome = api.ErrNotMaster
		c.report.Store(nil)
	} else if actions.Publish != nil {
		c.report.Store(actions.Publish)
		c.logPass(actions)
	}
	if c.monitor.Idle() {
		for _, done := range c.asking {
			done <- outcome
		}
		if c.asking = nil; len(c.next) > 0 {
			c.due = 0
		}
	}
	return nil
}

func (c *counters) logPass(actions *perf.Actions) {
	const mostLines = 100
	named := c.judgedBy.Names
	for _, list := range []struct {
		alarms        []perf.Alarm
		level         slog.Level
		event, prefix string
	}{{actions.Raised, slog.LevelWarn, "alarm", ""}, {actions.Ended, slog.LevelInfo, "alarm_ended", "no longer an alarm: "}} {
		for _, a := range list.alarms[:min(len(list.alarms), mostLines)] {
			attrs := []slog.Attr{slog.String("event", list.event), slog.String("counter", a.Counter.String()), slog.Bool("bad_cable", a.BlamesCable())}
			for i, side := range []perf.Side{a.At, a.Peer} {
				prefix := [...]string{"", "peer_"}[i]
				attrs = slices.Concat(attrs, []slog.Attr{
					slog.String(prefix+"node", side.Name(named)), slog.String(prefix+"guid", api.GUID(side.Node).String()), slog.Int(prefix+"port", int(side.Port)),
				})
			}
			c.log.print(list.level, list.prefix+a.Text(named), attrs...)
		}
		if more := len(list.alarms) - mostLines; more > 0 {
			c.log.print(list.level, fmt.Sprintf("%sand %d more; weft sm counters shows those in force", list.prefix, more), slog.String("event", list.event))
		}
	}
	report := actions.Publish
	if len(report.Unread) > c.unread {
		c.log.print(slog.LevelWarn, fmt.Sprintf("%d switches or host ports give no counters, or not all, such as %s",
			len(report.Unread), named.Apply(report.Fabric).PortName(report.Unread[0])), slog.String("event", "counters_unread"))
	}
	c.unread = len(report.Unread)
}
