package sm

import (
	"bytes"
	"errors"
	"slices"

	"github.com/weft/weft/internal/ib/judge/verify"
	"github.com/weft/weft/internal/ib/mad"
	"github.com/weft/weft/internal/ib/topo"
)

var errNotKept = errors.New("it does not keep what is written")

// readTables reads the blocks that are not known, so that sound routes can stay.
func (m *Manager) readTables() phase {
	m.top = max(m.top, int(m.lids.Top()))
	m.tables = m.tables.For(m.fabric, topo.LID(m.top))
	m.derailed = false
	empty := topo.Block(bytes.Repeat([]byte{topo.NoRoute}, topo.BlockSize))
	for _, n := range m.switches {
		if !n.sw.tableLost {
			continue
		}
		n.sw.masks, n.sw.used = maskTable{}, n.sw.info.Top() > 0
		// A switch without an active link has nothing worth reading.
		if n.sw.tableLost, n.sw.clean = false, 0; n.anyLink(mad.Active) && n.sw.info.Top() > 0 {
			n.sw.clean = min(n.sw.info.Top(), m.top) + 1
		}
		for block := range m.tables.Blocks() {
			if block*topo.BlockSize < n.sw.clean {
				m.tables.Forget(n.id, block)
			} else {
				m.tables.SetBlock(n.id, block, &empty)
			}
		}
	}
	m.eachBlock(m.switches, func(n *node, block int) {
		if m.tables.Known(n.id, block) {
			return
		}
		m.get(&n.ports[0], mad.AttrLFT, uint32(block), func(data *mad.Data, err error) {
			if err != nil {
				m.failBlock(n, block, err)
				return
			}
			live := empty
			first := block * topo.BlockSize
			below := func(lid int) int { return min(max(lid-first, 0), topo.BlockSize) }
			top, clean := below(min(n.sw.clean, n.sw.info.Top()+1)), below(n.sw.clean)
			copy(live[:top], data[:])
			if block == 0 {
				live[0] = topo.NoRoute // LID 0 is reserved
			}
			if m.tables.SetBlock(n.id, block, &live); !bytes.Equal(live[top:clean], data[top:clean]) {
				m.writeBlock(n, block, new(live)) // a failed write left something above the top
			}
		})
	})
	return m.unlessDerailed(m.startPlanning)
}

// eachBlock visits the blocks of the given switches, striped across a group of them so
// that none has to take many at once. A group's state stays in the cache.
func (m *Manager) eachBlock(switches []*node, visit func(n *node, block int)) {
	blocks, groups := m.tables.Blocks(), 1
	if m.opt.Stripe > 0 {
		groups = max(len(switches)/m.opt.Stripe, 1)
	}
	m.each(groups*blocks, func(i int) {
		group, block := i/blocks, i%blocks
		for _, n := range switches[len(switches)*group/groups : len(switches)*(group+1)/groups] {
			if block*topo.BlockSize < n.capacity() {
				visit(n, block)
			}
		}
	})
}

func (m *Manager) failBlock(n *node, block int, err error) {
	m.tables.Forget(n.id, block)
	m.derailed = true
	m.fail(item{&n.ports[0], mad.AttrLFT}, err)
}

func (m *Manager) writeTables(first *topo.Tables, stages [][]verify.Write) phase {
	if m.lanes != nil {
		m.writeLanes()
	}
	m.writeAll(first)
	return m.unlessDerailed(func() phase {
		m.raiseTops()
		return m.unlessDerailed(func() phase {
			m.activate((*port).isTrunk)
			return m.writeStages(stages, 0)
		})
	})
}

// writeAll writes the blocks that differ from want, and those that a higher top
// LID is about to bring to life.
func (m *Manager) writeAll(want *topo.Tables) {
	var stale []*node
	have := m.tables
	m.tables = want.For(m.fabric, topo.LID(m.top))
	for _, n := range m.switches {
		if n.sw.clean <= m.top || !bytes.Equal(want.Row(n.id), have.Row(n.id)) {
			stale = append(stale, n)
		}
	}
	m.eachBlock(stale, func(n *node, block int) {
		first := block * topo.BlockSize
		unclean := n.sw.clean <= m.top && first+topo.BlockSize > n.sw.clean
		if ports := want.Block(n.id, block); unclean || *ports != *have.Block(n.id, block) {
			m.writeBlock(n, block, ports)
		}
	})
	// A block that fails becomes unknown, and is read in full before the next plan.
	m.each(len(stale), func(i int) {
		if sw := stale[i].sw; sw.clean <= m.top {
			sw.clean = m.tables.Blocks() * topo.BlockSize
		}
	})
}

// writeBlock leaves it to the caller to note the block in the manager's tables, and
// marks it unknown there if the write fails.
func (m *Manager) writeBlock(n *node, block int, ports *topo.Block) {
	m.count.Blocks++
	m.set(&n.ports[0], mad.AttrLFT, uint32(block), ports, func(data *mad.Data, err error) {
		// A switch need not keep the entry of LID 0, nor those past its capacity.
		from, to := max(1-block, 0), min(n.capacity()-block*topo.BlockSize, topo.BlockSize)
		if err == nil && !bytes.Equal(data[from:to], ports[from:to]) {
			err = errNotKept
		}
		if err != nil {
			m.failBlock(n, block, err)
		}
	})
}

func (m *Manager) raiseTops() {
	m.each(len(m.switches), func(i int) {
		n := m.switches[i]
		want := n.sw.info
		want.Set(mad.SwitchLFTTop, uint32(min(m.top, n.capacity()-1)))
		want.Set(mad.SwitchLifeTime, uint32(m.opt.PacketLife))
		if n.hasMaskTop() && !n.sw.used && !n.sw.masks.checked && !m.opt.FirstRelease {
			want.Set(mad.SwitchMFTTop, mad.MinMulticastLID-1)
		}
		if want == n.sw.info {
			return
		}
		want.Set(mad.SwitchPortsChanged, 0) // leaves it as it is
		m.set(&n.ports[0], mad.AttrSwitchInfo, 0, (*mad.Data)(&want), func(data *mad.Data, err error) {
			if err == nil && (*mad.SwitchInfo)(data).Top() != want.Top() {
				err = errNotKept
			}
			if err != nil {
				m.derailed, n.sw.infoFact.known = true, false
				m.fail(item{&n.ports[0], mad.AttrSwitchInfo}, err)
				return
			}
			n.sw.info = want
		})
	})
}

// writeStages goes on after the stages that have been sent.
func (m *Manager) writeStages(stages [][]verify.Write, sent int) phase {
	return func() phase {
		switch {
		case m.derailed:
			for _, w := range slices.Concat(stages[:sent]...) {
				if m.tables.Known(w.Switch, int(w.Block)) {
					m.tables.SetBlock(w.Switch, int(w.Block), w.Ports)
				}
			}
			return m.endTurn()
		case sent == len(stages):
			m.tables = m.plan.Tables.For(m.fabric, topo.LID(m.top))
			return m.finishTurn()
		}
		m.each(len(stages[sent]), func(i int) {
			w := stages[sent][i]
			m.writeBlock(m.switches[w.Switch], int(w.Block), w.Ports)
		})
		return m.writeStages(stages, sent+1)
	}
}
