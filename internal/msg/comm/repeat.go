package comm

import (
	"github.com/weft/weft/internal/msg/accord"
	"github.com/weft/weft/internal/msg/datatype"
	"github.com/weft/weft/internal/msg/reduce"
	"github.com/weft/weft/internal/sys"
)

// precedent is the arguments of a runner's last blocking collective. Loops make the
// same few calls again and again, and then their runs need no checking or binding.
//
// It knows datatypes and operators by address, so it takes only predefined ones,
// whose addresses are never reused.
type precedent struct {
	valid, inPlace bool
	kind           Kind
	send, recv     knownBuffer
	op             sys.Ptr[reduce.Op]
}

type knownBuffer struct {
	addr  uintptr
	count int64
	typ   sys.Ptr[datatype.Type]
}

func (b *knownBuffer) is(other *Buffer) bool {
	return b.addr == other.Addr && b.count == other.Count && b.typ.Get() == other.Type
}

// set reports whether the buffer can be known.
func (b *knownBuffer) set(other *Buffer) bool {
	b.addr, b.count, b.typ = other.Addr, other.Count, sys.PtrTo(other.Type)
	return other.Type == nil || other.Type.Predefined() && other.Type.Name() != ""
}

// covers reports whether k repeats the call, but perhaps for its root. Hot.
func (p *precedent) covers(k *Collective) bool {
	return p.valid && p.kind == k.Kind && p.inPlace == k.InPlace && p.op.Get() == k.Op &&
		p.send.is(&k.Send) && p.recv.is(&k.Recv) && k.regular()
}

// setPrecedent records a call that r has just been bound to. Hot.
func (r *runner) setPrecedent(k *Collective) {
	p := &r.precedent
	p.kind, p.inPlace, p.op = k.Kind, k.InPlace, sys.PtrTo(k.Op)
	p.valid = p.send.set(&k.Send) && p.recv.set(&k.Recv) && k.regular() && r.after == nil && !r.run.NeedsOperator() && r.run.Dense
}

// repeat makes c.blocking a run that is ready to start again, if k is a call made lately.
// Otherwise it makes it a runner that has no precedent to lose. Hot.
func (c *Comm) repeat(k *Collective) bool {
	r := c.blocking
	switch {
	case !c.usable || !r.precedent.covers(k):
	case r.hasRootOf(k):
		r.run.Retag(c.nextTag())
		return true
	case c.moveRoot(r, k):
		r.run.Retag(c.nextTag())
		c.signBcast(&r.run)
		return true
	}
	if c.recent != nil && c.recall(k) {
		return true
	}
	c.blocking.precedent.valid = false
	return false
}

func (r *runner) hasRootOf(k *Collective) bool { return !rooted(k.Kind) || k.Root == r.run.Root }

// moveRoot gives r's run k's root, if that changes nothing but the plan. Roots
// of broadcasts often take turns, as in a matrix factorisation. Hot.
func (c *Comm) moveRoot(r *runner, k *Collective) bool {
	return k.Kind == Bcast && c.remote == nil && uint(k.Root) < uint(c.peerCount) && c.canSign(accord.Blocking) && r.run.Reroot(c.team, k.Root)
}

// recent is the blocking runners of a communicator that has made many calls, and not all alike.
type recent struct {
	runners [4]runner
	turn    uint // of the one to lose its precedent next
}

// lacksRecent reports whether c is busy enough for their memory. Hot.
func (c *Comm) lacksRecent() bool { return c.recent == nil && c.sequence >= 64 }

func (c *Comm) addRecent() {
	c.recent = new(recent)
	for i := range c.recent.runners {
		c.blocking = &c.recent.runners[i]
		c.blocking.engine, c.blocking.comm = c.engine, c
	}
}

// recall is repeat for the calls before the last, whose stamps are out of date. Hot.
func (c *Comm) recall(k *Collective) bool {
	all := &c.recent.runners
	var spare *runner
	for i := range all {
		switch r := &all[i]; {
		case !r.precedent.valid:
			spare = r
		case r.precedent.send.addr != k.Send.Addr || r.precedent.recv.addr != k.Recv.Addr: // what differs most often
		case r.precedent.covers(k) && c.usable && c.canSign(accord.Blocking) && (r.hasRootOf(k) || c.moveRoot(r, k)):
			sys.StoreUnseen(&c.blocking, r)
			c.enter(r, k, accord.Blocking)
			return true
		}
	}
	if spare == nil {
		c.recent.turn++
		spare = &all[c.recent.turn%uint(len(all))]
	}
	sys.StoreUnseen(&c.blocking, spare)
	return false
}
