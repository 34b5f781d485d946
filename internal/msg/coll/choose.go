package coll

import (
	"math"

	"github.com/weft/weft/internal/msg/engine"
	"github.com/weft/weft/internal/sys"
)

// Kind is what a collective does.
type Kind uint8

// The collectives. Those from Reduce on are the reductions.
const (
	Barrier Kind = iota
	Bcast
	Gather
	Scatter
	Allgather
	Alltoall
	NeighborAllgather
	NeighborAlltoall
	Reduce
	Allreduce
	ReduceScatter
	Scan
	Exscan
)

type algorithm uint8

const (
	useNothing algorithm = iota
	useBarrierExchange
	useBarrierTree
	useBcast
	useGather
	useScatter
	useAllgatherDirect
	useAllgatherTree
	useAllgatherRoomy
	useAlltoall
	useNeighborAllgather
	useNeighborAlltoall
	useReduceWide
	useReduceNarrow
	useAllreduceExchange
	useAllreduceTree
	useAllreduceSplit
	useReduceScatter
	useScan
	useExscan

	// For teams that span hosts.
	useBarrierLevels
	useBcastNarrow
	useGatherTree
	useScatterTree
	useAllgatherLevels
	useAllgatherListed
	useAlltoallSparse
	useAlltoallBruck
	useReduceHalving
	useAllreduceLevels
	useAllreduceHalving
	useReduceScatterTree
	algorithms
)

func build(a algorithm, s shape) *plan {
	b := newBuilder(s)
	[algorithms]func(*builder){
		useNothing:           func(*builder) {},
		useBarrierExchange:   barrierFrom(allreduceExchange),
		useBarrierTree:       barrierFrom(allreduceTree),
		useBcast:             bcastWide,
		useGather:            gather,
		useScatter:           scatter,
		useAllgatherDirect:   allgatherDirect,
		useAllgatherTree:     allgatherTree,
		useAllgatherRoomy:    allgatherRoomy,
		useAlltoall:          alltoall,
		useNeighborAllgather: exchangeWithNeighbours(true),
		useNeighborAlltoall:  exchangeWithNeighbours(false),
		useReduceWide:        reduceWide,
		useReduceNarrow:      reduceNarrow,
		useAllreduceExchange: allreduceExchange,
		useAllreduceTree:     allreduceTree,
		useAllreduceSplit:    allreduceSplit,
		useReduceScatter:     reduceScatter,
		useScan:              scan,
		useExscan:            exscan,
		useBarrierLevels:     barrierLevels,
		useBcastNarrow:       bcastNarrow,
		useGatherTree:        gatherTree,
		useScatterTree:       scatterTree,
		useAllgatherLevels:   allgatherLevels,
		useAllgatherListed:   allgatherListed,
		useAlltoallSparse:    alltoallSparse,
		useAlltoallBruck:     alltoallBruck,
		useReduceHalving:     reduceHalving,
		useAllreduceLevels:   allreduceLevels,
		useAllreduceHalving:  allreduceHalving,
		useReduceScatterTree: reduceScatterTree,
	}[a](b)
	return &b.plan
}

const (
	unsegmented = math.MaxInt64
	// operandSegment keeps a reduction's operands and result in the nearest caches.
	operandSegment = 32 << 10
	// inFlight is how much a rank sends to all its peers before it receives.
	inFlight = 256 << 10
	// smallBlock is the size below which a message costs more than its bytes.
	smallBlock = 512

	// Where ranks share cores, measurements on 3 to 64 ranks put an allreduce's exchange ahead
	// while its bytes times the cube of the ranks are below crowdedExchange, and splitting ahead
	// once each rank's share reaches crowdedShare.
	crowdedExchange = 400 << 10
	crowdedShare    = 16 << 10
)

// choose picks an algorithm, and how much of each block one pass handles. Every
// rank must choose alike, so only what the standard makes equal may count.
func (t *Team) choose(c *Call) (a algorithm, segment int64) {
	if c.Root == Bystander {
		return useNothing, unsegmented
	}
	inter := t.remote != nil
	bytes := max(c.In.Stride, c.Out.Stride)
	if t.hosts != nil {
		if a, segment = t.chooseBetweenHosts(c, bytes); a != useNothing {
			return a, segment
		}
	}
	switch c.Kind {
	case Barrier:
		if t.exchanges(0) {
			return useBarrierExchange, unsegmented
		}
		return useBarrierTree, unsegmented
	case Bcast:
		return useBcast, t.pipeline(bytes)
	case Gather:
		return useGather, unsegmented
	case Scatter:
		return useScatter, unsegmented
	case Allgather:
		switch {
		case c.Out.Table != 0:
			return useAllgatherDirect, unsegmented
		case inter || !t.gathersFirst(c.In.Stride):
			return useAllgatherDirect, engine.MaxPacket
		case c.In.Stride < bytes && !c.Exact:
			return useAllgatherRoomy, unsegmented
		}
		return useAllgatherTree, unsegmented
	case Alltoall:
		if c.InPlace {
			return useAlltoall, t.share()
		}
		return useAlltoall, unsegmented
	case NeighborAllgather:
		return useNeighborAllgather, unsegmented
	case NeighborAlltoall:
		return useNeighborAlltoall, unsegmented
	case Reduce:
		if bytes > operandSegment && !t.crowded {
			return useReduceNarrow, operandSegment
		}
		return useReduceWide, operandSegment
	case Allreduce:
		switch {
		case bytes >= t.splitFrom(c) && !inter:
			return useAllreduceSplit, t.share()
		case t.exchanges(bytes):
			return useAllreduceExchange, engine.MaxPacket
		case t.crowded:
			return useAllreduceTree, engine.MaxPacket
		}
		return useAllreduceTree, operandSegment
	case ReduceScatter:
		return useReduceScatter, t.share()
	case Scan:
		return useScan, operandSegment
	default:
		return useExscan, operandSegment
	}
}

// modeFor is how a collective sends blocks of a size. Awaited ones go unasked up to a larger
// size, which does harm where all ranks send so much at once that their pools fill.
func (t *Team) modeFor(kind Kind, block int64) engine.Mode {
	switch {
	case kind == Gather || kind == Scatter:
		return engine.Awaited
	case t.crowded && (kind == Allgather || kind == Alltoall) && block*int64(t.size) > 4*inFlight:
		return engine.Unsplit
	}
	return engine.Unsplit | engine.Awaited
}

// splitFrom is the size from which it pays that each rank reduces only a share, in two rounds.
func (t *Team) splitFrom(c *Call) int64 {
	switch {
	case t.size > 2 && t.crowded: // all pairs of ranks talk, and a core has them in turn
		return max(engine.MaxPacket+1, crowdedShare*int64(t.size))
	case t.size > 2:
		return smallBlock * int64(t.size)
	case t.size == 2 && c.Kernel == 0:
		return operandSegment
	}
	return unsegmented
}

// exchanges reports whether an exchange beats a tree: when its extra messages go
// in parallel or are few, and no rank of a short last run has many to serve.
func (t *Team) exchanges(bytes int64) bool {
	if t.remote != nil {
		return false
	}
	if t.crowded {
		size := int64(t.size)
		return size <= 2 || size <= wideRadix && min(bytes, crowdedExchange)*size*size*size < crowdedExchange
	}
	return t.size <= 64 || t.size&(t.size-1) == 0
}

// gathersFirst reports whether the blocks of an allgather had better go through one rank.
func (t *Team) gathersFirst(bytes int64) bool {
	if t.crowded && t.size > 8 && bytes > engine.ShortLimit {
		return bytes <= 2*smallBlock
	}
	return t.size > wideRadix && bytes <= smallBlock
}

// pipeline is the segment with which readers follow closely behind a writer.
func (t *Team) pipeline(bytes int64) int64 {
	if t.crowded {
		return engine.MaxPacket
	}
	return engine.PieceSize(bytes)
}

// share is the segment for plans that send a different block to every rank.
func (t *Team) share() int64 {
	return min(max(sys.Divide(inFlight, int64(t.size))&^(sys.CacheLine-1), 1<<10), operandSegment)
}

// wholeElements rounds bytes up to whole elements, and to whole cache lines
// where elements divide those.
func wholeElements(bytes, width int64) int64 {
	if width <= sys.CacheLine && width&(width-1) == 0 {
		return (bytes + sys.CacheLine - 1) &^ (sys.CacheLine - 1)
	}
	return sys.Divide(bytes+width-1, width) * width
}
