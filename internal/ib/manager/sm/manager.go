// Package sm is the subnet manager as a state machine. It does no I/O, starts
// no goroutine and reads no clock: the same events at the same times always
// give the same actions, so a record of the events replays any run.
//
// A sweep is a chain of phases. Each queues requests and names its successor,
// which runs once all of them are answered or given up.
package sm

import (
	"log/slog"
	"maps"
	"math"
	"time"

	"github.com/weft/weft/internal/ib/mad"
	"github.com/weft/weft/internal/ib/manager/subnet"
	"github.com/weft/weft/internal/ib/plan/mcast"
)

// Never is a time that does not come.
const Never = time.Duration(math.MaxInt64)

// Event is something that happened. With no field set, it is time passing.
type Event struct {
	Packet *mad.Datagram
	Lost   bool // Packet is a request of ours that will get no response

	Outcome *subnet.Outcome // of the last Job

	Policy *Policy // a new one, to apply in a sweep that reads everything again
	Light  bool    // or in one that only writes what Policy changes

	// Groups holds the multicast groups that have changed, each with all its members.
	// A new master leaves the switches' tables alone until the first, which may be empty.
	Groups  []mcast.Group
	Aliases []subnet.Aliases // the ports whose alias GUIDs have changed

	MKeys   subnet.KeyBook // what an earlier manager stored
	Command Command
}

// Command is an event that carries nothing.
type Command uint8

// The commands.
const (
	Sweep    Command = iota + 1 // read the whole fabric again
	Reroute                     // route afresh, keeping nothing
	Prepared                    // a standby has copied what clients have registered, and can be handed the fabric
)

// Actions is what the caller must do. It is valid until the next Step.
type Actions struct {
	Send    []mad.Datagram
	Job     *subnet.Job      // run it, and deliver its outcome
	LIDs    subnet.LIDBook   // store it
	MKeys   subnet.KeyBook   // store it
	Publish *subnet.Snapshot // the fabric has changed, and is settled again

	Notices   []mad.Notice // traps from devices, without keys
	Restarted []uint64     // GUIDs of ports whose link is new, and carries no data yet
	Notes     []Note
	Wake      time.Duration // step again by then
}

// Counters tell what a manager has sent and received.
type Counters struct {
	Sweeps, Sent, Sets, Retries, Blocks, Traps int
	Stray, Malformed                           int // packets dropped
	Flooded                                    int // traps past a port's limit
	MulticastBlocks                            int
}

// Plus returns the sum of two managers' counters.
func (c Counters) Plus(d Counters) Counters {
	return Counters{
		c.Sweeps + d.Sweeps, c.Sent + d.Sent, c.Sets + d.Sets, c.Retries + d.Retries, c.Blocks + d.Blocks, c.Traps + d.Traps,
		c.Stray + d.Stray, c.Malformed + d.Malformed, c.Flooded + d.Flooded, c.MulticastBlocks + d.MulticastBlocks,
	}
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
	clients
	protection
	throttle

	next      phase
	round     uint32 // counts phases
	planning  bool   // a Job is out
	awaiting  bool   // and the sweep needs its outcome to go on
	flaps     map[portKey]*flapRecord
	reported  map[string]time.Duration // when each warning's condition was last met
	forgetAt  time.Duration
	inquiries []inquiry
	early     []mad.Datagram // requests that wait until it is oriented
	oriented  bool
}

// New returns a manager that starts to sweep at its first Step.
func New(opt Options, policy *Policy, book subnet.LIDBook) *Manager {
	m := &Manager{opt: opt, policy: policy, book: subnet.LIDBook{}, reported: map[string]time.Duration{}}
	if !opt.ReassignLIDs {
		maps.Copy(m.book, book)
	}
	m.initWire(opt.Window)
	switch {
	case opt.Resume:
		m.state = mad.SMMaster
	case !opt.Inactive:
		m.state, m.shy = mad.SMDiscovering, !opt.FirstRelease
	}
	m.flaps, m.lapsed = map[portKey]*flapRecord{}, map[uint64]bool{}
	m.rememberKeys(nil)
	m.startOver()
	m.wanted, m.lastHeavy = true, -heavyPause
	m.cancelTimers()
	return m
}

// Step takes one event, at a time that never goes back.
func (m *Manager) Step(event Event, now time.Duration) *Actions {
	m.now = now
	late := now - m.out.Wake
	m.out = Actions{Send: m.out.Send[:0], Notes: m.out.Notes[:0], Notices: m.out.Notices[:0], Restarted: m.out.Restarted[:0]}
	m.noticePause(late)
	m.take(&event)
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
		m.out.Wake = min(m.periodicAt, m.retryAt, m.heavyAt, m.laterAt, m.leaseAt)
	}
	return &m.out
}

func (m *Manager) take(event *Event) {
	switch {
	case event.Packet != nil:
		m.receive(event.Packet, event.Lost)
	case event.Outcome != nil && m.planning:
		m.outcome, m.planning, m.awaiting = event.Outcome, false, false
		m.notef(slog.LevelDebug, aboutRouting, "routing and verifying are done")
	case event.Policy != nil && event.Light:
		m.nextPolicy, m.wanted = event.Policy, true
	case event.Policy != nil:
		m.nextPolicy, m.heavyAt = event.Policy, m.now
	case event.MKeys != nil:
		m.rememberKeys(event.MKeys)
	case event.Command == Prepared:
		if m.state == mad.SMStandby && m.shy {
			m.shyUntil, m.periodicAt = m.now, m.now
		}
	case m.state != mad.SMMaster:
	case event.Command == Sweep:
		m.heavyAt = m.now
	case event.Command == Reroute:
		m.rerouteWanted, m.wanted = true, true
	default:
		m.takeGroups(event.Groups)
		m.takeAliases(event.Aliases)
	}
}

// Idle reports whether no sweep is under way.
func (m *Manager) Idle() bool { return m.next == nil && m.drained() && !m.awaiting }

// Planning reports whether the sweep waits for nothing but the outcome of its Job.
func (m *Manager) Planning() bool { return m.awaiting && m.drained() }

// Counters returns the totals so far.
func (m *Manager) Counters() Counters { return m.count }
