package shm

import (
	"github.com/weft/weft/internal/msg/match"
	"github.com/weft/weft/internal/sys"
)

const (
	// MaxPayload is the most that one packet carries.
	MaxPayload = 64 << 10

	// PoolSize is the most that a rank can have on its way to others. With a core of its
	// own it uses half, which stays in its cache.
	PoolSize = 1 << 20
	maxLoans = 256
)

// pool is a rank's circular buffer for payloads too large for a ring. It serves
// all peers, so memory does not grow with their number. A payload is free again
// once the tail of every ring that named it has passed; receivers do nothing else.
type pool struct {
	base           uintptr
	size           uint64 // a power of two
	head           uint64 // bytes used since the start; the next payload goes here or at the next wrap
	latest         uint64 // where the payload that was last reserved starts
	oldest, newest uint32 // the loans in between are outstanding
	loans          [maxLoans]loan
	waited         bool // for a peer, since the last payload
}

// ShareCore lets a rank use all its pool, since its readers are a turn behind.
func (e *Endpoint) ShareCore() { e.pool.size = PoolSize }

// beginTurn moves to the start of a half that is free, the first if both are. Two turns' payloads then
// fit, and small ones keep to a little memory, which counts where many pools share one cache.
func (p *pool) beginTurn() {
	const half = PoolSize / 2
	p.waited = false
	switch next := uint64(roundUp(uintptr(p.head), half)); {
	case p.size != PoolSize || !p.reclaim(next+half):
	case p.offset(next) != 0 && p.reclaim(next+PoolSize):
		p.head = next + half
	default:
		p.head = next
	}
}

func (p *pool) offset(at uint64) uint64 { return at & (p.size - 1) }

// A loan is one packet that names a payload in the pool.
type loan struct {
	link  sys.Ptr[Link]
	start uint64
	line  uint32 // the tail that ends the loan
}

// reclaim ends loans until the pool can be written up to end and one more loan fits.
func (p *pool) reclaim(end uint64) bool {
	for ; p.oldest != p.newest; p.oldest++ {
		loan := &p.loans[p.oldest%maxLoans]
		if end-loan.start <= p.size && p.newest-p.oldest < maxLoans {
			break
		}
		// The link's limit remembers the tail that it last read.
		l := loan.link.Get()
		if int32(l.limit-l.mask-1-loan.line) < 0 {
			l.limit = sys.LoadAcquire(tail(l.out)) + l.mask + 1
			if int32(l.limit-l.mask-1-loan.line) < 0 && l.head-loan.line <= l.mask {
				return false
			}
		}
	}
	return true
}

func (e *Endpoint) reservePooled(l *Link, length int64) uintptr {
	p := &e.pool
	if p.waited {
		p.beginTurn()
	}
	start := p.head
	if at := p.offset(start); at+uint64(length) > p.size {
		start += p.size - at
	}
	if !e.hasRoom(l, 1) || !p.reclaim(start+uint64(length)) {
		return 0
	}
	p.latest = start
	return p.base + uintptr(p.offset(start))
}

func (e *Endpoint) commitPooled(l *Link, kind uint8, key match.Key, length int64) {
	p := &e.pool
	p.head = p.latest + uint64(roundUp(uintptr(length), sys.CacheLine))
	*poolOffset(l.lineAddress(l.out, l.head)) = uint32(p.offset(p.latest))
	l.publish(key, uint32(length)<<lengthShift|pooled|uint32(kind), 1)
	p.loans[p.newest%maxLoans] = loan{sys.PtrTo(l), p.latest, l.head}
	p.newest++
}

// Receipt identifies the payload that was last committed to the pool. Hot.
func (e *Endpoint) Receipt() uint64 { return e.pool.head }

// Repeat sends the payload of length bytes that gave a receipt to one more peer,
// without copying it. It reports false if there is no room, or if the pool has
// moved on since. Hot.
func (e *Endpoint) Repeat(l *Link, kind uint8, key match.Key, length int64, receipt uint64) bool {
	p := &e.pool
	if receipt != p.head || length <= InlineLimit || !e.hasRoom(l, 1) || !p.reclaim(p.head) {
		return false
	}
	p.latest = p.head - uint64(roundUp(uintptr(length), sys.CacheLine))
	e.commitPooled(l, kind, key, length)
	return true
}

// PoolHolder returns the link whose peer holds the oldest payload in the pool,
// or nil. While the pool is full, that peer is the one to wait for. Hot.
func (e *Endpoint) PoolHolder() *Link {
	if p := &e.pool; p.oldest != p.newest {
		return p.loans[p.oldest%maxLoans].link.Get()
	}
	return nil
}
