package verify

import (
	"math/bits"
	"slices"

	"github.com/weft/weft/internal/ib/topo"
)

// zone is a set of blocks for each switch.
type zone struct {
	words int
	bits  []uint64
}

// span is a range of LIDs.
type span struct{ from, to int }

func (z zone) of(sw topo.NodeID) []uint64    { return z.bits[int(sw)*z.words:][:z.words] }
func (z zone) add(sw topo.NodeID, block int) { z.of(sw)[block/64] |= 1 << (block % 64) }

// spans appends the runs of blocks of sw.
func (z zone) spans(list []span, sw topo.NodeID) []span {
	for i, word := range z.of(sw) {
		for word != 0 {
			start := bits.TrailingZeros64(word)
			end := start + bits.TrailingZeros64(^(word >> start))
			word &^= 1<<end - 1
			list = append(list, span{(i*64 + start) * topo.BlockSize, (i*64 + end) * topo.BlockSize})
		}
	}
	return list
}

// difference returns the blocks in which two sets of tables differ.
func difference(a, b *topo.Tables) zone {
	words := (a.Blocks() + 63) / 64
	z := zone{words, make([]uint64, words*a.Switches())}
	topo.Parallel(a.Switches(), func(sw int) {
		for block := range a.Diff(b, topo.NodeID(sw)) {
			z.add(topo.NodeID(sw), block)
		}
	})
	return z
}

// widen adds the same blocks of all neighbours, whose turns depend on them.
func (z zone) widen(n *network) zone {
	wide := zone{z.words, slices.Clone(z.bits)}
	for sw := range topo.NodeID(n.Switches) {
		if slices.Max(z.of(sw)) == 0 {
			continue
		}
		for _, far := range n.farOf(sw) {
			if far != topo.NoNode {
				for i, word := range z.of(sw) {
					wide.of(far)[i] |= word
				}
			}
		}
	}
	return wide
}
