package remote

import "github.com/weft/weft/internal/msg/datatype"

// link is this rank's operations on one other. They are numbered from 1, and both
// they and their answers stay in order, so an answer confirms all that came before.
type link struct {
	rank int
	peer int32

	started   uint64
	sent      uint64 // or at least copied into the batch
	confirmed uint64
	asked     uint64 // the latest that a call on its way will confirm
	lastFetch uint64 // the latest that has a result

	calls, answered uint64 // how many batches have gone, and the latest that was answered
	lingered        uint64 // what calls was when an answer last failed to come at once

	unsent       fifo[unsent]
	batch        batch
	awaited      fifo[awaited]
	kept         fifo[kept]
	awaitedBytes int64
	pieceBytes   int64 // how much of the operation being sent fits a call with its strips
	refusal      error // that nobody has been told of
	crossing     crossing
	device       device

	streams   fifo[stream]
	streamed  uint64 // how many have ended
	needsPing bool   // some of those are not confirmed

	isBusy, isStalled bool
}

// unsent is what is left of an operation.
type unsent struct {
	Op
	keep Keep
}

// awaited is a piece whose result is still to come, or the end of an answered batch.
type awaited struct {
	result   datatype.View
	at, size int64
	refused  bool

	call, confirms uint64 // of an end: the batch's number, and its last whole operation's
}

// kept is what an operation that fetches needs until it is confirmed. It is apart from
// awaited, so that hot code can take an answer.
type kept struct {
	number uint64
	Keep
}

// hold keeps alive what an operation needs, and lets go of what confirmed ones did.
func (l *link) hold(number uint64, keep *Keep) {
	l.letGo()
	*l.kept.push() = kept{number, *keep}
}

func (l *link) letGo() {
	for l.kept.len() > 0 && l.kept.front().number <= l.confirmed {
		l.kept.pop()
	}
}

// hear takes the answer to the oldest batch that asked for one. Hot.
func (l *link) hear(data uintptr) {
	l.deliver(data)
	end := l.awaited.front()
	l.answered, l.confirmed, l.awaitedBytes = end.call, end.confirms, l.awaitedBytes-end.size
	l.awaited.pop()
}

// deliver hands out what a batch has fetched. Hot.
func (l *link) deliver(data uintptr) {
	for ; l.awaited.len() > 0 && l.awaited.front().call == 0; l.awaited.pop() {
		a := l.awaited.front()
		if !a.refused {
			a.result.Unpack(data, a.at, a.size)
		}
		data += uintptr(a.size)
	}
}

func (p *Port) link(rank int) *link {
	if p.links[rank] == nil {
		p.links[rank] = &link{rank: rank, peer: p.Ranks.At(rank)}
	}
	return p.links[rank]
}

func (l *link) takeRefusal() (err error) {
	err, l.refusal = l.refusal, nil
	return err
}
