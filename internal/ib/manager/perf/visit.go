package perf

import (
	"slices"
	"time"

	"github.com/weft/weft/internal/ib/mad"
	"github.com/weft/weft/internal/ib/topo"
)

// Timeout is how long a request waits. It is sent up to three times.
const Timeout, tries = 500 * time.Millisecond, 3

// A visit reads the ports behind one LID, with one request at a time, as a
// switch's agent is slow and easily flooded.
type visit struct {
	end      topo.PortID
	guid     uint64
	ports    []topo.PortID // the first is being read
	request  mad.Datagram
	tries    int
	deadline time.Duration
	missed   bool
}

func (m *Monitor) visit(end topo.PortID) {
	s, f := m.snapshot, m.pass.Fabric
	node := f.Ports[end].Node
	v := &visit{end: end, guid: f.Nodes[node].GUID}
	for _, port := range f.PortsOf(node) {
		if id := f.Port(node, port.Num); port.Peer != topo.NoPort && (id == end || f.IsSwitch(node)) {
			v.ports = append(v.ports, id)
		}
	}
	lid, _ := s.LIDs.Of(end)
	from, _ := f.Exit(s.Self)
	to, _ := f.Exit(end)
	v.request.LID, v.request.QP, v.request.SL = uint16(lid), 1, s.Plan.Lanes.SL(from, to, m.opt.SL)
	const fullDefaultKey = 0xFFFF // every port is at least a limited member
	v.request.PKeyIndex = uint16(max(slices.Index(s.Keys[s.Self], fullDefaultKey), 0))
	m.visits = append(m.visits, v)
	if _, known := m.caps[v.guid]; known {
		m.readPort(v)
	} else {
		m.ask(v, mad.Get, mad.AttrClassPortInfo, 0)
	}
}

// sources returns the counters to take from PortCounters, and from PortCountersExtended.
func sources(caps mad.PerfCaps) (narrow, wide mad.CounterSet) {
	all := mad.AllCounters
	if caps&mad.PerfXmitWait == 0 {
		all &^= 1 << mad.XmitWait
	}
	switch {
	case caps&(mad.PerfExtended|mad.PerfExtendedBasic) == 0:
		return all, 0
	case caps&mad.PerfExtendedAll == 0:
		return all &^ mad.TrafficCounters, mad.TrafficCounters
	}
	return 0, all
}

// readPort begins with the visit's first port, or ends the visit.
func (m *Monitor) readPort(v *visit) {
	switch narrow, _ := sources(m.caps[v.guid]); {
	case len(v.ports) == 0:
		m.leave(v)
	case narrow != 0:
		m.ask(v, mad.Get, mad.AttrPortCounters, 0)
	default:
		m.ask(v, mad.Get, mad.AttrPortCountersExt, 0)
	}
}

func (m *Monitor) leave(v *visit) {
	if v.missed {
		m.pass.Unread = append(m.pass.Unread, v.end)
	}
	m.visits = slices.DeleteFunc(m.visits, func(other *visit) bool { return other == v })
}

func (m *Monitor) ask(v *visit, method mad.Method, attr mad.Attr, cleared mad.CounterSet) {
	v.request.Init(mad.ClassPerf, method, attr, 0, 0)
	if attr != mad.AttrClassPortInfo {
		v.request.Perf().SetPort(m.pass.Fabric.Ports[v.ports[0]].Num)
		v.request.Perf().Select(attr, cleared)
	}
	v.tries = 0
	m.send(v)
}

// send uses a new ID each time, as the kernel refuses one that it still waits for.
func (m *Monitor) send(v *visit) {
	m.tid++
	v.request.SetTID(m.tid)
	v.tries, v.deadline = v.tries+1, m.now+Timeout
	m.out.Send = append(m.out.Send, v.request)
}

func (m *Monitor) expire() {
	for i := len(m.visits) - 1; i >= 0; i-- {
		switch v := m.visits[i]; {
		case v.deadline > m.now:
		case v.request.Method() == mad.Set: // a second could lose counts; if this one worked, the next pass sees it
			m.advance(v)
		case v.tries < tries:
			m.send(v)
		default:
			v.missed = true
			m.leave(v)
		}
	}
}

func (m *Monitor) receive(d *mad.Datagram) {
	i := slices.IndexFunc(m.visits, func(v *visit) bool { return v.request.TID() == d.TID() })
	if i < 0 {
		return
	}
	v, attr, ok := m.visits[i], d.Attr(), d.Status() == mad.StatusOK
	if !d.Answers(&v.request.Packet) || d.LID != v.request.LID || d.Status() == mad.StatusBusy ||
		ok && attr != mad.AttrClassPortInfo && d.Perf().Port() != v.request.Perf().Port() {
		return
	}
	switch {
	case attr == mad.AttrClassPortInfo:
		if m.caps[v.guid] = 0; ok {
			m.caps[v.guid] = d.Perf().Caps()
		}
		m.readPort(v)
	case !ok:
		v.missed = v.missed || v.request.Method() == mad.Get
		m.advance(v)
	case v.request.Method() == mad.Set:
		for c := range mad.NumCounters {
			if v.request.Perf().Selected(attr).Has(c) {
				m.pass.Ports[v.ports[0]].restart(c)
			}
		}
		m.advance(v)
	default:
		m.take(v, attr, d.Perf().Counters(attr))
	}
}

// take records a port's values. Narrow counters stop at their end, so those that
// are near it are cleared. Others are left alone, for other tools' sake.
func (m *Monitor) take(v *visit, attr mad.Attr, values mad.Counters) {
	narrow, wide := sources(m.caps[v.guid])
	if attr == mad.AttrPortCountersExt {
		m.record(v.ports[0], &values, wide)
		m.advance(v)
		return
	}
	m.record(v.ports[0], &values, narrow)
	var full mad.CounterSet
	for c := range mad.NumCounters {
		if narrow.Has(c) && values[c] > c.Max()/4*3 {
			full |= 1 << c
		}
	}
	if full != 0 {
		m.ask(v, mad.Set, attr, full)
	} else {
		m.advance(v)
	}
}

// advance goes on to the port's other attribute, or to the next port.
func (m *Monitor) advance(v *visit) {
	if _, wide := sources(m.caps[v.guid]); wide != 0 && v.request.Attr() == mad.AttrPortCounters {
		m.ask(v, mad.Get, mad.AttrPortCountersExt, 0)
		return
	}
	v.ports = v.ports[1:]
	m.readPort(v)
}
