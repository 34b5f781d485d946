package remote

import "github.com/weft/weft/internal/sys"

// The twins of Start and the flushes. What one has done before it declines, its full path
// would have done too. Everything here is hot.

// TryStart is Start for a small operation without gaps. It keeps nothing alive.
func (p *Port) TryStart(rank int, o *Op) bool {
	l, n := *sys.Index(p.links, rank), o.Size-o.From
	switch {
	case l == nil || l.unsent.len() > 0 || n > smallPiece-headerBytes || l.batch.full() || !o.dense():
		return false
	case o.Fetch && (!l.awaited.hasRoom(2) || l.awaitedBytes >= mostAwaited):
		return false
	case p.registered != nil && !p.engine.SharesMemory(l.peer) || !p.openBatch(l): // the first may go by RDMA
		return false
	}
	p.number(l, o)
	sys.At[header](l.batch.end()).describe(o, n, 0)
	operand := l.cut(o, o.From, n)
	// A fetch goes at once unless an answer is on its way, so that the caller can overlap it.
	if l.batch.add(&operand); o.Fetch && l.awaitedBytes == 0 {
		p.tryDispatch(l, true)
	}
	return true
}

// trySend sends off all that a link needs to reach a stage, if only calls are under way on it.
func (p *Port) trySend(l *link, stage Stage) bool {
	if l.unsent.len() > 0 || l.streams.len() > 0 || l.needsPing || l.device.pending.len() > 0 || l.refusal != nil || p.failure != nil {
		return false
	}
	ask := l.asked < l.goal(stage)
	return !ask && l.batch.bytes == 0 || p.tryDispatch(l, ask)
}

// linger reports whether an operation is confirmed by answers that come at once.
func (p *Port) linger(l *link, number uint64) bool {
	for l.confirmed < number && l.asked >= number && l.lingered != l.calls {
		if answer := p.engine.PeekReply(l.peer, p.Context); answer == 0 {
			l.lingered = l.calls
		} else {
			l.hear(answer)
			p.engine.DropReply(l.peer)
		}
	}
	return l.confirmed >= number
}

// TryFlush is Flush, if that takes only a moment.
func (p *Port) TryFlush(rank int, stage Stage) bool {
	l := *sys.Index(p.links, rank)
	return l == nil || p.trySend(l, stage) && p.linger(l, l.goal(stage))
}

// TryFlushAll is FlushAll, likewise.
func (p *Port) TryFlushAll(stage Stage) bool {
	for _, rank := range p.busyRanks() {
		if !p.trySend(*sys.Index(p.links, int(rank)), stage) {
			return false
		}
	}
	for _, rank := range p.busyRanks() {
		if l := *sys.Index(p.links, int(rank)); !p.linger(l, l.goal(stage)) {
			return false
		}
	}
	p.dropIdle()
	return true
}
