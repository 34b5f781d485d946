package remote

import (
	"unsafe"

	"github.com/weft/weft/internal/msg/datatype"
	"github.com/weft/weft/internal/msg/engine"
	"github.com/weft/weft/internal/msg/match"
	"github.com/weft/weft/internal/msg/reduce"
	"github.com/weft/weft/internal/sys"
)

// An operation travels in pieces that stand alone: a header, the strips (evenly spaced
// runs) where the piece lands unless that is one run, for a Swap the value to compare,
// and the operand. So a target keeps no datatypes, and checks each piece by itself. A
// call carries a batch of pieces, each aligned to a word.

// The kinds of call. A key's tag holds the kind, above a signal or a stream's verb.
const (
	askingCall  = iota // a batch that is answered
	refusalCall        // a refusal, before any answer to its batch
	streamCall         // a streamHeader
	signalCall

	batchCall  = engine.PatientTag >> 8 // a batch that is not answered
	answerCall = engine.ReplyTag >> 8   // what the pieces of an askingCall fetched, one after the other
)

func (p *Port) key(kind int32, detail uint8) match.Key {
	return match.Key{Context: p.Context, Source: int32(p.Rank), Tag: kind<<8 | int32(detail)}
}

type header struct {
	addr   uintptr // of the one run, if there are no strips
	size   int32
	strips uint16
	verb   Verb
	fetch  bool
	kernel reduce.Kernel
}

// refusal is a run of a piece that lies outside the exposed memory.
type refusal struct {
	addr  uintptr
	size  int64
	fetch int64 // which of its batch's fetches the piece is, or -1
}

const (
	headerBytes = int64(unsafe.Sizeof(header{}))
	stripBytes  = int64(unsafe.Sizeof(datatype.Runs{}))
)

func bytesOf[T any](p *T) []byte { return unsafe.Slice((*byte)(unsafe.Pointer(p)), unsafe.Sizeof(*p)) }

func padded(n int64) int64 { return (n + 7) &^ 7 }

// describe makes the header that of an operation's next n bytes. Hot.
func (h *header) describe(o *Op, n int64, strips uint16) {
	*h = header{addr: o.Target.Base + uintptr(o.From), size: int32(n), strips: strips, verb: o.Verb, fetch: o.Fetch, kernel: o.Kernel}
	if o.Verb == Swap {
		sys.Move(h.end(), o.Compare, n)
	}
}

func (h *header) end() uintptr { return uintptr(sys.PtrTo(h)) + uintptr(headerBytes) }

func (h *header) runs() []datatype.Runs { return sys.Slice[datatype.Runs](h.end(), int(h.strips)) }

// operand returns where a piece's operand is.
func (h *header) operand() uintptr {
	if h.verb == Swap {
		return h.end() + uintptr(h.size)
	}
	return h.end() + uintptr(int64(h.strips)*stripBytes)
}

// next returns where the piece after this one would be.
func (h *header) next() uintptr {
	if !h.verb.writes() {
		return h.operand()
	}
	return uintptr(padded(int64(h.operand()) + int64(h.size)))
}

// op returns a piece without strips as an operation on memory of this process.
func (h *header) op(target, result uintptr) Op {
	return Op{
		Verb: h.verb, Fetch: h.fetch, Kernel: h.kernel, Size: int64(h.size), Compare: h.end(),
		Target: datatype.Bytes(target), Origin: datatype.Bytes(h.operand()), Result: datatype.Bytes(result),
	}
}
