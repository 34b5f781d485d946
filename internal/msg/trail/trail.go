// Package trail keeps a rank's last calls, and where in the program each was made.
//
// A trail lies in a memory file that the rank shares with its launcher, so it outlasts
// even SIGKILL. The rank writes only addresses. The launcher turns them into names and
// lines, if it ever needs to.
package trail

import (
	"unsafe"

	"github.com/weft/weft/internal/sys"
)

// Call is a function of Weft's and the place that it was called from, or 0 if unknown.
//
// From C its upper 16 bits number the function, and the rest is the return address. From
// Go its top bit is set, and its halves are the low bits of two return addresses: into
// the function, and into its caller.
type Call uint64

const (
	fromGo   Call = 1 << 63
	siteBits      = 48

	laneLength = 64
	lanes      = 64
	recentBits = 8
)

// Lane holds the calls of one C thread, or of all goroutines. Its mirror is in
// capi/front/site.h.
type Lane struct {
	next   uint32
	Thread int32 // the kernel's number for it; 0 while the lane is free
	// While the thread is in the core, these are the call, and the registers from which its
	// own stack can be unwound.
	Inside     Call
	PC, SP, FP uintptr
	Since      uint64 // the tick at which a call that is being timed began, or 0
	_          [2]uintptr
	calls      [laneLength]Call
}

// head starts a trail's memory. Its mirror is in capi/front/trail.h.
type head struct {
	version   uint32
	several   uint32  // more than one thread or goroutine has called
	goText    uintptr // an address in a Go program's code, or 0 for C
	mapsBytes uint32
	nameBytes [Libraries]uint32
	metered   uint32
	fault     Fault
	owners    [lanes]uintptr // as sys.Caller gives them
	lanes     [lanes]Lane
	recent    [1 << recentBits]goroutineCall
}

// FrontBytes is how much of a trail the C front knows.
const FrontBytes = unsafe.Offsetof(head{}.recent)

type goroutineCall struct {
	goroutine uintptr
	call      Call
}

// Trail is a rank's trail, as the rank or its launcher sees it.
type Trail struct {
	*head
	memory []byte // nil if only this process can see the trail
	file   int
	meter  *Meter
	names  [Libraries]string
	own    ownCode
}

// New returns a trail for a rank that is a goroutine.
func New() *Trail { return &Trail{head: &head{version: version, goText: goText()}, file: -1} }

// Last returns the latest call. Hot.
//
//go:norace
func (l *Lane) Last() Call { return l.calls[(l.next-1)%laneLength] }

// Calls returns what the lane remembers, oldest first.
func (l *Lane) Calls() (calls []Call) {
	for i, next := uint32(0), l.next; i < laneLength; i++ {
		if call := l.calls[(next+i)%laneLength]; call != 0 {
			calls = append(calls, call)
		}
	}
	return calls
}

// Lanes returns the lanes that have been used. The first is of the first thread that called.
func (t *Trail) Lanes() (used []*Lane) {
	for i := range t.lanes {
		if l := &t.lanes[i]; l.Last() == 0 {
			break
		}
		used = append(used, &t.lanes[i])
	}
	return used
}

// Current returns the call that the calling thread or goroutine is in. Hot.
//
//go:norace
func (t *Trail) Current() Call {
	if h := t.head; h.several == 0 {
		return h.lanes[0].Last()
	}
	return t.find()
}

//go:norace
//go:noinline
func (h *head) find() Call {
	caller := sys.Caller(h.goText == 0)
	if h.goText != 0 {
		if r := h.recentOf(caller); r.goroutine == caller {
			return r.call
		}
		return 0
	}
	for i := range h.owners {
		if h.owners[i] == caller {
			return h.lanes[i].Last()
		}
	}
	return 0
}

func (h *head) recentOf(goroutine uintptr) *goroutineCall {
	return &h.recent[uint64(goroutine)*0x9e3779b97f4a7c15>>(64-recentBits)]
}
