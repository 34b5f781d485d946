package daemon

import (
	"log/slog"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/weft/weft/internal/ib/mad"
	"github.com/weft/weft/internal/ib/manager/sa"
	"github.com/weft/weft/internal/ib/manager/sm"
	"github.com/weft/weft/internal/ib/umad"
)

// adminPatience is the longest that the server waits at its port, and so leaves
// the manager's news unread.
const adminPatience = 20 * time.Millisecond

// admin runs subnet administration on a goroutine and a channel of its own, so
// that neither a sweep nor a flood of queries can hold up the other.
type admin struct {
	server  *sa.Server
	channel *umad.Channel // nil if the fabric is simulated in this process, and so has no clients
	log     *logger
	now     func() time.Duration

	standby bool // as the server was last told
	master  uint16

	stopping, hasNews atomic.Bool
	turn              atomic.Int64 // when its goroutine last went round
	done              chan struct{}

	mu       sync.Mutex
	inbox    []sa.Event
	outbox   []sm.Event
	counters sa.Counters
	err      error
}

func (d *daemon) startAdmin() *admin {
	a := &admin{server: sa.New(d.settings.Admin), log: d.log, now: d.link.Now, done: make(chan struct{})}
	if port, isReal := d.link.(*realLink); isReal {
		a.channel = port.Admin
		go a.run()
	} else {
		close(a.done)
	}
	return a
}

func (a *admin) stop() {
	a.stopping.Store(true)
	<-a.done
}

// follow passes on what a step of the manager has brought.
func (a *admin) follow(manager *sm.Manager, actions *sm.Actions) {
	event := sa.Event{Subnet: actions.Publish, Restarted: slices.Clone(actions.Restarted), Notices: slices.Clone(actions.Notices)}
	if standby, master := manager.State() != mad.SMMaster, manager.MasterLID(); !standby {
		a.standby = false
	} else if event.Subnet = nil; !a.standby || master != a.master {
		if a.standby, a.master, event.Standby = true, master, true; master != 0 && a.channel != nil {
			event.Master = a.channel.Manager()
			event.Master.LID = master
		}
	}
	switch {
	case !event.Standby && event.Subnet == nil && len(event.Restarted)+len(event.Notices) == 0:
	case a.channel == nil:
		a.step(event)
	default:
		a.mu.Lock()
		a.inbox = append(a.inbox, event)
		a.mu.Unlock()
	}
}

func (a *admin) run() {
	defer close(a.done)
	var err error
	for wake := sa.Never; err == nil && !a.stopping.Load(); {
		a.turn.Store(int64(a.now()))
		var messages []mad.Message
		messages, err = a.channel.Receive(min(wake-a.now(), adminPatience))
		// The manager's news comes first: a request may be a host's answer to it.
		a.mu.Lock()
		events := a.inbox
		a.inbox, a.counters = nil, a.server.Counters()
		a.mu.Unlock()
		for i := 0; i <= len(events) && err == nil; i++ {
			event := sa.Event{Messages: messages}
			if i < len(events) {
				event = events[i]
			}
			actions := a.step(event)
			for k := 0; k < len(actions.Send) && err == nil; k++ {
				err = a.channel.Send(&actions.Send[k], sa.Patience)
			}
			wake = actions.Wake
		}
	}
	a.mu.Lock()
	defer a.mu.Unlock()
	a.err = err
	a.hasNews.Store(true)
}

func (a *admin) step(event sa.Event) *sa.Actions {
	actions := a.server.Step(event, a.now())
	for _, note := range actions.Notes {
		a.log.print(note.Level, note.Text, slog.String("event", "administration"))
	}
	news := sm.Event{Groups: actions.Groups, Aliases: actions.Aliases}
	if actions.Copied {
		news.Command = sm.Prepared
	}
	if actions.Groups != nil || actions.Aliases != nil || actions.Copied {
		a.mu.Lock()
		defer a.mu.Unlock()
		a.outbox = append(a.outbox, news)
		a.hasNews.Store(true)
	}
	return actions
}

// hearAdmin tells the manager what clients have changed. A single run leaves
// the multicast tables as it found them, since nobody can join again.
func (d *daemon) hearAdmin() error {
	a := d.admin
	a.mu.Lock()
	events, err := a.outbox, a.err
	a.outbox = nil
	a.hasNews.Store(false)
	a.mu.Unlock()
	for i := 0; i < len(events) && err == nil && !d.Once; i++ {
		err = d.step(events[i])
	}
	return err
}

// count returns the server's totals. Any goroutine may call it.
func (a *admin) count() sa.Counters {
	a.mu.Lock()
	defer a.mu.Unlock()
	return a.counters
}

// stalled returns how long the server has not gone round. Any goroutine may call it.
func (a *admin) stalled() time.Duration {
	if a.channel == nil {
		return 0
	}
	return a.now() - time.Duration(a.turn.Load())
}
