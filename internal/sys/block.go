package sys

import _ "unsafe" // for linkname

// The runtime promises to keep these two for the packages that link to them.

//go:linkname entersyscallblock runtime.entersyscallblock
func entersyscallblock()

//go:linkname exitsyscall runtime.exitsyscall
func exitsyscall()

// Block is Syscall for a call that will block, and hands over the goroutine's processor
// first. Otherwise the runtime's monitor takes that back, and then wakes every 20 µs for a
// millisecond, on a core that a rank is using.
//
//go:uintptrescapes
//go:nosplit
//go:norace
func Block(number, a, b, c, d uintptr) int64 {
	entersyscallblock()
	result := Syscall(number, a, b, c, d, 0, 0)
	exitsyscall()
	return result
}
