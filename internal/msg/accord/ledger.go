package accord

import (
	"github.com/weft/weft/internal/msg/trail"
	"github.com/weft/weft/internal/sys"
)

// Lane is one of the two sequences in which a communicator's collectives are numbered from 1.
type Lane uint8

// The lanes.
const (
	Blocking  Lane = iota
	Requested      // nonblocking and persistent
	lanes
)

// Place names one collective of a communicator.
type Place struct {
	Number uint64
	Lane   Lane
}

// entry stands for a call, and for all that repeat it up to the next entry.
type entry struct {
	From   uint64 // the number of the first
	Digest uint64 // of this entry and all before it
	Call   trail.Call
	Terms
}

// A lane remembers its last entries: few at first, since most communicators see little use.
const (
	firstDepth = 4
	depth      = 128
)

type lane struct {
	word   Word // of the last entry
	size   int64
	digest uint64
	made   uint64 // entries so far
	ring   []entry
}

// Ledger is one rank's record of one communicator.
type Ledger struct {
	// Forgetful keeps earlier calls out of the stamps. That is for ranks that cannot know
	// the same of each call, and for those that have been told of a disagreement.
	Forgetful bool

	lanes [lanes]lane
	first [firstDepth]entry
}

// Cramped reports whether Reserve has something to do. Hot.
func (l *Ledger) Cramped(which Lane) bool {
	n := &l.lanes[which%lanes]
	return n.made == uint64(len(n.ring)) && n.made < depth
}

// Reserve makes room for Enter.
func (l *Ledger) Reserve(which Lane) {
	switch n := &l.lanes[which]; {
	case !l.Cramped(which):
	case n.made == 0 && which == Blocking:
		n.ring = l.first[:]
	default:
		n.ring = append(n.ring, make([]entry, max(len(n.ring), firstDepth))...)
	}
}

const (
	opBits   = 4
	kindBits = 5
	oddOne   = 0x9e3779b97f4a7c15
	oddTwo   = 0xc13fa9a902a6328f
	oddThree = 0x91e10da5c79e7b1d
)

// Enter records a call, and returns the stamp of its messages, which is positive. A call that
// repeats the one before it need not be entered: its stamp is the same, unless the other
// lane has changed. Hot.
func (l *Ledger) Enter(at Place, word Word, size int64, call trail.Call) int32 {
	n, kind, op := &l.lanes[at.Lane%lanes], Kind(word>>32), uint8(word>>48)
	digest := uint64(word)*oddOne + uint64(size)*oddTwo
	if word != n.word || size != n.size || n.made == 0 {
		n.word, n.size, n.digest = word, size, (n.digest^n.digest>>32+at.Number)*oddThree+digest
		e := sys.Index(n.ring, int(n.made)&(len(n.ring)-1))
		e.From, e.Digest, e.Call, e.Size = at.Number, n.digest, call, size
		e.Root, e.Kind, e.Form, e.Op = int32(word), kind, Form(word>>40), op
		n.made++
	}
	switch {
	case l.Forgetful:
	case at.Lane == Blocking:
		digest = n.digest + l.lanes[Requested].digest*oddOne
	default:
		digest = n.digest
	}
	// The kind and the operator can be read back, when their sender has long forgotten them.
	return int32(digest>>33)&^(1<<(kindBits+opBits)-1) | int32(kind+1)<<opBits | int32(op&(1<<opBits-1))
}

// Counts is how many calls each lane has had.
type Counts [lanes]uint64

// Sum is a digest of all calls. The ledger may be nil.
func (l *Ledger) Sum(counts Counts) uint64 {
	if l == nil {
		return 0
	}
	sum := (l.lanes[Blocking].digest+counts[Blocking])*oddOne + (l.lanes[Requested].digest+counts[Requested])*oddTwo
	return sum ^ sum>>32
}

// entries lists what a lane remembers, oldest first.
func (n *lane) entries() []entry {
	if n.made <= uint64(len(n.ring)) {
		return n.ring[:n.made]
	}
	oldest := n.made % uint64(len(n.ring))
	return append(append([]entry(nil), n.ring[oldest:]...), n.ring[:oldest]...)
}
