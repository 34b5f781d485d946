package mpi

import (
	"slices"
	"time"

	"github.com/weft/weft/internal/msg/engine"
	"github.com/weft/weft/internal/msg/errs"
	"github.com/weft/weft/internal/msg/tool"
	"github.com/weft/weft/internal/param"
)

func (c *Comm) control(name string) (tool.Control, error) {
	if c.absent() {
		return tool.Control{}, errNilComm
	}
	info, err := param.Lookup(name)
	if err != nil {
		return tool.Control{}, errs.New(errs.Arg, "%v", err)
	}
	return tool.ControlOf(info), nil
}

// Tunable returns this rank's value of one of the tunables that "weft info" lists.
func (c *Comm) Tunable(name string) (string, error) {
	control, err := c.control(name)
	if err != nil {
		return "", c.fail("Tunable", err)
	}
	value, _ := c.process.Params().Value(control.Info)
	return value, nil
}

// SetTunable changes a tunable at this rank. One that is read only as the job starts
// gives [ErrUnsupported].
func (c *Comm) SetTunable(name, value string) error {
	control, err := c.control(name)
	if err == nil {
		err = c.process.tools().Tune(control, value)
	}
	return c.report("SetTunable", err)
}

// A Meter follows one of this rank's performance variables.
type Meter struct{ core *tool.Meter }

// Meter returns a running meter of a performance variable, such as "bytes_sent". Some
// variables are about c, and the rest about the whole rank.
func (c *Comm) Meter(name string) (*Meter, error) {
	if c.absent() {
		return nil, c.fail("Meter", errNilComm)
	}
	index := slices.IndexFunc(tool.Variables, func(v *tool.Variable) bool { return v.Name == name })
	if index < 0 {
		return nil, c.fail("Meter", errs.New(errs.Arg, "no performance variable is named %q", name))
	}
	m := &Meter{c.process.tools().Meter(tool.Variables[index], c.core)}
	m.Start()
	return m, nil
}

// Value returns what the meter has counted, or the variable's present level. A time is
// in nanoseconds.
func (m *Meter) Value() int64 { return m.core.Read() }

// Reset makes the meter count afresh.
func (m *Meter) Reset() { m.core.Reset() }

// Stop makes the meter keep its value, and cost nothing, until Start.
func (m *Meter) Stop() { m.core.Run(false) }

// Start undoes Stop.
func (m *Meter) Start() { m.core.Run(true) }

// An Event is something that happened at this rank.
type Event struct {
	Name   string
	Time   time.Duration // on the host's monotonic clock
	Amount int64         // of bytes or nanoseconds

	// Of a message: the other rank's place in the world, its tag, and its
	// communicator's value of the performance variable "context".
	Peer, Tag int
	Context   uint64
}

// A Trace gathers events.
type Trace struct{ core *tool.Listener }

// Trace starts to gather this rank's events of some names, such as "message_sent".
func (c *Comm) Trace(names ...string) (*Trace, error) {
	if c.absent() {
		return nil, c.fail("Trace", errNilComm)
	}
	var wanted [engine.Happenings]bool
	for _, name := range names {
		index := slices.IndexFunc(tool.Events[:], func(e tool.Event) bool { return e.Name == name })
		if index < 0 {
			return nil, c.fail("Trace", errs.New(errs.Arg, "no event is named %q", name))
		}
		wanted[index] = true
	}
	t := &Trace{c.process.tools().Listener()}
	t.core.Want(wanted)
	return t, nil
}

// Take returns the events since it was last called, oldest first, and how many more
// found no room. There is room for at least 4,096.
func (t *Trace) Take() (events []Event, dropped int64) {
	records, lost := t.core.Take()
	for _, r := range records {
		events = append(events, Event{tool.Events[r.What].Name, r.Time, r.Amount, int(r.Peer), int(r.Tag), r.Context})
	}
	for _, n := range lost {
		dropped += n
	}
	return events, dropped
}

// Stop ends the gathering. Take still returns what came before.
func (t *Trace) Stop() { t.core.Want([engine.Happenings]bool{}) }

func (p *process) tools() *tool.Observer {
	p.observing.Do(func() { p.observer.Attach(p.Process) })
	return &p.observer
}
