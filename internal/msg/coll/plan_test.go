package coll

import (
	"fmt"
	"math/bits"
	"slices"
	"strings"
	"testing"
)

// The plans of all ranks run together on symbols: a block holds the expression
// that made it, so operand order and bracketing show in the result.

type symbolicRank struct {
	shape
	group   int
	plan    *plan
	next    int
	memory  map[place]string
	inPlace bool
}

type channel struct{ from, to int }

// cells are the blocks of a place. In a plan with slices, each slice counts as a block.
func (r *symbolicRank) cells(p place) (cells []place) {
	if r.inPlace && p.slot == inSlot {
		p.slot = outSlot
	}
	first, end := int(p.block), int(p.block+p.count)
	if n := int(r.plan.slices); n > 0 {
		if first, end = first*n, end*n; p.slice.to != 0 {
			first, end = first+int(p.slice.from), first+int(p.slice.to)
		}
	}
	for block := first; block < end; block++ {
		cells = append(cells, blocks(p.slot, block, block+1))
	}
	return cells
}

func combined(left, right []string) []string {
	return each(max(len(left), len(right)), func(i int) string { return "(" + left[i] + " " + right[i] + ")" })
}

func (r *symbolicRank) rearrange(t *testing.T, s step) {
	from, to, number, next := r.read(t, s.a), r.cells(s.dst), int(s.b.block), 0
	for i := range max(len(from), len(to)) {
		switch {
		case s.action == mirror:
			r.memory[to[(number-i+len(to))%len(to)]] = from[i]
		case s.action == unlist:
			r.memory[to[i]] = from[i]
		case i&number == 0:
		case s.action == sift:
			r.memory[to[next]], next = from[i], next+1
		default:
			r.memory[to[i]], next = from[next], next+1
		}
	}
}

func (r *symbolicRank) read(t *testing.T, p place) []string {
	var values []string
	for _, cell := range r.cells(p) {
		value, ok := r.memory[cell]
		if !ok {
			t.Fatalf("rank %d reads %v before it is written", r.rank, cell)
		}
		values = append(values, value)
	}
	return values
}

func (r *symbolicRank) write(t *testing.T, p place, values ...string) {
	if len(values) != len(r.cells(p)) || p.slot == inSlot || p.slot == tempSlot && p.block+p.count > r.plan.temps {
		t.Fatalf("rank %d writes %d blocks to %v", r.rank, len(values), p)
	}
	for i, cell := range r.cells(p) {
		r.memory[cell] = values[i]
	}
}

// simulate runs the ranks until none can go on. A send never waits, as in a run.
func simulate(t *testing.T, ranks []*symbolicRank, inPlaceAlltoall bool) {
	wires := map[channel][][]string{}
	sent := make([][]place, len(ranks))
	for progress := true; progress; {
		progress = false
		for me, r := range ranks {
			for ; r.next < len(r.plan.steps); r.next++ {
				s := r.plan.steps[r.next]
				peer := int(s.peer) + me - r.rank
				if int(s.peer) >= r.size {
					peer = int(s.peer) - r.size + (1-r.group)*r.size
				}
				var incoming []string
				if s.action == receive || s.action == mergeFirst || s.action == mergeSecond {
					wire := channel{peer, me}
					if len(wires[wire]) == 0 {
						break
					}
					incoming, wires[wire] = wires[wire][0], wires[wire][1:]
				}
				if r.handling != fused && (s.action == mergeFirst || s.action == mergeSecond) ||
					r.handling == staged && s.action == combine && (s.dst.slot != tempSlot || s.a.slot != tempSlot || s.b.slot != tempSlot) {
					t.Fatalf("rank %d reduces outside its temporary blocks: %+v", r.rank, s)
				}
				// A plan with slices overwrites only what its peer has answered.
				if !inPlaceAlltoall && !r.plan.overwrites && r.plan.slices == 0 && s.action == receive && slices.Contains(sent[me], s.dst) {
					t.Fatalf("rank %d overwrites %v while it may be on its way", r.rank, s.dst)
				}
				switch s.action {
				case sendAgain:
					if before := r.plan.steps[r.next-1]; before.a != s.a || before.action != sendFirst && before.action != sendAgain {
						t.Fatalf("rank %d repeats a send that it did not just make", r.rank)
					}
					fallthrough
				case send, sendFirst:
					wires[channel{me, peer}] = append(wires[channel{me, peer}], r.read(t, s.a))
					sent[me] = append(sent[me], s.a)
				case receive:
					r.write(t, s.dst, incoming...)
				case mergeFirst:
					r.write(t, s.dst, combined(incoming, r.read(t, s.a))...)
				case mergeSecond:
					r.write(t, s.dst, combined(r.read(t, s.a), incoming)...)
				case combine:
					r.write(t, s.dst, combined(r.read(t, s.a), r.read(t, s.b))...)
				case sift, unsift, mirror, unlist:
					r.rearrange(t, s)
				case duplicate:
					r.write(t, s.dst, r.read(t, s.a)...)
				}
				progress = true
			}
		}
	}
	for _, r := range ranks {
		if r.next < len(r.plan.steps) {
			t.Fatalf("deadlock: rank %d waits at %+v", r.rank, r.plan.steps[r.next])
		}
	}
	for wire, left := range wires {
		if len(left) > 0 {
			t.Fatalf("%d messages from %d to %d are never received", len(left), wire.from, wire.to)
		}
	}
}

func symbol(group, rank, block int) string { return fmt.Sprintf("%c%d.%d", 'a'+group, rank, block) }

// pairwise is the one order in which reductions combine the ranks from first to end.
func pairwise(group, first, end, block int) string {
	if end-first == 1 {
		return symbol(group, first, block)
	}
	middle := first + 1<<(bits.Len(uint(end-first-1))-1)
	key := [4]int{group, first, end, block}
	if known[key] == "" {
		known[key] = "(" + pairwise(group, first, middle, block) + " " + pairwise(group, middle, end, block) + ")"
	}
	return known[key]
}

var known = map[[4]int]string{}

// contract says what an algorithm leaves in a rank's output blocks. The data comes
// from the ranks 0 to n-1 of group from; the root is root in its own group.
type contract struct {
	kind         Kind
	algorithms   []algorithm
	inter        bool
	alsoInPlace  bool
	ignoreBraces bool
	want         func(r *symbolicRank, from, n, root int) []string
}

func each(n int, value func(int) string) []string {
	values := make([]string, n)
	for i := range values {
		values[i] = value(i)
	}
	return values
}

func gathered(_ *symbolicRank, from, n, _ int) []string {
	return each(n, func(rank int) string { return symbol(from, rank, 0) })
}

func reduced(r *symbolicRank, from, n, _ int) []string {
	return each(max(int(r.plan.slices), 1), func(slice int) string { return pairwise(from, 0, n, slice) })
}

func transposed(r *symbolicRank, from, n, _ int) []string {
	return each(n, func(rank int) string { return symbol(from, rank, r.rank) })
}

func atRoot(want func(*symbolicRank, int, int, int) []string) func(*symbolicRank, int, int, int) []string {
	return func(r *symbolicRank, from, n, root int) []string {
		if r.root == Root || r.remote == 0 && r.rank == root {
			return want(r, from, n, root)
		}
		return nil
	}
}

func belowRoot(block func(*symbolicRank) int) func(*symbolicRank, int, int, int) []string {
	return func(r *symbolicRank, from, _, root int) []string {
		if r.root < 0 {
			return nil
		}
		return []string{symbol(from, root, block(r))}
	}
}

func prefix(extra int) func(*symbolicRank, int, int, int) []string {
	return func(r *symbolicRank, _, _, _ int) []string {
		if r.rank+extra == 0 {
			return nil
		}
		return []string{strings.Join(gathered(r, 0, r.rank+extra, 0), " ")}
	}
}

var contracts = []contract{
	{kind: Bcast, algorithms: []algorithm{useBcast, useBcastNarrow}, inter: true, want: belowRoot(func(*symbolicRank) int { return 0 })},
	{kind: Gather, algorithms: []algorithm{useGather}, inter: true, want: atRoot(gathered)},
	{kind: Scatter, algorithms: []algorithm{useScatter}, inter: true, want: belowRoot(func(r *symbolicRank) int { return r.rank })},
	{kind: Allgather, algorithms: []algorithm{useAllgatherDirect}, inter: true, want: gathered},
	{kind: Gather, algorithms: []algorithm{useGatherTree}, want: atRoot(gathered)},
	{kind: Scatter, algorithms: []algorithm{useScatterTree}, want: belowRoot(func(r *symbolicRank) int { return r.rank })},
	{kind: Alltoall, algorithms: []algorithm{useAlltoallBruck}, alsoInPlace: true, want: transposed},
	{kind: Reduce, algorithms: []algorithm{useReduceHalving}, alsoInPlace: true, want: atRoot(reduced)},
	{kind: Allgather, algorithms: []algorithm{useAllgatherTree, useAllgatherLevels, useAllgatherListed}, want: gathered},
	{kind: Alltoall, algorithms: []algorithm{useAlltoall}, inter: true, alsoInPlace: true, want: transposed},
	{kind: Reduce, algorithms: []algorithm{useReduceWide, useReduceNarrow}, inter: true, alsoInPlace: true, want: atRoot(reduced)},
	{kind: Allreduce, algorithms: []algorithm{useAllreduceExchange, useAllreduceLevels, useAllreduceHalving}, alsoInPlace: true, want: reduced},
	{kind: Allreduce, algorithms: []algorithm{useAllreduceTree}, inter: true, alsoInPlace: true, want: reduced},
	{kind: Allreduce, algorithms: []algorithm{useAllreduceSplit}, alsoInPlace: true, want: func(_ *symbolicRank, _, n, _ int) []string {
		return each(n, func(block int) string { return pairwise(0, 0, n, block) })
	}},
	{kind: ReduceScatter, algorithms: []algorithm{useReduceScatter, useReduceScatterTree}, alsoInPlace: true, want: func(r *symbolicRank, _, n, _ int) []string {
		return []string{pairwise(0, 0, n, r.rank)}
	}},
	{kind: Scan, algorithms: []algorithm{useScan}, alsoInPlace: true, ignoreBraces: true, want: prefix(1)},
	{kind: Exscan, algorithms: []algorithm{useExscan}, alsoInPlace: true, ignoreBraces: true, want: prefix(0)},
}

// check runs an algorithm on one group, or on two of which the first has the root.
func (c contract) check(t *testing.T, a algorithm, sizes []int, common shape, inPlace bool) {
	rooted := c.kind == Bcast || c.kind == Gather || c.kind == Scatter || c.kind == Reduce
	inputs := 1
	if c.kind == Scatter || c.kind == Alltoall || c.kind == ReduceScatter || a == useAllreduceSplit {
		inputs = slices.Max(sizes)
	} else if a == useAllreduceHalving || a == useReduceHalving {
		inputs = slicesFor(sizes[0])
	}
	var ranks []*symbolicRank
	for group, size := range sizes {
		for rank := range size {
			r := &symbolicRank{shape: common, group: group, memory: map[place]string{}, inPlace: inPlace}
			r.rank, r.size = rank, size
			chosen := a
			if len(sizes) == 2 {
				r.remote = sizes[1-group]
				if rooted && group == 0 {
					if r.root = Root; rank != common.root {
						r.root, chosen = Bystander, useNothing
					}
				}
			}
			if r.plan = (&plan{}); common.hosts != nil {
				r.spread = spreadOver(placement{common.hosts.(placement).each, common.hosts.(placement).hosts, size}, size)
			}
			for block := range inputs {
				r.memory[r.cells(in(block))[0]] = symbol(group, rank, block)
			}
			if c.kind == Bcast && group == 0 && rank == common.root {
				r.memory[out(0)] = symbol(0, rank, 0)
			}
			r.plan = build(chosen, r.shape)
			ranks = append(ranks, r)
		}
	}
	simulate(t, ranks, c.kind == Alltoall && inPlace)
	for _, r := range ranks {
		from := (r.group + 1) % len(sizes)
		for block, want := range c.want(r, from, sizes[from], common.root) {
			got := r.memory[out(block)]
			if c.ignoreBraces {
				got = strings.NewReplacer("(", "", ")", "").Replace(got)
			}
			if got != want {
				t.Fatalf("algorithm %d, sizes %v, %+v, in place %v: block %d is %s, want %s", a, sizes, r.shape, inPlace, block, got, want)
			}
		}
	}
}

// placement deals ranks round so many hosts, each at a time.
type placement struct{ each, hosts, size int }

var placements = []placement{{each: 1, hosts: 1000}, {each: 3, hosts: 1000}, {each: 8, hosts: 1000}, {each: 1, hosts: 3}, {each: 2, hosts: 5}}

func (p placement) Count() int { return min(p.hosts, (p.size+p.each-1)/p.each) }

func (p placement) Of(rank int) int { return rank / p.each % p.hosts }

func (p placement) Ranks(host int) (ranks []int32) {
	for first := host * p.each; first < p.size; first += p.hosts * p.each {
		for rank := first; rank < min(first+p.each, p.size); rank++ {
			ranks = append(ranks, int32(rank))
		}
	}
	return ranks
}

var teamSizes = []int{1, 2, 3, 4, 5, 6, 7, 8, 9, 13, 16, 17, 21, 33, 70}

func TestPlansKeepTheirContracts(t *testing.T) {
	for _, c := range contracts {
		for _, a := range c.algorithms {
			for _, size := range teamSizes {
				for variant := range 6 + len(placements) {
					common := shape{root: variant % 4 * size / 4, crowded: variant&1 != 0, handling: handling(variant / 2 % 3)}
					if variant >= 6 {
						common.hosts = placements[variant-6]
					}
					if a >= useBarrierLevels && (variant < 6 || size == 1) || a < useBarrierLevels && variant >= 6 && !c.inter {
						continue
					}
					c.check(t, a, []int{size}, common, false)
					if c.alsoInPlace {
						c.check(t, a, []int{size}, common, true)
					}
					if c.inter {
						c.check(t, a, []int{size, []int{1, 3, 18, size}[variant%4]}, common, false)
					}
				}
			}
		}
	}
}

func TestTreesOfSeveralLevels(t *testing.T) {
	for _, c := range contracts {
		for _, a := range c.algorithms {
			if a == useBcast || a == useReduceWide || a == useAllreduceExchange {
				c.check(t, a, []int{1027}, shape{root: 1025}, false)
			}
			if a == useAllreduceHalving || a == useAllreduceLevels || a == useGatherTree {
				c.check(t, a, []int{531}, shape{root: 520, spread: spread{hosts: placements[1]}}, false)
			}
		}
	}
}

// No rank may leave a barrier before every other has entered it.
func TestBarriersHearFromEveryone(t *testing.T) {
	for _, a := range []algorithm{useBarrierExchange, useBarrierTree, useBarrierLevels} {
		for _, size := range teamSizes {
			for absent := range size {
				waiting := map[channel]int{}
				plans, next := make([]*plan, size), make([]int, size)
				for rank := range plans {
					plans[rank] = build(a, shape{rank: rank, size: size, spread: spread{hosts: placement{1 + size%3, 2 + size/4, size}}})
				}
				finished := func(skip int) (count int) {
					for range 2 * size {
						for rank, p := range plans {
							for ; rank != skip && next[rank] < len(p.steps); next[rank]++ {
								if s := p.steps[next[rank]]; s.action < receive {
									waiting[channel{rank, int(s.peer)}]++
								} else if waiting[channel{int(s.peer), rank}] == 0 {
									break
								} else {
									waiting[channel{int(s.peer), rank}]--
								}
							}
						}
					}
					for rank, p := range plans {
						if rank != skip && next[rank] == len(p.steps) {
							count++
						}
					}
					return count
				}
				if early, all := finished(absent), finished(-1); early != 0 || all != size {
					t.Fatalf("algorithm %d on %d ranks: %d left without rank %d, and %d with it", a, size, early, absent, all)
				}
			}
		}
	}
}
