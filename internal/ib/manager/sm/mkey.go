package sm

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"github.com/weft/weft/internal/ib/mad"
	"github.com/weft/weft/internal/ib/manager/subnet"
)

// protection is what the manager knows of M_Keys. A port drops a request with
// the wrong one, so each retry tries another of the keys that it might have.
type protection struct {
	keyBook    subnet.KeyBook
	candidates []uint64 // the manager's own key, then the others in the book
}

func (m *Manager) rememberKeys(book subnet.KeyBook) {
	m.keyBook = subnet.KeyBook{}
	maps.Copy(m.keyBook, book)
	if m.candidates = []uint64{m.opt.MKey}; m.opt.MKeyLookup {
		others := slices.Compact(slices.Sorted(maps.Values(book)))
		others = slices.DeleteFunc(others, func(key uint64) bool { return key == m.opt.MKey })
		// Any key opens a port that has none.
		if m.opt.MKey == 0 && len(others) > 0 {
			m.candidates = nil
		}
		m.candidates = append(m.candidates, others...)
	}
}

// keyFor returns the M_Key for the next try of r.
func (m *Manager) keyFor(r *request) uint64 {
	first := m.opt.MKey
	switch {
	case r.to == nil:
	case r.through && r.to.peer != nil:
		first = r.to.peer.target().mkey
	default:
		first = r.to.target().mkey // a node that is not yet known is likely to have its neighbour's
	}
	if r.tries == 0 {
		return first
	}
	keys := m.candidates
	if !slices.Contains(keys, first) {
		keys = append(slices.Clip(keys), first)
	}
	// Each phase starts further on, in case there are more keys than tries.
	skipped := 0
	if len(keys) > m.opt.Retries+1 {
		skipped = int(m.round) * m.opt.Retries
	}
	return keys[(slices.Index(keys, first)+skipped+r.tries)%len(keys)]
}

// guessKey gives a port that has just answered a probe the key to try first.
func (m *Manager) guessKey(end *port) {
	if end.mkey = m.answeredKey; m.opt.MKeyLookup {
		end.mkey = cmp.Or(m.keyBook[end.guid], end.mkey)
	}
}

// learnKey takes the key that an end port shows.
func (m *Manager) learnKey(p *port) {
	if m.opt.MKeyLookup && !p.hidesKey() {
		p.mkey = cmp.Or(p.info.MKey(), m.opt.MKey)
	}
}

func (p *port) hidesKey() bool { return p.info.MKey() == 0 && p.info.Get(mad.PortMKeyProtect) > 0 }

// protect puts the manager's key into an end port's settings.
func (m *Manager) protect(want *mad.PortInfo) {
	if m.opt.FirstRelease {
		return
	}
	var level, lease uint32
	if want.SetMKey(m.opt.MKey); m.opt.MKey != 0 {
		level, lease = uint32(m.opt.MKeyLevel), uint32(m.opt.MKeyLease/time.Second)
	}
	want.Set(mad.PortMKeyProtect, level)
	want.Set(mad.PortMKeyLease, lease)
}

// rekeySwitches changes the key of each switch that has another, while nothing
// else is on its way there with the old one.
func (m *Manager) rekeySwitches(next phase) phase {
	for _, n := range m.switches {
		if p := &n.ports[0]; p.mkey != m.opt.MKey {
			m.warnf(aboutDevice, "switches have an M_Key that is not m_key; %s it", map[bool]string{true: "removing", false: "replacing"}[m.opt.MKey == 0])
			m.configure(p, mad.NoStateChange)
		}
	}
	if m.ready.head == nil {
		return next()
	}
	return next
}

// storeKeys enters the ports that have just been given the manager's key in the book.
func (m *Manager) storeKeys() {
	if m.opt.MKey == 0 && len(m.keyBook) == 0 {
		return
	}
	changed := false
	for guid, p := range m.byPortGUID {
		if !p.configured || m.keyBook[guid] == m.opt.MKey {
			continue
		}
		if changed, m.keyBook[guid] = true, m.opt.MKey; m.opt.MKey == 0 {
			delete(m.keyBook, guid)
		}
	}
	if changed {
		m.out.MKeys = m.keyBook
		m.rememberKeys(m.keyBook)
	}
}

// leasePause is how often each end port must see its key. A port that has been
// sent a wrong one lays its own open, unless the right one follows within the lease.
func (m *Manager) leasePause() time.Duration {
	if m.opt.MKey == 0 || m.opt.MKeyLevel == 0 || m.opt.MKeyLease == 0 {
		return 0
	}
	return m.opt.MKeyLease / 2
}
