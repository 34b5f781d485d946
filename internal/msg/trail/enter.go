package trail

import "reflect"

// callers returns the return address of the function that calls it, that of the function
// above, and the goroutine.
func callers() (callee, site, goroutine uintptr)

func goText() uintptr { return reflect.ValueOf(callers).Pointer() }

// Visit is a Go program's call, from Enter to Leave.
type Visit struct {
	metered *Trail
	call    Call
	start   uint64
}

// Noted is Enter's short way, for calls that take only nanoseconds. It serves the usual case,
// of no profile and one goroutine that calls, which it returns as sys.Caller does. Otherwise
// it does nothing and returns 0.
//
//go:noescape
func Noted(t *Trail) (goroutine uintptr)

// Enter notes a call of the function that calls it, which must not be inlined: one that
// defers Leave never is. The trail may be nil.
//
//go:norace
//go:noinline
func (t *Trail) Enter() Visit {
	callee, site, goroutine := callers()
	if t == nil {
		return Visit{}
	}
	h, call := t.head, fromGo|Call(callee)<<32|Call(uint32(site))
	l := &h.lanes[0]
	if h.owners[0] != goroutine {
		h.admit(goroutine, call)
	}
	next := l.next
	l.calls[next%laneLength], l.next = call, next+1
	if t.meter == nil {
		return Visit{}
	}
	start := Ticks()
	l.Since = start
	return Visit{t, call, start}
}

// admit is for the first goroutine that calls, and from a second one on for every call.
//
//go:norace
func (h *head) admit(goroutine uintptr, call Call) {
	*h.recentOf(goroutine) = goroutineCall{goroutine, call}
	if first := h.owners[0]; first != 0 {
		*h.recentOf(first) = goroutineCall{first, h.lanes[0].Last()}
		h.owners[0], h.several = 0, 1
	} else if h.several == 0 {
		h.owners[0] = goroutine
	}
}

// Leave ends a call.
func (v Visit) Leave() {
	if v.metered != nil {
		v.account()
	}
}

func (v Visit) account() {
	v.metered.lanes[0].Since = 0
	if v.metered.meter.Account(v.call, v.start, Ticks()) {
		v.metered.name(v.call)
	}
}
