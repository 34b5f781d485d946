package remote

import (
	"slices"

	"github.com/weft/weft/internal/msg/datatype"
	"github.com/weft/weft/internal/msg/engine"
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
		// A call fails only if the engine has stopped, of which every waiter hears.
		sent, failure := p.sendSome(l)
		if sent {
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
			l.sent, l.pieceBytes = l.sent+1, 0
			l.unsent.pop()
		}
	}
	return sent, nil
}

func (p *Port) sendPiece(l *link, o *unsent) error {
	h, n, length := sys.At[header](p.outgoing), o.Size-o.From, headerBytes
	if n > mostPiece {
		n = mostPiece - mostPiece%o.Width
	}
	*h = header{addr: o.Target.Base + uintptr(o.From), kernel: o.Kernel}
	if !o.Target.Dense() {
		n, h.strips = p.listStrips(l, &o.Op, n)
		length += int64(h.strips) * stripBytes
	}
	h.size = int32(n)
	if o.Verb == Swap {
		sys.Move(p.outgoing+uintptr(length), o.Compare, n)
		length += n
	}
	kind, operand := int32(pieceCall), engine.Span{View: o.Origin, Offset: o.From}
	if o.Verb.writes() {
		operand.Size = n
	}
	if o.Fetch {
		a := l.awaited.push()
		a.result, a.at, a.size, a.confirms, a.keep = o.Result, o.From, n, l.sent, o.keep
		if o.From+n == o.Size {
			a.confirms++
		}
		kind, l.awaitedBytes = fetchCall, l.awaitedBytes+n+sys.CacheLine
	}
	o.From += n
	return p.engine.Call(l.peer, p.key(kind, uint8(o.Verb)), sys.Slice[byte](p.outgoing, int(length)), &operand)
}

// listStrips writes the strips of up to n bytes after the header. It returns how many
// bytes they hold, which are whole elements, and how many strips they are.
func (p *Port) listStrips(l *link, o *Op, n int64) (int64, int32) {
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
			return n, int32(len(strips))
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
