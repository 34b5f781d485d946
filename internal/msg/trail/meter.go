package trail

import (
	"slices"
	"time"
	"unsafe"

	"github.com/weft/weft/internal/sys"
)

const (
	siteBitsInMeter = 13
	siteSlots       = 1 << siteBitsInMeter
	mostEvents      = 1 << 15 // of a rank
	fewestEvents    = 1 << 8
	jobEvents       = 1 << 18 // which its ranks share, between those bounds
	mostPeers       = 1 << 20
)

// Ticks reads the processor's counter of time, which all of a host's cores share. Hot.
func Ticks() uint64

// Tally sums up the calls of one function from one place.
type Tally struct {
	Call           Call // 0 for those that found the table full
	Count          uint64
	Ticks, Longest uint64
	Sent, Received uint64 // bytes
}

// Event is one call on the timeline.
type Event struct {
	Call         Call
	Start, Ticks uint64
	Bytes        uint64
}

// Flow is traffic in one direction.
type Flow struct{ Bytes, Messages uint64 }

// Peer is the traffic that this rank has caused with another: what it sent or put there, and what it got.
type Peer struct{ To, From Flow }

// Meter is a rank's profile. Its size is fixed, and only the pages in use take memory.
type Meter struct {
	lock                    uint32
	ranks, room             uint32
	sites, events           uint32
	nameBytes               uint32
	Start, Last             uint64 // in ticks
	Shortest                uint64 // the timeline has every call that took this long
	sent, received          uint64 // so far
	claimedOut, claimedBack uint64 // of those, by calls that have ended
	slots                   [siteSlots]uint16
	tallies                 [siteSlots / 2]Tally
	timeline                [mostEvents]Event
	names                   [256 << 10]byte
	peers                   [mostPeers]Peer
}

func (t *Trail) meterPart() *Meter {
	return (*Meter)(unsafe.Pointer(&t.memory[meterAt:][:unsafe.Sizeof(Meter{})][0]))
}

// StartMeter has the rank's calls timed from now on, if its launcher can see them.
func (t *Trail) StartMeter(ranks int) {
	if t.memory != nil {
		m := t.meterPart()
		m.ranks, m.room, m.sites = uint32(ranks), uint32(min(max(jobEvents/ranks, fewestEvents), mostEvents)), 1
		m.Start = Ticks()
		t.meter, t.metered = m, 1
	}
}

// Meter returns the rank's meter, or nil if it keeps none. Hot.
func (t *Trail) Meter() *Meter { return t.meter }

// Moved counts data that this rank sent or put to a rank of its job.
// It takes no lock, so that threads which put at the same instant may lose a count. Hot.
func (m *Meter) Moved(rank int, bytes uint64) {
	if uint(rank) < uint(m.ranks) {
		m.Touched(rank, bytes, true, false)
	}
	m.sent += bytes
}

// Fetched is Moved for data that this rank got from another's memory. Hot.
func (m *Meter) Fetched(rank int, bytes uint64) {
	if uint(rank) < uint(m.ranks) {
		m.Touched(rank, bytes, false, true)
	}
	m.received += bytes
}

// Accessed is Moved, Fetched or both. Hot.
func (m *Meter) Accessed(rank int, bytes uint64, out, back bool) {
	if out {
		m.Moved(rank, bytes)
	}
	if back {
		m.Fetched(rank, bytes)
	}
}

// Touched counts only the traffic, as for a plain load or store, which is no call. Hot.
func (m *Meter) Touched(rank int, bytes uint64, out, back bool) {
	p := &m.peers[uint(rank)%mostPeers]
	if out {
		p.To.Bytes += bytes
		p.To.Messages++
	}
	if back {
		p.From.Bytes += bytes
		p.From.Messages++
	}
}

// Received counts a message's bytes, which its sender has counted as traffic. Hot.
func (m *Meter) Received(bytes uint64) { m.received += bytes }

// Account adds a call that has ended, with the bytes that have moved since the one before.
// It reports whether the call is the first from its site. Hot.
func (m *Meter) Account(call Call, start, end uint64) (first bool) {
	for !sys.CompareAndSwap(&m.lock, 0, 1) {
		sys.Yield()
	}
	took := max(end, start) - start
	out, back := max(m.sent, m.claimedOut)-m.claimedOut, max(m.received, m.claimedBack)-m.claimedBack
	m.claimedOut, m.claimedBack, m.Last = m.claimedOut+out, m.claimedBack+back, max(m.Last, end)
	t := m.tally(call)
	t.Count, t.Ticks, t.Longest = t.Count+1, t.Ticks+took, max(t.Longest, took)
	t.Sent, t.Received = t.Sent+out, t.Received+back
	if m.events >= m.room && took >= m.Shortest {
		m.thin()
	}
	if took >= m.Shortest {
		m.timeline[m.events%mostEvents] = Event{call, start, took, out + back}
		m.events++
	}
	first = t.Count == 1
	sys.StoreRelease(&m.lock, 0)
	return first
}

func (m *Meter) tally(call Call) *Tally {
	const tallies = siteSlots / 2
	for i := uint64(call) * 0x9e3779b97f4a7c15 >> (64 - siteBitsInMeter); ; i++ {
		slot := &m.slots[i%siteSlots]
		if *slot == 0 && m.sites < tallies {
			*slot, m.tallies[m.sites%tallies].Call = uint16(m.sites), call
			m.sites++
		}
		if t := &m.tallies[*slot%tallies]; *slot == 0 || t.Call == call {
			return t
		}
	}
}

// thin drops the shortest calls from the timeline, until a quarter of it is free.
func (m *Meter) thin() {
	for m.events > m.room/4*3 {
		m.Shortest += m.Shortest/16 + 32
		kept := uint32(0)
		for i := range m.events {
			if e := &m.timeline[i%mostEvents]; e.Ticks >= m.Shortest {
				m.timeline[kept%mostEvents] = *e
				kept++
			}
		}
		m.events = kept
	}
}

// Reading is a launcher's copy of a meter.
type Reading struct {
	Start, Last, Shortest uint64
	Tallies               []Tally
	Timeline              []Event
	Peers                 map[int]Peer
	Names                 map[uint64][]GoFrame // innermost first, for most of a Go rank's addresses
}

// ReadMeter returns what a rank has measured, or nil if it kept no meter.
func (t *Trail) ReadMeter() *Reading {
	if t.metered == 0 {
		return nil
	}
	m := t.meterPart()
	r := &Reading{Start: m.Start, Last: m.Last, Shortest: m.Shortest, Peers: map[int]Peer{}, Names: m.readNames()}
	r.Tallies = slices.DeleteFunc(slices.Clone(m.tallies[:min(int(m.sites), len(m.tallies))]), func(t Tally) bool { return t.Count == 0 })
	r.Timeline = slices.Clone(m.timeline[:min(m.events, mostEvents)])
	for rank, p := range m.peers[:min(m.ranks, mostPeers)] {
		if p != (Peer{}) {
			r.Peers[rank] = p
		}
	}
	return r
}

// Clock turns ticks into time.
type Clock struct {
	ticks uint64
	at    time.Time
}

// ReadClock reads both clocks at once.
func ReadClock() (c Clock) {
	// The closest of a few tries cannot have been interrupted.
	for try, closest := 0, ^uint64(0); try < 5; try++ {
		if before, now, after := Ticks(), time.Now(), Ticks(); after-before < closest {
			closest, c = after-before, Clock{before + (after-before)/2, now}
		}
	}
	return c
}

// Since returns, for the time from an earlier reading up to c, how long some ticks last, and when a tick was.
func (c Clock) Since(earlier Clock) (length func(ticks uint64) time.Duration, when func(tick uint64) time.Time) {
	rate := float64(c.at.Sub(earlier.at)) / float64(c.ticks-earlier.ticks)
	length = func(ticks uint64) time.Duration { return time.Duration(float64(int64(ticks)) * rate) }
	return length, func(tick uint64) time.Time { return earlier.at.Add(length(tick - earlier.ticks)) }
}

// Ticks returns the counter as it was read.
func (c Clock) Ticks() uint64 { return c.ticks }
