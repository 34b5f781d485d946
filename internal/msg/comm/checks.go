package comm

import (
	"fmt"
	"strings"
	"sync"

	"github.com/weft/weft/internal/msg/checker"
	"github.com/weft/weft/internal/msg/engine"
	"github.com/weft/weft/internal/msg/errs"
	"github.com/weft/weft/internal/msg/trail"
)

// Checks is a rank's state under the tunable check. What it finds ends the job whatever the
// error handlers, since it may come to light in any call. Unless its comment says otherwise,
// a method needs the engine's lock.
type Checks struct {
	// End, unless nil, ends the job with a status and a message. Otherwise the rank's calls fail.
	End func(status int, message string)

	process    *Process
	calls      *trail.Trail
	flights    checker.Flights
	operations map[Request]*operation
	labels     uint32
	notes      map[noteKey]*note
	blocks     map[blockKey]*note // of collectives, from whichever end came first
	listed     map[*Comm]bool     // as leaks
	shadowed   int64
	made       sync.Map // a checker.Leak for each of a face's objects
}

func (p *Process) startChecks() {
	p.checks = &Checks{
		process: p, calls: p.engine.Trail(),
		operations: map[Request]*operation{}, notes: map[noteKey]*note{}, blocks: map[blockKey]*note{}, listed: map[*Comm]bool{},
	}
}

// Checks is nil unless the tunable check is on. No lock is needed.
func (p *Process) Checks() *Checks { return p.checks }

func (k *Checks) found(class errs.Class, format string, args ...any) {
	err := errs.New(class, "--check: "+format, args...)
	if k.End != nil {
		k.End(int(class), err.Error())
	}
	k.process.engine.Fail(err)
}

// NewUse describes memory that the current call reads or writes. It keeps keep alive.
func (k *Checks) NewUse(role string, writes bool, keep any, spans ...engine.Span) *checker.Use {
	return (&checker.Use{Call: k.calls.Current(), Role: role, Writes: writes, Keep: keep}).Cover(spans...)
}

// Admit reports memory that an operation cannot use now.
func (k *Checks) Admit(uses ...*checker.Use) {
	for _, u := range uses {
		if other, bytes := k.flights.Conflict(u); other != nil {
			k.found(errs.Buffer, "buffers overlap: the %s of %s has %d bytes in common with the %s of %s, which is still in flight",
				u.Role, k.calls.Describe(u.Call), bytes, other.Role, k.calls.Describe(other.Call))
		}
		if u.WritesTwice() {
			k.found(errs.Buffer, "buffers overlap: the %s of %s has parts that overlap each other", u.Role, k.calls.Describe(u.Call))
		}
	}
}

// Depart is Admit for an operation that is starting, whose memory is in flight until Land.
// What it only reads must not change meanwhile.
func (k *Checks) Depart(uses ...*checker.Use) {
	k.Admit(uses...)
	for _, u := range uses {
		if k.flights.Add(u); !u.Writes {
			u.Seal()
		}
	}
}

// Land gives memory back to the program, in the call that completes its operation.
func (k *Checks) Land(uses ...*checker.Use) {
	for _, u := range uses {
		if u.Changed() {
			k.modified(u)
		}
		k.flights.Remove(u)
	}
}

func (k *Checks) modified(u *checker.Use) {
	k.found(errs.Buffer, "a buffer was modified in flight: the %s of %s changed before %s completed it",
		u.Role, k.calls.Describe(u.Call), k.calls.Describe(k.calls.Current()))
}

// Attach makes a request's completion Land some memory.
func (k *Checks) Attach(id Request, uses ...*checker.Use) {
	o := k.track(id)
	o.uses, o.active = uses, true
}

// Made notes an object that the program must free, unless it is known. No lock is needed.
func (k *Checks) Made(object any, noun string, bytes int64) {
	k.made.LoadOrStore(object, checker.Leak{Noun: noun, Call: k.calls.Current(), Bytes: bytes})
}

// Freed undoes Made. No lock is needed.
func (k *Checks) Freed(object any) { k.made.Delete(object) }

// listLeaks tells the user, once for each, of what the program has not freed.
func (k *Checks) listLeaks() {
	p := k.process
	var leaks []checker.Leak
	k.made.Range(func(_, leak any) bool {
		leaks = append(leaks, leak.(checker.Leak))
		return true
	})
	k.made.Clear()
	for c := p.live; c != nil; c = c.older {
		// OpenSHMEM's end releases its teams.
		if name := k.calls.Name(c.origin); !k.listed[c] && c != p.World && c != p.Self && c != p.parent && (strings.HasPrefix(name, "MPI_") || strings.HasPrefix(name, "mpi.")) {
			leaks = append(leaks, checker.Leak{Noun: c.noun(), Call: c.origin})
			k.listed[c] = true
		}
	}
	for id, o := range k.operations {
		if p.engine.Lookup(id) != nil && !o.listed {
			leaks, o.listed = append(leaks, checker.Leak{Noun: "request", Call: o.call}), true
		}
	}
	if len(leaks) > 0 && len(p.lost) == 0 {
		p.job.Leaks(p.site.Rank, checker.Describe(leaks, k.calls))
	}
}

// noun says what the program knows the communicator as.
func (c *Comm) noun() string {
	if _, noun, served := strings.Cut(c.fragile, " "); served { // after its article
		return noun
	}
	return "communicator"
}

// rankName names a process in a message.
func (p *Process) rankName(process int32) string {
	if p.foreign(process) {
		return fmt.Sprintf("rank %d of another job", p.nameOf(process).Rank)
	}
	return fmt.Sprintf("rank %d", process)
}
