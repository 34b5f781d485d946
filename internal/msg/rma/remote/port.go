package remote

import (
	"cmp"

	"github.com/weft/weft/internal/msg/engine"
	"github.com/weft/weft/internal/msg/errs"
	"github.com/weft/weft/internal/msg/group"
	"github.com/weft/weft/internal/msg/reduce"
)

// Config says whom a Port connects.
type Config struct {
	Context uint64       // for the engine's calls; the same at all ranks
	Ranks   *group.Group // the engine's peer for each rank
	Rank    int
	Guard   *Guard // held for the updates that others send; if nil, each is one word, changed by an atomic instruction
	// Hear takes each Signal, in whichever thread makes progress. It must not wait.
	Hear func(from int, signal uint8)
}

// Port is the whole path to memory that is not mapped here: Start an operation, and
// learn from Done or Flush how far it has got. Updates on one rank take effect in
// the order started. Small operations may not leave before a Flush.
// It also serves the operations that others aim at this rank.
type Port struct {
	Config
	// Exposed is what others may reach. They hear of any access outside it.
	Exposed Regions
	// Urgent says that targets may be computing, and must not be waited for.
	Urgent bool

	engine     *engine.Engine
	links      []*link      // by rank; made when first used
	registered []Registered // by rank, if any is
	busy       []int32      // has room for every rank; see busyRanks
	busyCount  int
	stalled    []*link // with operations that are not sent
	pumping    bool    // the Task that sends those is running
	failure    error   // of a call that nobody was there to be told of
	secret     uint64  // see Identity

	serving fifo[*engine.Request] // halves of the streams that others have started
	served  uint64                // how many more have ended

	// Room for one call each: one being built, one's target bytes, and their old values.
	outgoing, staging, fetched uintptr
}

const workspace = 3 * engine.MaxCall

var errNoMemory = errs.New(errs.NoMem, "no memory for one-sided operations")

// Open starts to serve. No rank may use its Port before all have opened theirs.
func Open(e *engine.Engine, c Config) (*Port, error) {
	space := e.Heap().Alloc(workspace)
	if space == 0 {
		return nil, errNoMemory
	}
	p := &Port{Config: c, engine: e, links: make([]*link, c.Ranks.Size()), busy: make([]int32, c.Ranks.Size())}
	p.outgoing, p.staging, p.fetched = space, space+engine.MaxCall, space+2*engine.MaxCall
	e.Serve(c.Context, p.serve)
	e.Unmeter(c.Context, true)
	return p, nil
}

// Close stops serving. Every rank must have flushed its operations.
func (p *Port) Close() {
	p.engine.Serve(p.Context, nil)
	p.engine.Unmeter(p.Context, false)
	for ; p.serving.len() > 0; p.serving.pop() {
		p.engine.Free(*p.serving.front())
	}
	p.engine.Heap().Free(p.outgoing, workspace)
	p.Exposed, p.secret = Regions{}, 0
}

// Start begins an operation whose Target has the addresses of a rank's own process.
// It waits only if a great many earlier ones have not left yet.
func (p *Port) Start(rank int, o *Op, keep *Keep) (Ticket, error) {
	const mostQueued = 4096
	l := p.link(rank)
	if p.TryStart(rank, o) {
		if o.Fetch {
			l.hold(l.started, keep)
		}
		return Ticket{port: p, link: l, number: l.started, fetch: o.Fetch}, nil
	}
	if l.unsent.len() >= mostQueued {
		if err := p.until(func() bool { return l.unsent.len() < mostQueued/2 }); err != nil {
			return Ticket{}, err
		}
	}
	if done, err := p.tryAcross(l, o); done {
		return Ticket{port: p, link: l}, err
	}
	if started, err := p.tryDevice(l, o, keep, p.registeredAt(rank)); err != nil {
		return Ticket{}, err
	} else if started {
		return Ticket{port: p, link: l, work: l.device.wire.Conn.Ticket(), byDevice: true}, nil
	}
	if o.streams() && !p.prefersPieces(l, o) {
		return p.startStream(l, o, keep)
	}
	err := p.enqueue(l, o, keep)
	return Ticket{port: p, link: l, number: l.started, fetch: o.Fetch}, err
}

// number gives an operation that goes by calls its place on a link. Hot.
func (p *Port) number(l *link, o *Op) {
	if l.started++; o.Fetch {
		l.lastFetch = l.started
	}
	p.enlist(l)
}

func (p *Port) enqueue(l *link, o *Op, keep *Keep) error {
	p.number(l, o)
	next := l.unsent.push()
	next.Op, next.keep = *o, *keep
	return p.pump(l)
}

// Ping starts an operation that does nothing. Once it is Complete, whoever held the lock
// of the rank's engine before has let go.
func (p *Port) Ping(rank int) error { return p.enqueue(p.link(rank), &Op{Verb: notice}, &Keep{}) }

// Signal has a rank's Hear called, with a signal that is not 0. It leaves at once.
func (p *Port) Signal(rank int, signal uint8) error {
	return p.send(p.Ranks.At(rank), p.key(signalCall, signal), 0, 0, nil)
}

// SignalAfter is Signal as an operation, which takes effect after all earlier ones.
func (p *Port) SignalAfter(rank int, signal uint8) error {
	l := p.link(rank)
	if err := cmp.Or(p.endStreams(l, Local), p.awaitDevice(l, Complete)); err != nil {
		return err
	}
	l.needsPing = false
	return p.enqueue(l, &Op{Verb: notice, Kernel: reduce.Kernel(signal)}, &Keep{})
}

func (p *Port) until(ready func() bool) error {
	var w engine.Waiter
	for !ready() && p.failure == nil {
		if err := p.engine.Idle(&w); err != nil {
			return err
		}
	}
	return p.failure
}

// fail notes an error, unless it is nil, with which every wait then ends.
func (p *Port) fail(err error) {
	if p.failure == nil {
		p.failure = err
	}
}
