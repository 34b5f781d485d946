package coll

import (
	"math/bits"
	"slices"
)

// run is the ranks from first to end. Those of a tree are nodes of the pairwise order,
// so each is aligned to a power of two, and their blocks are neighbours too.
type run struct{ first, end int }

func (r run) size() int { return r.end - r.first }

func (r run) has(rank int) bool { return r.first <= rank && rank < r.end }

// holder is who acts for a run: the root if that is in it, and otherwise its first rank.
func (r run) holder(root int) int {
	if r.has(root) {
		return root
	}
	return r.first
}

func (r run) halves() (left, right run) {
	middle := r.first + floorPower(r.size()-1)
	return run{r.first, middle}, run{middle, r.end}
}

func floorPower(n int) int { return 1 << (uint(bits.Len(uint(n))-1) % 64) }

// together reports whether a run seems to be on one host. Only speed depends on it.
func (b *builder) together(r run) bool {
	if b.hosts == nil || r.size() == 1 {
		return true
	}
	host := b.hosts.Of(r.first)
	return b.hosts.Of(r.first+1) == host && b.hosts.Of(r.end-1) == host
}

// parts splits a run. Between hosts it leaves whole what is on one, so that only one
// message for that part crosses the network.
func (b *builder) parts(r run, radix int) (parts []run) {
	if !b.together(r) {
		return b.partsBetweenHosts(r, min(radix, netRadix))
	}
	width := 1
	for width*radix < r.size() {
		width *= radix
	}
	for first := r.first; first < r.end; first += width {
		parts = append(parts, run{first, min(first+width, r.end)})
	}
	return parts
}

func (b *builder) partsBetweenHosts(r run, most int) []run {
	if most == 1 || b.together(r) {
		return []run{r}
	}
	left, right := r.halves()
	return append(b.partsBetweenHosts(left, most/2), b.partsBetweenHosts(right, most/2)...)
}

// branch is a rank's place in a tree.
type branch struct {
	root   int
	levels [][]run // from the bottom up, the parts of each run that it holds
	own    run     // the largest that it holds
	parent int     // or nobody
}

const nobody = -1

func (b *builder) branchOf(top run, root, radix int) branch {
	br := branch{root: root, own: top, parent: nobody}
	for r := top; r.size() > 1; {
		parts, holder := b.parts(r, radix), r.holder(root)
		if r = b.myPart(parts); holder == b.rank {
			br.levels = append(br.levels, parts)
		} else {
			br.own, br.parent = r, holder
		}
	}
	slices.Reverse(br.levels)
	return br
}

func (b *builder) myPart(parts []run) run {
	return parts[slices.IndexFunc(parts, func(r run) bool { return r.has(b.rank) })]
}

func (b *builder) wholeTeam() run { return run{0, b.size} }

// children yields the parts that other ranks hold, from the bottom up.
func (b *builder) children(br branch) (children []run) {
	return slices.DeleteFunc(slices.Concat(br.levels...), func(r run) bool { return r.has(b.rank) })
}

// gatherUp collects a block from each rank below this one, and passes them on together.
func (b *builder) gatherUp(br branch, store func(run) place) {
	for _, child := range b.children(br) {
		b.receive(child.holder(br.root), store(child))
	}
	if br.parent != nobody {
		b.send(br.parent, store(br.own))
	}
}

// scatterDown is gatherUp backwards.
func (b *builder) scatterDown(br branch, store func(run) place) {
	if br.parent != nobody {
		b.receive(br.parent, store(br.own))
	}
	for _, child := range slices.Backward(b.children(br)) {
		b.send(child.holder(br.root), store(child))
	}
}

// spreadDown gives all ranks below this one the same data.
func (b *builder) spreadDown(br branch, data place) {
	if br.parent != nobody {
		b.receive(br.parent, data)
	}
	var peers []int
	for _, child := range slices.Backward(b.children(br)) {
		peers = append(peers, child.holder(br.root))
	}
	b.sendToAll(peers, data)
}

// reduceUp reduces the ranks below this one and passes the result on. Without a parent
// it returns where that is, which is output if it can be.
func (b *builder) reduceUp(br branch, input, output place) place {
	value := b.load(input)
	for i, parts := range br.levels {
		value = b.fold(b.target(output, br.parent == nobody && i == len(br.levels)-1), b.operandsOf(parts, br.root, value))
	}
	if br.parent != nobody {
		b.send(br.parent, value)
	}
	return value
}

func (b *builder) operandsOf(parts []run, root int, value place) (operands []operand) {
	for _, part := range parts {
		operands = append(operands, b.operand(part.holder(root), value).from(part.first))
	}
	return operands
}
