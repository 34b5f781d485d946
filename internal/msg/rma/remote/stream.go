package remote

import (
	"github.com/weft/weft/internal/msg/datatype"
	"github.com/weft/weft/internal/msg/engine"
	"github.com/weft/weft/internal/msg/errs"
	"github.com/weft/weft/internal/sys"
)

// A large put or get on one run of its target is a stream: a call with just a header, on
// which the target posts the other half of an ordinary message. So it moves as fast as
// the engine can move anything, and as few times. It keeps no order with other operations.

const mostStreams = 256

// stream is the origin's half.
type stream struct {
	request *engine.Request
	put     bool
	keep    Keep
}

type streamHeader struct {
	addr uintptr
	size int64
}

func (o *Op) streams() bool { return o.Verb <= Get && o.Size-o.From > mostPiece && o.Target.Dense() }

// prefersPieces reports whether a put is better copied twice more than kept waiting for its
// target's turn on a CPU.
func (p *Port) prefersPieces(l *link, o *Op) bool {
	const most = 256 << 10 // half of what a rank's pool holds
	return o.Verb == Put && o.Size-o.From <= most && p.engine.Crowded() && p.engine.SharesMemory(l.peer)
}

func (p *Port) startStream(l *link, o *Op, keep *Keep) (Ticket, error) {
	if err := p.until(func() bool { return p.reap(l) < mostStreams }); err != nil {
		return Ticket{}, err
	}
	h := sys.At[streamHeader](p.outgoing)
	*h = streamHeader{o.Target.Base + uintptr(o.From), o.Size - o.From}
	memory := engine.Span{View: o.Result, Offset: o.From, Size: h.size}
	if o.Verb == Put {
		memory.View = o.Origin
	}
	if err := p.send(l.peer, p.key(streamCall, uint8(o.Verb)), p.outgoing, int64(len(bytesOf(h))), nil); err != nil {
		return Ticket{}, err
	}
	r := p.half(l.rank, o.Verb, o.Verb == Put, memory)
	if r == nil {
		return Ticket{}, p.failure
	}
	p.enlist(l)
	*l.streams.push() = stream{r, o.Verb == Put, *keep}
	return Ticket{port: p, link: l, streams: l.streamed + uint64(l.streams.len())}, nil
}

// half starts one half of a stream with a rank, or fails the Port and returns nil.
func (p *Port) half(rank int, verb Verb, sends bool, memory engine.Span) (r *engine.Request) {
	t := engine.Transfer{Span: memory, Key: p.key(0, uint8(verb)), Peer: p.Ranks.At(rank)}
	if sends {
		var mode engine.Mode
		if verb == Put && !p.Urgent && p.engine.SharesMemory(t.Peer) {
			mode = engine.Synchronous // or a target that is busy with its own would store it, and copy it again
		}
		r = p.engine.Send(&t, mode)
	} else {
		t.Key.Source = int32(rank)
		r = p.engine.Receive(&t)
	}
	if r == nil {
		p.fail(errs.New(errs.NoMem, "a one-sided operation was left half done: %v", p.engine.Refusal()))
	}
	return r
}

// reap forgets a link's oldest streams that have ended, and returns how many are left.
//
// The data of a put that has ended is ahead of any later call, so a ping confirms it.
func (p *Port) reap(l *link) int {
	for l.streams.len() > 0 && !l.streams.front().request.Pending() {
		s := l.streams.front()
		if p.engine.Retire(s.request); s.put {
			l.needsPing = true
		}
		l.streamed++
		l.streams.pop()
	}
	return l.streams.len()
}

// endStreams waits for the streams so far, and starts what a stage needs beyond that.
func (p *Port) endStreams(l *link, stage Stage) error {
	streams := l.streamed + uint64(l.streams.len())
	err := p.until(func() bool {
		p.reap(l)
		return l.streamed >= streams
	})
	if err != nil || stage != Complete || !l.needsPing {
		return err
	}
	l.needsPing = false
	return p.Ping(l.rank)
}

// serveStream starts the target's half. That of a stream which strays has no room.
func (p *Port) serveStream(from int, verb Verb, h *streamHeader) {
	memory := engine.Span{View: datatype.Bytes(h.addr), Size: h.size}
	if p.refuse(from, []datatype.Runs{{At: int64(h.addr), Length: h.size, Count: 1}}, -1) {
		memory.Size = 0
	}
	p.reapServed()
	if r := p.half(from, verb, verb == Get, memory); r != nil {
		*p.serving.push() = r
	}
}

// reapServed forgets the oldest of the target's halves that have ended.
func (p *Port) reapServed() {
	for ; p.serving.len() > 0 && !(*p.serving.front()).Pending(); p.serving.pop() {
		p.engine.Retire(*p.serving.front())
		p.served++
	}
}

// Settle waits until no stream that has begun touches this rank's memory any more.
func (p *Port) Settle() error {
	begun := p.served + uint64(p.serving.len())
	return p.until(func() bool {
		p.reapServed()
		return p.served >= begun
	})
}
