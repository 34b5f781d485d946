// Package sm is the subnet manager as a state machine. It does no I/O, starts
// no goroutine and reads no clock: the same events at the same times always
// give the same actions, so a record of the events replays any run.
//
// A sweep is a chain of phases. Each queues requests and names its successor,
// which runs once all of them are answered or given up.
package sm

import (
	"fmt"
	"log/slog"
	"maps"
	"math"
	"time"

	"github.com/weft/weft/internal/ib/mad"
	"github.com/weft/weft/internal/ib/partition"
	"github.com/weft/weft/internal/ib/route"
	"github.com/weft/weft/internal/ib/subnet"
)

// Never is a time that does not come.
const Never = time.Duration(math.MaxInt64)

// Options are the settings that hold for a manager's whole life.
type Options struct {
	Priority      uint8
	Key           uint64 // OpenSM takes over from a master whose key is not its own
	LMC           uint8
	ReassignLIDs  bool
	SweepInterval time.Duration // zero for no periodic sweeps
	HeavySweeps   bool          // periodic sweeps read everything again
	SweepOnTrap   bool
	Timeout       time.Duration
	Retries       int
	Window        int // most requests in flight; zero for MaxWindow
	PollInterval  time.Duration
	PollRetries   int
	PacketLife    uint8
	Ports         subnet.PortSettings
	Enforcement   uint8 // mad.EnforceIn | mad.EnforceOut
	AllowBothKeys bool
	Resume        bool // the manager that this one replaces was master
}

// Policy is the part of the configuration that can be loaded again.
type Policy struct {
	Partitions *partition.Policy
	Quirks     subnet.Quirks
	Routing    route.Options
}

// Event is something that happened. With no field set, it is time passing.
type Event struct {
	Packet  *mad.Datagram
	Lost    bool            // Packet is a request of ours that will get no response
	Outcome *subnet.Outcome // of the last Job
	Policy  *Policy         // a new one, to apply in a sweep that reads everything again
}

// Actions is what the caller must do. It is valid until the next Step.
type Actions struct {
	Send    []mad.Datagram
	Job     *subnet.Job      // run it, and deliver its outcome
	LIDs    subnet.LIDBook   // store it
	Publish *subnet.Snapshot // the fabric has changed, and is settled again
	Notes   []Note
	Wake    time.Duration // step again by then
}

// Note is a line for the log.
type Note struct {
	Level slog.Level
	Text  string
}

// Counters tell what a manager has sent and received.
type Counters struct {
	Sweeps, Sent, Sets, Retries, Blocks, Traps int
	Stray, Malformed                           int // packets dropped
}

// A phase queues requests and returns the next phase, or nil to end the sweep.
type phase func() phase

// Manager manages one subnet.
type Manager struct {
	opt    Options
	policy *Policy
	book   subnet.LIDBook
	now    time.Duration
	out    Actions
	count  Counters

	wire
	survey
	routing
	schedule
	election

	next     phase
	round    uint32 // counts phases
	planning bool   // a Job is out
	awaiting bool   // and the sweep needs its outcome to go on
	flaps    map[portKey]*flapRecord
	reported map[string]bool
}

// New returns a manager that starts to sweep at its first Step.
func New(opt Options, policy *Policy, book subnet.LIDBook) *Manager {
	m := &Manager{opt: opt, policy: policy, book: subnet.LIDBook{}, reported: map[string]bool{}}
	if !opt.ReassignLIDs {
		maps.Copy(m.book, book)
	}
	m.initWire(opt.Window)
	if m.state = mad.SMDiscovering; opt.Resume {
		m.state = mad.SMMaster
	}
	m.flaps, m.lapsed = map[portKey]*flapRecord{}, map[uint64]bool{}
	m.startOver()
	m.wanted, m.periodicAt, m.retryAt, m.heavyAt, m.lastHeavy = true, Never, Never, Never, -heavyPause
	return m
}

// Step takes one event, at a time that never goes back.
func (m *Manager) Step(event Event, now time.Duration) *Actions {
	m.now = now
	m.out = Actions{Send: m.out.Send[:0], Notes: m.out.Notes[:0]}
	switch {
	case event.Packet != nil:
		m.receive(event.Packet, event.Lost)
	case event.Outcome != nil && m.planning:
		m.outcome, m.planning, m.awaiting = event.Outcome, false, false
		m.notef(slog.LevelDebug, "routing and verifying are done")
	case event.Policy != nil:
		m.nextPolicy, m.heavyAt = event.Policy, now
	}
	m.expire()
	for m.pump(); m.drained() && !m.awaiting; m.pump() {
		if m.next == nil {
			if m.next = m.due(); m.next == nil {
				break
			}
		}
		m.judge()
		m.round++
		m.next = m.next()
	}
	if m.out.Wake = m.expiry; m.Idle() {
		m.out.Wake = min(m.periodicAt, m.retryAt, m.heavyAt)
	}
	return &m.out
}

// Idle reports whether no sweep is under way.
func (m *Manager) Idle() bool { return m.next == nil && m.drained() && !m.awaiting }

// Counters returns the totals so far.
func (m *Manager) Counters() Counters { return m.count }

func (m *Manager) notef(level slog.Level, format string, args ...any) {
	m.out.Notes = append(m.out.Notes, Note{level, fmt.Sprintf(format, args...)})
}

// warnf logs a lasting condition once, however many sweeps come across it.
func (m *Manager) warnf(format string, args ...any) string {
	const remembered = 1 << 16
	text := fmt.Sprintf(format, args...)
	if !m.reported[text] {
		if len(m.reported) == remembered {
			clear(m.reported)
		}
		m.reported[text] = true
		m.out.Notes = append(m.out.Notes, Note{slog.LevelWarn, text})
	}
	return text
}
