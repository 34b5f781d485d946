package remote

import (
	"unsafe"

	"github.com/weft/weft/internal/msg/datatype"
	"github.com/weft/weft/internal/msg/match"
	"github.com/weft/weft/internal/msg/reduce"
)

// An operation travels in pieces, each a call that stands alone: a header, the strips
// (evenly spaced runs) where it lands unless that is one run, for a Swap the value to
// compare, and the operand. So a target keeps no datatypes, and checks each piece.

// The kinds of call. A key's tag holds the kind, above a Verb or a signal.
const (
	pieceCall   = iota // a piece that is not answered
	fetchCall          // a piece that is answered
	answerCall         // what a piece fetched, or nothing if it was refused
	refusalCall        // a refusal
	signalCall
)

func (p *Port) key(kind int32, detail uint8) match.Key {
	return match.Key{Context: p.Context, Source: int32(p.Rank), Tag: kind<<8 | int32(detail)}
}

type header struct {
	addr   uintptr // of the one run, if there are no strips
	size   int32
	strips int32
	kernel reduce.Kernel
}

// refusal is a run of a piece that lies outside the exposed memory.
type refusal struct {
	addr uintptr
	size int64
}

const (
	headerBytes = int64(unsafe.Sizeof(header{}))
	stripBytes  = int64(unsafe.Sizeof(datatype.Runs{}))
)
