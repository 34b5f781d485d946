// Package systest holds what tests of several packages need of the machine.
package systest

import (
	"testing"
	"unsafe"

	"golang.org/x/sys/unix"
)

// Hollow returns gigabytes of addresses that take little memory: all but the last
// stretch are views of the same pages.
func Hollow(t *testing.T, size int) []byte {
	const stretch = 8 << 20
	fd, err := unix.MemfdCreate("hollow", 0)
	if err == nil {
		err = unix.Ftruncate(fd, stretch)
	}
	var memory []byte
	if err == nil {
		memory, err = unix.Mmap(-1, 0, size, unix.PROT_READ|unix.PROT_WRITE, unix.MAP_PRIVATE|unix.MAP_ANONYMOUS|unix.MAP_NORESERVE)
	}
	for at := 0; err == nil && at+stretch < size; at += stretch {
		_, err = unix.MmapPtr(fd, 0, unsafe.Pointer(&memory[at]), stretch, unix.PROT_READ|unix.PROT_WRITE, unix.MAP_SHARED|unix.MAP_FIXED)
	}
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _, _ = unix.Munmap(memory), unix.Close(fd) })
	return memory
}
