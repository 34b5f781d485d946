package comm

import (
	"slices"

	"github.com/weft/weft/internal/msg/accord"
	"github.com/weft/weft/internal/msg/checker"
	"github.com/weft/weft/internal/msg/coll"
	"github.com/weft/weft/internal/msg/engine"
)

// blockName names a collective in the same way at all of its ranks.
type blockName struct {
	Context uint64
	accord.Place
	Kind Kind
}

type blockKey struct {
	blockName
	sender int32
}

// pair compares the two ends' notes on a block, once it has both.
func (k *Checks) pair(sender int32, n *note, d direction) {
	key := blockKey{n.Block, sender}
	other := k.blocks[key]
	if other == nil {
		k.blocks[key] = n
		return
	}
	if delete(k.blocks, key); d == inward {
		n, other = other, n
	}
	if n.differs(other) {
		k.mismatch(sender, n, other)
	}
}

// collective checks the datatypes of a collective that has just been bound, and returns its memory.
func (k *Checks) collective(c *Comm, r *runner, given Collective) []*checker.Use {
	args := &given
	name, call := blockName{c.context, c.placeOf(r.run.Tag()), args.Kind}, k.calls.Describe(k.calls.Current())
	for _, d := range []direction{outward, inward} {
		for index, rank := range c.counterparts(args, d) {
			b := c.blockFor(args, d, index)
			if b.Type == nil || b.Type.Size() == 0 {
				continue
			}
			size := b.Count * b.Type.Size()
			if args.Kind >= Reduce {
				size = operandSize(&r.run.Call)
			}
			if size == 0 {
				continue
			}
			n := k.noteOn(b.Type, size, call)
			if n.Block = name; d == outward {
				k.send(c.peers.At(rank), blockMemo, n)
			} else {
				k.pair(c.peers.At(rank), n, inward)
			}
		}
	}
	return k.usesOf(c, &r.run.Call, args)
}

// launch is launchLocked for a collective that has just been bound.
func (k *Checks) launch(c *Comm, r *runner, args Collective, persistent bool) (Request, error) {
	uses := k.collective(c, r, args)
	if !persistent {
		k.Depart(uses...)
	}
	id, err := c.process.launchLocked(c.context, r, persistent)
	if err != nil {
		k.Land(uses...)
		return 0, err
	}
	o := k.track(id)
	o.uses, o.active = uses, !persistent
	return id, nil
}

// counterparts yields the ranks whose datatypes this one's must match, each after the
// index of its block. Where all blocks are alike, a few stand for all.
func (c *Comm) counterparts(k *Collective, d direction) func(func(index, rank int) bool) {
	var ranks []int
	everyone := func() {
		for rank := range c.peerCount {
			ranks = append(ranks, rank)
		}
	}
	fromRoot := k.Kind == Bcast || k.Kind == Scatter
	switch {
	case amongNeighbours(k.Kind):
		return c.soleNeighbours(d)
	case rooted(k.Kind) && fromRoot == (d == outward):
		if k.Root == Root || c.remote == nil && k.Root == c.rank {
			everyone()
		}
	case rooted(k.Kind):
		if k.Root >= 0 {
			ranks = []int{k.Root}
		}
	case k.Kind < Reduce && !k.regular():
		everyone()
	case c.remote != nil:
		if c.rank < c.peerCount {
			ranks = []int{c.rank}
		}
	case d == outward:
		ranks = []int{(c.rank + 1) % c.peerCount}
	default:
		ranks = []int{(c.rank + c.peerCount - 1) % c.peerCount}
	}
	return func(yield func(int, int) bool) {
		_ = slices.ContainsFunc(ranks, func(rank int) bool { return !yield(rank, rank) })
	}
}

// soleNeighbours is counterparts for the neighbours to which only one edge leads.
func (c *Comm) soleNeighbours(d direction) func(func(index, rank int) bool) {
	edges, count := c.topology.Out, map[int]int{}
	if d == inward {
		edges = c.topology.In
	}
	for _, edge := range edges {
		count[edge.Rank]++
	}
	return func(yield func(int, int) bool) {
		for i, edge := range edges {
			if edge.Rank >= 0 && count[edge.Rank] == 1 && !yield(i, edge.Rank) {
				return
			}
		}
	}
}

// blockFor returns the count and the datatype with which a collective sends or receives a block.
func (c *Comm) blockFor(k *Collective, d direction, index int) Buffer {
	b, parts := k.Send, k.SendParts
	inPlace := k.InPlace && c.remote == nil
	switch {
	case k.Kind == Bcast || k.Kind >= Reduce:
		return k.Recv
	case inPlace && k.Kind == Scatter:
	case inPlace && d == outward && k.Kind != Alltoall:
		b, parts, index = k.Recv, k.RecvParts, c.rank
	case inPlace || d == inward:
		b, parts = k.Recv, k.RecvParts
	}
	if parts != nil && parts != NoParts {
		return parts.at(&b, index)
	}
	return b
}

func (k *Checks) usesOf(c *Comm, call *coll.Call, args *Collective) []*checker.Use {
	if args.Staging != nil { // its memory is a copy, which each start fills anew
		return nil
	}
	keep := slices.Concat([]Buffer{args.Send, args.Recv}, args.SendParts.buffers(), args.RecvParts.buffers())
	sends, receives := c.Blocks(args.Kind)
	if args.Kind == ReduceScatter {
		sends = c.Size()
	}
	read := func(b *coll.Blocks) *checker.Use { return k.NewUse("send buffer", false, keep, spansOf(b, sends)...) }
	written := func(b *coll.Blocks) *checker.Use {
		return k.NewUse("receive buffer", true, keep, spansOf(b, receives)...)
	}
	inPlace := args.InPlace && c.remote == nil
	switch {
	case args.Kind == Bcast && (args.Root == Root || c.remote == nil && args.Root == c.rank):
		return []*checker.Use{read(&call.Out)}
	case inPlace && args.Kind == Scatter:
		return []*checker.Use{read(&call.In)}
	case inPlace && args.Kind == ReduceScatter:
		return []*checker.Use{written(&call.In)}
	case inPlace:
		return []*checker.Use{written(&call.Out)}
	}
	in, out := read(&call.In), written(&call.Out)
	if in.Overlaps(out) { // one of the wrong calls that work
		return []*checker.Use{out}
	}
	return []*checker.Use{in, out}
}

func spansOf(b *coll.Blocks, blocks int) (spans []engine.Span) {
	if b.Table == 0 {
		return []engine.Span{{View: b.View, Offset: b.Offset, Size: b.Limit}}
	}
	for i := range blocks {
		block := b.Block(i)
		spans = append(spans, engine.Span{View: block.View, Offset: block.Offset, Size: block.Limit})
	}
	return spans
}
