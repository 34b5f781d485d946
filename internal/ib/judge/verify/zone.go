package verify

import (
	"encoding/binary"
	"iter"
	"math/bits"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/weft/weft/internal/ib/topo"
)

// zone is a set of blocks for each switch, and of the LIDs that matter in them.
type zone struct {
	words int
	bits  []uint64
	lids  []uint64 // by block, for all switches together
}

// span is a range of LIDs.
type span struct{ from, to int }

func (z zone) of(sw topo.NodeID) []uint64 { return z.bits[int(sw)*z.words:][:z.words] }

// add may be called for different switches at once.
func (z zone) add(sw topo.NodeID, block int, lids uint64) {
	if z.of(sw)[block/64] |= 1 << (block % 64); lids&^atomic.LoadUint64(&z.lids[block]) != 0 {
		atomic.OrUint64(&z.lids[block], lids)
	}
}

// blocks yields the blocks of sw.
func (z zone) blocks(sw topo.NodeID) iter.Seq[int] {
	return func(yield func(int) bool) {
		for i, word := range z.of(sw) {
			for ; word != 0; word &= word - 1 {
				if !yield(i*64 + bits.TrailingZeros64(word)) {
					return
				}
			}
		}
	}
}

// spans appends the runs of LIDs that matter at sw.
func (z zone) spans(list []span, sw topo.NodeID) []span {
	for block := range z.blocks(sw) {
		for word := z.lids[block]; word != 0; {
			start := bits.TrailingZeros64(word)
			end := start + bits.TrailingZeros64(^(word >> start))
			word &^= 1<<end - 1
			list = append(list, span{block*topo.BlockSize + start, block*topo.BlockSize + end})
		}
	}
	return list
}

// spanLists holds the room for spans, of which a switch can have thousands.
var spanLists = sync.Pool{New: func() any { return new([]span) }}

// withSpans calls use with the runs of LIDs that matter at sw.
func (z zone) withSpans(sw topo.NodeID, use func([]span)) {
	list := spanLists.Get().(*[]span)
	*list = z.spans((*list)[:0], sw)
	use(*list)
	spanLists.Put(list)
}

// difference returns where two sets of tables differ.
func difference(a, b *topo.Tables) zone {
	words := (a.Blocks() + 63) / 64
	z := zone{words, make([]uint64, words*a.Switches()), make([]uint64, a.Blocks())}
	topo.Parallel(a.Switches(), func(i int) {
		sw := topo.NodeID(i)
		for block := range a.Diff(b, sw) {
			z.add(sw, block, differing(a.Block(sw, block), b.Block(sw, block)))
		}
	})
	return z
}

// widen adds the same blocks of all neighbours, whose turns depend on them.
func (z zone) widen(n *network) zone {
	wide := zone{z.words, slices.Clone(z.bits), slices.Clone(z.lids)}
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

// differing returns a bit for each entry in which two blocks differ.
func differing(a, b *topo.Block) (mask uint64) {
	const lows, highs, gather = 0x7F7F7F7F7F7F7F7F, 0x8080808080808080, 0x0002040810204081
	for i := 0; i < len(a); i += 8 {
		x := binary.LittleEndian.Uint64(a[i:]) ^ binary.LittleEndian.Uint64(b[i:])
		nonzero := (x&lows + lows | x) & highs
		mask |= nonzero * gather >> 56 << i
	}
	return mask
}
