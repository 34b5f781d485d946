package shm

import (
	"time"
	"unsafe"

	"github.com/weft/weft/internal/sys"
)

// mailbox is what a rank tells all its peers. The ranks that have ever sent to it
// follow, each as its rank plus one, so that it polls no ring that is not in use.
type mailbox struct {
	// Read with every packet, and seldom written.
	alarm     uint32 // the Events that a sleeper waits for, below a count of wakings
	throttled uint32
	home      uint32 // a CPU plus one
	_         [apart - 12]byte

	// Written with every nonblocking call, and seldom read.
	unattended uint32
	meeting    uint32 // read by ranks on the same core
	_          [apart - 8]byte

	// Read with every poll, and written with calls.
	bell uint32
	_    [apart - 4]byte

	nudges  uint32
	senders uint32
	arenas  [arenaCount]uint32 // where each arena of the heap starts, as in header
	_       [apart - 8 - 4*arenaCount]byte
}

// Events are what a sleeping rank wants to be woken for.
type Events uint32

const (
	// Packets is the arrival of a packet.
	Packets Events = 1 << iota
	// Room is the release of a packet that the rank sent.
	Room

	allEvents = uint32(Packets | Room)
)

func (m *mailbox) sender(i int) *uint32 {
	return sys.At[uint32](uintptr(unsafe.Pointer(m)) + unsafe.Sizeof(*m) + 4*uintptr(i))
}

// addSender leaves no gap in the list, even if its rank is killed on the way.
func (m *mailbox) addSender(rank uint32) {
	for i := int(sys.LoadAcquire(&m.senders)); !sys.CompareAndSwap(m.sender(i), 0, rank+1); i++ {
	}
	sys.Add(&m.senders, 1)
}

// Sender returns the ith rank that ever sent to this one, or -1 past the last. Hot.
func (e *Endpoint) Sender(i int) int {
	if i >= e.Ranks() {
		return -1
	}
	return int(sys.LoadAcquire(e.mailbox.sender(i))) - 1
}

func (m *mailbox) wakeFor(events Events) {
	if sys.LoadAcquire(&m.alarm)&uint32(events) != 0 {
		m.wake()
	}
}

func (m *mailbox) wake() {
	for {
		alarm := sys.LoadAcquire(&m.alarm)
		if alarm&allEvents == 0 {
			return
		}
		if sys.CompareAndSwap(&m.alarm, alarm, (alarm|allEvents)+1) {
			sys.Wake(&m.alarm)
			return
		}
	}
}

// Arm asks peers to wake this rank on some events, and returns a ticket for Sleep.
// The caller must look for work once more in between.
//
// Peers check the alarm without a fence, so one whose packet was on its way just
// now may miss it. The first sleep on a new ticket must therefore be short.
func (e *Endpoint) Arm(events Events) uint32 {
	for {
		alarm := sys.LoadAcquire(&e.mailbox.alarm)
		if ticket := alarm | uint32(events); sys.CompareAndSwap(&e.mailbox.alarm, alarm, ticket) {
			return ticket
		}
	}
}

// Sleep blocks until an event since the ticket was issued, for at most timeout.
func (e *Endpoint) Sleep(ticket uint32, timeout time.Duration) {
	sys.Sleep(&e.mailbox.alarm, ticket, timeout)
}

// Wake wakes this rank's own sleeping threads. Hot.
func (e *Endpoint) Wake() { e.mailbox.wakeFor(Packets) }

func flag(on bool) uint32 {
	if on {
		return 1
	}
	return 0
}

// SetHome tells peers which CPU this rank keeps to, or with -1 that there is none.
func (e *Endpoint) SetHome(cpu int) { sys.StoreRelease(&e.mailbox.home, uint32(cpu+1)) }

// Home is the CPU that the peer keeps to, or -1. Hot.
func (l *Link) Home() int { return int(sys.LoadAcquire(&l.mailbox.Get().home)) - 1 }

// SetMeeting tells peers in which exchange this rank waits, or with 0 that it is in none. Hot.
func (e *Endpoint) SetMeeting(meeting uint32) { sys.StoreRelease(&e.mailbox.meeting, meeting) }

// Meeting is what the peer last gave to SetMeeting. Hot.
func (l *Link) Meeting() uint32 { return sys.LoadAcquire(&l.mailbox.Get().meeting) }

// SetThrottled asks peers to send no data that this rank has not asked for. Hot.
func (e *Endpoint) SetThrottled(on bool) { sys.StoreRelease(&e.mailbox.throttled, flag(on)) }

// Throttled reports whether the peer wants no data that it has not asked for. Hot.
func (l *Link) Throttled() bool { return sys.LoadAcquire(&l.mailbox.Get().throttled) != 0 }

// serving is added to a mailbox's count of unfinished operations.
const serving = 1 << 31

// SetUnattended says how many operations this rank has left unfinished, and whether it
// has left calls to be served. Hot.
func (e *Endpoint) SetUnattended(operations int32, calls bool) {
	sys.StoreRelease(&e.mailbox.unattended, uint32(operations)|flag(calls)*serving)
}

// Attend says that this rank waits in the library, which ends its turn at the pool. Peers that
// read it lose no line unless that is news. Hot.
func (e *Endpoint) Attend() {
	if e.pool.waited = true; sys.LoadAcquire(&e.mailbox.unattended) != 0 {
		e.SetUnattended(0, false)
	}
}

// Away reports whether the peer is outside the library, with anything unattended. Hot.
func (l *Link) Away() bool { return sys.LoadAcquire(&l.mailbox.Get().unattended) != 0 }

// Unattended reports whether the peer has left operations unfinished. Hot.
func (l *Link) Unattended() bool { return sys.LoadAcquire(&l.mailbox.Get().unattended)&^serving != 0 }

// Ring tells the peer that a packet which it did not ask for needs its attention. Hot.
func (l *Link) Ring() {
	m := l.mailbox.Get()
	// Either way there is a fence, so that a peer which has just answered sees the packet.
	if l.Ringing() {
		if sys.Fence(); l.Ringing() {
			return
		}
	}
	sys.Swap(&m.bell, 1)
	m.wakeFor(Packets)
}

// Stir wakes the peer if it sleeps. A fence must come first. Hot.
func (l *Link) Stir() { l.mailbox.Get().wakeFor(Packets) }

// Ringing reports whether the peer has yet to answer its bell. Hot.
func (l *Link) Ringing() bool { return sys.LoadAcquire(&l.mailbox.Get().bell) != 0 }

// Ringing reports whether this rank has yet to answer its bell. Hot.
func (e *Endpoint) Ringing() bool { return sys.LoadAcquire(&e.mailbox.bell) != 0 }

// SetRinging rings this rank's own bell, or answers it. Hot.
func (e *Endpoint) SetRinging(on bool) { sys.Swap(&e.mailbox.bell, flag(on)) }

// Forsake does for a peer that has died what it no longer will: it gives back all
// packets, and answers the bell.
func (l *Link) Forsake() {
	sys.StoreRelease(tail(l.out), l.head)
	sys.StoreRelease(&l.mailbox.Get().bell, 0)
}

// Nudge wakes the peer's helper thread. Hot.
func (l *Link) Nudge() { l.mailbox.Get().nudge() }

// Nudge wakes this rank's own helper thread. Hot.
func (e *Endpoint) Nudge() { e.mailbox.nudge() }

func (m *mailbox) nudge() {
	sys.Add(&m.nudges, 1)
	sys.Wake(&m.nudges)
}

// AwaitNudge blocks until this rank has had more nudges than seen, and returns
// their number.
func (e *Endpoint) AwaitNudge(seen uint32) uint32 {
	for {
		if nudges := sys.LoadAcquire(&e.mailbox.nudges); nudges != seen {
			return nudges
		}
		sys.Sleep(&e.mailbox.nudges, seen, 0)
	}
}
