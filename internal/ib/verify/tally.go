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
	if old.network == nil || !n.SameSwitches(old.Fabric) || len(n.goals) != len(old.goals) || !slices.Equal(n.island, old.island) {
		t.turnSet = newTurnSet(n)
		t.uses = make([]uint16, len(n.far)*n.width)
		t.deadEnds = make([]int, n.Switches)
		topo.Parallel(n.Switches, func(sw int) { t.count(topo.NodeID(sw), whole, 1) })
		return
	}
	stale := difference(old.tables, tables).widen(n)
	for block := range tables.Blocks() {
		from, to := block*topo.BlockSize, (block+1)*topo.BlockSize
		if !slices.Equal(n.goals[from:to], old.goals[from:to]) {
			for sw := range topo.NodeID(n.Switches) {
				stale.add(sw, block)
			}
		}
	}
	topo.Parallel(n.Switches, func(i int) {
		sw := topo.NodeID(i)
		spans := stale.spans(make([]span, 0, 16), sw)
		if !slices.Equal(n.farOf(sw), old.farOf(sw)) {
			spans = whole
		} else if len(spans) == 0 {
			return
		}
		old.count(sw, spans, -1)
		t.count(sw, spans, 1)
	})
}

// count adds, or with sign -1 takes away, some entries of one switch.
func (t *tally) count(sw topo.NodeID, spans []span, sign int) {
	var farRows [256][]uint8
	for num, far := range t.farOf(sw) {
		if far != topo.NoNode {
			farRows[num] = t.tables.Row(far)
		}
	}
	row, width, words := t.tables.Row(sw), t.width, t.words
	uses, masks := t.uses[int(t.port0[sw])*width:], t.masks[int(t.port0[sw])*words:]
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
func (t *tally) mixedWith(fixed []turn, other *topo.Tables, changed zone) turnSet {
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
		for _, s := range wide.spans(make([]span, 0, 16), sw) {
			for lid := s.from; lid < s.to; lid++ {
				if mark(ours[lid], lid); theirs[lid] != ours[lid] {
					mark(theirs[lid], lid)
				}
			}
		}
	})
	return mixed
}
