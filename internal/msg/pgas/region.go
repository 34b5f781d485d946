package pgas

import (
	"bytes"
	"fmt"
	"math/bits"
	"os"

	"golang.org/x/sys/unix"

	"github.com/weft/weft/internal/msg/transport/shm"
	"github.com/weft/weft/internal/sys"
)

// region is memory of which every PE has a copy, with the same things at the same offsets.
type region struct {
	Range
	near []uintptr // where each PE's copy is in this process, or 0
	far  []uintptr // where it is in its own

	stretches []stretch
}

// publish tells all PEs of a region at start, which is a block of the shared heap too.
func (p *PE) publish(r *region, start, block uintptr, size int64) error {
	type card struct {
		start uintptr
		place shm.Place
	}
	p.engine.Lock()
	mine := card{start, p.engine.Locate(block, size)}
	p.engine.Unlock()
	cards, err := gather(p.World, mine)
	if err != nil {
		return err
	}
	p.engine.Lock()
	defer p.engine.Unlock()
	r.Start, r.near, r.far = start, make([]uintptr, p.count), make([]uintptr, p.count)
	for pe, c := range cards {
		r.far[pe] = c.start
		if peer := p.World.comm.Peer(pe); pe == p.me {
			r.near[pe] = start
		} else if p.engine.SharesMemory(peer) {
			if r.near[pe] = p.engine.Reach(peer, c.place, size); r.near[pe] == 0 {
				return fmt.Errorf("cannot map the %d MiB of PE %d; raise ulimit -v, or lower %s", size>>20, pe, SizeVariable)
			}
		}
	}
	return nil
}

// shareVariables moves a segment's pages into shared memory, and leaves them at their address.
func (p *PE) shareVariables(r *region, segment Range) error {
	least, size, err := p.extremes(int64(segment.Size))
	if err != nil || size == 0 || least != size { // different programs have no variables in common
		return err
	}
	var block uintptr
	if err := p.locked(func() (err error) {
		block, err = p.engine.AllocateSparse(size, 1)
		p.port.Exposed.Add(segment.Start, size, nil)
		return err
	}); err != nil {
		return err
	}
	zeros := make([]byte, os.Getpagesize())
	for at := uintptr(0); at < segment.Size; at += uintptr(len(zeros)) {
		if page := sys.Slice[byte](segment.Start+at, len(zeros)); !bytes.Equal(page, zeros) {
			copy(sys.Slice[byte](block+at, len(zeros)), page)
		}
	}
	// With an old size of 0, this maps the same pages a second time.
	if _, _, errno := unix.Syscall6(unix.SYS_MREMAP, block, 0, segment.Size, unix.MREMAP_MAYMOVE|unix.MREMAP_FIXED, segment.Start, 0); errno != 0 {
		return errno
	}
	err = p.publish(r, segment.Start, block, size)
	if r.Size = segment.Size; err != nil || !p.pinning.wanted {
		return err
	}
	// By the other address, since libibverbs may keep registered pages from a forked child.
	return p.register(r, block, r.Size, func() error {
		return p.locked(func() error { return p.engine.ReservePages(block, 0, size) })
	})
}

// find returns the region that holds some bytes, or nil. Hot.
func (p *PE) find(addr, size uintptr) *region {
	for i := range p.regions {
		if r := &p.regions[i]; r.holds(addr, size) {
			return r
		}
	}
	return nil
}

// Direct returns where a PE's copy of some bytes is in this process. It returns 0 if that
// is not mapped, or if an argument is wrong. Hot.
func (p *PE) Direct(addr, size uintptr, pe int) uintptr {
	r := p.find(addr, size)
	if r == nil || uint(pe) >= uint(len(r.near)) || r.near[pe] == 0 {
		return 0
	}
	return r.near[pe] + (addr - r.Start)
}

// Pointer is Direct for one byte, which may be a constant. Hot.
func (p *PE) Pointer(addr uintptr, pe int) uintptr {
	if p.constants.holds(addr, 1) && p.Direct(p.regions[0].Start, 0, pe) != 0 {
		return addr
	}
	return p.Direct(addr, 1, pe)
}

// Readable reports whether some bytes are symmetric, if only as constants. Hot.
func (p *PE) Readable(addr, size uintptr) bool {
	return p.find(addr, size) != nil || p.constants.holds(addr, size)
}

// Bytes is the size of an array. If that overflows, it is more than any memory holds. Hot.
func Bytes(count, width uintptr) uintptr {
	if high, size := bits.Mul64(uint64(count), uint64(width)); high == 0 && size < tooLarge {
		return uintptr(size)
	}
	return tooLarge
}

const tooLarge = 1 << 62

// locate checks an access. It returns the address in this process, or else in the PE's.
func (p *PE) locate(addr, size uintptr, pe int, writes bool) (at uintptr, near bool, err error) {
	r := p.find(addr, size)
	switch {
	case uint(pe) >= uint(p.count):
		return 0, false, p.World.errNoMember(pe, addr)
	case size == 0, r == nil && !writes && p.constants.holds(addr, size):
		return addr, true, nil
	case r == nil:
		return 0, false, p.errStray(addr, size, pe)
	case r.near[pe] != 0:
		return r.near[pe] + (addr - r.Start), true, nil
	}
	return r.far[pe] + (addr - r.Start), false, nil
}

func (p *PE) errStray(addr, size uintptr, pe int) error {
	what := "the program's global variables"
	switch r := p.find(addr, 1); {
	case r == nil && p.constants.holds(addr, size):
		return fmt.Errorf("address %#x for PE %d is that of a constant", addr, pe)
	case r == nil:
		return fmt.Errorf("address %#x for PE %d is not symmetric: it is neither in the symmetric heap nor a global or static variable of the executable", addr, pe)
	case r == &p.regions[0]:
		what = "what is allocated of the symmetric heap"
	}
	if size >= tooLarge {
		return fmt.Errorf("the range at address %#x for PE %d is larger than any memory; is its count negative?", addr, pe)
	}
	return fmt.Errorf("%d bytes at address %#x for PE %d run past the end of %s", size, addr, pe, what)
}

// checkOwn checks memory of this PE that must be symmetric.
func (p *PE) checkOwn(addr, size uintptr, writes bool) error {
	_, _, err := p.locate(addr, size, p.me, writes)
	return err
}
