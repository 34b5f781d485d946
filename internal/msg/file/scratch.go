package file

import (
	"sync"
	"unsafe"

	"golang.org/x/sys/unix"

	"github.com/weft/weft/internal/msg/errs"
	"github.com/weft/weft/internal/sys"
)

// scratch is memory with any contents, which stays put until it is released.
type scratch struct {
	bytes  []byte
	mapped bool
}

// scratches spares accesses the page faults of new memory.
var scratches = sync.Pool{New: func() any { return new(scratch) }}

// borrow returns about as much memory as a window takes.
func borrow(size int64) *scratch {
	s := scratches.Get().(*scratch)
	s.resize(size)
	return s
}

// reserveScratch is borrow for as much memory as the program asks for, which there may not be.
func reserveScratch(size int64) (*scratch, error) {
	if size <= remoteWindow {
		return borrow(size), nil
	}
	bytes, err := unix.Mmap(-1, 0, int(size), unix.PROT_READ|unix.PROT_WRITE, unix.MAP_PRIVATE|unix.MAP_ANONYMOUS)
	if err != nil {
		return nil, errs.New(errs.NoMem, "no memory to convert %d bytes: %v", size, err)
	}
	_ = unix.Madvise(bytes, unix.MADV_HUGEPAGE) // only a hint
	return &scratch{bytes, true}, nil
}

// resize does not keep the contents.
func (s *scratch) resize(size int64) {
	if int64(cap(s.bytes)) < size {
		s.bytes = make([]byte, size, max(size, 2*int64(cap(s.bytes))))
	}
	s.bytes = s.bytes[:size]
}

func (s *scratch) addr() uintptr { return addressOf(s.bytes) }

func (s *scratch) size() int64 { return int64(len(s.bytes)) }

func (s *scratch) release() {
	if s.mapped {
		_ = unix.Munmap(s.bytes) // it fails only for what was not mapped
	} else {
		scratches.Put(s)
	}
}

func addressOf[T any](s []T) uintptr { return sys.HeapAddress(unsafe.Pointer(unsafe.SliceData(s))) }

// fetch reads n bytes of the file to the start of s, with zeros for those past its end.
func (d *disk) fetch(s *scratch, n, at int64) error {
	got, err := d.move(false, s.addr(), n, at)
	clear(s.bytes[got:n])
	return err
}
