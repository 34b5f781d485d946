// Package shm carries packets between the ranks of one host.
//
// The ranks share one anonymous memory file, which has no name to leave behind
// and does not count against /dev/shm. It holds a ring for each ordered pair of
// ranks, for each rank a mailbox and a pool for large payloads, and after those
// the ranks' heaps. Ranks are numbered within the host here. Only the
// pages in use take memory. All-zero memory is the starting state, so a rank may
// send to one that has not started yet.
package shm

import (
	"fmt"
	"runtime"
	"sync"
	"unsafe"

	"golang.org/x/sys/unix"

	"github.com/weft/weft/internal/sys"
)

// MaxRanks is the most ranks that one host can run.
const MaxRanks = 4096

// version changes with any change to what ranks write in the segment.
const version = 3

const (
	page = 4096
	// apart keeps words that different cores write out of each other's prefetch.
	apart = 2 * sys.CacheLine
)

// layout places everything in the segment. It depends on the number of ranks alone.
type layout struct {
	ranks       uintptr
	ringLines   uint32
	mailboxSize uintptr
	ringSize    uintptr
}

func roundUp(n, unit uintptr) uintptr { return (n + unit - 1) &^ (unit - 1) }

// layoutFor shrinks the rings as ranks multiply, so that a rank which talks to
// all others holds about a megabyte of them.
func layoutFor(ranks int) layout {
	lines := uint32(1024)
	for lines > 64 && int(lines)*sys.CacheLine*ranks > 1<<19 {
		lines /= 2
	}
	l := layout{ranks: uintptr(ranks), ringLines: lines}
	l.mailboxSize = roundUp(unsafe.Sizeof(mailbox{})+4*l.ranks, apart)
	l.ringSize = apart + uintptr(lines)*sys.CacheLine + InlineLimit
	return l
}

func (l *layout) mailbox(rank uintptr) uintptr { return apart + rank*l.mailboxSize }

func (l *layout) pool(rank uintptr) uintptr { return roundUp(l.mailbox(l.ranks), page) + rank*PoolSize }

func (l *layout) ring(from, to uintptr) uintptr {
	return l.pool(l.ranks) + (to*l.ranks+from)*l.ringSize
}

func (l *layout) size() int { return int(l.ring(0, l.ranks)) }

// Segment is one process's mapping of a job's shared memory. It is unmapped when
// it and its endpoints are collected.
type Segment struct {
	layout
	memory []byte
	// The memory file, in which heaps grow. Ranks in one process make it when they need it.
	file       func() (int, error)
	descriptor uint32 // the same plus one, for hot code
}

// header is the start of a segment.
type header struct {
	signature uint32
	heapUnits uint32 // what the heaps have taken of the file, in smallest arenas
}

func (s *Segment) header() *header { return sys.At[header](s.base()) }

// own closes a descriptor when the segment is collected.
func (s *Segment) own(fd int) int {
	sys.StoreRelease(&s.descriptor, uint32(fd+1))
	runtime.AddCleanup(s, func(fd int) { _ = unix.Close(fd) }, fd)
	return fd
}

// Map sizes and maps the job's memory file, whose descriptor it takes over. With a
// negative descriptor it makes a segment for ranks that live in this process.
func Map(fd, ranks int) (*Segment, error) {
	if ranks < 1 || ranks > MaxRanks {
		return nil, fmt.Errorf("one host can run 1 to %d ranks, not %d", MaxRanks, ranks)
	}
	s := &Segment{layout: layoutFor(ranks)}
	s.file = sync.OnceValues(func() (int, error) {
		if fd >= 0 {
			return fd, nil
		}
		fd, err := unix.MemfdCreate("weft-heap", unix.MFD_CLOEXEC)
		if err != nil {
			return -1, err
		}
		return s.own(fd), nil
	})
	if fd < 0 && sys.RaceDetector {
		// The detector sees that a message orders two ranks only in Go's own memory.
		s.memory = make([]byte, s.size())
		return s, nil
	}
	flags := unix.MAP_PRIVATE | unix.MAP_ANONYMOUS | unix.MAP_NORESERVE
	if fd >= 0 {
		s.own(fd)
		flags = unix.MAP_SHARED
		// Unlike truncation this never shrinks the file under another rank.
		if err := unix.Fallocate(fd, 0, int64(s.size()-1), 1); err != nil {
			return nil, fmt.Errorf("sizing %d MiB of shared memory (see ulimit -f): %w", s.size()>>20, err)
		}
	}
	var err error
	if s.memory, err = unix.Mmap(fd, 0, s.size(), unix.PROT_READ|unix.PROT_WRITE, flags); err != nil {
		return nil, fmt.Errorf("mapping %d MiB of shared memory (see ulimit -v): %w", s.size()>>20, err)
	}
	runtime.AddCleanup(s, func(memory []byte) { _ = unix.Munmap(memory) }, s.memory)
	signature, mine := &s.header().signature, uint32(version<<16|ranks)
	if !sys.CompareAndSwap(signature, 0, mine) && sys.LoadAcquire(signature) != mine {
		theirs := sys.LoadAcquire(signature) >> 16
		return nil, fmt.Errorf("another rank uses a different Weft (shared memory version %d, not %d): rebuild the programs against one release", theirs, version)
	}
	return s, nil
}

func (s *Segment) base() uintptr { return uintptr(unsafe.Pointer(unsafe.SliceData(s.memory))) }

// Endpoint is one rank's end of the transport. One caller at a time, but for the
// calls that sleep.
type Endpoint struct {
	segment *Segment
	rank    uint32
	mailbox *mailbox
	pool    pool
	heap    heap
}

// Open returns a rank's endpoint.
func (s *Segment) Open(rank int) *Endpoint {
	e := &Endpoint{segment: s, rank: uint32(rank), mailbox: sys.At[mailbox](s.base() + s.mailbox(uintptr(rank)))}
	e.pool.base, e.pool.size = s.base()+s.pool(uintptr(rank)), PoolSize/2
	e.heap.views = make([][arenaCount]uintptr, s.ranks)
	runtime.AddCleanup(e, unmapViews, e.heap.views)
	return e
}

// Ranks is the number of ranks that share the segment.
func (e *Endpoint) Ranks() int { return int(e.segment.ranks) }

// nowhere is what links to no rank read. Nothing writes it.
var nowhere = struct {
	ring    [2 * apart / 4]uint32
	mailbox [2]mailbox
}{mailbox: [2]mailbox{1: {throttled: 1}}}

// Dangle prepares a link that never has a packet or room, and so costs those that do no
// test. Its peer is throttled or not. Hot.
func (l *Link) Dangle(throttled bool) {
	ring := uintptr(sys.PtrTo(&nowhere.ring)) + apart
	*l = Link{out: ring, in: ring, mask: ^uint32(0), introduced: true, mailbox: sys.PtrTo(&nowhere.mailbox[flag(throttled)%2])}
}

// Connect prepares a link to a peer, without touching shared memory. The link
// must stay at its address while the endpoint is in use.
func (e *Endpoint) Connect(l *Link, peer int) {
	s, me, other := e.segment, uintptr(e.rank), uintptr(peer)
	*l = Link{
		out:     s.base() + s.ring(me, other) + apart,
		in:      s.base() + s.ring(other, me) + apart,
		mask:    s.ringLines - 1,
		mailbox: sys.Ptr[mailbox](s.base() + s.mailbox(other)),
		pool:    s.base() + s.pool(other),
		rank:    uint32(peer),
	}
}
