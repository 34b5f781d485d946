package comm

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/weft/weft/internal/job/inspect"
	"github.com/weft/weft/internal/msg/engine"
	"github.com/weft/weft/internal/msg/match"
	"github.com/weft/weft/internal/param"
)

// How much of each kind a rank tells. A report has no room for more.
const (
	mostWaits = 6
	mostOps   = 4
	mostComms = 64
)

// A Waiter's Subject is a request, a runner, a Tenant, or one of these.
type (
	someRequests struct {
		ids []Request
		any bool
	}
	probing struct {
		match.Key
		Peer int32
	}
	outsider struct{} // the other end of a port or a socket
)

// A Tenant is a window, as its communicator knows it. Its methods need the lock.
type Tenant interface {
	// Awaited says what a caller waits for: the lock on some ranks, or else words in which
	// %r stands for each of them.
	Awaited() (what string, ranks []int, lock bool)
	// Locked returns the ranks on which this one holds a lock.
	Locked() []int
}

// Let gives c, which is no communicator of the program's, to a window.
func (c *Comm) Let(t Tenant) {
	c.engine.Lock()
	defer c.engine.Unlock()
	c.tenant = t
}

// account describes a rank's operations. Its methods need the lock.
type account struct {
	*Process
	comms  map[uint64]*Comm
	listed map[*engine.Request]bool
}

func newAccount(p *Process) *account {
	a := &account{p, map[uint64]*Comm{}, map[*engine.Request]bool{}}
	for _, c := range p.freed {
		a.comms[c.context] = c
	}
	for c := p.live; c != nil; c = c.older {
		a.comms[c.context] = c
	}
	return a
}

func (a *account) fill(l *inspect.Look, sleepers []engine.Sleeper) {
	l.Unbuffered = param.Check.Get(a.params)
	// In an order that is the same at all ranks, with each call once before any twice.
	sleepers = slices.Clone(sleepers)
	slices.SortStableFunc(sleepers, func(x, y engine.Sleeper) int { return cmp.Compare(x.Call, y.Call) })
	if len(sleepers) > mostWaits {
		sleepers = slices.CompactFunc(sleepers, func(x, y engine.Sleeper) bool { return x.Call == y.Call })
	}
	for _, s := range sleepers[:min(len(sleepers), mostWaits)] {
		l.Waits = append(l.Waits, a.wait(&s))
	}
	for r := range a.engine.Requests {
		if !a.listed[r] && r.Pending() && (a.engine.Task(r) != nil || ordinary(r.Context())) {
			add(&l.Pending, &l.Omitted, func() inspect.Op { return a.request(r) })
		}
	}
	for m := range a.engine.Early {
		if ordinary(m.Context) {
			add(&l.Early, &l.Omitted, func() inspect.Op { return a.message(m) })
		}
	}
	for c := a.live; c != nil; c = c.older {
		if len(l.Comms) < mostComms || c == a.World {
			l.Comms = append(l.Comms, inspect.Progress{Key: a.key(c), Blocking: int(c.sequence), Nonblocking: int(c.requested)})
		}
		if c.tenant != nil {
			for _, rank := range c.tenant.Locked() {
				l.Locks = append(l.Locks, inspect.Op{Kind: inspect.Lock, Peer: a.who(c.Peer(rank)), Comm: inspect.Comm{Key: a.key(c)}})
			}
		}
	}
}

// ordinary reports whether a context carries the program's own messages.
func ordinary(context uint64) bool { return context&(laneMask|engine.CallBit) == 0 }

func add(ops *[]inspect.Op, omitted *int, op func() inspect.Op) {
	if len(*ops) < mostOps {
		*ops = append(*ops, op())
	} else {
		*omitted++
	}
}

func (a *account) wait(s *engine.Sleeper) (w inspect.Wait) {
	w.Call = a.Trail().Describe(s.Call)
	request := func(r *engine.Request) {
		if r != nil && r.Pending() {
			a.listed[r] = true
			add(&w.Ops, &w.Omitted, func() inspect.Op { return a.awaited(r) })
		}
	}
	switch subject := s.Subject.(type) {
	case *engine.Request:
		request(subject)
	case someRequests:
		w.Any = subject.any
		for _, id := range subject.ids {
			request(a.engine.Lookup(id))
		}
	case probing:
		w.Ops = []inspect.Op{a.nearly(engine.Envelope{Key: subject.Key, Peer: subject.Peer})}
	case *runner:
		if c := a.communicatorOf(subject); c != nil {
			w.Ops = []inspect.Op{{Kind: inspect.Collective, Peer: a.who(engine.AnyPeer), Comm: a.comm(c)}}
		}
	case Tenant:
		a.tenant(&w, subject)
	case outsider:
		w.Ops = []inspect.Op{{Kind: inspect.Other, What: "the other side"}}
	default:
		if s.OnMemory {
			w.Ops = []inspect.Op{{Kind: inspect.Other, What: "another PE to change this one's memory"}}
			break
		}
		// What else waits, such as a flush of buffered sends, waits for some of these.
		for r := range a.engine.Requests {
			if _, ok := r.Envelope(); ok {
				request(r)
			}
		}
	}
	return w
}

func (a *account) communicatorOf(r *runner) *Comm {
	for _, c := range a.comms {
		if c.blocking == r {
			return c
		}
	}
	return r.among
}

func (a *account) tenant(w *inspect.Wait, t Tenant) {
	for _, c := range a.comms {
		if c.tenant != t {
			continue
		}
		what, ranks, lock := t.Awaited()
		op := inspect.Op{Kind: inspect.Other, What: what, Comm: a.comm(c)}
		if lock {
			op.Kind = inspect.Lock
		} else if len(ranks) == 0 {
			w.Ops = []inspect.Op{op}
		}
		for _, rank := range ranks {
			op.Peer = a.who(c.Peer(rank))
			add(&w.Ops, &w.Omitted, func() inspect.Op { return op })
		}
	}
}

// awaited is request, with the near misses of a receive.
func (a *account) awaited(r *engine.Request) inspect.Op {
	if m, ok := r.Envelope(); ok && !m.Sending && ordinary(m.Context) {
		return a.nearly(m)
	}
	return a.request(r)
}

func (a *account) request(r *engine.Request) inspect.Op {
	if m, ok := r.Envelope(); ok {
		return a.message(m)
	}
	op := inspect.Op{Kind: inspect.Other, What: "an operation", Peer: a.who(engine.AnyPeer), Comm: a.comm(a.comms[r.Context()&^laneMask])}
	switch task := a.engine.Task(r).(type) {
	case *runner, nil:
		op.Kind = inspect.NonblockingCollective
	case *consensus:
		op.What = "an agreement"
	case generalizedTask:
		op.What, op.Comm = "a generalized request, which the program has not completed", inspect.Comm{}
	case interface{ transfer() *engine.Transfer }:
		t := task.transfer()
		op.What, op.Peer = "a partitioned transfer with %r and tag "+strconv.Itoa(int(t.Key.Tag)), a.who(t.Peer)
	}
	return op
}

func (p *partitioned) transfer() *engine.Transfer { return &p.whole }

func (a *account) message(m engine.Envelope) inspect.Op {
	op := inspect.Op{Peer: a.who(m.Peer), Tag: int(m.Tag), Bytes: int(m.Bytes), Comm: a.comm(a.comms[m.Context&^laneMask])}
	switch {
	case !ordinary(m.Context):
		op.Kind, op.What = inspect.Other, "an exchange with %r"
	case m.Synchronous:
		op.Kind = inspect.SynchronousSend
	case m.Sending:
		op.Kind = inspect.Send
	}
	return op
}

// nearly describes a receive, with the oldest early message that fails it in just one of
// its tag, its communicator and its source, in that order of suspicion.
func (a *account) nearly(receive engine.Envelope) inspect.Op {
	const searched = 1 << 16
	var misses [3][]inspect.Op
	seen := 0
	for m := range a.engine.Early {
		if seen++; seen > searched {
			break
		}
		differs := []bool{receive.Tag != match.AnyTag && receive.Tag != m.Tag, receive.Context != m.Context, receive.Peer != engine.AnyPeer && receive.Peer != m.Peer}
		if at := slices.Index(differs, true); at >= 0 && !slices.Contains(differs[at+1:], true) && ordinary(m.Context) && misses[at] == nil {
			misses[at] = []inspect.Op{a.message(m)}
		}
	}
	op := a.message(receive)
	if op.Near = slices.Concat(misses[:]...); len(op.Near) > 1 {
		op.Near = op.Near[:1]
	}
	return op
}

func (a *account) who(process int32) inspect.Who {
	if process < 0 {
		return inspect.Who{Rank: inspect.AnyRank}
	}
	name := a.nameOf(process)
	return inspect.Who{Job: int(name.Job), Rank: int(name.Rank)}
}

// key tells apart the communicators of one split, and the worlds of two jobs, which share a context.
func (a *account) key(c *Comm) int {
	first := a.who(c.whole.local.At(0))
	return inspect.Mix(inspect.Mix(first.Job, uint64(first.Rank)), c.context)
}

// comm names a communicator as its program would know it.
func (a *account) comm(c *Comm) inspect.Comm {
	if c == nil {
		return inspect.Comm{Name: "a communicator that this rank does not have"}
	}
	named := inspect.Comm{Key: a.key(c)}
	switch c {
	case a.World:
		named.Name = "MPI_COMM_WORLD"
	case a.Self:
		named.Name = "MPI_COMM_SELF"
	case a.parent:
		named.Name = "MPI_COMM_PARENT"
	default:
		noun, which := c.identity()
		named.Name = "the " + noun + " " + which
	}
	return named
}

// identity says what c is to its program, and tells it from others of that kind.
func (c *Comm) identity() (noun, which string) {
	calls := c.process.Trail()
	if which = strconv.Quote(c.givenName()); which == `""` {
		which = "from " + calls.Describe(c.origin)
	}
	switch maker := calls.Name(c.origin); {
	case c.tenant != nil:
		return "window", which
	case strings.HasPrefix(maker, "shmem"):
		return "team", which
	case strings.Contains(maker, "File"):
		return "file", which
	}
	return "communicator", which
}

func (c *Comm) givenName() string {
	if owner, ok := c.Attrs.Owner.(interface{ Name() string }); ok {
		return owner.Name()
	}
	return ""
}
