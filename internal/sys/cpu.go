package sys

// Relax tells the processor that the caller is spinning. Hot.
func Relax()

// Goroutine identifies the calling goroutine among those that are alive. Hot.
func Goroutine() uintptr

// Thread identifies the calling C thread among those that are alive. Hot.
func Thread() uintptr

// call makes a system call without telling the Go scheduler, and returns the
// kernel's result, which is a negated errno on failure.
func call(number, a, b, c, d, e, f uintptr) int64
