package shm

import (
	"github.com/weft/weft/internal/msg/match"
	"github.com/weft/weft/internal/sys"
)

const (
	// MaxPayload is the most that one packet carries.
	MaxPayload = 64 << 10

	poolSize = 512 << 10
	maxLoans = 256
)

// pool is a rank's circular buffer for payloads too large for a ring. It serves
// all peers, so memory does not grow with their number. A payload is free again
// once the tail of every ring that named it has passed; receivers do nothing else.
type pool struct {
	base           uintptr
	head           uint64 // bytes used since the start; the next payload goes here or at the next wrap
	latest         uint64 // where the payload that was last reserved starts
	oldest, newest uint32 // the loans in between are outstanding
	loans          [maxLoans]loan
	frugal         bool
}

// SpareCache makes payloads go to the start of the pool whenever that is empty. To find that
// out costs a cache miss, which pays where many ranks' pools share one cache.
func (e *Endpoint) SpareCache() { e.pool.frugal = true }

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
		if end-loan.start <= poolSize && p.newest-p.oldest < maxLoans {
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
	start := p.head
	if start%poolSize+uint64(length) > poolSize || p.frugal && start%poolSize != 0 && p.reclaim(start+poolSize) {
		start += poolSize - start%poolSize
	}
	if !e.hasRoom(l, 1) || !p.reclaim(start+uint64(length)) {
		return 0
	}
	p.latest = start
	return p.base + uintptr(start%poolSize)
}

func (e *Endpoint) commitPooled(l *Link, kind uint8, key match.Key, length int64) {
	p := &e.pool
	p.head = p.latest + uint64(roundUp(uintptr(length), sys.CacheLine))
	*poolOffset(l.lineAddress(l.out, l.head)) = uint32(p.latest % poolSize)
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
