package inspect

import (
	"runtime"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"

	"github.com/weft/weft/internal/sys"
)

// withDump returns what use makes of the stacks of all goroutines at one instant, the caller's
// first. They lie outside the heap, since garbage would set the collector's timers, and last only so long.
func withDump(use func(text string, whole bool) string) string {
	const most = 256 << 20
	buffer, err := unix.Mmap(-1, 0, most, unix.PROT_READ|unix.PROT_WRITE, unix.MAP_PRIVATE|unix.MAP_ANONYMOUS|unix.MAP_NORESERVE)
	if err != nil {
		return use("", false)
	}
	defer unix.Munmap(buffer) //nolint:errcheck // it is mapped
	n := runtime.Stack(buffer, true)
	return strings.Clone(use(unsafe.String(&buffer[0], n), n < most))
}

// blockedStates are those from which only another goroutine or a timer frees a goroutine.
var blockedStates = []string{
	"chan receive", "chan send", "select", "select (no cases)", "chan receive (nil chan)", "chan send (nil chan)", "coroutine",
	"sync.Mutex.Lock", "sync.RWMutex.Lock", "sync.RWMutex.RLock", "sync.Cond.Wait", "sync.WaitGroup.Wait",
}

const internal = "github.com/weft/weft/internal/"

// servant reports whether a goroutine's stack is that of one of a rank's own, which move
// messages and answer the launcher. A Look accounts for what those do.
func servant(stack string) bool {
	_, creator, _ := strings.Cut(stack, "\ncreated by "+internal)
	return slices.ContainsFunc([]string{"msg/engine.", "msg/transport/", "msg/comm.(*Process).Survive", "job/pmi.", "job/inspect."},
		func(place string) bool { return strings.HasPrefix(creator, place) })
}

// doubtOf says what could free a goroutine, other than a goroutine, a timer or a rank.
func doubtOf(stack string) string {
	head, frames, _ := strings.Cut(stack, "\n")
	_, notes, _ := strings.Cut(head, "[")
	state := notes[:max(strings.IndexAny(notes, ",]"), 0)]
	state, _, _ = strings.Cut(state, " labels:")
	switch {
	case servant(stack):
		return ""
	case state == "sleep":
		return "has a goroutine that sleeps"
	case strings.HasPrefix(frames, "os/signal."):
		return "has a goroutine that waits for signals"
	case state == "IO wait":
		return "has a goroutine that waits for input or output"
	// The library's own channels, but for the one that holds callers, are served by its own goroutines.
	case !slices.Contains(blockedStates, state) || strings.Contains(notes, "synctest") ||
		strings.HasPrefix(frames, internal) && !strings.HasPrefix(frames, internal+"msg/engine.(*Engine).attend("):
		return "has a goroutine that could still act"
	}
	return ""
}

func doubtOfAll(text string, whole bool) string {
	if !whole {
		return "has too many goroutines to examine"
	}
	_, others, _ := strings.Cut(text, "\n\n")
	for stack := range strings.SplitSeq(others, "\n\n") {
		if doubt := doubtOf(stack); doubt != "" && stack != "" {
			return doubt
		}
	}
	return ""
}

// farAhead is when a timer stops counting. The runtime polls for at most 11 days at a time.
const farAhead = 10 * 24 * time.Hour

// Goroutines examines a Go process while its callers are held in their waits. Timers that
// are due at the horizon, unless that is zero, or later do not count. It is ownThreads that
// counts the runtime's threads.
//
// A dump shows whether all goroutines are blocked, but not whether a channel is a timer's, nor
// what time.AfterFunc has pending. The runtime tells nobody but the kernel: its poller sleeps
// until the earliest timer, and is woken for any earlier one. So if the poller sleeps toward the
// horizon from before a dump until after it, no timer was set at the instant of the dump. A timer
// is set at the horizon, so that under a runtime which works otherwise nothing is proven.
func Goroutines(horizon time.Time, ownThreads func() int) (mark int, doubt string) {
	if doubt = withDump(doubtOfAll); doubt != "" {
		return 0, doubt
	}
	if limit := time.Now().Add(farAhead); horizon.IsZero() || horizon.After(limit) {
		horizon = limit
	}
	defer time.AfterFunc(time.Until(horizon), func() {}).Stop()
	const tries = 3 // the collector has brief timers
	for try := range tries {
		if try == 1 {
			visitProcessors()
		}
		begun := time.Now()
		time.Sleep(time.Millisecond) // so that the poller's sleep begins later than that
		var poller thread
		if poller, mark, doubt = findPoller(ownThreads); doubt != "" {
			return 0, doubt
		}
		if timeout := time.Duration(int32(poller.call[4])) * time.Millisecond; begun.Add(timeout+Pulse).After(horizon) && timeout > Pulse {
			if doubt = withDump(doubtOfAll); doubt != "" {
				return 0, doubt
			}
			if after := readThread(poller.id); slices.Equal(after.call, poller.call) && after.switches == poller.switches {
				return mark, ""
			}
		}
	}
	return 0, "has a timer that is set"
}

// visitProcessors has the processors that the runtime used last each run something. Only then
// does one forget the timers that were set on it and have been stopped since.
func visitProcessors() {
	const most, patience = 8, 10 * time.Millisecond
	count, end := int32(min(runtime.GOMAXPROCS(0), most)), time.Now().Add(patience)
	var running atomic.Int32
	var visitors sync.WaitGroup
	for range count {
		visitors.Go(func() {
			for running.Add(1); running.Load() < count && time.Now().Before(end); {
				sys.Yield()
			}
		})
	}
	visitors.Wait()
}

// findPoller returns the thread that polls for longest, once there is one. Threads that are not
// the runtime's might call back, so must all be parked; the mark is as from Threads.
func findPoller(ownThreads func() int) (poller thread, mark int, doubt string) {
	for pause := time.Millisecond; pause < Pulse/2; pause *= 2 {
		Nap(pause)
		own := ownThreads()
		ids, err := sys.ThreadIDs()
		if err != nil {
			return poller, 0, doubtProc
		}
		poller, mark, doubt = thread{}, own, doubtProc
		for _, id := range ids {
			switch t := readThread(id); {
			case t.call == nil:
			case !t.inGo() && t.parked(ids):
				own, mark = own+1, Mix(Mix(mark, uint64(id)), t.switches)
			case t.inGo() && t.call[0] == unix.SYS_EPOLL_PWAIT && (poller.call == nil || int32(t.call[4]) > int32(poller.call[4])):
				poller = t
			}
		}
		if own != len(ids) {
			doubt = doubtThread
		} else if poller.call != nil {
			return poller, mark, ""
		}
		if doubt == doubtThread && pause > time.Millisecond { // the runtime may have been starting one
			break
		}
	}
	return poller, 0, doubt
}

// inGo reports whether a thread that sleeps in a system call has made it from Go code.
func (t *thread) inGo() bool { return runtime.FuncForPC(uintptr(t.call[8])) != nil }

// Nap sleeps without a timer of the runtime's, which Goroutines would take for the program's.
func Nap(d time.Duration) {
	spec := unix.NsecToTimespec(int64(d))
	_ = unix.Nanosleep(&spec, nil) // callers look again anyway
}
