package face

import (
	"slices"
	"sync/atomic"
	"time"

	"github.com/weft/weft/capi/trampoline"
	"github.com/weft/weft/internal/msg/engine"
	"github.com/weft/weft/internal/msg/info"
	"github.com/weft/weft/internal/msg/tool"
	"github.com/weft/weft/internal/sys"
)

// The engine only records events. Their callbacks run as an MPI call returns, one at
// a time and with no lock held, so they need no kind of safety.

// registration is a program's interest in one kind of event.
type registration struct {
	handle    handle
	what      engine.Happening
	since     time.Duration // when it got a callback
	callbacks [len(safetyLevels)]eventCallback
	dropped   uintptr
}

type eventCallback struct{ function, data uintptr }

// chosen is the callback that promises least, and is zero if there is none.
func (r *registration) chosen() eventCallback {
	for _, c := range r.callbacks {
		if c.function != 0 {
			return c
		}
	}
	return eventCallback{}
}

var safetyLevels = [...]int32{
	MPI_T_CB_REQUIRE_NONE, MPI_T_CB_REQUIRE_MPI_RESTRICTED, MPI_T_CB_REQUIRE_THREAD_SAFE, MPI_T_CB_REQUIRE_ASYNC_SIGNAL_SAFE,
}

// safetyCodec gives a level's index.
type safetyCodec struct{}

func (safetyCodec) in(word uintptr, _ string) int {
	index := slices.Index(safetyLevels[:], int32(word))
	if index < 0 {
		refuse(MPI_T_ERR_INVALID)
	}
	return index
}

var (
	safeties      safetyCodec
	registrations toolTable[registration]
	listener      = tools.observer.Listener()
	listening     atomic.Bool

	// The mutex of tools guards these.
	delivering bool
	farewells  []farewell
)

func registrationCreate(index int, _ uintptr, _ *info.Info) handle {
	item(tool.Events[:], index)
	r := &registration{what: engine.Happening(index)}
	return registrations.share(r, &r.handle)
}

// No hint has a meaning for events, so none is ever in use.

func setRegistrationInfo(*registration, *info.Info) {}

func registrationInfo(*registration) handle { return infos.add(new(info.Info)) }

func setEventCallbackInfo(*registration, int, *info.Info) {}

func eventCallbackInfo(r *registration, _ int) handle { return registrationInfo(r) }

func setEventCallback(r *registration, safety int, _ *info.Info, data, function uintptr) {
	if r.chosen().function == 0 {
		r.since = sys.Now()
	}
	r.callbacks[safety] = eventCallback{function, data}
	listen()
}

func setDroppedCallback(r *registration, function uintptr) { r.dropped = function }

// listen has the events recorded that have a callback. While any has, every call takes
// the full path, at whose end callbacks can run.
func listen() {
	var wanted [engine.Happenings]bool
	for _, r := range registrations.all {
		wanted[r.what] = wanted[r.what] || r.chosen().function != 0
	}
	listener.Want(wanted)
	on := slices.Contains(wanted[:], true)
	listening.Store(on)
	for i, twin := range servingTwins() {
		if on {
			twin = trampoline.Code(tryNothing)
		}
		atomic.StoreUintptr(&front.twins[i], twin)
	}
}

// tryNothing is the twin of every call while a tool listens. Hot.
func tryNothing(*uintptr) token { return declined }

// farewell is the callback that tells a program that a registration has had its last event.
type farewell struct {
	eventCallback
	handle handle
}

func (f farewell) call() {
	new(callback).call(f.function, uintptr(f.handle), MPI_T_CB_REQUIRE_NONE, f.data)
}

func registrationFree(r *registration, data, function uintptr) {
	clear(r.callbacks[:])
	registrations.release(r.handle)
	if listen(); function != 0 {
		farewells = append(farewells, farewell{eventCallback{function, data}, r.handle})
	}
}

// takeFarewells leaves them for later while another callback may be running.
func takeFarewells() (due []farewell) {
	if !delivering {
		due, farewells = farewells, nil
	}
	return due
}

// deliverEvents runs the callbacks of what has been recorded. What their own calls of
// MPI cause waits for the next time.
func deliverEvents() {
	tools.Lock()
	defer leaveTools()
	if delivering {
		return
	}
	delivering = true
	defer func() { delivering = false }()
	unlocked := func(function uintptr, words ...uintptr) {
		tools.Unlock()
		defer tools.Lock()
		new(callback).call(function, words...)
	}
	records, dropped := listener.Take()
	for i := range records {
		for h, r := range registrations.all {
			if c := r.chosen(); c.function != 0 && r.what == records[i].What && r.since <= records[i].Time {
				instance := instances.add(&records[i])
				unlocked(c.function, uintptr(instance), uintptr(h), MPI_T_CB_REQUIRE_NONE, c.data)
				instances.release(instance)
			}
		}
	}
	for h, r := range registrations.all {
		if c := r.chosen(); c.function != 0 && r.dropped != 0 && dropped[r.what] > 0 {
			unlocked(r.dropped, uintptr(dropped[r.what]), uintptr(h), 0, MPI_T_CB_REQUIRE_NONE, c.data)
		}
	}
}
