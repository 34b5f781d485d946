package verify

import (
	"slices"

	"github.com/weft/weft/internal/ib/topo"
)

// tally counts, for one set of tables, the LIDs that take each turn and the
// entries at which a needed route ends in the wrong place. No route has to be
// followed: a forwarding loop is also a cycle of turns, so with no cycle and no
// dead end every route arrives.
type tally struct {
	turnSet
	tables   *topo.Tables
	uses     []uint16 // by channel and far port number
	deadEnds []int    // by switch
}

// moveTo makes the tally describe other tables or another network, counting
// again only what can have changed. Nobody may write to tables afterwards.
func (t *tally) moveTo(n *network, tables *topo.Tables) {
	old, whole := *t, []span{{0, len(n.goals)}}
	t.network, t.tables = n, tables
	was := old.counterparts(n)
	renumbered := was == nil || !n.SameSwitches(old.Fabric)
	if renumbered {
		t.turnSet, t.uses, t.deadEnds = newTurnSet(n), make([]uint16, len(n.far)*n.width), make([]int, n.Switches)
	}
	if was == nil {
		topo.Parallel(n.Switches, func(sw int) { t.count(topo.NodeID(sw), whole, 1) })
		return
	}
	// became reports whether a switch of the old network, or none, is one of the new.
	became := func(now, before topo.NodeID) bool {
		return now == topo.NoNode && before == topo.NoNode || now != topo.NoNode && before != topo.NoNode && was[now] == before
	}
	stale := difference(old.tables.For(n.Fabric, 0), tables).widen(n)
	for block := range tables.Blocks() {
		var moved uint64
		for i, g := range n.goals[block*topo.BlockSize:][:topo.BlockSize] {
			if before := old.goals[block*topo.BlockSize+i]; g.exit != before.exit || !became(g.last, before.last) {
				moved |= 1 << i
			}
		}
		for sw := 0; sw < n.Switches && moved != 0; sw++ {
			stale.add(topo.NodeID(sw), block, moved)
		}
	}
	topo.Parallel(n.Switches, func(i int) {
		sw := topo.NodeID(i)
		uses, masks := t.countsOf(sw)
		if was[sw] == topo.NoNode || !slices.EqualFunc(n.farOf(sw), old.farOf(was[sw]), became) {
			clear(uses)
			clear(masks)
			t.deadEnds[sw] = 0
			t.count(sw, whole, 1)
			return
		}
		stale.withSpans(sw, func(spans []span) {
			if old.count(was[sw], spans, -1); renumbered {
				oldUses, oldMasks := old.countsOf(was[sw])
				copy(uses, oldUses)
				copy(masks, oldMasks)
				t.deadEnds[sw] = old.deadEnds[was[sw]]
			}
			t.count(sw, spans, 1)
		})
	})
}

// counterparts returns, by switch of n, the tally's switch of the same GUID or
// NoNode. It returns nil if the tally's counts are of no use for n.
func (t *tally) counterparts(n *network) []topo.NodeID {
	if t.network == nil || n.width != t.width || len(n.goals) != len(t.goals) {
		return nil
	}
	connected := func(n *network) bool { return n.Switches > 0 && slices.Max(n.island) == 0 }
	sameIslands := connected(n) && connected(t.network) || n.SameSwitches(t.Fabric) && slices.Equal(n.island, t.island)
	if !sameIslands {
		return nil
	}
	was := make([]topo.NodeID, n.Switches)
	for sw := range was {
		if was[sw] = t.Find(n.Nodes[sw].GUID); !t.IsSwitch(was[sw]) {
			was[sw] = topo.NoNode
		}
	}
	return was
}

// countsOf returns the part of uses, and of masks, that is about the channels of sw.
func (t *tally) countsOf(sw topo.NodeID) (uses []uint16, masks []uint64) {
	from, to := int(t.port0[sw]), int(t.port0[sw+1])
	return t.uses[from*t.width : to*t.width], t.masks[from*t.words : to*t.words]
}

// count adds, or with sign -1 takes away, some entries of one switch.
func (t *tally) count(sw topo.NodeID, spans []span, sign int) {
	if len(spans) == 0 {
		return
	}
	var farRows [256][]uint8
	for num, far := range t.farOf(sw) {
		if far != topo.NoNode {
			farRows[num] = t.tables.Row(far)
		}
	}
	row, width, words := t.tables.Row(sw), t.width, t.words
	uses, masks := t.countsOf(sw)
	// A turn's bit flips when its count leaves or reaches zero.
	step, flipAt := uint16(sign), uint16(max(sign, 0))
	for _, s := range spans {
		for i, entry := range row[s.from:s.to] {
			lid := s.from + i
			farRow := farRows[entry]
			if lid >= len(farRow) {
				if t.needs(sw, lid) && t.goals[lid] != (goal{sw, entry}) {
					t.deadEnds[sw] += sign
				}
			} else if next := int(farRow[lid]); next < width {
				use := &uses[int(entry)*width+next]
				if *use += step; *use == flipAt {
					masks[int(entry)*words+next>>6] ^= 1 << (next & 63)
				}
			}
		}
	}
}

func (t *tally) usesOf(x turn) uint16 { return t.uses[int(x.in)*t.width+int(t.Ports[x.out].Num)] }

func (t *tally) hasDeadEnd() bool {
	return slices.ContainsFunc(t.deadEnds, func(n int) bool { return n != 0 })
}

// mixedWith returns some fixed turns, and every turn that can occur while each
// entry is either the tally's or other's. They differ only in the blocks of changed.
func (t *tally) mixedWith(fixed turnSet, other *topo.Tables, changed zone) turnSet {
	mixed := t.with(fixed)
	wide := changed.widen(t.network)
	topo.Parallel(t.Switches, func(i int) {
		sw := topo.NodeID(i)
		far := t.farOf(sw)
		masks := mixed.masks[int(t.port0[sw])*t.words:]
		mark := func(entry uint8, lid int) {
			if int(entry) >= len(far) || far[entry] == topo.NoNode {
				return
			}
			for _, next := range [2]uint8{t.tables.Row(far[entry])[lid], other.Row(far[entry])[lid]} {
				if int(next) < t.width {
					masks[int(entry)*t.words+int(next/64)] |= 1 << (next % 64)
				}
			}
		}
		ours, theirs := t.tables.Row(sw), other.Row(sw)
		wide.withSpans(sw, func(spans []span) {
			for _, s := range spans {
				for lid := s.from; lid < s.to; lid++ {
					if mark(ours[lid], lid); theirs[lid] != ours[lid] {
						mark(theirs[lid], lid)
					}
				}
			}
		})
	})
	return mixed
}
