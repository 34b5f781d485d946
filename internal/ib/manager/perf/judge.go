package perf

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"github.com/weft/weft/internal/ib/mad"
	"github.com/weft/weft/internal/ib/topo"
)

// A bucket holds a counter's recent errors. It has room for the threshold, and
// leaks that much in an hour. So a burst and a steady excess both overflow it.
type bucket struct {
	level float64
	at    time.Duration
}

type alarmKey struct {
	topo.End
	counter mad.Counter
}

// editPast returns the port's past, which the last report no longer shares.
func (p *Port) editPast() *past {
	fresh := new(past)
	if p.past != nil {
		*fresh = *p.past
	}
	p.past = fresh
	return fresh
}

// restart records that a counter has been cleared.
func (p *Port) restart(c mad.Counter) {
	total := p.Total(c)
	p.editPast().cleared[c], p.last[c] = total, 0
}

// record takes a port's new values. A counter's first value is of unknown age,
// so it raises no alarm.
func (m *Monitor) record(id topo.PortID, values *mad.Counters, set mad.CounterSet) {
	p := &m.pass.Ports[id]
	for c := range mad.NumCounters {
		if !set.Has(c) {
			continue
		}
		if values[c] < p.last[c] { // by a reboot, or by another tool
			p.restart(c)
		}
		rise := values[c] - p.last[c]
		if p.last[c] = values[c]; rise > 0 && p.Has.Has(c) && m.thresholds[c] != Unlimited {
			m.judge(id, c, rise, values[c] == c.Max())
		}
	}
	p.Has |= set
}

// judge raises an alarm if errors overflow their bucket. A counter that has run
// from nothing to its end may hide any number more.
func (m *Monitor) judge(id topo.PortID, c mad.Counter, rise uint64, stuck bool) {
	f, limit := m.pass.Fabric, float64(m.thresholds[c])
	b := &m.pass.Ports[id].editPast().buckets[c]
	level := max(b.level-limit*(m.now-b.at).Hours(), 0) + float64(rise)
	*b = bucket{min(level, limit), m.now}
	over := level > limit || stuck && rise == c.Max()

	at := sideOf(f, id)
	alarm := m.alarms[alarmKey{at.End, c}]
	switch {
	case alarm != nil:
		alarm.Rise += min(rise, Unlimited-alarm.Rise)
	case over:
		alarm = &Alarm{Counter: c, Rise: max(uint64(min(level, 1<<63)), rise), Since: m.now}
		m.alarms[alarmKey{at.End, c}] = alarm
	}
	if over {
		alarm.At, alarm.Peer, alarm.Threshold, alarm.lastOver = at, sideOf(f, f.Ports[id].Peer), m.thresholds[c], m.now
	}
}

// currentAlarms ends the alarms that have been quiet for an hour, and returns the rest.
func (m *Monitor) currentAlarms() (current []Alarm) {
	for _, key := range slices.SortedFunc(maps.Keys(m.alarms), func(a, b alarmKey) int {
		return cmp.Or(cmp.Compare(a.Node, b.Node), cmp.Compare(a.Port, b.Port), cmp.Compare(a.counter, b.counter))
	}) {
		if alarm := m.alarms[key]; m.now-alarm.lastOver < time.Hour && m.thresholds[key.counter] != Unlimited {
			if current = append(current, *alarm); !alarm.told {
				m.out.Raised, alarm.told = append(m.out.Raised, *alarm), true
			}
		} else {
			m.out.Ended = append(m.out.Ended, *alarm)
			delete(m.alarms, key)
		}
	}
	return current
}
