package sys

import "time"

// Relax tells the processor that the caller is spinning. Hot.
func Relax()

// Prefetch starts to fetch a cache line for reading. Hot.
func Prefetch(addr uintptr)

// PrefetchForWrite starts to take a cache line from the other cores. Hot.
func PrefetchForWrite(addr uintptr)

// PrefetchLines is Prefetch for one or more lines in a row. Hot.
func PrefetchLines(addr uintptr, lines uint32)

// PrefetchLinesForWrite is PrefetchForWrite for one or more lines in a row. Hot.
func PrefetchLinesForWrite(addr uintptr, lines uint32)

// Delay waits for one or more steps, of a nanosecond or so each. No later load starts early. Hot.
func Delay(steps uint32)

// Caller identifies the calling goroutine, or C thread, among those that are alive. Hot.
func Caller(thread bool) uintptr

// CPU returns the CPU that the caller is running on. Hot.
func CPU() int

// Now reads the monotonic clock, with a system call. Hot.
func Now() time.Duration

// Syscall makes a system call without telling the Go scheduler, so it must not block.
// It returns the kernel's result, which is a negated errno on failure. Hot.
func Syscall(number, a, b, c, d, e, f uintptr) int64

// CallC calls a C function with up to four integers, on the stack that ends at top. The
// Go scheduler is not told, so the function must be brief and must not call back. If top is 0
// it stays on this stack, which must be a C thread's own; then it may do what C may. Hot.
func CallC(top, function, a, b, c, d uintptr) uintptr
