package sm

import (
	"maps"
	"slices"

	"github.com/weft/weft/internal/ib/mad"
	"github.com/weft/weft/internal/ib/manager/subnet"
	"github.com/weft/weft/internal/ib/plan/mcast"
)

// clients is what hosts have asked of the subnet administrator, as far as it
// must be written to the fabric. It lasts for as long as the manager is master.
type clients struct {
	groups    map[uint16]mcast.Group // nil until the first event
	regrouped map[uint16]bool        // those whose trees are out of date

	aliases   map[uint64][]mad.GUIDBlock // by port GUID
	realiased map[uint64]bool

	untended bool // one of them has changed
}

// Clients returns all groups and aliases, as an event for a manager that replaces this one.
func (m *Manager) Clients() (groups []mcast.Group, aliases []subnet.Aliases) {
	if m.groups != nil {
		groups = make([]mcast.Group, 0, len(m.groups))
	}
	for _, mlid := range slices.Sorted(maps.Keys(m.groups)) {
		groups = append(groups, m.groups[mlid])
	}
	for _, guid := range slices.Sorted(maps.Keys(m.aliases)) {
		a := subnet.Aliases{Port: guid}
		for _, block := range m.aliases[guid] {
			a.GUIDs = append(a.GUIDs, block[:]...)
		}
		aliases = append(aliases, a)
	}
	return groups, aliases
}

func (m *Manager) takeAliases(changed []subnet.Aliases) {
	for _, a := range changed {
		if m.aliases == nil {
			m.aliases, m.realiased = map[uint64][]mad.GUIDBlock{}, map[uint64]bool{}
		}
		// A table never shrinks, so that what is given up is cleared.
		blocks := make([]mad.GUIDBlock, max(len(m.aliases[a.Port]), (len(a.GUIDs)+mad.GUIDBlockSize-1)/mad.GUIDBlockSize, 1))
		for i, guid := range a.GUIDs {
			blocks[i/mad.GUIDBlockSize][i%mad.GUIDBlockSize] = guid
		}
		blocks[0][0] = a.Port
		m.aliases[a.Port], m.realiased[a.Port], m.untended = blocks, true, true
	}
}

// tend writes what clients have changed, in a fabric that is otherwise settled.
// If anything fails, a full sweep takes over.
func (m *Manager) tend() phase {
	m.untended, m.setback, m.derailed = false, false, false
	if m.trees == nil {
		m.replant()
	} else {
		m.grow(slices.Sorted(maps.Keys(m.regrouped)))
	}
	m.writeAliases(slices.Sorted(maps.Keys(m.realiased)))
	m.tending = true
	return m.readMasks(func() phase {
		return m.prune(func() phase {
			return m.graft(func() phase { return m.endTurn }) // which waits for the aliases, if there are no trees
		})
	})
}

func (m *Manager) endTending() phase {
	if m.tending = false; m.setback {
		m.changed, m.wanted = true, true
	} else if m.outdated {
		m.publish(m.problems)
	} else if m.published.Multicast != m.trees {
		s := *m.published
		s.Multicast = m.trees
		m.published, m.out.Publish = &s, &s
	}
	return nil
}

func (m *Manager) writeAliases(ports []uint64) {
	clear(m.realiased)
	if len(ports) == 0 {
		return
	}
	m.each(len(ports), func(i int) {
		p, want := m.byPortGUID[ports[i]], m.aliases[ports[i]]
		if p == nil || p.tables.noAliases {
			return
		}
		for block, guids := range want[:min(len(want), (int(p.info.Get(mad.PortGUIDCap))+mad.GUIDBlockSize-1)/mad.GUIDBlockSize)] {
			if have, known := p.tables.aliases[block]; !known || have != guids {
				m.writeAliasBlock(p, block, guids)
			}
		}
	})
}

func (m *Manager) writeAliasBlock(p *port, block int, guids mad.GUIDBlock) {
	var data mad.Data
	guids.Put(&data)
	delete(p.tables.aliases, block)
	m.set(p, mad.AttrGUIDInfo, uint32(block), &data, func(reply *mad.Data, err error) {
		if err == nil && *reply != data {
			err = errNotKept
		}
		if err != nil {
			m.fail(item{p, mad.AttrGUIDInfo}, err)
			return
		}
		if p.tables.aliases == nil {
			p.tables.aliases = map[int]mad.GUIDBlock{}
		}
		p.tables.aliases[block] = guids
	})
}

// isRunning reports whether an end port may have been in use under some manager.
func (p *port) isRunning() bool {
	if p.node.sw != nil {
		return p.node.anyLink(mad.Active)
	}
	return p.info.State() == mad.Active
}

// recall notes that the administrator may not know what p's clients had asked for.
// A port whose link is new needs no telling.
func (m *Manager) recall(p *port) {
	p.recalled = p.recalled || m.opt.Reregister && !m.opt.Resume && p.isRunning() &&
		p.info.Get(mad.PortCapabilities)&mad.CapClientReregister != 0
}
