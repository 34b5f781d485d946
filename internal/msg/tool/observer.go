package tool

import (
	"slices"
	"sync"
	"sync/atomic"

	"github.com/weft/weft/internal/msg/comm"
	"github.com/weft/weft/internal/msg/engine"
)

// Observer holds a rank's meters and listeners, and has its engine keep a journal
// for as long as one needs it. The zero value is of a rank that has yet to start, in
// which nothing happens. It is safe for use by several threads.
type Observer struct {
	// Foreign says that threads call which the engine was not told of.
	Foreign atomic.Bool

	mu        sync.Mutex
	process   *comm.Process
	journal   *engine.Journal
	running   []*Meter
	listeners []*Listener
	records   []engine.Record
}

// Attach says that the rank has started.
func (o *Observer) Attach(p *comm.Process) {
	o.mu.Lock()
	o.process = p
	needed := o.journal != nil
	o.mu.Unlock()
	if needed {
		o.with(func() {})
	}
}

// with runs fn while the engine stands still, with every meter and listener up to
// date, and then sets the journal to what they need.
func (o *Observer) with(fn func()) {
	o.mu.Lock()
	defer o.mu.Unlock()
	visit := func() {
		o.collect()
		fn()
		o.arrange()
	}
	switch {
	case o.process == nil:
		visit()
	case o.Foreign.Load():
		o.process.Engine().Visit(visit)
	default:
		o.process.Engine().Lock()
		defer o.process.Engine().Unlock()
		visit()
	}
}

// collect empties the journal.
func (o *Observer) collect() {
	j := o.journal
	if j == nil {
		return
	}
	for _, m := range o.running {
		m.absorb(j)
	}
	o.records = j.Take(o.records[:0])
	for _, l := range o.listeners {
		l.absorb(o.records, &j.Dropped)
	}
	clear(j.Tallies[:])
	clear(j.Dropped[:])
	j.MostStored = 0
}

func (o *Observer) arrange() {
	if len(o.running)+len(o.listeners) == 0 {
		o.journal = nil
	} else if o.journal == nil {
		o.journal = new(engine.Journal)
	}
	if j := o.journal; j != nil {
		for what := range j.Recorded {
			j.Recorded[what] = slices.ContainsFunc(o.listeners, func(l *Listener) bool { return l.wanted[what] })
		}
	}
	if o.process != nil {
		o.process.Engine().Observe(o.journal)
	}
}

// include puts an item in a list or takes it out.
func include[T comparable](list []T, item T, in bool) []T {
	if list = slices.DeleteFunc(list, func(other T) bool { return other == item }); in {
		return append(list, item)
	}
	return list
}

// Meter is one user's reading of a variable, apart from all others.
type Meter struct {
	*Variable
	observer *Observer
	comm     *comm.Comm
	value    int64
}

// Meter returns a meter that has been reset and is not running. The communicator
// counts only for a variable that is OfComm.
func (o *Observer) Meter(v *Variable, c *comm.Comm) *Meter {
	m := &Meter{Variable: v, observer: o, comm: c}
	m.Reset()
	return m
}

func (m *Meter) absorb(j *engine.Journal) {
	switch m.Class {
	case Counter:
		m.value += j.Tallies[m.what].Count
	case HighWatermark:
		m.value = max(m.value, j.MostStored)
	default:
		m.value += j.Tallies[m.what].Amount
	}
}

// present is the variable's value if it has one of the moment, and otherwise zero.
func (m *Meter) present() int64 {
	if m.now == nil || m.observer.process == nil {
		return 0
	}
	return m.now(m.observer.process.Engine(), m.comm)
}

// Run starts or stops the meter, unless it is continuous.
func (m *Meter) Run(on bool) {
	o := m.observer
	o.with(func() {
		if o.running = include(o.running, m, on && !m.Continuous()); on && m.Class == HighWatermark {
			m.value = max(m.value, m.present())
		}
	})
}

// Read returns the meter's value.
func (m *Meter) Read() (value int64) {
	m.observer.with(func() {
		if value = m.value; m.Continuous() {
			value = m.present()
		}
	})
	return value
}

// Reset returns the meter's value, and in the same instant gives it that of a new one.
func (m *Meter) Reset() (value int64) {
	m.observer.with(func() { value, m.value = m.value, m.present() })
	return value
}

// Set gives the meter a value to go on from.
func (m *Meter) Set(value int64) { m.observer.with(func() { m.value = value }) }

// Listener gathers the records of some events.
type Listener struct {
	observer *Observer
	wanted   [engine.Happenings]bool
	records  []engine.Record
	dropped  [engine.Happenings]int64
}

// mostWaiting bounds the memory of a listener that nobody takes from.
const mostWaiting = 1 << 16

// Listener returns a listener that wants nothing yet.
func (o *Observer) Listener() *Listener { return &Listener{observer: o} }

// Want says which events to gather from now on. A listener that wants none costs nothing.
func (l *Listener) Want(wanted [engine.Happenings]bool) {
	o := l.observer
	o.with(func() {
		l.wanted = wanted
		o.listeners = include(o.listeners, l, slices.Contains(wanted[:], true))
	})
}

func (l *Listener) absorb(records []engine.Record, dropped *[engine.Happenings]int64) {
	for _, r := range records {
		switch {
		case !l.wanted[r.What]:
		case len(l.records) < mostWaiting:
			l.records = append(l.records, r)
		default:
			l.dropped[r.What]++
		}
	}
	for what, n := range dropped {
		if l.wanted[what] {
			l.dropped[what] += n
		}
	}
}

// Take returns the records since the last call, oldest first, and how many of each
// event found no room.
func (l *Listener) Take() (records []engine.Record, dropped [engine.Happenings]int64) {
	l.observer.with(func() {
		records, dropped, l.records = l.records, l.dropped, nil
		clear(l.dropped[:])
	})
	return records, dropped
}
