package remote

import (
	"slices"

	"github.com/weft/weft/internal/msg/datatype"
	"github.com/weft/weft/internal/msg/engine"
	"github.com/weft/weft/internal/msg/errs"
	"github.com/weft/weft/internal/sys"
)

const (
	// batchLimit is how much of small operations is gathered for one call, and how
	// much they may fetch.
	batchLimit = 8 << 10
	// smallPiece is the most that is worth copying into a batch.
	smallPiece = 1 << 10
	// mostPiece leaves a call room for a header and some strips.
	mostPiece = engine.MaxCall - 1024
	// mostAwaited bounds what a target has to hold for an origin that is not reading.
	mostAwaited = 1 << 20
)

// pump sends what a link has room for, and leaves the rest to a Task.
func (p *Port) pump(l *link) error {
	if _, err := p.sendSome(l); err != nil || l.unsent.len() == 0 || l.isStalled {
		return err
	}
	l.isStalled, p.stalled = true, append(p.stalled, l)
	if p.pumping {
		return nil
	}
	p.pumping = true
	err := p.engine.Run((*pumpTask)(p))
	if err != nil {
		p.pumping = false
	}
	return err
}

type pumpTask Port

func (*pumpTask) Start() error { return nil }

func (*pumpTask) Result() engine.Result { return engine.Result{} }

func (t *pumpTask) Advance(bool) (advance engine.Advance, err error) {
	p := (*Port)(t)
	p.stalled = slices.DeleteFunc(p.stalled, func(l *link) bool {
		sent, failure := p.sendSome(l)
		if p.fail(failure); sent || failure != nil {
			advance = engine.Advanced
		}
		l.isStalled = l.unsent.len() > 0 && failure == nil
		return !l.isStalled
	})
	if p.pumping = len(p.stalled) > 0; !p.pumping {
		advance = engine.Finished
	}
	return advance, nil
}

func (p *Port) sendSome(l *link) (sent bool, err error) {
	for l.unsent.len() > 0 && l.awaitedBytes < mostAwaited && !p.engine.Backlog(l.peer) {
		o := l.unsent.front()
		if err := p.sendPiece(l, o); err != nil {
			return sent, err
		}
		if sent = true; o.From == o.Size {
			l.pieceBytes = 0
			l.unsent.pop()
		}
	}
	return sent, nil
}

// sendPiece takes the next piece off an operation.
func (p *Port) sendPiece(l *link, o *unsent) error {
	h, n := sys.At[header](p.outgoing), o.Size-o.From
	if n > mostPiece {
		n = mostPiece - mostPiece%o.Width
	}
	*h = header{addr: o.Target.Base + uintptr(o.From), verb: o.Verb, fetch: o.Fetch, kernel: o.Kernel}
	if !o.Target.Dense() {
		n, h.strips = p.listStrips(l, &o.Op, n)
	}
	if h.size = int32(n); o.Verb == Swap {
		sys.Move(h.end(), o.Compare, n)
	}
	operand, head := engine.Span{View: o.Origin, Offset: o.From}, int64(h.operand()-p.outgoing)
	if o.Verb.writes() {
		operand.Size = n
	}
	b, small := &l.batch, head+n <= smallPiece
	if b.bytes > 0 && (!small || max(b.bytes, b.fetched)+smallPiece > batchLimit) {
		if err := p.dispatch(l, false); err != nil {
			return err
		}
	}
	if o.Fetch {
		a := l.awaited.push()
		a.result, a.at, a.size, a.keep = o.Result, o.From, n, o.keep
		b.fetches, b.fetched = true, b.fetched+n
	}
	if o.From += n; o.From == o.Size {
		l.sent++
	}
	if !small {
		return p.call(l, false, p.outgoing, head, &operand)
	}
	if b.start == 0 {
		if b.start = p.engine.Heap().Alloc(batchLimit); b.start == 0 {
			return errs.New(errs.NoMem, "no memory for one-sided operations")
		}
	}
	sys.Move(b.start+uintptr(b.bytes), p.outgoing, head)
	operand.View.Pack(b.start+uintptr(b.bytes+head), operand.Offset, operand.Size)
	b.bytes, b.pieces, b.intricate = padded(b.bytes+head+operand.Size), b.pieces+1, b.intricate || h.strips > 0 || o.Verb == notice
	// A fetch goes at once unless an answer is on its way, so that the caller can overlap it.
	if o.Fetch && l.awaitedBytes == 0 {
		return p.dispatch(l, true)
	}
	return nil
}

// TryPut starts a Put of plain bytes, if it can join a batch that is being gathered. Hot.
func (p *Port) TryPut(rank int, target, origin uintptr, size int64) bool {
	l := *sys.Index(p.links, rank)
	if l == nil || l.batch.bytes == 0 || l.unsent.len() > 0 || headerBytes+size > min(smallPiece, batchLimit-l.batch.bytes) {
		return false
	}
	h := sys.At[header](l.batch.start + uintptr(l.batch.bytes))
	*h = header{addr: target, size: int32(size), verb: Put}
	sys.Copy(h.end(), origin, size)
	l.batch.bytes, l.batch.pieces = l.batch.bytes+headerBytes+padded(size), l.batch.pieces+1
	l.started++
	l.sent++
	return true
}

// dispatch sends a link's batch, which may be empty, and if asked has it answered.
func (p *Port) dispatch(l *link, ask bool) (err error) {
	b := l.batch
	if ask && p.worthCrossing(l) {
		err = p.serveAcross(l)
	} else {
		err = p.call(l, ask, b.start, b.bytes, nil)
	}
	if b.start != 0 {
		p.engine.Heap().Free(b.start, batchLimit)
	}
	return err
}

// call sends pieces as a link's batch, which is then empty.
func (p *Port) call(l *link, ask bool, start uintptr, bytes int64, operand *engine.Span) error {
	kind := int32(batchCall)
	if l.calls++; ask || l.batch.fetches {
		end := l.awaited.push()
		end.call, end.confirms, end.size = l.calls, l.sent, l.batch.fetched+sys.CacheLine
		kind, l.asked, l.awaitedBytes = askingCall, l.sent, l.awaitedBytes+end.size
		p.engine.ExpectReply(l.peer)
	}
	l.batch = batch{}
	return p.engine.Call(l.peer, p.key(kind, 0), sys.Slice[byte](start, int(bytes)), operand)
}

// listStrips writes the strips of up to n bytes after the header. It returns how many
// bytes they hold, which are whole elements, and how many strips they are.
func (p *Port) listStrips(l *link, o *Op, n int64) (int64, uint16) {
	if l.pieceBytes != 0 {
		n = min(n, l.pieceBytes)
	}
	for {
		strips := sys.Slice[datatype.Runs](p.outgoing+uintptr(headerBytes), int(mostPiece/stripBytes))[:0]
		var held int64
		for s := range o.Target.Runs(o.From, n) {
			room := engine.MaxCall - headerBytes - int64(len(strips)+1)*stripBytes
			if o.Verb.writes() {
				room -= held + s.Size()
			}
			if room < 0 || len(strips) == cap(strips) {
				break
			}
			if held += s.Size(); len(strips) == 0 || !extend(&strips[len(strips)-1], s) {
				strips = append(strips, s)
			}
		}
		if held == n {
			// Creep up again, in case a sparser stretch follows.
			l.pieceBytes = n + n/32 - n/32%o.Width
			return n, uint16(len(strips))
		}
		n = max(held-held/4, n/8)
		n = max(n-n%o.Width, o.Width)
	}
}

// extend adds a run to a strip, if it is the next of that strip's pattern.
func extend(s *datatype.Runs, run datatype.Runs) bool {
	if run.Count != 1 || run.Length != s.Length {
		return false
	}
	if s.Count == 1 {
		s.Step = run.At - s.At
	} else if run.At != s.At+s.Count*s.Step {
		return false
	}
	s.Count++
	return true
}
