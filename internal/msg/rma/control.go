package rma

import (
	"math/bits"
	"sync/atomic"
	"unsafe"

	"github.com/weft/weft/internal/msg/rma/remote"
	"github.com/weft/weft/internal/sys"
)

// control is the words that go with a rank's part, in its shared heap. It starts as
// zeros. Everything here is hot.
//
// The part's lock is a ticket lock for readers and writers, which serves all in the
// order of asking, so a stream of shared locks cannot starve an exclusive one. A
// ticket is the count of both kinds that asked before. A rank that has to wait notes
// itself in its ticket's seat, so that it can be woken.
//
// After the struct come a count of posts for each rank, and the seats.
type control struct {
	asked, released atomic.Uint64
	seated          uint32 // how many seats are taken
	proxied         uint32 // how many tickets the part's owner holds for others
	_               [2*sys.CacheLine - 24]byte
	guard           remote.Guard
	_               [2*sys.CacheLine - 4]byte
	regime, pulse   uint32
	_               [2*sys.CacheLine - 8]byte
	completions     uint32 // how often an origin has ended an epoch of Start on this rank
	fences          uint32 // see caughtUp
}

// What a lock adds to the counts. Exclusive ones are below, where no carry reaches.
const (
	oneAlone  = 1
	oneShared = 1 << 32
)

func weight(alone bool) uint64 {
	if alone {
		return oneAlone
	}
	return oneShared
}

// seat is a waiting rank plus one, or 0 if it is free.
type seat uint32

// seatAlone is added to the seat of a rank that wants an exclusive lock.
const seatAlone seat = 1 << 31

func (s seat) rank() int { return int(s&^seatAlone) - 1 }

// seatCount is a power of two, and enough: a rank holds one ticket at most, and a
// carry between the counts skips one number.
func seatCount(ranks int) uint32 { return 1 << (bits.Len(uint(ranks)) & 31) }

func controlSize(ranks int) int64 {
	return int64(unsafe.Sizeof(control{})) + 4*(int64(ranks)+int64(seatCount(ranks)))
}

// numberOf is how many locks of both kinds a count holds.
func numberOf(count uint64) uint32 { return uint32(count) + uint32(count>>32) }

// posts is how often a rank has posted for this one.
func (c *control) posts(rank int) *uint32 {
	return sys.At[uint32](uintptr(unsafe.Pointer(c)) + unsafe.Sizeof(*c) + 4*uintptr(rank))
}

func (c *control) seat(number uint32, ranks int) *uint32 {
	return c.posts(ranks + int(number&(seatCount(ranks)-1)))
}

// admits reports whether a ticket's turn has come.
func (c *control) admits(ticket uint64, alone bool) bool {
	released := c.released.Load()
	return released == ticket || !alone && uint32(released) == uint32(ticket)
}

// tryLock takes the lock if that needs no waiting.
func (c *control) tryLock(alone bool) bool {
	ticket := c.asked.Load()
	return c.admits(ticket, alone) && c.asked.CompareAndSwap(ticket, ticket+weight(alone))
}

// take returns a new ticket.
func (c *control) take(alone bool) uint64 { return c.asked.Add(weight(alone)) - weight(alone) }

// queue takes a ticket and its seat. The caller must then see if it is admitted,
// before it sleeps, and leave the seat once it is.
func (c *control) queue(who seat, ranks int) (ticket uint64) {
	ticket = c.take(who&seatAlone != 0)
	atomic.StoreUint32(c.seat(numberOf(ticket), ranks), uint32(who))
	sys.Add(&c.seated, 1)
	return ticket
}

// leave frees a ticket's seat. A shared lock can be slow to do so while later ones
// come and go, so the seat may be another's by now.
func (c *control) leave(ticket uint64, who seat, ranks int) {
	sys.CompareAndSwap(c.seat(numberOf(ticket), ranks), uint32(who), 0)
	sys.Add(&c.seated, ^uint32(0))
}

// unlock releases the lock, and returns the number of the ticket whose turn may have come.
func (c *control) unlock(alone bool) uint32 { return numberOf(c.released.Add(weight(alone))) }
