package sm

import (
	"cmp"
	"maps"
	"slices"

	"github.com/weft/weft/internal/ib/mad"
	"github.com/weft/weft/internal/ib/plan/mcast"
)

// forest is the multicast trees of the present plan.
type forest struct {
	trees    *mcast.Tables
	unsynced []*maskBlock // may differ from what is wanted of them
}

// maskTable is a switch's multicast forwarding table. A block that is not in the
// map is wanted empty, and below known it is empty.
type maskTable struct {
	blocks  map[uint32]*maskBlock // by modifier
	known   int
	checked bool // what another manager may have left in it has been read
	broken  bool
}

type maskBlock struct {
	node       *node
	modifier   uint32
	have, want mad.MFTBlock
	unsure     bool // have means nothing
	listed     bool // in unsynced
}

func (m *Manager) takeGroups(changed []mcast.Group) {
	if changed == nil {
		return
	}
	if m.groups == nil {
		m.groups, m.regrouped = map[uint16]mcast.Group{}, map[uint16]bool{}
	}
	for _, g := range changed {
		if g.MLID < mad.MinMulticastLID || g.MLID > mad.MaxMulticastLID {
			continue
		}
		if m.groups[g.MLID], m.regrouped[g.MLID] = g, true; len(g.Members) == 0 {
			delete(m.groups, g.MLID)
		}
	}
	m.untended = true
}

// maskCapacity returns the number of blocks in a switch's table.
func (n *node) maskCapacity() int {
	const most = mad.MaxMulticastLID - mad.MinMulticastLID + 1
	return (int(min(n.sw.info.Get(mad.SwitchMFTCap), most)) + mad.MFTBlockSize - 1) / mad.MFTBlockSize
}

func (n *node) hasMaskTop() bool { return n.ports[0].info.Get(mad.PortCapabilities)&mad.CapMFTTop != 0 }

// maskBlock returns a block of n's table, and notes that it must be looked at.
func (m *Manager) maskBlock(n *node, position, block int) *maskBlock {
	t, modifier := &n.sw.masks, mad.MFTModifier(position, block)
	b := t.blocks[modifier]
	if b == nil {
		if b = (&maskBlock{node: n, modifier: modifier, unsure: block >= t.known}); t.blocks == nil {
			t.blocks = map[uint32]*maskBlock{}
		}
		t.blocks[modifier] = b
	}
	if !b.listed {
		b.listed, m.unsynced = true, append(m.unsynced, b)
	}
	return b
}

// replant works out all the trees for a new plan.
func (m *Manager) replant() {
	if m.forest = (forest{}); m.groups == nil {
		return
	}
	for _, n := range m.switches {
		for _, modifier := range slices.Sorted(maps.Keys(n.sw.masks.blocks)) {
			b := n.sw.masks.blocks[modifier]
			b.want, b.listed, m.unsynced = mad.MFTBlock{}, true, append(m.unsynced, b)
		}
	}
	m.trees = mcast.New(m.fabric, m.plan.Trees)
	m.grow(slices.Sorted(maps.Keys(m.groups)))
}

// grow replaces the trees of some groups.
func (m *Manager) grow(mlids []uint16) {
	groups := make([]mcast.Group, len(mlids))
	for i, mlid := range mlids {
		groups[i] = mcast.Group{MLID: mlid, Members: m.groups[mlid].Members}
	}
	old := m.trees
	m.trees = old.With(groups...)
	clear(m.regrouped)
	for _, mlid := range mlids {
		block, index := int(mlid-mad.MinMulticastLID)/mad.MFTBlockSize, mlid%mad.MFTBlockSize
		want := func(mask mcast.Mask, ports uint16) {
			if n := m.switches[mask.Switch]; block < n.maskCapacity() {
				m.maskBlock(n, mask.Position, block).want[index] = ports
			} else if ports != 0 {
				m.warnf(aboutDevice, "%v holds only %d multicast groups; the others do not pass it", n, n.sw.info.Get(mad.SwitchMFTCap))
			}
		}
		for mask := range old.Masks(mlid) {
			want(mask, 0)
		}
		for mask := range m.trees.Masks(mlid) {
			want(mask, mask.Ports)
		}
	}
}

// readMasks makes sure of the blocks that are in force, or are about to be. They
// are read from a switch that another manager may have used, and otherwise written whole.
func (m *Manager) readMasks(next phase) phase {
	if m.trees == nil {
		return next()
	}
	switches := m.switches
	m.each(len(switches), func(i int) {
		n, t := switches[i], &switches[i].sw.masks
		upTo, inForce := min(m.trees.Blocks(), n.maskCapacity()), 0
		if !t.checked && n.sw.used {
			if !n.hasMaskTop() {
				upTo = n.maskCapacity() // nothing else shuts out the rest
			}
			inForce = upTo
		}
		for block := t.known; block < upTo && !t.broken; block++ {
			for position := range mcast.Positions(n.Ports) {
				if b := m.maskBlock(n, position, block); block < inForce {
					m.readMaskBlock(b)
				}
			}
		}
		t.known, t.checked = max(t.known, upTo), true
	})
	return m.unlessDerailed(next)
}

func (m *Manager) readMaskBlock(b *maskBlock) {
	m.get(&b.node.ports[0], mad.AttrMFT, b.modifier, func(data *mad.Data, err error) {
		if err == nil { // or else it is written whole
			b.have, b.unsure = b.significant(mad.ParseMFT(data)), false
		}
	})
}

// significant clears the bits of ports and groups that the switch does not have.
func (b *maskBlock) significant(masks mad.MFTBlock) mad.MFTBlock {
	position, block := mad.SplitMFTModifier(b.modifier)
	ports := min(int(b.node.Ports)+1-position*mad.MFTMaskPorts, mad.MFTMaskPorts)
	for i := range masks {
		if masks[i] &= 1<<ports - 1; block*mad.MFTBlockSize+i >= int(b.node.sw.info.Get(mad.SwitchMFTCap)) {
			masks[i] = 0
		}
	}
	return masks
}

// prune takes away the ports that the new trees lack. Until that is done
// everywhere, to add one could close a circle with what is left of an old tree.
func (m *Manager) prune(next phase) phase {
	if m.trees == nil {
		return next()
	}
	m.eachUnsynced(func(b *maskBlock) {
		common := b.want
		for i := range common {
			if !b.unsure {
				common[i] &= b.have[i]
			} else if b.node.anyLink(mad.Active) {
				common[i] = 0
			}
		}
		m.writeMaskBlock(b, common)
	})
	return m.unlessDerailed(next)
}

// graft writes the trees in full.
func (m *Manager) graft(next phase) phase {
	if m.trees == nil {
		return next()
	}
	m.eachUnsynced(func(b *maskBlock) { m.writeMaskBlock(b, b.want) })
	return m.unlessDerailed(func() phase {
		for _, b := range m.unsynced {
			if b.listed = false; b.have == (mad.MFTBlock{}) && !b.unsure {
				delete(b.node.sw.masks.blocks, b.modifier)
			}
		}
		m.unsynced = nil
		m.setMaskTops()
		return next
	})
}

func (m *Manager) eachUnsynced(visit func(*maskBlock)) {
	// In stripes across the switches, so that none has to take many at once.
	blocks := m.unsynced
	slices.SortStableFunc(blocks, func(a, b *maskBlock) int { return cmp.Compare(a.modifier, b.modifier) })
	m.each(len(blocks), func(i int) { visit(blocks[i]) })
}

func (m *Manager) writeMaskBlock(b *maskBlock, masks mad.MFTBlock) {
	if masks = b.significant(masks); !b.unsure && masks == b.have || b.node.sw.masks.broken {
		return
	}
	var data mad.Data
	masks.Put(&data)
	m.count.MulticastBlocks++
	m.set(&b.node.ports[0], mad.AttrMFT, b.modifier, &data, func(data *mad.Data, err error) {
		if err == nil && b.significant(mad.ParseMFT(data)) != masks {
			err = errNotKept
		}
		if b.have, b.unsure = masks, err != nil; err != nil {
			m.derailed = true
			m.fail(item{&b.node.ports[0], mad.AttrMFT}, err)
		}
	})
}

// setMaskTops has each switch that can do so ignore the blocks that are not known.
func (m *Manager) setMaskTops() {
	switches := m.switches
	m.each(len(switches), func(i int) {
		n := switches[i]
		top := min(n.sw.masks.known*mad.MFTBlockSize, int(n.sw.info.Get(mad.SwitchMFTCap))) + mad.MinMulticastLID - 1
		if top := uint32(min(top, mad.MaxMulticastLID)); n.hasMaskTop() && !n.sw.masks.broken && top != n.sw.info.Get(mad.SwitchMFTTop) {
			m.setMaskTop(n, top)
		}
	})
}

// setMaskTop reads first. The Set also carries the top of the unicast table, so it
// would put the rubbish in a switch that has just restarted in force, and hide the restart.
func (m *Manager) setMaskTop(n *node, top uint32) {
	failed := func(err error) bool {
		if err != nil {
			n.sw.infoFact.known = false
			m.fail(item{&n.ports[0], mad.AttrMFT}, err)
		}
		return err != nil
	}
	m.get(&n.ports[0], mad.AttrSwitchInfo, 0, func(data *mad.Data, err error) {
		want := n.sw.info
		if err == nil && (*mad.SwitchInfo)(data).Top() != want.Top() {
			err = errNotKept
		}
		if failed(err) {
			return
		}
		want.Set(mad.SwitchMFTTop, top)
		want.Set(mad.SwitchPortsChanged, 0) // leaves it as it is
		m.set(&n.ports[0], mad.AttrSwitchInfo, 0, (*mad.Data)(&want), func(_ *mad.Data, err error) {
			if !failed(err) {
				n.sw.info, m.outdated = want, true
			}
		})
	})
}

// doWithoutMasks keeps a switch whose multicast table fails, for the sake of unicast.
func (m *Manager) doWithoutMasks(n *node, err error) {
	n.sw.masks.broken = true
	m.warnf(aboutDevice, "%v: %v: %v; multicast may not pass it until it restarts or the whole fabric is read again", n, mad.AttrMFT, err)
}
