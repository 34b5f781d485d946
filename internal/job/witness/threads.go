package witness

import (
	"encoding/binary"
	"os"
	"runtime"
	"slices"
	"strconv"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"

	"github.com/weft/weft/internal/job/inspect"
	"github.com/weft/weft/internal/job/symbols"
	"github.com/weft/weft/internal/msg/trail"
)

// Thread is one of a living program's threads.
type Thread struct {
	ID int
	// Frames are innermost first. A thread that computes has none if it cannot be traced,
	// as under a debugger.
	Frames []symbols.Frame
}

// Threads returns the stacks of a program that calls the C library, without Weft's own
// threads. It stops each thread while it reads that one's stack.
func (r *Rank) Threads() (threads []Thread, err error) {
	defer runtime.KeepAlive(r)
	tasks, err := os.ReadDir(r.procPath("task"))
	if err != nil {
		return nil, err
	}
	memory, err := os.Open(r.procPath("mem"))
	if err != nil {
		return nil, err
	}
	defer memory.Close() //nolint:errcheck // only read
	u := &symbols.Unwinder{Table: r.table, Mappings: trail.ReadMappings(strconv.Itoa(r.PID)), Word: func(at uint64) (uint64, bool) {
		var word [8]byte
		_, err := memory.ReadAt(word[:], int64(at))
		return binary.NativeEndian.Uint64(word[:]), err == nil
	}}
	for _, task := range tasks {
		id, _ := strconv.Atoi(task.Name()) // the kernel wrote it
		name, _ := os.ReadFile(r.procPath("task/" + task.Name() + "/comm"))
		if lane := r.lane(int32(id)); string(name) != inspect.RuntimeThread+"\n" {
			whileStopped(id, func(c *symbols.Cursor) { threads = append(threads, Thread{id, r.stack(u, c, lane)}) })
		}
	}
	slices.SortFunc(threads, func(a, b Thread) int { return a.ID - b.ID })
	return threads, nil
}

func ptrace(request, thread int, address uintptr, data unsafe.Pointer) bool {
	_, _, errno := unix.Syscall6(unix.SYS_PTRACE, uintptr(request), uintptr(thread), address, uintptr(data), 0, 0)
	return errno == 0
}

// whileStopped calls look with a thread's registers, or with nil if it cannot be stopped. It
// polls for the stop, since waiting could take an exit status from the launcher.
func whileStopped(thread int, look func(*symbols.Cursor)) {
	const patience = 500 * time.Millisecond // for a thread that is deep in the kernel
	done := make(chan struct{})
	go func() {
		defer close(done)
		runtime.LockOSThread() // the tracer is a thread, and one that ends lets go
		if unix.PtraceSeize(thread) != nil {
			runtime.UnlockOSThread()
			look(nil)
			return
		}
		var raw [34]uint64
		set := unix.Iovec{Base: (*byte)(unsafe.Pointer(&raw)), Len: uint64(unsafe.Sizeof(raw))}
		_ = unix.PtraceInterrupt(thread) // it may have just ended
		for deadline := time.Now().Add(patience); !ptrace(unix.PTRACE_GETREGSET, thread, 1, unsafe.Pointer(&set)); time.Sleep(50 * time.Microsecond) {
			if time.Now().After(deadline) {
				look(nil)
				return
			}
		}
		look(cursorOf(&raw))
		// A signal may have stopped it first, and must still arrive.
		var why unix.Siginfo
		if !ptrace(unix.PTRACE_GETSIGINFO, thread, 0, unsafe.Pointer(&why)) || why.Code>>8 == unix.PTRACE_EVENT_STOP {
			why.Signo = 0
		}
		if _, _, errno := unix.Syscall6(unix.SYS_PTRACE, unix.PTRACE_DETACH, uintptr(thread), 0, uintptr(why.Signo), 0, 0); errno == 0 {
			runtime.UnlockOSThread()
		}
	}()
	<-done
}

// cursorOf reads the kernel's user_regs_struct.
func cursorOf(raw *[34]uint64) *symbols.Cursor {
	if runtime.GOARCH == "arm64" {
		return &symbols.Cursor{PC: raw[32], Registers: [32]uint64(raw[:])}
	}
	c := &symbols.Cursor{PC: raw[16]}
	for number, field := range [...]int{10, 12, 11, 5, 13, 14, 4, 19, 9, 8, 7, 6, 3, 2, 1, 0} {
		c.Registers[number] = raw[field]
	}
	return c
}
