package shm

import (
	"unsafe"

	"golang.org/x/sys/unix"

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
	small [SmallLimit]byte // the payload if it fits, or its offset in the sender's pool
}

const (
	// SmallLimit is the largest payload that shares a line with its envelope.
	SmallLimit = 40
	// InlineLimit is the largest payload that travels in the ring, and so finds room
	// whatever other peers do. It is a multiple of a cache line.
	InlineLimit = 1 << 10
)

const (
	pooled      = 1 << 8
	lengthShift = 9
)

// Kind is the kind that the sender gave. Hot.
func (p *Packet) Kind() uint8 { return uint8(p.shape) }

// Len is the length of the payload. Hot.
func (p *Packet) Len() int64 { return int64(p.shape >> lengthShift) }

// Small returns the address of the payload, if the packet is of a kind and has at most
// SmallLimit bytes, and otherwise 0. Hot.
func (p *Packet) Small(kind uint8) uintptr {
	if p.Kind() != kind || p.Len() > SmallLimit {
		return 0
	}
	return uintptr(unsafe.Pointer(&p.small))
}

func poolOffset(line uintptr) *uint32 { return sys.At[uint32](line + unsafe.Offsetof(Packet{}.small)) }

// linesFor is how many lines a packet takes whose payload is in the ring.
func linesFor(length int64) uint32 {
	if length <= SmallLimit {
		return 1
	}
	return 1 + uint32(length+sys.CacheLine-1)/sys.CacheLine
}

// ringLinesFor is linesFor for any payload.
func ringLinesFor(length int64) uint32 {
	if length > InlineLimit {
		return 1
	}
	return linesFor(length)
}

func inlinePayload(line uintptr, length int64) uintptr {
	if length <= SmallLimit {
		return line + unsafe.Offsetof(Packet{}.small)
	}
	return line + sys.CacheLine
}

// Link is one rank's end of the two rings that it shares with a peer.
type Link struct {
	out, in    uintptr // the first lines of the rings
	head       uint32  // the next line to write
	limit      uint32  // the first line that may not be written, when last checked
	next       uint32  // the next line to read
	mask       uint32
	rank       uint32
	run        uint32 // packets sent since one was received
	sent       uint32 // the length of the last
	introduced bool
	mailbox    sys.Ptr[mailbox]
	pool       uintptr
}

func tail(ring uintptr) *uint32 { return sys.At[uint32](ring - apart) }

func (l *Link) lineAddress(ring uintptr, number uint32) uintptr {
	return ring + uintptr(number&l.mask)*sys.CacheLine
}

func (l *Link) line(number uint32) *Packet { return sys.At[Packet](l.lineAddress(l.in, number)) }

// hasRoom reads the tail, which costs a cache miss, only when the ring looks full.
func (e *Endpoint) hasRoom(l *Link, lines uint32) bool {
	return l.limit-l.head >= lines || e.findRoom(l, lines)
}

func (e *Endpoint) findRoom(l *Link, lines uint32) bool {
	const pageLines = page / sys.CacheLine
	if !l.introduced {
		l.introduced, l.limit = true, pageLines
		l.mailbox.Get().addSender(e.rank)
		return true
	}
	// A ring that is in steady use gets its other pages in one go. Old kernels leave that to faults.
	if first := l.out &^ (page - 1); l.head <= pageLines && l.limit == pageLines && l.mask >= pageLines {
		sys.Syscall(unix.SYS_MADVISE, first, l.lineAddress(l.out, l.mask)-first, unix.MADV_POPULATE_WRITE, 0, 0, 0)
	}
	l.limit = sys.LoadAcquire(tail(l.out)) + l.mask + 1
	return l.limit-l.head >= lines
}

// Reserve returns where to write a payload of length bytes, at most MaxPayload,
// or 0 if there is no room now. Nothing is sent, or used up, before Commit. Hot.
func (e *Endpoint) Reserve(l *Link, length int64) uintptr {
	if length > InlineLimit {
		return e.reservePooled(l, length)
	}
	if !e.hasRoom(l, linesFor(length)) {
		return 0
	}
	return inlinePayload(l.lineAddress(l.out, l.head), length)
}

// Commit sends the payload that was just reserved and written. Hot.
func (e *Endpoint) Commit(l *Link, kind uint8, key match.Key, length int64) {
	if length > InlineLimit {
		e.commitPooled(l, kind, key, length)
		return
	}
	l.publish(key, uint32(length)<<lengthShift|uint32(kind), linesFor(length))
}

// HasLine reports whether the ring is known to have room for SendSmall. Hot.
func (l *Link) HasLine() bool { return l.limit != l.head }

// FindLine is HasLine that looks for news. Hot.
func (e *Endpoint) FindLine(l *Link) bool { return l.HasLine() || e.findRoom(l, 1) }

// SendSmall is Reserve, a copy and Commit, for at most SmallLimit bytes and after HasLine. It
// writes the line in one go: a reader that got in between would cost another transfer. Hot.
func (l *Link) SendSmall(kind uint8, key match.Key, src uintptr, length int64) {
	head := l.head
	line := l.lineAddress(l.out, head)
	if dst := line + unsafe.Offsetof(Packet{}.small); length >= 8 {
		sys.CopyWords(dst, src, length)
	} else {
		sys.CopyBytes(dst, src, length)
	}
	seal(line, head, key, uint32(length)<<lengthShift|uint32(kind))
	l.head, l.run, l.sent = head+1, l.run+1, uint32(length)
	l.mailbox.Get().wakeFor(Packets)
	// In a run, stores would otherwise wait for their lines one after the other. The longer
	// it is, the less likely it ends before the lines that are taken.
	if l.run%aheadStep == aheadStep/2 {
		if ahead := min(aheadLines+l.run/16, farthestAhead); l.limit-l.head >= ahead+aheadStep {
			sys.PrefetchLinesForWrite(l.lineAddress(l.out, l.head+ahead), aheadStep)
		}
	}
}

const aheadStep, aheadLines, farthestAhead = 8, 4, 24

// seal finishes a packet. It works on addresses because the compiler checks a
// pointer by reading through it, and reading a line before writing it moves the
// line between cores twice.
func seal(line uintptr, number uint32, key match.Key, shape uint32) {
	*sys.At[match.Key](line + unsafe.Offsetof(Packet{}.Key)) = key
	*sys.At[uint32](line + unsafe.Offsetof(Packet{}.shape)) = shape
	sys.StoreRelease(sys.At[uint32](line), number+1)
}

func (l *Link) publish(key match.Key, shape, lines uint32) {
	seal(l.lineAddress(l.out, l.head), l.head, key, shape)
	l.head, l.run, l.sent = l.head+lines, l.run+1, shape>>lengthShift
	l.mailbox.Get().wakeFor(Packets)
}

// Peek returns the oldest packet from the peer, or nil. Hot.
func (l *Link) Peek() *Packet {
	p := l.line(l.next)
	if sys.LoadAcquire(&p.stamp) != l.next+1 {
		return nil
	}
	return p
}

// Prefetch starts to fetch what Peek will read. Hot.
func (l *Link) Prefetch() { sys.Prefetch(l.lineAddress(l.in, l.next)) }

// PrefetchPayload starts to fetch the line after that, so that a packet of two lines takes
// little longer than one. Hot.
func (l *Link) PrefetchPayload() { sys.Prefetch(l.lineAddress(l.in, l.next) + sys.CacheLine) }

// PrefetchReply starts to take the line that the next packet to the peer needs. Hot.
func (l *Link) PrefetchReply() { sys.PrefetchForWrite(l.lineAddress(l.out, l.head)) }

// Turn reports whether a packet has gone to the peer since the last came from it, and since
// the last Turn. Hot.
func (l *Link) Turn() bool {
	spoke := l.run != 0
	l.run = 0
	return spoke
}

// LastSent is the length of the last payload that went to the peer. Hot.
func (l *Link) LastSent() int64 { return int64(l.sent) }

// Claim is PrefetchReply for all the lines of a packet with a payload of length bytes. Hot.
func (l *Link) Claim(length int64) {
	sys.PrefetchLinesForWrite(l.lineAddress(l.out, l.head), ringLinesFor(length))
}

// Expect is Prefetch for all the lines of such a packet. Hot.
func (l *Link) Expect(length int64) {
	if length > SmallLimit {
		sys.PrefetchLines(l.lineAddress(l.in, l.next), ringLinesFor(length))
	}
}

// Payload is the address of the payload of the packet that Peek returned. Hot.
func (l *Link) Payload(p *Packet) uintptr {
	if p.shape&pooled != 0 {
		return l.pool + uintptr(*poolOffset(uintptr(unsafe.Pointer(p))))
	}
	return inlinePayload(uintptr(unsafe.Pointer(p)), p.Len())
}

// Release gives the packet that Peek returned back to its sender. Hot.
//
// A sender that is short of room watches the tail, which makes each write of it
// a cache miss. So it moves only with the pool's payloads, or every few lines.
func (l *Link) Release(p *Packet) {
	if l.run = 0; p.Len() > SmallLimit || !l.Pass() {
		l.moveTail(p)
	}
}

// Pass is Release without a call, for a packet of at most SmallLimit bytes. It does nothing and
// reports false if the tail is due to move. Hot.
func (l *Link) Pass() bool {
	if (l.next+1)%tailStep == 0 {
		return false
	}
	l.next, l.run = l.next+1, 0
	return true
}

const tailStep = 16

func (l *Link) moveTail(p *Packet) {
	if l.next++; p.shape&pooled == 0 {
		for end := l.next - 1 + linesFor(p.Len()); l.next != end; l.next++ {
			// Payload that looks like the line's next stamp must not stay.
			if stamp := &l.line(l.next).stamp; *stamp == l.next+l.mask+2 {
				*stamp = l.next + 1
			}
		}
	}
	sys.StoreRelease(tail(l.in), l.next)
	l.mailbox.Get().wakeFor(Room)
}

// Taken changes with each packet that is taken from the link. Hot.
func (l *Link) Taken() uint32 { return l.next }

// Traffic changes with each packet that is sent over the link or taken from it.
func (l *Link) Traffic() uint64 { return uint64(l.head) + uint64(l.next) }

// Run is how many packets have gone to the peer in this turn. Hot.
func (l *Link) Run() uint32 { return l.run }

// ClaimRun is PrefetchReply for so many packets of one line, as far as they are known to have room. Hot.
func (l *Link) ClaimRun(packets uint32) {
	sys.PrefetchLinesForWrite(l.lineAddress(l.out, l.head), min(packets, l.limit-l.head, l.mask+1-l.head&l.mask))
}
