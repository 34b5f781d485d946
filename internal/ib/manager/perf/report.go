package perf

import (
	"fmt"
	"time"

	"github.com/weft/weft/internal/ib/mad"
	"github.com/weft/weft/internal/ib/names"
	"github.com/weft/weft/internal/ib/topo"
)

// Report is the outcome of one pass over the fabric. Nothing changes it.
type Report struct {
	Fabric *topo.Fabric
	Ports  []Port // by topo.PortID
	Alarms []Alarm
	Unread []topo.PortID // end ports that gave no counters, or not all

	Began, Ended time.Duration
	Passes       int
}

// Port is what is known of one port's counters.
type Port struct {
	Has  mad.CounterSet // those that were ever read
	last mad.Counters   // as the device had them
	past *past          // nil for most ports; replaced, never changed
}

// past is what a device's present values do not tell.
type past struct {
	cleared mad.Counters // what the counters held before they last started again
	buckets [mad.NumCounters]bucket
}

// Total returns a counter's first reading and all that it has risen since,
// however often it was cleared meanwhile.
func (p *Port) Total(c mad.Counter) uint64 {
	if p.past == nil {
		return p.last[c]
	}
	return p.last[c] + min(p.past.cleared[c], Unlimited-p.last[c])
}

// Side is one end of a cable.
type Side struct {
	topo.End
	Desc string
}

func sideOf(f *topo.Fabric, p topo.PortID) Side {
	node := &f.Nodes[f.Ports[p].Node]
	return Side{topo.End{Node: node.GUID, Port: f.Ports[p].Num}, node.Desc}
}

// Name returns the node's name: that in the map, or else its description.
func (s Side) Name(m names.Map) string {
	if name, mapped := m[s.Node]; mapped {
		return name
	}
	return s.Desc
}

func (s Side) format(m names.Map) string {
	return fmt.Sprintf("%q[%d] (%#016x)", s.Name(m), s.Port, s.Node)
}

// Alarm is a counter that has passed its threshold within the last hour.
type Alarm struct {
	At, Peer  Side // it keeps naming the cable after that has gone down
	Counter   mad.Counter
	Threshold uint64
	Rise      uint64 // since it began
	Since     time.Duration

	lastOver time.Duration
	told     bool
}

// BlamesCable reports whether the counter is about the link itself.
func (a *Alarm) BlamesCable() bool { return cableCounters.Has(a.Counter) }

// Text describes the alarm to an operator.
func (a *Alarm) Text(m names.Map) string {
	what := "errors on the link"
	if a.BlamesCable() {
		what = "bad cable"
	}
	return fmt.Sprintf("%s between %s and %s: %v of the first rose by %d, past its limit of %d an hour",
		what, a.At.format(m), a.Peer.format(m), a.Counter, a.Rise, a.Threshold)
}
