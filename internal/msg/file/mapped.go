package file

import (
	"runtime/debug"

	"golang.org/x/sys/unix"
)

// Mapping a stretch costs as much as some system calls, or as copying some pages.
const (
	leastMappedRuns = 16
	leastMappedRead = 128 << 10
)

const hugePage = 2 << 20

// throughMapping moves a stretch straight to or from the kernel's cache, so that a
// write needs neither a system call for each run nor a lock: it stores only its own bytes.
//
// The kernel is asked for the pages first, and so says that the disk is full or
// failing with an error and not with SIGBUS. If anything goes wrong this reports
// false, and plain calls find out what.
func (t *transfer) throughMapping(s *stretch) (done bool) {
	d, protection, advice := &t.file.disk, unix.PROT_READ, unix.MADV_POPULATE_READ
	if t.Write {
		protection, advice = protection|unix.PROT_WRITE, unix.MADV_POPULATE_WRITE
		if !t.lengthen() {
			return false
		}
		d.reserve(s.low, s.high-s.low)
	} else if size, err := d.size(); err != nil || size < s.high {
		return false
	}
	// A large page of the cache is far cheaper to map whole than in parts.
	at := s.low &^ (hugePage - 1)
	pages, err := unix.Mmap(d.fd, at, int((s.high-at+hugePage-1)&^(hugePage-1)), protection, unix.MAP_SHARED)
	if err != nil {
		return false
	}
	defer unix.Munmap(pages) //nolint:errcheck // it fails only for what was not mapped
	if t.Write && t.high-t.low >= 2*hugePage {
		_ = unix.Madvise(pages, unix.MADV_HUGEPAGE) // only a hint, to make the cache's pages large
	}
	if unix.Madvise(pages[(s.low-at)&^int64(unix.Getpagesize()-1):s.high-at], advice) != nil {
		return false
	}

	// Another process can still cut the file short under the mapping.
	defer debug.SetPanicOnFault(debug.SetPanicOnFault(true))
	defer func() {
		thrown := recover()
		if fault, ok := thrown.(interface{ Addr() uintptr }); thrown != nil && (!ok || fault.Addr()-addressOf(pages) >= uintptr(len(pages))) {
			panic(thrown)
		}
	}()
	t.copyWith(t.inFile(addressOf(pages), at), t.moved, s.size)
	return true
}

// lengthen makes the file reach the end of a write, by writing its last byte ahead of
// the rest. Unlike truncating, that cannot undo what another rank has written.
func (t *transfer) lengthen() bool {
	if !t.lengthened {
		last := borrow(1)
		defer last.release()
		t.memory.Pack(last.addr(), t.size-1, 1)
		_, err := t.file.disk.move(true, last.addr(), 1, t.high-1)
		t.lengthened = err == nil
	}
	return t.lengthened
}
