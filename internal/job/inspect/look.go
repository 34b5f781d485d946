// Package inspect judges whether a job is deadlocked, and tells who waits for whom.
//
// A rank that is asked gives a Look. The launcher, or for ranks in one process one of
// them, gathers a Look from every living rank, and hands them to a Judge. The package does
// no I/O but for reading /proc, and is linked into every rank.
package inspect

import (
	"time"

	"github.com/weft/weft/internal/job/pmi/wire"
)

// Status is the exit status of a job that was ended as deadlocked.
const Status = 111

// What a rank and its launcher say to each other.
const (
	// Stalled is repeated by a rank for as long as it waits and nothing moves.
	Stalled wire.Kind = "stalled"
	// Mute is said once by a Go rank. Its goroutines may all wait for each other, with none in
	// a call to say Stalled, and the runtime does not notice since the library has goroutines too.
	Mute wire.Kind = "mute"
	// Ask is an order, whose numbers are that of the round and a Depth.
	Ask wire.Kind = "look"
	// Tell answers it with the round's number and a Look.
	Tell wire.Kind = "seen"
)

// Pulse is how often a rank says Stalled.
const Pulse = 400 * time.Millisecond

// Depth says what a Look is to hold.
type Depth int

// The depths.
const (
	Proof   Depth = iota // only what a Judge weighs
	Details              // that, and what a report needs
	Stacks               // what a report needs, and goroutines, from a rank that may be busy
)

// Who names a process: its job's identity, and its rank there. AnyRank matches all.
type Who struct{ Job, Rank int }

// Wildcards, numbered as in the standard ABI.
const (
	AnyRank = -1
	AnyTag  = -2
)

// Look is a rank's account of itself.
type Look struct {
	Who
	Size int // of its job

	// Still says that the rank's callers, if it has any, were all asleep in their waits,
	// that each then looked once more and found nothing, and that all it has sent has arrived.
	Still   bool
	Callers int
	// Mark changes whenever the rank moves a packet, or begins or ends a long wait.
	// Threads changes whenever one of its other threads runs.
	Mark, Threads int
	// Doubt, unless empty, says what other than a rank could make this one go on.
	Doubt    string
	Ties     []int // the other jobs with which it shares a communicator
	Patience int   // nanoseconds until a job that is in doubt gets its report

	Waits      []Wait
	Pending    []Op // under way, and not waited for
	Early      []Op // messages that no receive has asked for
	Locks      []Op // that it holds
	Omitted    int  // of Pending and Early
	Comms      []Progress
	Unbuffered bool // --check makes every send wait for its receive
	Goroutines string
}

// Wait is a call that waits.
type Wait struct {
	Call    string // its name and site
	Ops     []Op
	Omitted int
	Any     bool // one of the operations would do
}

// Kind is what an operation does.
type Kind int

// The kinds.
const (
	Receive Kind = iota
	Send
	SynchronousSend
	Collective
	NonblockingCollective
	Lock
	Other // What says it all, with Peer in place of %r
)

// Op is an operation, or a message.
type Op struct {
	Kind       Kind
	Peer       Who
	Tag, Bytes int
	Comm       Comm
	What       string
	// Near, unless it is empty, holds a message that a Receive just fails to match.
	Near []Op
}

// Comm names a communicator, a window or a file.
type Comm struct {
	Key  int // the same at all its ranks
	Name string
}

// Progress is how many collectives a rank has begun on a communicator.
type Progress struct{ Key, Blocking, Nonblocking int }

// Mix folds a number into a mark, so that different histories all but never give one mark.
func Mix(mark int, number uint64) int {
	x := (uint64(mark) ^ number) * 0x9e3779b97f4a7c15
	return int(x ^ x>>29)
}
