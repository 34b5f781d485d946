package remote

import (
	"unsafe"

	"github.com/weft/weft/internal/msg/datatype"
	"github.com/weft/weft/internal/msg/engine"
	"github.com/weft/weft/internal/msg/errs"
	"github.com/weft/weft/internal/msg/match"
	"github.com/weft/weft/internal/sys"
)

// serve takes a call. It drops the errors of its own calls, which fail only if the
// engine has stopped: every waiter hears of that.
func (p *Port) serve(key match.Key, payload []byte) {
	from, at := int(key.Source), uintptr(unsafe.Pointer(unsafe.SliceData(payload)))
	switch key.Tag >> 8 {
	case pieceCall:
		p.servePiece(from, Verb(key.Tag), false, at)
	case fetchCall:
		answer := p.servePiece(from, Verb(key.Tag), true, at)
		_ = p.engine.Call(p.Ranks.At(from), p.key(answerCall, 0), nil, &answer)
	case answerCall:
		l := p.links[from]
		a := l.awaited.front()
		a.result.Unpack(at, a.at, int64(len(payload)))
		l.confirmed, l.awaitedBytes = a.confirms, l.awaitedBytes-a.size-sys.CacheLine
		l.awaited.pop()
	case refusalCall:
		if l, r := p.links[from], sys.At[refusal](at); l.refusal == nil {
			l.refusal = ErrStray(from, r.addr, r.size)
		}
	case signalCall:
		p.Hear(from, uint8(key.Tag))
	}
}

// ErrStray is the error of an access outside the memory that a rank exposes.
func ErrStray(rank int, addr uintptr, size int64) error {
	return errs.New(errs.RMARange, "an access to %d bytes at address %#x of rank %d is outside the memory that it has attached", size, addr, rank)
}

// servePiece does a piece of an operation, and returns what it fetched.
func (p *Port) servePiece(from int, verb Verb, fetch bool, at uintptr) (fetched engine.Span) {
	if verb == ping {
		return fetched
	}
	h := sys.At[header](at)
	size, operand := int64(h.size), at+uintptr(headerBytes+int64(h.strips)*stripBytes)
	run := [1]datatype.Runs{{At: int64(h.addr), Length: size, Count: 1}}
	strips := run[:]
	if h.strips > 0 {
		strips = sys.Slice[datatype.Runs](at+uintptr(headerBytes), int(h.strips))
	}
	for i := range strips {
		if addr, stray := p.Exposed.Stray(&strips[i]); stray {
			*sys.At[refusal](p.outgoing) = refusal{addr, strips[i].Length}
			_ = p.engine.Call(p.Ranks.At(from), p.key(refusalCall, 0), sys.Slice[byte](p.outgoing, int(unsafe.Sizeof(refusal{}))), nil)
			return fetched
		}
	}
	fetched = engine.Span{View: datatype.Bytes(p.fetched), Size: size}
	switch {
	case h.strips > 0:
		p.serveStrips(verb, h, fetch, strips, operand)
	case verb == Put:
		sys.Copy(h.addr, operand, size)
	case verb == Get:
		fetched.View = datatype.Bytes(h.addr)
	default:
		o := Op{Verb: verb, Fetch: fetch, Kernel: h.kernel, Size: size, Target: datatype.Bytes(h.addr), Origin: datatype.Bytes(operand), Result: fetched.View}
		if verb == Swap {
			o.Compare, o.Origin.Base = operand, operand+uintptr(size)
		}
		p.update(&o, p.Guard, size)
	}
	return fetched
}

func (p *Port) serveStrips(verb Verb, h *header, fetch bool, strips []datatype.Runs, operand uintptr) {
	if verb >= Read {
		p.Guard.acquire()
		defer p.Guard.release()
	}
	if fetch || verb == Combine {
		for i, at := 0, p.fetched; i < len(strips); i, at = i+1, at+uintptr(strips[i].Size()) {
			strips[i].Pack(0, at)
		}
	}
	if verb == Combine {
		h.kernel.Apply(p.staging, operand, p.fetched, int64(h.size))
		operand = p.staging
	}
	if verb.writes() {
		for i, at := 0, operand; i < len(strips); i, at = i+1, at+uintptr(strips[i].Size()) {
			strips[i].Unpack(0, at)
		}
	}
}
