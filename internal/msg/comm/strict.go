package comm

import (
	"github.com/weft/weft/internal/msg/errs"
)

// Some calls are wrong by the standard and yet have an obvious meaning. Programs
// rely on them, so they are errors only under the tunable strict. Hot twins do not
// look for them.

// Strict reports whether such calls are errors.
func (p *Process) Strict() bool { return p.strict }

// checkAliases finds a block that a collective both sends and receives into. That
// is harmless only where it is the rank's own.
func (c *Comm) checkAliases(k *Collective) error {
	send, recv := c.sides(k)
	if k.InPlace || c.remote != nil || send == unusedSide || recv == unusedSide && k.Kind != Exscan || amongNeighbours(k.Kind) {
		return nil
	}
	same := func(rank int) bool {
		out, in := blockOf(k.Send, k.SendParts, send, rank), blockOf(k.Recv, k.RecvParts, recv, rank)
		if k.Kind >= Reduce {
			out, in = k.Send, k.Recv
		}
		return out.Addr == in.Addr && out.Addr != 0 && out.Type == in.Type && out.Type != nil && out.Type.Size() > 0 &&
			(out.Count > 0 && in.Count > 0 || k.Counts != nil)
	}
	clash := c.process.strict && same(c.rank)
	for rank := 0; k.Kind == Alltoall && rank < len(k.SendParts) && !clash; rank++ {
		clash = rank != c.rank && same(rank)
	}
	if clash {
		return c.explainCollective(flawAlias, false, k)
	}
	return nil
}

// blockOf returns what one side of a collective has for a rank.
func blockOf(b Buffer, parts []Buffer, s side, rank int) Buffer {
	switch {
	case s == oneBlock:
	case rank < len(parts):
		return parts[rank]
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
