package remote

import (
	"unsafe"

	"github.com/weft/weft/internal/msg/datatype"
	"github.com/weft/weft/internal/msg/engine"
	"github.com/weft/weft/internal/msg/errs"
	"github.com/weft/weft/internal/msg/match"
	"github.com/weft/weft/internal/sys"
)

func (p *Port) serve(key match.Key, payload []byte) {
	from, at := int(key.Source), uintptr(unsafe.Pointer(unsafe.SliceData(payload)))
	switch kind := key.Tag >> 8; kind {
	case batchCall, askingCall:
		if answer := p.serveBatch(from, at, at+uintptr(len(payload))); kind == askingCall {
			p.fail(p.send(p.Ranks.At(from), p.key(answerCall, 0), 0, 0, &answer))
		}
	case answerCall:
		p.links[from].hear(at)
		p.links[from].letGo()
	case refusalCall:
		l, r := p.links[from], sys.At[refusal](at)
		if r.fetch >= 0 {
			l.awaited.at(int(r.fetch)).refused = true
		}
		if l.refusal == nil {
			l.refusal = ErrStray(from, r.addr, r.size)
		}
	case streamCall:
		p.serveStream(from, Verb(key.Tag), sys.At[streamHeader](at))
	case signalCall:
		p.Hear(from, uint8(key.Tag))
	}
}

// ErrStray is the error of an access outside the memory that a rank exposes.
func ErrStray(rank int, addr uintptr, size int64) error {
	return errs.New(errs.RMARange, "an access to %d bytes at address %#x of rank %d is outside the memory that it has attached", size, addr, rank)
}

// serveBatch does the pieces between two addresses, and returns what they fetched.
func (p *Port) serveBatch(from int, start, end uintptr) engine.Span {
	result, fetches := p.fetched, int64(0)
	for at := start; at < end; {
		h := sys.At[header](at)
		size := int64(h.size)
		switch at = h.next(); {
		case h.verb == notice && h.kernel != 0:
			p.Hear(from, uint8(h.kernel))
		case h.verb == notice:
		case p.refusePiece(from, h, fetches):
			if h.fetch {
				clear(sys.Slice[byte](result, int(size)))
			}
		case h.strips > 0:
			p.serveStrips(h, result)
		case h.verb == Put:
			sys.Copy(h.addr, h.operand(), size)
		case h.verb == Get && fetches == 0 && at == end:
			return engine.Span{View: datatype.Bytes(h.addr), Size: size}
		case h.verb == Get:
			sys.Copy(result, h.addr, size)
		case p.Guard == nil:
			o := h.op(h.addr, result)
			o.Width = size
			p.UpdateWords(&o)
		default:
			o := h.op(h.addr, result)
			p.update(&o, p.Guard, size)
		}
		if h.fetch {
			result, fetches = result+uintptr(size), fetches+1
		}
	}
	return engine.Span{View: datatype.Bytes(p.fetched), Size: int64(result - p.fetched)}
}

// refusePiece is refuse for a piece that follows so many fetches of its batch.
func (p *Port) refusePiece(from int, h *header, fetches int64) bool {
	if !h.fetch {
		fetches = -1
	}
	if h.strips > 0 {
		return p.refuse(from, h.runs(), fetches)
	}
	return !p.Exposed.hold(h.addr, int64(h.size)) && p.refuse(from, []datatype.Runs{{At: int64(h.addr), Length: int64(h.size), Count: 1}}, fetches)
}

// refuse reports whether strips stray from the exposed memory, and tells their origin so.
func (p *Port) refuse(from int, strips []datatype.Runs, fetch int64) bool {
	for i := range strips {
		if addr, stray := p.Exposed.Stray(&strips[i]); stray {
			p.fail(p.engine.Call(p.Ranks.At(from), p.key(refusalCall, 0), bytesOf(&refusal{addr, strips[i].Length, fetch}), nil))
			return true
		}
	}
	return false
}

func (p *Port) serveStrips(h *header, old uintptr) {
	strips, operand := h.runs(), h.operand()
	if h.verb >= Read {
		p.Guard.acquire()
		defer p.Guard.release()
	}
	if !h.fetch {
		old = p.staging
	}
	if h.fetch || h.verb == Combine {
		for i, at := 0, old; i < len(strips); i, at = i+1, at+uintptr(strips[i].Size()) {
			strips[i].Pack(0, at)
		}
	}
	if h.verb == Combine {
		h.kernel.Apply(p.staging, operand, old, int64(h.size))
		operand = p.staging
	}
	if h.verb.writes() {
		for i, at := 0, operand; i < len(strips); i, at = i+1, at+uintptr(strips[i].Size()) {
			strips[i].Unpack(0, at)
		}
	}
}
