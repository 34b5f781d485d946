package sys

import (
	"math"
	"runtime"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"
)

const (
	futexWait = 0
	futexWake = 1

	membarrierQuery             = 0
	membarrierExpedited         = 1 << 3
	membarrierRegisterExpedited = 1 << 4
)

// Yield offers the core to another thread. Hot.
func Yield() { Syscall(unix.SYS_SCHED_YIELD, 0, 0, 0, 0, 0, 0) }

// MoveTo moves the calling thread to a CPU, and leaves it free to run anywhere that
// it could before. It is only a hint to the scheduler, so it cannot fail.
func MoveTo(cpu int) {
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	var before, one unix.CPUSet
	one.Set(cpu)
	if unix.SchedGetaffinity(0, &before) == nil && before.IsSet(cpu) && unix.SchedSetaffinity(0, &one) == nil {
		_ = unix.SchedSetaffinity(0, &before)
	}
}

// Sleep blocks while the word, which may be shared between processes, holds
// value. It returns after Wake, after timeout if that is positive, or for no reason.
func Sleep(word *uint32, value uint32, timeout time.Duration) {
	var limit *unix.Timespec
	if timeout > 0 {
		spec := unix.NsecToTimespec(int64(timeout))
		limit = &spec
	}
	// Every failure (changed word, signal, timeout) means the same: look again.
	Block(unix.SYS_FUTEX, uintptr(unsafe.Pointer(word)), futexWait, uintptr(value), uintptr(unsafe.Pointer(limit)))
}

// Wake ends every Sleep on the word. Hot.
func Wake(word *uint32) {
	Syscall(unix.SYS_FUTEX, uintptr(unsafe.Pointer(word)), futexWake, math.MaxInt32, 0, 0, 0)
}

// CanFenceOthers reports whether the kernel offers FenceOthers.
func CanFenceOthers() bool {
	commands := Syscall(unix.SYS_MEMBARRIER, membarrierQuery, 0, 0, 0, 0, 0)
	return commands > 0 && commands&membarrierExpedited != 0
}

// EnableFenceOthers must come before FenceOthers. In a process with several
// threads it blocks for some milliseconds.
func EnableFenceOthers() {
	// It fails only where CanFenceOthers is false, and there it is not needed.
	_, _, _ = unix.Syscall(unix.SYS_MEMBARRIER, membarrierRegisterExpedited, 0, 0)
}

// FenceOthers makes every running thread of the process pass a full memory
// fence, so that those threads can do without fences of their own. Hot.
func FenceOthers() { Syscall(unix.SYS_MEMBARRIER, membarrierExpedited, 0, 0, 0, 0, 0) }
