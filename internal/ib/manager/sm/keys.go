package sm

import (
	"slices"

	"github.com/weft/weft/internal/ib/mad"
	"github.com/weft/weft/internal/ib/plan/partition"
)

// maxKeys bounds what is read of a table, whatever size its node claims.
const maxKeys = 1 << 15

// keyTable is a port's P_Key table. An unknown block reads as empty here, but
// is never taken for empty: it is read or, failing that, written whole.
type keyTable struct {
	keys    []uint16
	known   []bool   // by block
	copied  []uint16 // for snapshots
	blind   bool     // unknown blocks cannot be read
	settled bool     // it holds what it should, or never will
	broken  bool     // the port cannot enforce it
}

// shared returns a copy of the keys that nothing will change.
func (t *keyTable) shared() []uint16 {
	if !slices.Equal(t.copied, t.keys) {
		t.copied = slices.Clone(t.keys)
	}
	return t.copied
}

func keyBlock(keys []uint16, block int) []uint16 {
	return keys[block*mad.PKeyBlockSize : min((block+1)*mad.PKeyBlockSize, len(keys))]
}

func (p *port) keyCapacity() int {
	if p.isEnd() {
		return min(int(p.node.PKeyCap), maxKeys)
	}
	return min(int(p.node.sw.info.Get(mad.SwitchPKeyCap)), maxKeys)
}

// needsKeys reports whether p is an end port, or the switch port that polices one.
// A switch that admits it cannot police gets the keys all the same, as from
// OpenSM, if there are partitions for an operator to look up.
func (m *Manager) needsKeys(p *port) bool {
	if p.isEnd() || p.keyCapacity() == 0 {
		return p.keyCapacity() > 0
	}
	return m.opt.Enforcement != 0 && p.peer != nil && p.peer.isEnd() && !p.node.quirk.NoEnforcement &&
		(p.node.sw.info.Get(mad.SwitchEnforcement) != 0 || !m.policy.Partitions.Open)
}

func (p *port) keyModifier(block int) uint32 {
	if p.isEnd() {
		return mad.PKeyModifier(0, block)
	}
	return mad.PKeyModifier(p.num, block)
}

// enforcement returns the checks that switch port p should make. They are not
// decided until its table is, for a check against a wrong table drops good packets.
func (m *Manager) enforcement(p *port) (bits uint32, decided bool) {
	if !m.needsKeys(p) || p.keys != nil && p.keys.broken {
		return 0, true
	}
	return uint32(m.opt.Enforcement) & p.node.sw.info.Get(mad.SwitchEnforcement), p.keys != nil && p.keys.settled
}

func (m *Manager) distrustEnforcement(p *port, reason string) {
	n := p.node
	p.keys = &keyTable{settled: true, broken: true}
	m.warnf(aboutDevice, "switch %v (GUID %#016x, vendor %#x, device %#x) claims to enforce partitions, but %s; carrying on without that",
		n, n.GUID, n.Vendor, n.Device, reason)
}

func (m *Manager) readKeys() phase {
	m.eachPort(stirredNodes, func(p *port) {
		if p.keys != nil && p.keys.settled || !p.infoFact.known || !m.needsKeys(p) {
			return
		}
		if size := p.keyCapacity(); p.keys == nil {
			p.keys = &keyTable{keys: make([]uint16, size), known: make([]bool, (size-1)/mad.PKeyBlockSize+1)}
		}
		for block, known := range p.keys.known {
			if !known && !p.keys.blind {
				m.readKeyBlock(p, p.keys, block, nil)
			}
		}
	})
	return m.writeKeys
}

// readKeyBlock reads a block, which must equal want unless that is nil.
func (m *Manager) readKeyBlock(p *port, t *keyTable, block int, want []uint16) {
	m.get(p, mad.AttrPKeyTable, p.keyModifier(block), func(data *mad.Data, err error) {
		if err == nil {
			mad.ParsePKeys(data, keyBlock(t.keys, block))
			if t.known[block] = true; want != nil && !slices.Equal(want, keyBlock(t.keys, block)) {
				err = errNotKept
			}
		}
		if err != nil {
			t.settled = false
			m.fail(item{p, mad.AttrPKeyTable}, err)
		}
	})
}

func (m *Manager) writeKeys() phase {
	m.eachPort(stirredNodes, func(p *port) {
		t := p.keys
		if t == nil || t.settled || !t.blind && slices.Contains(t.known, false) {
			return
		}
		want := m.wantedKeys(p)
		t.settled, p.configured = true, p.configured && p.isEnd()
		for block, known := range t.known {
			if keys := keyBlock(want, block); !known || !slices.Equal(keys, keyBlock(t.keys, block)) {
				m.writeKeyBlock(p, t, block, keys)
			}
		}
	})
	return m.awaitPlan
}

func (m *Manager) wantedKeys(p *port) []uint16 {
	end := p
	if !p.isEnd() {
		end = p.peer
	}
	member := partition.Member{GUID: end.guid, Type: end.node.Type, Self: end == m.self}
	keys := m.policy.Partitions.Keys(member, m.opt.AllowBothKeys)
	if end != p {
		// A full key comes just before its limited twin, and lets the same packets through.
		keys.List = slices.CompactFunc(keys.List, func(a, b uint16) bool { return a^b == partition.FullBit })
	}
	if !m.opt.FirstRelease {
		keys.Sort()
	}
	table, noRoom := keys.Arrange(p.keys.keys)
	if len(noRoom) > 0 {
		m.warnf(aboutDevice, "%v holds only %d P_Keys, which leaves out %d of them, starting with %#04x", p, len(table), len(noRoom), noRoom[0])
	}
	return table
}

func (m *Manager) writeKeyBlock(p *port, t *keyTable, block int, keys []uint16) {
	var data mad.Data
	mad.PutPKeys(&data, keys)
	t.known[block] = false
	m.set(p, mad.AttrPKeyTable, p.keyModifier(block), &data, func(reply *mad.Data, err error) {
		switch {
		case err == nil && !t.blind:
			m.readKeyBlock(p, t, block, keys) // a response may merely echo the request
		case err == nil && *reply == data:
			copy(keyBlock(t.keys, block), keys)
			t.known[block] = true
		default:
			if t.settled = false; err == nil {
				err = errNotKept
			}
			m.fail(item{p, mad.AttrPKeyTable}, err)
		}
	})
}

// promptKeyReads is the most tables that nothing depends on which are read while
// hosts wait. If there are more, they are left to a periodic sweep.
const promptKeyReads = 512

// observeKeys reads the tables that are not managed, such as those between
// switches, for subnet administration to show. It reports whether it does.
func (m *Manager) observeKeys(most int) bool {
	var ports []*port
	for _, n := range m.switches {
		for num := 1; num < len(n.ports) && len(ports) <= most && !m.opt.Brief && !m.opt.FirstRelease; num++ {
			if p := &n.ports[num]; p.peer != nil && p.tables.keys == nil && p.keyCapacity() > 0 && !m.needsKeys(p) {
				ports = append(ports, p)
			}
		}
	}
	if len(ports) == 0 || len(ports) > most {
		return false
	}
	m.each(len(ports), func(i int) {
		p := ports[i]
		keys, missing := make([]uint16, p.keyCapacity()), (p.keyCapacity()-1)/mad.PKeyBlockSize+1
		p.tables.keys = []uint16{} // one try is enough
		for block := range missing {
			m.get(p, mad.AttrPKeyTable, p.keyModifier(block), func(data *mad.Data, err error) {
				if err != nil {
					return
				}
				mad.ParsePKeys(data, keyBlock(keys, block))
				if missing--; missing == 0 {
					p.tables.keys, m.outdated = keys, true
				}
			})
		}
	})
	return true
}

// doWithoutKeys handles a table that keeps failing.
func (m *Manager) doWithoutKeys(p *port, err error) {
	t := p.keys
	if t == nil || t.settled {
		return
	}
	// Writing blind gets as many chances as reading had.
	if m.strikes[item{p, mad.AttrPKeyTable}].count < 2*maxStrikes {
		if !t.blind && slices.Contains(t.known, false) {
			t.blind = true
			m.warnf(aboutDevice, "%v: a block of its P_Key table is never received (%v); writing that block whole", p, err)
		}
		return
	}
	t.settled, p.configured = true, false
	switch {
	case !p.isEnd():
		m.distrustEnforcement(p, "the P_Key table of a port fails: "+err.Error())
	case m.policy.Partitions.Open || p == m.self || p.num == 0:
		m.warnf(aboutDevice, "%v: P_KeyTable: %v; it stays as it is", p, err)
	default:
		// It may hold keys to partitions that it is not in.
		m.refuse(p, "P_KeyTable: %v", err)
	}
}
