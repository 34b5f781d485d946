package inspect

import (
	"os"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/weft/weft/internal/sys"
)

// RuntimeThread is the name that the C face gives the threads of its Go runtime.
const RuntimeThread = "weft-runtime"

// The doubts that a process can have of itself. Each completes a sentence about a rank.
const (
	doubtThread = "has another thread that could still act"
	doubtProc   = "cannot see its threads in /proc"
)

// thread is what /proc says of one of this process's threads.
type thread struct {
	id       int
	name     string
	switches uint64 // how often it has left its CPU
	caught   uint64 // the signals with handlers
	asleep   bool
	ended    bool     // as the first thread may have, while others go on
	call     []uint64 // if it sleeps in one: the number, six arguments, SP and PC
}

// readThread takes one that cannot be read to be awake.
func readThread(id int) thread {
	t, dir := thread{id: id}, "/proc/self/task/"+strconv.Itoa(id)
	// In this order, a thread that runs in between counts a switch after the call that is seen.
	call, _ := os.ReadFile(dir + "/syscall")
	status, _ := os.ReadFile(dir + "/status")
	for line := range strings.Lines(string(status)) {
		switch key, value, _ := strings.Cut(strings.TrimSpace(line), ":\t"); key {
		case "Name":
			t.name = value
		case "State":
			t.asleep, t.ended = strings.HasPrefix(value, "S"), strings.HasPrefix(value, "Z")
		case "SigCgt":
			t.caught, _ = strconv.ParseUint(value, 16, 64)
		case "voluntary_ctxt_switches", "nonvoluntary_ctxt_switches":
			switches, _ := strconv.ParseUint(value, 10, 64)
			t.switches += switches
		}
	}
	if words := strings.Fields(string(call)); t.asleep && len(words) == 9 {
		for _, word := range words {
			number, _ := strconv.ParseUint(word, 0, 64)
			t.call = append(t.call, number)
		}
	}
	return t
}

// parked reports whether only another of this process's threads can wake t. That is so in a
// mutex, a condition, a join, and so in an idle pool of OpenMP's or a BLAS's, which all sleep on a
// futex without a timeout: one that is private, or that holds the number of the thread to join.
func (t *thread) parked(ids []int) bool {
	const wait, waitBitset, private, realTime = 0, 9, 128, 256
	if t.call == nil || t.call[0] != unix.SYS_FUTEX {
		return false
	}
	op, value, timeout := uint32(t.call[2]), int(uint32(t.call[3])), t.call[4]
	command := op &^ (private | realTime)
	return (command == wait || command == waitBitset) && timeout == 0 && (op&private != 0 || slices.Contains(ids, value))
}

// events are the signals by which a program learns of something, and may then go on. That is all but
// those that dump core, which Fortran's runtime catches, SIGPIPE, and the C library's own 32 and 33.
const events = ^uint64(1<<(unix.SIGQUIT-1) | 1<<(unix.SIGILL-1) | 1<<(unix.SIGTRAP-1) | 1<<(unix.SIGABRT-1) | 1<<(unix.SIGBUS-1) |
	1<<(unix.SIGFPE-1) | 1<<(unix.SIGSEGV-1) | 1<<(unix.SIGXCPU-1) | 1<<(unix.SIGXFSZ-1) | 1<<(unix.SIGSYS-1) | 1<<(unix.SIGPIPE-1) | 3<<31)

// Threads examines a C or Fortran process while its callers, which it names by their threads,
// are held in their waits. With onMemory, one of those would end at a plain store.
//
// Threads are read one by one, so one might wake another and be parked by its turn. But
// if two examinations give the same mark, none ran in between, and all were parked at once.
func Threads(callers []int, onMemory bool) (mark int, doubt string) {
	ids, err := sys.ThreadIDs()
	if err != nil || len(ids) == 0 {
		return 0, doubtProc
	}
	others, caught := false, uint64(0)
	for _, id := range ids {
		t := readThread(id)
		if caught |= t.caught; t.name == RuntimeThread || t.ended || slices.Contains(callers, id) {
			continue
		}
		// One that is parked inside the library, on one of its goroutines, may be woken by those.
		if !t.parked(ids) || t.inGo() {
			return 0, doubtThread
		}
		others, mark = true, Mix(Mix(mark, uint64(id)), t.switches)
	}
	switch {
	case (others || onMemory) && caught&events != 0:
		return 0, "has a signal handler that could still act"
	case onMemory && sys.HasChildren():
		return 0, doubtChild
	}
	return mark, ""
}

const doubtChild = "has a child process that could still write to its memory"

// Doom says what of its own making could end this process while it waits. In a job that
// survives a loss, that would end the waits of others.
func Doom() (doubt string) {
	alarm, _ := unix.Getitimer(unix.ItimerReal)   // it fails only for an unknown timer
	timers, _ := os.ReadFile("/proc/self/timers") // which not every kernel has
	switch {
	case alarm.Value != unix.Timeval{} || len(timers) > 0:
		return "has a timer whose signal could end it"
	case sys.HasChildren():
		return "has a child process that could end it"
	}
	return ""
}
