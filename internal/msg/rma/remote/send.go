package remote

import (
	"slices"

	"github.com/weft/weft/internal/msg/datatype"
	"github.com/weft/weft/internal/msg/engine"
	"github.com/weft/weft/internal/msg/match"
	"github.com/weft/weft/internal/sys"
)

const (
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
	var strips uint16
	if !o.Target.Dense() {
		n, strips = p.listStrips(l, &o.Op, n)
	}
	h.describe(&o.Op, n, strips)
	head := int64(h.operand() - p.outgoing)
	small := head+n <= smallPiece
	if l.batch.bytes > 0 && (!small || l.batch.full()) {
		if err := p.dispatch(l, false); err != nil {
			return err
		}
	}
	if small && !p.openBatch(l) {
		return errNoMemory
	}
	if l.awaited.reserve(2); o.Fetch {
		l.hold(l.sent+1, &o.keep)
	}
	operand := l.cut(&o.Op, o.From, n)
	if o.From += n; !small {
		p.noteCall(l, false)
		return p.send(l.peer, p.batchKey(o.Fetch), p.outgoing, head, &operand)
	}
	sys.Move(l.batch.end(), p.outgoing, head)
	if l.batch.add(&operand); o.Fetch && l.awaitedBytes == 0 { // see TryStart
		return p.dispatch(l, true)
	}
	return nil
}

// cut counts n bytes of an operation as sent, and returns their operand. There must be room
// to await a result. Hot.
func (l *link) cut(o *Op, from, n int64) (operand engine.Span) {
	if o.Fetch {
		a := l.awaited.add()
		a.result, a.at, a.size = o.Result, from, n
		l.batch.fetches, l.batch.fetched = true, l.batch.fetched+n
	}
	if from+n == o.Size {
		l.sent++
	}
	if o.Verb.writes() {
		operand = engine.Span{View: o.Origin, Offset: from, Size: n}
	}
	return operand
}

// send makes a call of a header in the Port's own memory, and of data unless that is nil.
func (p *Port) send(to int32, key match.Key, header uintptr, size int64, data *engine.Span) error {
	if p.engine.TryCall(to, key, header, size, data) {
		return nil
	}
	return p.engine.Call(to, key, sys.Slice[byte](header, int(size)), data)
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
