package remote

import (
	"slices"

	"github.com/weft/weft/internal/msg/engine"
	"github.com/weft/weft/internal/msg/errs"
	"github.com/weft/weft/internal/msg/group"
)

// Config says whom a Port connects.
type Config struct {
	Context uint64       // for the engine's calls; the same at all ranks
	Ranks   *group.Group // the engine's peer for each rank
	Rank    int
	Guard   *Guard // held for the updates that others send
	// Hear takes each Signal, in whichever thread makes progress. It must not wait.
	Hear func(from int, signal uint8)
}

// Port is the whole path to memory that is not mapped here: Start an operation, and
// learn from Done or Flush how far it has got. Operations on one rank take effect in
// the order started. It also serves the operations that others aim at this rank.
type Port struct {
	Config
	// Exposed is what others may reach. They hear of any access outside it.
	Exposed Regions

	engine  *engine.Engine
	links   []*link // by rank; made when first used
	busy    []*link // with operations that are not known to be complete
	stalled []*link // with operations that are not sent
	pumping bool    // the Task that sends those is running

	// Room for one call each: one being built, one's target bytes, and their old values.
	outgoing, staging, fetched uintptr
}

const workspace = 3 * engine.MaxCall

// Open starts to serve. No rank may use its Port before all have opened theirs.
func Open(e *engine.Engine, c Config) (*Port, error) {
	space := e.Heap().Alloc(workspace)
	if space == 0 {
		return nil, errs.New(errs.NoMem, "no memory for one-sided operations")
	}
	p := &Port{Config: c, engine: e, links: make([]*link, c.Ranks.Size())}
	p.outgoing, p.staging, p.fetched = space, space+engine.MaxCall, space+2*engine.MaxCall
	e.Serve(c.Context, p.serve)
	return p, nil
}

// Close stops serving. Every rank must have flushed its operations.
func (p *Port) Close() {
	p.engine.Serve(p.Context, nil)
	p.engine.Heap().Free(p.outgoing, workspace)
	p.Exposed = Regions{}
}

// Stage is how far an operation has got.
type Stage uint8

// The stages, in order.
const (
	Sent     Stage = iota // its Origin may be reused, and a later Signal arrives after it
	Local                 // its Result is there as well
	Complete              // it has taken effect at its target
)

// Ticket names a started operation.
type Ticket struct {
	link   *link
	number uint64
	fetch  bool
}

// Start begins an operation whose Target has the addresses of a rank's own process.
// It waits only if a great many earlier ones have not left yet.
func (p *Port) Start(rank int, o *Op, keep *Keep) (Ticket, error) {
	const mostQueued = 4096
	l := p.link(rank)
	if l.unsent.len() >= mostQueued {
		if err := p.until(func() bool { return l.unsent.len() < mostQueued/2 }); err != nil {
			return Ticket{}, err
		}
	}
	if l.started++; o.Fetch {
		l.asked = l.started
		if o.Verb != ping {
			l.lastFetch = l.started
		}
	}
	if !l.isBusy {
		l.isBusy, p.busy = true, append(p.busy, l)
	}
	next := l.unsent.push()
	next.Op, next.keep = *o, *keep
	ticket := Ticket{l, l.started, o.Fetch}
	return ticket, p.pump(l)
}

// Done reports whether an operation is Local, and then if its target has refused it or
// an earlier one.
func (t Ticket) Done() (bool, error) {
	switch l := t.link; {
	case !t.fetch:
		return l.sent >= t.number, nil
	case l.confirmed < t.number:
		return false, nil
	default:
		return true, l.takeRefusal()
	}
}

// Ping starts an operation that does nothing. Once it is Complete, the rank has acted
// on every earlier Signal, and whoever held its engine's lock before has let go.
func (p *Port) Ping(rank int) error {
	_, err := p.Start(rank, &Op{Verb: ping, Fetch: true}, &Keep{})
	return err
}

// Signal has a rank's Hear called. It overtakes operations that are not Sent.
func (p *Port) Signal(rank int, signal uint8) error {
	return p.engine.Call(p.Ranks.At(rank), p.key(signalCall, signal), nil, nil)
}

// Flush waits until the operations started on a rank have reached a stage. It returns
// an error if the rank has refused any since the last one.
func (p *Port) Flush(rank int, stage Stage) error {
	l := p.links[rank]
	if l == nil {
		return nil
	}
	if err := p.ask(l, stage); err != nil {
		return err
	}
	sent, confirmed := l.started, [...]uint64{Local: l.lastFetch, Complete: l.asked}[stage]
	if err := p.until(func() bool { return l.sent >= sent && l.confirmed >= confirmed }); err != nil {
		return err
	}
	if stage == Sent {
		return nil
	}
	return l.takeRefusal()
}

// ask makes sure that the answer which a stage needs will come.
func (p *Port) ask(l *link, stage Stage) error {
	if stage == Complete && l.asked < l.started {
		return p.Ping(l.rank)
	}
	return nil
}

// FlushAll is Flush for every rank at once. It returns the first error.
func (p *Port) FlushAll(stage Stage) (first error) {
	var few [16]*link
	links := append(few[:0], p.busy...) // other threads change the list while this one waits
	for _, l := range links {
		if err := p.ask(l, stage); err != nil {
			return err
		}
	}
	for _, l := range links {
		if err := p.Flush(l.rank, stage); first == nil {
			first = err
		}
	}
	p.busy = slices.DeleteFunc(p.busy, func(l *link) bool {
		l.isBusy = l.confirmed < l.started || l.refusal != nil
		return !l.isBusy
	})
	return first
}

func (p *Port) until(ready func() bool) error {
	var w engine.Waiter
	for !ready() {
		if err := p.engine.Idle(&w); err != nil {
			return err
		}
	}
	return nil
}
