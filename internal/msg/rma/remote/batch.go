package remote

import (
	"github.com/weft/weft/internal/msg/engine"
	"github.com/weft/weft/internal/msg/match"
	"github.com/weft/weft/internal/sys"
)

// Everything here is hot but dispatch.

const (
	// batchLimit is how much of small operations is gathered for one call, and how
	// much they may fetch.
	batchLimit = 8 << 10
	// smallPiece is the most that is worth copying into a batch.
	smallPiece = 1 << 10
)

// batch is the small pieces that are being gathered for a call.
type batch struct {
	start          uintptr
	bytes, fetched int64
	pieces         int
	fetches        bool
	intricate      bool // only the target can do it
}

func (b *batch) end() uintptr { return b.start + uintptr(b.bytes) }

func (b *batch) full() bool { return max(b.bytes, b.fetched)+smallPiece > batchLimit }

// add completes the piece whose header has been written at the end.
func (b *batch) add(operand *engine.Span) {
	h := sys.At[header](b.end())
	if operand.Size > 0 {
		operand.View.Pack(h.operand(), operand.Offset, operand.Size)
	}
	b.bytes, b.pieces, b.intricate = padded(int64(h.operand()-b.start)+operand.Size), b.pieces+1, b.intricate || h.strips > 0 || h.verb == notice
}

// openBatch reports whether a link's batch has its memory.
func (p *Port) openBatch(l *link) bool {
	if l.batch.start == 0 {
		l.batch.start = p.engine.Heap().Alloc(batchLimit)
	}
	return l.batch.start != 0
}

func (p *Port) closeBatch(b *batch) {
	if b.start != 0 {
		p.engine.Heap().Free(b.start, batchLimit)
	}
}

func (p *Port) batchKey(asks bool) match.Key {
	if asks {
		return p.key(askingCall, 0)
	}
	return p.key(batchCall, 0)
}

// noteCall notes that a link's pieces go as a call, and empties its batch. There must be room
// to await an answer.
func (p *Port) noteCall(l *link, ask bool) {
	if l.calls++; ask || l.batch.fetches {
		end := l.awaited.add()
		end.call, end.confirms, end.size = l.calls, l.sent, l.batch.fetched+sys.CacheLine
		l.asked, l.awaitedBytes = l.sent, l.awaitedBytes+end.size
		p.engine.ExpectReply(l.peer)
	}
	l.batch = batch{}
}

// dispatch sends a link's batch, which may be empty, and if asked has it answered.
func (p *Port) dispatch(l *link, ask bool) error {
	b := l.batch
	defer p.closeBatch(&b)
	if ask && p.worthCrossing(l) && p.prove(&l.crossing) {
		return p.serveAcross(l)
	}
	l.awaited.reserve(1)
	p.noteCall(l, ask)
	return p.send(l.peer, p.batchKey(ask || b.fetches), b.start, b.bytes, nil)
}

// tryDispatch is dispatch, if the batch is to go as a call and can at once.
func (p *Port) tryDispatch(l *link, ask bool) bool {
	b := &l.batch
	if !l.awaited.hasRoom(1) || ask && p.worthCrossing(l) || !p.engine.TryCall(l.peer, p.batchKey(ask || b.fetches), b.start, b.bytes, nil) {
		return false
	}
	p.closeBatch(b)
	p.noteCall(l, ask)
	return true
}
