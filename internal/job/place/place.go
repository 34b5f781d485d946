// Package place decides which CPUs each rank of a job runs on.
package place

import (
	"fmt"
	"slices"
)

// Spot is where one rank runs.
type Spot struct {
	Home int  // the CPU that it starts on
	Mask List // the CPUs that it may use
}

// Plan is a job's placement on one host.
type Plan struct {
	Spots []Spot // by rank
	CPUs  int    // how many CPUs the ranks can keep busy between them
}

// Place finds a spot for each rank, and enters the CPUs that it uses in ledger.
func Place(m *Machine, p Policy, ranks int, ledger Ledger) (Plan, error) {
	if p.PerUnit > 0 && ranks > p.Slots(m) {
		return Plan{}, fmt.Errorf("%d ranks do not fit: %d a %s makes %d", ranks, p.PerUnit, p.Spread, p.Slots(m))
	}
	d := newDealer(m, p, ranks, ledger)
	shares := make([]List, ranks)
	for rank := range shares {
		if shares[rank] = d.deal(rank); shares[rank] == nil {
			return Plan{}, fmt.Errorf("PE=%d asks for more %ss than this job may use in one %s (CPUs %v)", p.Width, p.cell(), d.spread, m.Allowed)
		}
	}
	if p.Fill || p.Spread == "" {
		arrange(m, shares)
	}
	plan := Plan{Spots: make([]Spot, ranks)}
	bind, used := bindingUnit(m, p, shares), map[int]bool{}
	for rank, share := range shares {
		mask := m.widen(share, bind)
		plan.Spots[rank] = Spot{Home: share[0], Mask: mask}
		for _, cpu := range mask {
			used[cpu] = true
		}
	}
	plan.CPUs = min(len(used), m.Quota())
	return plan, nil
}

// arrange makes neighbouring ranks neighbours in the machine. Ranks that outnumber
// a node's CPUs go round them in laps, so that neighbours can run at the same time.
func arrange(m *Machine, shares []List) {
	type entry struct {
		share List
		key   []int
	}
	nodes, cores, laps := m.partition(NUMA).index, m.partition(Core).index, map[int]int{}
	entries := make([]entry, len(shares))
	for i, share := range shares {
		home := share[0]
		entries[i] = entry{share, []int{nodes[home], laps[home], cores[home], home}}
		laps[home]++
	}
	slices.SortFunc(entries, func(a, b entry) int { return slices.Compare(a.key, b.key) })
	for i, e := range entries {
		shares[i] = e.share
	}
}

// bindingUnit confines ranks further than to a NUMA node only on request, since
// a rank may start threads.
func bindingUnit(m *Machine, p Policy, shares []List) Unit {
	switch {
	case p.Bind != "":
		return p.Bind
	case p.Width > 0:
		return p.cell()
	case p.Spread == Socket || p.Spread == NUMA || p.Spread == L3Cache || p.Spread == L2Cache:
		return p.Spread
	}
	// Confinement keeps a rank near its memory, but must not put a node out of
	// the job's reach, or leave a rank a single core.
	nodes, cores, occupied := m.partition(NUMA), m.partition(Core), map[int]bool{}
	for _, share := range shares {
		occupied[nodes.index[share[0]]] = true
	}
	for i, node := range nodes.groups {
		if !occupied[i] || len(node) <= len(cores.around(node[0])) {
			return Node
		}
	}
	return NUMA
}

// widen returns all of each unit that share touches.
func (m *Machine) widen(share List, unit Unit) List {
	units := m.partition(unit)
	mask := units.around(share[0])
	for _, cpu := range share {
		if !mask.Has(cpu) {
			mask = slices.Concat(mask, units.around(cpu)).tidy()
		}
	}
	return mask
}

// dealer hands out CPUs to one rank after another.
type dealer struct {
	Policy
	ledger              Ledger
	allowed             List
	spread              Unit
	units, cores, cells *partition
	own                 []int // by CPU: this job's ranks
	others              []int // by CPU: other jobs, as far as is known
	ranks               []int // by unit
}

func newDealer(m *Machine, p Policy, ranks int, ledger Ledger) *dealer {
	d := &dealer{Policy: p, ledger: ledger, allowed: m.Allowed, spread: p.Spread}
	switch {
	case p.Spread == "" && p.Width == 0 && ranks > 2:
		d.spread = NUMA // for memory bandwidth; a pair is better off close together
	case p.Spread == "", p.PerUnit == 0 && (p.Spread == Core || p.Spread == Thread):
		d.spread = Node
	}
	d.units, d.cores, d.cells = m.partition(d.spread), m.partition(Core), m.partition(p.cell())
	d.allowed = slices.SortedStableFunc(slices.Values(m.Allowed), func(a, b int) int { return d.cores.index[a] - d.cores.index[b] })
	limit := m.Allowed[len(m.Allowed)-1] + 1
	d.own, d.others, d.ranks = make([]int, limit), make([]int, limit), make([]int, len(d.units.groups))
	return d
}

// deal returns a rank's CPUs, or nil if no unit is wide enough.
func (d *dealer) deal(rank int) (share List) {
	wide := make([]bool, len(d.ranks))
	for i, unit := range d.units.groups {
		wide[i] = (d.PerUnit == 0 || i == rank/d.PerUnit) && (d.Width == 0 || d.countCells(unit) >= d.Width)
	}
	first := d.take(func(cpu int) bool { return wide[d.units.index[cpu]] })
	if first < 0 {
		return nil
	}
	unit := d.units.index[first]
	d.ranks[unit]++
	if d.Width == 0 {
		return List{first}
	}
	for cpu, taken := first, 1; ; taken++ {
		for _, sibling := range d.cells.around(cpu) {
			if share = append(share, sibling); sibling != cpu {
				d.take(func(cpu int) bool { return cpu == sibling })
			}
		}
		if share = share.tidy(); taken == d.Width {
			return share
		}
		cpu = d.take(func(cpu int) bool { return d.units.index[cpu] == unit && !share.Has(cpu) })
	}
}

func (d *dealer) countCells(unit List) (count int) {
	for _, cpu := range unit {
		if d.cells.around(cpu)[0] == cpu {
			count++
		}
	}
	return count
}

// take returns the least busy eligible CPU, or -1. Other jobs' use of a CPU
// comes to light when a claim on it fails.
func (d *dealer) take(eligible func(cpu int) bool) int {
	for {
		best, bestCost := -1, [4]int{}
		for _, cpu := range d.allowed {
			if best >= 0 && d.own[cpu] > bestCost[0] || !eligible(cpu) {
				continue
			}
			if cost := d.cost(cpu); best < 0 || slices.Compare(cost[:], bestCost[:]) < 0 {
				best, bestCost = cpu, cost
			}
		}
		if best < 0 {
			return -1
		}
		if d.own[best] == 0 {
			if others := d.ledger.Claim(best, d.others[best]); others > d.others[best] {
				d.others[best] = others
				continue
			}
		}
		d.own[best]++
		return best
	}
}

// cost orders CPUs: the job's ranks stay apart, then keep away from other jobs,
// then from busy sibling threads, and then go round the units.
func (d *dealer) cost(cpu int) [4]int {
	siblings := 0
	if d.Spread != Thread && (!d.Threads || d.Width == 0) {
		for _, sibling := range d.cores.around(cpu) {
			siblings += d.own[sibling] + d.others[sibling]
		}
	}
	return [4]int{d.own[cpu], d.others[cpu], siblings, d.ranks[d.units.index[cpu]]}
}
