package coll

import "github.com/weft/weft/internal/msg/engine"

const (
	// netSegment is the most that goes between hosts before its receive is posted.
	netSegment = engine.MaxPacket
	// relayedBlock is the largest block that a gather or a scatter passes through other
	// ranks, and relayedTotal the most that all blocks together may then be.
	relayedBlock = 16 << 10
	relayedTotal = 256 << 20
	// hoppingBlock is the largest block that is worth sending in several hops.
	hoppingBlock = 256
	// fewRanks can all talk to each other sooner than through any tree.
	fewRanks = netRadix
)

// chooseBetweenHosts is choose for a team that spans hosts. With useNothing it leaves
// the choice to that.
func (t *Team) chooseBetweenHosts(c *Call, bytes int64) (a algorithm, segment int64) {
	size := int64(t.size)
	switch {
	case c.Kind == Bcast && bytes > netSegment:
		return useBcastNarrow, netSegment
	case c.Kind == Bcast:
		return useBcast, netSegment
	case t.remote != nil:
		return useNothing, 0
	}
	relayed := size > fewRanks && !c.Varied && bytes <= relayedBlock && bytes*size <= relayedTotal
	slices := int64(slicesFor(t.size))
	halving, halvingSegment := bytes > max(netSegment/2, 256*slices) && (size > 2 || bytes > netSegment), min(slices*(256<<10), 2<<20)
	switch {
	case c.Kind == Barrier:
		return useBarrierLevels, unsegmented
	case c.Kind == Gather && relayed:
		return useGatherTree, unsegmented
	case c.Kind == Scatter && relayed:
		return useScatterTree, unsegmented
	case c.Kind == Allgather && !c.Varied:
		return useAllgatherLevels, unsegmented
	case c.Kind == Allgather && size > fewRanks:
		return useAllgatherListed, unsegmented
	case c.Kind == Alltoall && c.Varied && !c.InPlace:
		return useAlltoallSparse, unsegmented
	case c.Kind == Alltoall && relayed && bytes <= hoppingBlock:
		return useAlltoallBruck, unsegmented
	case c.Kind == Reduce && halving && size > 2:
		return useReduceHalving, halvingSegment
	case c.Kind == Reduce:
		return useReduceWide, netSegment
	case c.Kind == Allreduce && halving:
		return useAllreduceHalving, halvingSegment
	case c.Kind == Allreduce:
		return useAllreduceLevels, netSegment
	case c.Kind == ReduceScatter && relayed && bytes <= hoppingBlock:
		return useReduceScatterTree, unsegmented
	}
	return useNothing, 0
}
