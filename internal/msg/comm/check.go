package comm

import (
	"github.com/weft/weft/internal/msg/engine"
	"github.com/weft/weft/internal/msg/errs"
)

// flaw is what is wrong with an argument. Hot code finds it, and the full path
// puts it into words.
type flaw uint8

const (
	sound flaw = iota
	flawCount
	flawType
	flawSize
	flawAddress
	flawComm
	flawDestination
	flawSource
	flawTag
	flawRoot
	flawOp
	flawInPlace
	flawAlias
	flawTopology
	flawParts
	flawShare
)

// direction tells a send from a receive.
type direction bool

const (
	outward direction = false
	inward  direction = true
)

// check checks the arguments of a send or a receive, and describes them. With a nil
// buffer it checks the envelope alone. Hot.
func (c *Comm) check(t *engine.Transfer, d direction, b *Buffer, rank, tag int) flaw {
	switch {
	case !c.usable:
		return flawComm
	case uint(tag) > MaxTag && (tag != AnyTag || d == outward):
		return flawTag
	case uint(rank) < uint(c.peerCount):
		t.Peer = c.peers.At(rank)
	case rank == ProcNull || rank == AnySource && d == inward:
		t.Peer = int32(rank)
	case d == inward:
		return flawSource
	default:
		return flawDestination
	}
	if d == outward {
		rank = c.rank
	}
	t.Key = c.envelope(rank, tag)
	if b == nil {
		return sound
	}
	return b.inspect(&t.Span)
}

// explainTransfer words a flaw of a send or a receive.
func (c *Comm) explainTransfer(f flaw, b *Buffer, rank, tag int) error {
	switch {
	case f < flawComm:
		return b.explain(f, "")
	case f == flawTag:
		return errs.New(errs.Tag, "tag %d is not between 0 and %d", tag, MaxTag)
	default:
		return c.explain(f, rank)
	}
}

// explain words a flaw of the communicator, or of a rank in it.
func (c *Comm) explain(f flaw, rank int) error {
	whose := "the communicator"
	if c.remote != nil {
		whose = "the remote group"
	}
	switch f {
	case flawDestination:
		return errs.New(errs.Rank, "destination %d is not a rank of %s, whose ranks are 0 to %d", rank, whose, c.peerCount-1)
	case flawSource:
		return errs.New(errs.Rank, "source %d is not a rank of %s, whose ranks are 0 to %d", rank, whose, c.peerCount-1)
	case flawRoot:
		return errs.New(errs.Root, "root %d is not a rank of %s, whose ranks are 0 to %d", rank, whose, c.peerCount-1)
	default:
		return errs.New(errs.Comm, "the communicator has been freed, or its duplication has not completed")
	}
}
