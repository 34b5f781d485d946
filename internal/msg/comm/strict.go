package comm

import (
	"github.com/weft/weft/internal/msg/errs"
)

// Some calls are wrong by the standard and yet have an obvious meaning. Programs
// rely on them, so they are errors only under the tunable strict. Hot twins do not
// look for them.

// Strict reports whether such calls are errors.
func (p *Process) Strict() bool { return p.strict }

// clashes finds a block that a sound collective both sends and receives into. That
// is harmless only where it is the rank's own. Hot.
func (c *Comm) clashes(k *Collective) bool {
	send, recv := c.sides(k)
	if k.InPlace || c.remote != nil || send == unusedSide || recv == unusedSide && k.Kind != Exscan || amongNeighbours(k.Kind) {
		return false
	}
	clash := c.process.strict && k.sameBlock(send, recv, c.rank)
	for rank := 0; k.Kind == Alltoall && k.SendParts != nil && rank < c.peerCount && !clash; rank++ {
		clash = rank != c.rank && k.sameBlock(send, recv, rank)
	}
	return clash
}

func (k *Collective) sameBlock(send, recv side, rank int) bool {
	out, in := k.Send, k.Recv
	if k.Kind < Reduce {
		out, in = blockOf(k.Send, k.SendParts, send, rank), blockOf(k.Recv, k.RecvParts, recv, rank)
	}
	return out.Addr == in.Addr && out.Addr != 0 && out.Type == in.Type && out.Type != nil && out.Type.Size() > 0 &&
		(out.Count > 0 && in.Count > 0 || k.Kind == ReduceScatter && k.RecvParts != nil)
}

// blockOf returns what one side of a collective has for a rank.
func blockOf(b Buffer, parts *Parts, s side, rank int) Buffer {
	switch {
	case s == oneBlock:
	case parts != nil:
		return parts.at(&b, rank)
	case b.Type != nil:
		b.Addr += uintptr(int64(rank) * b.Count * b.Type.Extent())
	}
	return b
}

// checkSignature finds a message that ends inside one of the receive's basic elements.
func checkSignature(b *Buffer, s Status) error {
	if _, whole := b.Type.Elements(s.Bytes); !whole {
		return errs.New(errs.Type, "the message from rank %d with tag %d has %d bytes, which end inside an element of the datatype", s.Source, s.Tag, s.Bytes)
	}
	return nil
}
