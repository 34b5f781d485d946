// Package perf reads every port's counters, and names the cables whose errors
// pass a threshold. It is a state machine, with no I/O, goroutine or clock.
package perf

import (
	"math"
	"slices"
	"time"

	"github.com/weft/weft/internal/ib/mad"
	"github.com/weft/weft/internal/ib/manager/subnet"
	"github.com/weft/weft/internal/ib/topo"
)

// Never is a time that does not come.
const Never = time.Duration(math.MaxInt64)

const maxWindow = 64

// Options says what to read, and how often.
type Options struct {
	Interval  time.Duration // between passes; 0 leaves only those that are asked for
	Window    int           // nodes that are asked at a time
	SkipHosts bool
	SL        uint8
}

// Event is something that happened. With no field set, it is time passing.
type Event struct {
	Packet     *mad.Datagram
	Thresholds *Thresholds
	Read       bool // begin a pass as soon as none is under way
}

// Actions is what the caller must do. It is valid until the next Step.
type Actions struct {
	Send          []mad.Datagram
	Publish       *Report
	Raised, Ended []Alarm       // since the report before that one
	Wake          time.Duration // step again by then
}

// Monitor watches one subnet.
type Monitor struct {
	opt        Options
	thresholds Thresholds
	now, due   time.Duration
	out        Actions

	last, pass *Report // the second is nil between passes
	snapshot   *subnet.Snapshot
	waiting    []topo.PortID // end ports that the pass has yet to ask
	visits     []*visit
	tid        uint32
	caps       map[uint64]mad.PerfCaps // by node GUID
	alarms     map[alarmKey]*Alarm
}

// New returns a monitor whose first pass is an interval away.
func New(opt Options, thresholds Thresholds) *Monitor {
	m := &Monitor{
		opt: opt, thresholds: thresholds, last: &Report{Fabric: &topo.Fabric{}},
		caps: map[uint64]mad.PerfCaps{}, alarms: map[alarmKey]*Alarm{},
	}
	m.schedule()
	return m
}

func (m *Monitor) schedule() {
	if m.due = Never; m.opt.Interval > 0 {
		m.due = m.now + m.opt.Interval
	}
}

// Step takes one event, at a time that never goes back, with the subnet as it
// is then. That is nil while another manager has it, and nothing is read.
func (m *Monitor) Step(event Event, current *subnet.Snapshot, now time.Duration) *Actions {
	m.now = now
	m.out = Actions{Send: m.out.Send[:0]}
	if current == nil {
		for _, v := range m.visits {
			m.pass.Unread = append(m.pass.Unread, v.end)
		}
		m.waiting, m.visits = nil, nil
	}
	if event.Thresholds != nil {
		m.thresholds = *event.Thresholds
	}
	if event.Packet != nil {
		m.receive(event.Packet)
	}
	if event.Read {
		m.due = now
	}
	m.expire()
	if m.pass == nil && now >= m.due {
		if m.schedule(); current != nil {
			m.begin(current)
		}
	}
	for len(m.visits) < min(max(m.opt.Window, 1), maxWindow) && len(m.waiting) > 0 {
		m.visit(m.waiting[0])
		m.waiting = m.waiting[1:]
	}
	if m.pass != nil && len(m.visits) == 0 {
		m.pass.Ended, m.pass.Alarms = now, m.currentAlarms()
		slices.Sort(m.pass.Unread)
		m.out.Publish, m.last, m.pass, m.snapshot = m.pass, m.pass, nil, nil
	}
	if m.out.Wake = m.due; m.pass != nil {
		m.out.Wake = Never
		for _, v := range m.visits {
			m.out.Wake = min(m.out.Wake, v.deadline)
		}
	}
	return &m.out
}

// Idle reports whether no pass is under way.
func (m *Monitor) Idle() bool { return m.pass == nil }

// begin starts a pass from what the last one knew of the nodes that are still there.
func (m *Monitor) begin(s *subnet.Snapshot) {
	f, old := s.Fabric, m.last.Fabric
	m.snapshot, m.pass = s, &Report{Fabric: f, Ports: make([]Port, len(f.Ports)), Began: m.now, Passes: m.last.Passes + 1}
	for was := range topo.NodeID(len(old.Nodes)) {
		node := f.Find(old.Nodes[was].GUID)
		if node == topo.NoNode || f.Nodes[node].NumPorts != old.Nodes[was].NumPorts {
			delete(m.caps, old.Nodes[was].GUID)
			continue
		}
		copy(m.pass.Ports[f.Port(node, 0):], m.last.Ports[old.Port(was, 0):][:len(old.PortsOf(was))])
	}
	for end := range f.EndPorts() {
		if !m.opt.SkipHosts || f.IsSwitch(f.Ports[end].Node) {
			m.waiting = append(m.waiting, end)
		}
	}
}
