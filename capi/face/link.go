package face

import (
	"os"
	"runtime"
	"runtime/debug"
	"strings"
	"sync"
	"sync/atomic"
	"unsafe"

	"github.com/weft/weft/capi/trampoline"
	"github.com/weft/weft/internal/sys"
)

// link and notice mirror the structures of front/front.h.
type link struct {
	trampoline  atomic.Uintptr
	environment uintptr // the address of C's environ

	// C functions.
	callBack, flush, allocate, release uintptr

	dialect uintptr // of another ABI's front

	sheets                               [sheets]sheet
	initialized, finalized, errorsReturn atomic.Int32
	rank                                 int32
	twins                                [hotEntries]uintptr
	shortcuts                            [shortcutEntries]uintptr
	retype                               uintptr
}

// notice asks the front to call an error handler once the call has left Go.
type notice struct {
	handler uintptr
	owner   handle
	code    int32
	fortran uintptr // from the front: the address of a fortranCall, or 0
}

// Entry numbers that are no MPI function.
const (
	entryLink      = -1
	entryNewThread = -2
)

// front is the state that the C front shares with the face.
var front *link

// linkFront reports whether the front was generated from the same table.
func linkFront(words *[3]uintptr) bool {
	if words[0] != fingerprint || words[1] != unsafe.Sizeof(link{}) {
		return false
	}
	front = sys.At[link](words[2])
	front.twins, front.retype = twins(), trampoline.Code(tryRetype)
	generals = front.shortcuts
	predefineTypes()
	predefineOps()
	predefineComms()
	predefineGroups()
	predefineErrhandlers()
	predefineKeyvals()
	predefineInfos()
	predefineSessions()
	for _, step := range whenLinked {
		step()
	}
	return true
}

// newThread prepares the goroutine on which a C thread's calls will run.
func newThread() {
	debug.SetPanicOnFault(true)
	growStack(false)

	// A thread keeps one of the runtime's processors while it waits in Go, so each
	// needs its own, as does the helper. More would only cost memory and threads.
	const crowd = 32 // waiting threads that even a rank with one CPU may have
	callers.Lock()
	defer callers.Unlock()
	callers.seen++
	runtime.GOMAXPROCS(min(callers.seen, max(runtime.NumCPU(), crowd)) + 1)
}

// callers counts the C threads that have ever called.
var callers struct {
	sync.Mutex
	seen int
}

// growStack leaves the goroutine with 256 KiB of untouched stack, which the core
// is built never to shrink. A signal handler without SA_ONSTACK runs there, if the
// front was loaded too late to replace sigaction.
//
//go:noinline
func growStack(touch bool) {
	if touch {
		var upper, lower [96 << 10]byte
		runtime.KeepAlive(&upper)
		runtime.KeepAlive(&lower)
	}
}

// CallC calls the C function gate(function, words). The core sets it.
var CallC func(gate, function, words uintptr) int32

// callback is a call of a C function. It lies on the heap, where nothing moves,
// so that C can be handed the address of a cell.
type callback struct {
	words     [6]uintptr
	signature signature // the front reads it as a seventh word
	cells     [2]uintptr
}

func callbackOf(s signature) *callback { return &callback{signature: s} }

func (b *callback) cell(i int) uintptr { return sys.HeapAddress(unsafe.Pointer(&b.cells[i])) }

func (b *callback) call(function uintptr, words ...uintptr) int32 {
	copy(b.words[:], words)
	defer runtime.KeepAlive(b)
	return CallC(front.callBack, function, sys.HeapAddress(unsafe.Pointer(&b.words)))
}

// adoptEnvironment brings Go's copy of the environment, which dates from the start
// of the process, up to date with what the program has set and unset since.
func adoptEnvironment() {
	current := map[string]string{}
	for at := *sys.At[uintptr](front.environment); at != 0 && *sys.At[uintptr](at) != 0; at += wordSize {
		name, value, _ := strings.Cut(cString(*sys.At[uintptr](at)), "=")
		if _, seen := current[name]; !seen {
			current[name] = value
		}
	}
	// These fail only for an empty name, which no setting has.
	for _, variable := range os.Environ() {
		name, _, _ := strings.Cut(variable, "=")
		if _, kept := current[name]; !kept {
			_ = os.Unsetenv(name)
		}
	}
	for name, value := range current {
		if old, set := os.LookupEnv(name); !set || old != value {
			_ = os.Setenv(name, value)
		}
	}
}
