package comm

import (
	"github.com/weft/weft/internal/msg/engine"
	"github.com/weft/weft/internal/msg/errs"
	"github.com/weft/weft/internal/msg/match"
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
)

// transfer is a send or a receive whose arguments have been checked.
type transfer struct {
	span engine.Span
	key  match.Key
	peer int32
}

// aim checks the envelope of a send. Hot.
func (c *Comm) aim(t *transfer, dest, tag int) flaw {
	switch {
	case !c.usable:
		return flawComm
	case uint(tag) > MaxTag:
		return flawTag
	case uint(dest) < uint(c.peerCount):
		t.peer = c.peers.At(dest)
	case dest == ProcNull:
		t.peer = ProcNull
	default:
		return flawDestination
	}
	t.key = match.Key{Context: c.context, Source: int32(c.rank), Tag: int32(tag)}
	return sound
}

// listen checks the pattern of a receive. Hot.
func (c *Comm) listen(t *transfer, source, tag int) flaw {
	switch {
	case !c.usable:
		return flawComm
	case uint(tag) > MaxTag && tag != AnyTag:
		return flawTag
	case uint(source) < uint(c.peerCount):
		t.peer = c.peers.At(source)
	case source == AnySource || source == ProcNull:
		t.peer = int32(source)
	default:
		return flawSource
	}
	t.key = match.Key{Context: c.context, Source: int32(source), Tag: int32(tag)}
	return sound
}

func (c *Comm) checkSend(t *transfer, b *Buffer, dest, tag int) flaw {
	if f := c.aim(t, dest, tag); f != sound {
		return f
	}
	return b.inspect(&t.span)
}

func (c *Comm) checkReceive(t *transfer, b *Buffer, source, tag int) flaw {
	if f := c.listen(t, source, tag); f != sound {
		return f
	}
	return b.inspect(&t.span)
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
