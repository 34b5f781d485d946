package shm

import (
	"unsafe"

	"github.com/weft/weft/internal/msg/match"
	"github.com/weft/weft/internal/sys"
)

// A ring is a power of two of cache lines, with one writer and one reader. Lines
// are numbered without wrapping. A packet starts on a line whose stamp is its
// number plus one, and the reader watches that stamp, so a small message costs
// a single transfer of a line between cores. A packet that starts near the end
// runs on into spare memory, though it uses up the lines at the ring's start.
// The word before a ring, its tail, counts the lines that the reader is done with.

// Packet is the first line of a packet.
type Packet struct {
	stamp uint32
	shape uint32 // the payload's length, where it is, and the packet's kind
	Key   match.Key
	small [smallLimit]byte // the payload if it fits, or its offset in the sender's pool
}

const (
	smallLimit  = 40
	pooled      = 1 << 8
	lengthShift = 9
)

// Kind is the kind that the sender gave. Hot.
func (p *Packet) Kind() uint8 { return uint8(p.shape) }

// Len is the length of the payload. Hot.
func (p *Packet) Len() int64 { return int64(p.shape >> lengthShift) }

func (p *Packet) poolOffset() *uint32 { return (*uint32)(unsafe.Pointer(&p.small)) }

// linesFor is how many lines a packet takes whose payload is in the ring.
func linesFor(length int64) uint32 {
	if length <= smallLimit {
		return 1
	}
	return 1 + uint32(length+sys.CacheLine-1)/sys.CacheLine
}

func inlinePayload(p *Packet, length int64) uintptr {
	if length <= smallLimit {
		return uintptr(unsafe.Pointer(&p.small))
	}
	return uintptr(unsafe.Pointer(p)) + sys.CacheLine
}

// Link is one rank's end of the two rings that it shares with a peer.
type Link struct {
	out, in     uintptr // the first lines of the rings
	head        uint32  // the next line to write
	limit       uint32  // the first line that may not be written, when last checked
	next        uint32  // the next line to read
	mask        uint32
	inlineLimit uint32
	introduced  bool
	mailbox     sys.Ptr[mailbox]
	pool        uintptr
}

func tail(ring uintptr) *uint32 { return sys.At[uint32](ring - apart) }

func (l *Link) line(ring uintptr, number uint32) *Packet {
	return sys.At[Packet](ring + uintptr(number&l.mask)*sys.CacheLine)
}

// hasRoom reads the tail, which costs a cache miss, only when the ring looks full.
func (e *Endpoint) hasRoom(l *Link, lines uint32) bool {
	return l.limit-l.head >= lines || e.findRoom(l, lines)
}

func (e *Endpoint) findRoom(l *Link, lines uint32) bool {
	if !l.introduced {
		l.introduced = true
		l.mailbox.Get().addSender(e.rank)
	}
	l.limit = sys.LoadAcquire(tail(l.out)) + l.mask + 1
	return l.limit-l.head >= lines
}

// Reserve returns where to write a payload of length bytes, at most MaxPayload,
// or 0 if there is no room now. Nothing is sent, or used up, before Commit. Hot.
func (e *Endpoint) Reserve(l *Link, length int64) uintptr {
	if length > int64(l.inlineLimit) {
		return e.reservePooled(l, length)
	}
	if !e.hasRoom(l, linesFor(length)) {
		return 0
	}
	return inlinePayload(l.line(l.out, l.head), length)
}

// Commit sends the payload that was just reserved and written. Hot.
func (e *Endpoint) Commit(l *Link, kind uint8, key match.Key, length int64) {
	if length > int64(l.inlineLimit) {
		e.commitPooled(l, kind, key, length)
		return
	}
	l.publish(key, uint32(length)<<lengthShift|uint32(kind), linesFor(length))
}

func (l *Link) publish(key match.Key, shape, lines uint32) {
	p := l.line(l.out, l.head)
	p.shape, p.Key = shape, key
	sys.StoreRelease(&p.stamp, l.head+1)
	l.head += lines
	l.mailbox.Get().wakeFor(Packets)
}

// InlineLimit is the largest payload that needs room in this link's ring alone,
// whatever other peers do. It is a multiple of a cache line. Hot.
func (l *Link) InlineLimit() int64 { return int64(l.inlineLimit) }

// Peek returns the oldest packet from the peer, or nil. Hot.
func (l *Link) Peek() *Packet {
	p := l.line(l.in, l.next)
	if sys.LoadAcquire(&p.stamp) != l.next+1 {
		return nil
	}
	return p
}

// Payload is the address of the payload of the packet that Peek returned. Hot.
func (l *Link) Payload(p *Packet) uintptr {
	if p.shape&pooled != 0 {
		return l.pool + uintptr(*p.poolOffset())
	}
	return inlinePayload(p, p.Len())
}

// Release gives the packet that Peek returned back to its sender. Hot.
func (l *Link) Release(p *Packet) {
	next := l.next + 1
	if p.shape&pooled == 0 {
		for end := l.next + linesFor(p.Len()); next != end; next++ {
			// Payload that looks like the line's next stamp must not stay.
			if stamp := &l.line(l.in, next).stamp; *stamp == next+l.mask+2 {
				*stamp = next + 1
			}
		}
	}
	l.next = next
	sys.StoreRelease(tail(l.in), next)
	l.mailbox.Get().wakeFor(Room)
}
