package route

import (
	"errors"
	"fmt"
	"slices"

	"github.com/weft/weft/internal/ib/topo"
)

const torusEngine = "torus-2qos"

// torusState is what torus-2QoS remembers.
type torusState struct {
	positions map[uint64]position
	slots     []int // by LID: its turn among parallel links
	// oneLane is set while faults keep the routes from following dimensions.
	oneLane bool
}

func (j *job) followTorus(last *state) *state {
	s, _ := j.torus2QoS(last) // routing afresh meets any error again, and reports it
	if s != nil {
		s.options, s.engine = last.options, last.engine
	}
	return s
}

// torus2QoS routes in dimension order, with a level for each set of datelines.
// While faults forbid that it routes on one lane, where any level is safe, and
// goes on giving the same levels, so that no connection ever needs a new one.
func (j *job) torus2QoS(last *state) (*state, error) {
	t, g := j.Options.Torus, j.graph
	switch {
	case t == nil:
		return nil, errors.New("it needs a torus-2QoS.conf, which --torus_config names")
	case j.Lanes < 2:
		return nil, errors.New("it needs -Q, and at least two lanes on each link between switches")
	}
	memory := &torusState{positions: map[uint64]position{}}
	var remembered map[uint64]position
	if last != nil {
		g, remembered = haunted(g, last.graph), last.torus.positions
	}
	at, err := t.locate(g, remembered)
	if err != nil && last == nil {
		return nil, err
	}
	l := newLattice(g, t, at)
	memory.remember(l, remembered)
	s, lanes := &state{routing: routing{graph: g}}, l.lanes(j.Lanes)
	if err == nil {
		memory.slots = l.dealSlots(last)
		s.tables, err = l.route(memory.slots)
	}
	if err == nil {
		s.trees, err = l.plant(j.LIDs, topo.Routing{Tables: s.tables, Lanes: lanes})
	}
	if memory.oneLane = err != nil; memory.oneLane {
		s, memory.slots = j.detourTorus(last, err), nil
	}
	s.lanes, s.torus = lanes, memory
	s.shape = fmt.Sprintf("torus or mesh of %dx%dx%d switches", t.radix[0], t.radix[1], t.radix[2])
	return s, nil
}

// remember keeps the positions of absent switches, too, until others take them.
func (m *torusState) remember(l *lattice, before map[uint64]position) {
	for guid, p := range before {
		if _, taken := l.index[p]; !taken {
			m.positions[guid] = p
		}
	}
	for sw, p := range l.at {
		if p != offGrid {
			m.positions[l.Nodes[sw].GUID] = p
		}
	}
}

func (j *job) detourTorus(last *state, cause error) *state {
	if last != nil && last.torus.oneLane {
		if s := repair(last, j.graph); s != nil {
			return s
		}
	}
	j.warn("torus-2QoS routes on one lane, with the same service levels, until the fabric is mended: %v", cause)
	return j.finish(j.auto(), torusEngine)
}

// dealSlots numbers the LIDs of each switch, which take parallel links in turn.
// Those that had a number keep it.
func (l *lattice) dealSlots(last *state) []int {
	slots := make([]int, len(l.dests))
	rank := func(lid int) int {
		d := l.dests[lid]
		if i := slices.Index(l.portOrder, d.exit); i >= 0 {
			return int(d.offset)<<16 + i
		}
		return int(d.offset)<<16 + len(l.portOrder) + int(d.exit-1) // port 0 comes last
	}
	for sw, lids := range l.lidsBySwitch() {
		next := l.at[sw][0] + l.at[sw][1] + l.at[sw][2] // so that few hosts still use all links
		slices.SortStableFunc(lids, func(a, b int) int { return rank(a) - rank(b) })
		for _, lid := range slices.DeleteFunc(lids, func(lid int) bool {
			kept := last != nil && lid < len(last.torus.slots) && last.dests[lid] != nowhere && last.Nodes[last.dests[lid].last].GUID == l.Nodes[sw].GUID
			if kept {
				slots[lid] = last.torus.slots[lid]
				next = max(next, slots[lid]+1)
			}
			return kept
		}) {
			slots[lid], next = next, next+1
		}
	}
	return slots
}
