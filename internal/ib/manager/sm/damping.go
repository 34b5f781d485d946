package sm

import (
	"maps"
	"time"
)

// A link that goes down flapLimit times, each within flapMemory of the last, is
// held out of the subnet until it has been quiet for a time that doubles with
// every further flap. A host that reboots stays below the limit.
const (
	flapLimit  = 4
	flapMemory = time.Minute
	firstHold  = 10 * time.Second
	maxHold    = 320 * time.Second
)

// portKey names a port even while its node is away.
type portKey struct {
	node uint64
	num  uint8
}

type flapRecord struct {
	count int
	until time.Duration // the end of the hold or, without one, the last flap
}

func (m *Manager) countFlap(a, b *port) {
	if a == m.self || b == m.self {
		return // holding it would cut off the manager
	}
	for _, p := range [...]*port{a, b} {
		if p.node.sw != nil {
			m.flapped(p)
		}
	}
}

func (m *Manager) flapped(p *port) {
	key := portKey{p.node.GUID, p.num}
	record := m.flaps[key]
	if record == nil || m.now > record.until+flapMemory {
		record = new(flapRecord)
		m.flaps[key] = record
	}
	record.count++
	if record.until = m.now; record.count >= flapLimit {
		record.until += min(firstHold<<min(record.count-flapLimit, 16), maxHold)
	}
}

// held reports whether p's link is being held out.
func (m *Manager) held(p *port) bool {
	record := m.flaps[portKey{p.node.GUID, p.num}]
	return record != nil && m.now < record.until
}

// damp leaves p's link out if it is being held, and reports whether it is.
func (m *Manager) damp(p *port) bool {
	if !m.held(p) {
		return false
	}
	m.exclude(p, m.warnf(aboutLeftOut, "%v is left out until its link stops flapping", p))
	return true
}

// nextRelease returns the time at which the first hold ends.
func (m *Manager) nextRelease() time.Duration {
	maps.DeleteFunc(m.flaps, func(_ portKey, r *flapRecord) bool { return m.now > r.until+flapMemory })
	first := Never
	for _, record := range m.flaps {
		if record.until > m.now {
			first = min(first, record.until)
		}
	}
	return first
}
