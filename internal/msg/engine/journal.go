package engine

import (
	"time"

	"github.com/weft/weft/internal/msg/match"
	"github.com/weft/weft/internal/sys"
)

// Happening is something that a tool can count, or hear of.
type Happening uint8

// The happenings, each with what its amount is.
const (
	Sent       Happening = iota // a message was handed over for sending: its bytes
	Received                    // a message met its receive: its bytes
	Early                       // a message was stored because it came before its receive: its bytes
	Throttled                   // senders were told to hold their data back: the bytes stored
	Slept                       // a waiting caller slept in the kernel: for how many nanoseconds
	StoodIn                     // the helper thread made progress for the program: nothing
	FileRead                    // a read of a file ended: its bytes
	FileWrote                   // a write of a file ended: its bytes
	FileSynced                  // a file was forced to disk: in how many nanoseconds

	Happenings
)

// Record is one happening.
type Record struct {
	Time    time.Duration // on the monotonic clock
	Amount  int64
	Context uint64
	Peer    int32
	Tag     int32
	What    Happening
}

// Tally sums up the happenings of one kind.
type Tally struct{ Count, Amount int64 }

// journalLength is how many records can wait to be taken.
const journalLength = 1 << 12

// Journal is what an engine notes while a tool is looking. The engine's lock guards it.
type Journal struct {
	Tallies [Happenings]Tally
	// Recorded says which happenings get a record each, and Dropped how many found no room.
	Recorded [Happenings]bool
	Dropped  [Happenings]int64
	// MostStored is the peak of the memory for early messages.
	MostStored int64

	waiting int
	records [journalLength]Record
}

// note counts a happening. Hot.
//
//go:noinline
func (e *Engine) note(what Happening, peer int32, key *match.Key, amount int64) {
	j := e.journal
	if what >= Happenings {
		return
	}
	if m := e.Trail().Meter(); m != nil && what <= Received {
		e.meter(m, what, peer, key.Context, amount)
	}
	j.Tallies[what].Count++
	j.Tallies[what].Amount += amount
	j.MostStored = max(j.MostStored, e.stored)
	switch {
	case !j.Recorded[what]:
	case j.waiting == journalLength:
		j.Dropped[what]++
	default:
		r := &j.records[uint(j.waiting)%journalLength]
		*r = Record{Time: sys.Now(), Amount: amount, Peer: peer, What: what}
		if key != nil {
			r.Context, r.Tag = key.Context, key.Tag
		}
		j.waiting++
	}
}

// Take appends the waiting records to a list, oldest first, and forgets them.
func (j *Journal) Take(records []Record) []Record {
	records, j.waiting = append(records, j.records[:j.waiting]...), 0
	return records
}

// Observe makes the engine keep a journal, or with nil none unless a profile needs one.
func (e *Engine) Observe(j *Journal) {
	if e.journal = j; j == nil && e.Trail().Meter() != nil {
		e.journal = new(Journal)
	}
}

// Observed reports whether there is a journal. Without the lock the answer may be stale. Hot.
func (e *Engine) Observed() bool { return e.journal != nil }

// Note tells the journal of a happening, if there is a journal. The key may be nil. Hot.
func (e *Engine) Note(what Happening, peer int32, key *match.Key, amount int64) {
	if e.journal != nil {
		e.note(what, peer, key, amount)
	}
}

// Load is what an engine holds at one moment.
type Load struct {
	Requests  int64 // that are pending
	Stored    int64 // memory for early messages
	Throttled bool
}

// Load describes the engine as it is now.
func (e *Engine) Load() Load { return Load{int64(e.requests.active), e.stored, e.throttled} }

// Queues counts the receives that wait for a message in a context, and the messages
// that wait for a receive.
func (e *Engine) Queues(context uint64) (receives, messages int64) {
	for r := range e.Requests {
		if r.state == posted && r.Context() == context {
			receives++
		}
	}
	for m := e.unexpected.Oldest(); m != nil; m = m.Newer() {
		if m.Key().Context == context {
			messages++
		}
	}
	return receives, messages
}

// SetLimits changes the limits of Config for the messages to come.
func (e *Engine) SetLimits(eager, unexpected int64) {
	e.config.EagerLimit, e.config.UnexpectedLimit = eager, unexpected
}

// Visit runs fn with the lock held, from a thread that Config may not allow for, which
// is much slower than Lock. No lock is needed.
func (e *Engine) Visit(fn func()) {
	defer e.lock.handBack(e.lock.seize())
	fn()
}
