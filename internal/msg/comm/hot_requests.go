package comm

import (
	"github.com/weft/weft/internal/msg/engine"
	"github.com/weft/weft/internal/sys"
)

// TryStart is the twin of Start, and reports whether it did the job. Hot.
func (p *Process) TryStart(id Request) (started bool) {
	e := p.engine
	if !e.TryLock() {
		return false
	}
	switch r := e.Lookup(id); {
	case r == nil || !r.Inactive() || e.Stopped():
	case r.Transfers():
		e.Start(r)
		started = true
	default:
		started = p.restartLight(r)
	}
	e.Unlock()
	return started
}

// TryFree is the twin of FreeRequest for a send or a receive that is not pending. Hot.
func (p *Process) TryFree(id Request) bool {
	if !p.engine.TryLock() {
		return false
	}
	r := p.engine.Lookup(id)
	freed := r != nil && p.engine.TryFree(r)
	p.engine.Unlock()
	return freed
}

// Handles is a face's array of requests, a word each.
type Handles struct {
	Words []uintptr
	Null  uintptr // what stands for the null request
}

// named returns the request that a word names, or nil.
func (p *Process) named(word uintptr) *engine.Request {
	if uintptr(Request(word)) != word {
		return nil
	}
	return p.engine.Lookup(Request(word))
}

// TryWaitAll is the twin of Wait for each request in turn, and returns for how many
// it did the job. The rest are as they were. The statuses may be nil, or else have
// one for each request. Hot.
func (p *Process) TryWaitAll(h Handles, statuses []Status) int {
	e := p.engine
	if !e.TryLock() {
		return 0
	}
	for i := 0; i < len(h.Words); i++ {
		if statuses == nil {
			if i += e.ReapWords(sys.Slice[uintptr](uintptr(sys.PtrTo(sys.Index(h.Words, i))), len(h.Words)-i), h.Null); i == len(h.Words) {
				break
			}
		}
		status, word := emptyStatus, *sys.Index(h.Words, i)
		if word != h.Null {
			r := p.named(word)
			if r == nil || !r.Plain() {
				e.Unlock()
				return i
			}
			if e.Anticipate(r); !r.Ordinary() && !p.tryAwait(r) {
				return i
			}
			if statuses != nil {
				status = r.Result()
			}
			if !r.Persistent() {
				*sys.Index(h.Words, i) = h.Null
			}
			e.Retire(r)
		}
		if statuses != nil {
			*sys.Index(statuses, i) = status
		}
	}
	e.Unlock()
	return len(h.Words)
}

// What TryComplete may answer in place of an index.
const (
	NotYet     = -1 - iota // there is nothing to report
	NoneActive             // nor will there be
	Unusual                // the full path must make the call
)

// TryComplete is the twin of Complete with Keep. It returns the index of the first request
// that has completed, which with All it does only once none is pending. Hot.
func (p *Process) TryComplete(h Handles, how Completion) int {
	e := p.engine
	if !e.TryLock() {
		return Unusual
	}
	if how&quorumMask == Some {
		e.Poll() // so that what is all but complete is reported with the rest
	}
	var w engine.Waiter
	found := p.search(h, how)
	for found == NotYet {
		seen := e.Completions()
		if how&Block == 0 && !p.tryGlance() || how&Block != 0 && !p.spin(&w) {
			return Unusual
		}
		if seen != e.Completions() {
			found = p.search(h, how)
		}
		if how&Block == 0 {
			break
		}
	}
	e.Unlock()
	return found
}

// TryNext returns the index of the first request that has completed, or a negative one. Hot.
func (p *Process) TryNext(h Handles) int {
	if !p.engine.TryLock() {
		return Unusual
	}
	found := p.search(h, Any)
	p.engine.Unlock()
	return found
}

// search looks at every request for Some, so that none that is unusual is passed over for ever.
func (p *Process) search(h Handles, how Completion) int {
	found := NoneActive
	for i, word := range h.Words {
		if word == h.Null {
			continue
		}
		switch r := p.named(word); {
		case r != nil && r.Inactive():
		case r == nil || unusual(r):
			return Unusual
		case r.Pending() && how&quorumMask == All:
			return NotYet
		case r.Pending():
			found = max(found, NotYet)
		case how&quorumMask == Any:
			return i
		case found < 0:
			found = i
		}
	}
	return found
}
