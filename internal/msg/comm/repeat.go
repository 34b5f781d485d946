package comm

import (
	"github.com/weft/weft/internal/msg/accord"
	"github.com/weft/weft/internal/msg/datatype"
	"github.com/weft/weft/internal/msg/reduce"
	"github.com/weft/weft/internal/sys"
)

// precedent is the arguments of a communicator's last blocking collective. Loops
// make the same call again and again, and then its run needs no checking or binding.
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

// repeat gets the last run ready to start again, if k is the same call. Hot.
func (c *Comm) repeat(k *Collective) bool {
	r := c.blocking
	switch {
	case !c.usable || !r.precedent.covers(k):
	case !rooted(k.Kind) || k.Root == r.run.Root:
		r.run.Retag(c.nextTag())
		return true
	case c.moveRoot(k):
		r.run.Retag(c.nextTag())
		c.signBcast(&r.run)
		return true
	}
	r.precedent.valid = false
	return false
}

// moveRoot gives the last run k's root, if that changes nothing but the plan. Roots
// of broadcasts often take turns, as in a matrix factorisation. Hot.
func (c *Comm) moveRoot(k *Collective) bool {
	return k.Kind == Bcast && c.remote == nil && uint(k.Root) < uint(c.peerCount) && c.canSign(accord.Blocking) && c.blocking.run.Reroot(c.team, k.Root)
}
