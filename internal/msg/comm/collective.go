package comm

import (
	"github.com/weft/weft/internal/msg/coll"
	"github.com/weft/weft/internal/msg/engine"
	"github.com/weft/weft/internal/msg/errs"
	"github.com/weft/weft/internal/msg/reduce"
	"github.com/weft/weft/internal/sys"
)

// Kind is what a collective does.
type Kind = coll.Kind

// The collectives.
const (
	Barrier           = coll.Barrier
	Bcast             = coll.Bcast
	Gather            = coll.Gather
	Scatter           = coll.Scatter
	Allgather         = coll.Allgather
	Alltoall          = coll.Alltoall
	NeighborAllgather = coll.NeighborAllgather
	NeighborAlltoall  = coll.NeighborAlltoall
	Reduce            = coll.Reduce
	Allreduce         = coll.Allreduce
	ReduceScatter     = coll.ReduceScatter
	Scan              = coll.Scan
	Exscan            = coll.Exscan
)

// Collective is the arguments of any collective. What the standard does not use at
// a rank is not looked at.
//
// Bcast uses Recv alone. Where a buffer has a block for each rank, its Count is
// that of one block, and the blocks follow each other. A reduction has the same
// Count and Type in Send and Recv; for ReduceScatter they are those of one block.
type Collective struct {
	Kind Kind
	// InPlace is MPI_IN_PLACE: for Recv in a Scatter, and otherwise for Send.
	InPlace    bool
	Root       int
	Send, Recv Buffer
	Op         *reduce.Op

	// SendParts and RecvParts, unless nil, stand for Send and Recv in the "v" and
	// "w" forms, with a buffer for each of Comm.Blocks. The slices are not kept.
	// Ranks other than the root give them too, if empty, since the forms have different algorithms.
	SendParts, RecvParts []Buffer
	// Counts, unless nil, gives the size of each of Comm.Size ranks' blocks in a
	// ReduceScatter, in place of Count.
	Counts []int64

	Staging *Staging
}

// side is how much of a buffer a rank uses in a collective.
type side uint8

const (
	unusedSide side = iota
	oneBlock
	everyBlock
)

// sides says which buffers count at this rank, before MPI_IN_PLACE. Hot.
func (c *Comm) sides(k *Collective) (send, recv side) {
	root, member := k.Root == Root || c.remote == nil && k.Root == c.rank, k.Root >= 0
	when := func(used bool, s side) side {
		if used {
			return s
		}
		return unusedSide
	}
	switch k.Kind {
	case Barrier:
		return unusedSide, unusedSide
	case Bcast:
		return unusedSide, when(root || member, oneBlock)
	case Gather:
		return when(member, oneBlock), when(root, everyBlock)
	case Scatter:
		return when(root, everyBlock), when(member, oneBlock)
	case Reduce:
		return when(member, oneBlock), when(root, oneBlock)
	case Allgather:
		return oneBlock, everyBlock
	case Alltoall:
		return everyBlock, everyBlock
	case NeighborAllgather:
		sends, receives := c.Blocks(k.Kind)
		return when(sends > 0, oneBlock), when(receives > 0, everyBlock)
	case NeighborAlltoall:
		sends, receives := c.Blocks(k.Kind)
		return when(sends > 0, everyBlock), when(receives > 0, everyBlock)
	case ReduceScatter:
		return everyBlock, oneBlock
	case Exscan:
		return oneBlock, when(c.rank > 0 || k.InPlace, oneBlock)
	default:
		return oneBlock, oneBlock
	}
}

func amongNeighbours(kind Kind) bool { return kind == NeighborAllgather || kind == NeighborAlltoall }

// Blocks returns the number of ranks or edges that a collective sends to and
// receives from, where it has a block for each. Hot.
func (c *Comm) Blocks(kind Kind) (sends, receives int) {
	switch {
	case !amongNeighbours(kind):
		return c.peerCount, c.peerCount
	case c.topology == nil:
		return 0, 0
	}
	return len(c.topology.Out), len(c.topology.In)
}

func rooted(kind Kind) bool {
	return kind == Bcast || kind == Gather || kind == Scatter || kind == Reduce
}

// describe checks a collective and turns it into a call. Sides that come as parts
// must be in the call already. With a flaw of a buffer, it says whether that is Send. Hot.
func (c *Comm) describe(call *coll.Call, k *Collective) (f flaw, ofSend bool) {
	call.Kind, call.Root, call.InPlace, call.Kernel, call.Width = k.Kind, 0, false, 0, 1
	call.Varied = !k.regular()
	if rooted(k.Kind) {
		call.Root = k.Root
	}
	send, recv := c.sides(k)
	switch {
	case !c.usable || c.remote != nil && k.Kind >= Scan:
		return flawComm, false
	case amongNeighbours(k.Kind) && c.topology == nil:
		return flawTopology, false
	case amongNeighbours(k.Kind) && k.InPlace:
		return flawInPlace, false
	case uint(call.Root) >= uint(c.peerCount) && (c.remote == nil || call.Root != Root && call.Root != ProcNull):
		return flawRoot, false
	case k.InPlace && (send == unusedSide || recv == unusedSide || c.remote != nil):
		if c.remote == nil || send != unusedSide && k.Kind != Scatter || recv != unusedSide && k.Kind == Scatter {
			return flawInPlace, false
		}
	case k.InPlace && k.Kind == Scatter:
		recv = unusedSide
	case k.InPlace:
		if send = unusedSide; k.Kind == ReduceScatter {
			recv = everyBlock
		}
	}
	sends, receives := c.Blocks(k.Kind)
	if f := describeSide(&call.In, &k.Send, send, sends, k.SendParts != nil); f != sound {
		return f, true
	}
	if f := describeSide(&call.Out, &k.Recv, recv, receives, k.RecvParts != nil); f != sound {
		return f, false
	}
	if k.InPlace && c.remote == nil {
		c.overlay(call)
	} else if send != unusedSide && recv != unusedSide && aliased(call, k) {
		return flawAlias, false
	}
	if k.Kind >= Reduce && call.Root != ProcNull {
		return describeOperator(call, k), false
	}
	return sound, false
}

func describeSide(blocks *coll.Blocks, b *Buffer, s side, count int, hasParts bool) flaw {
	if s == everyBlock && hasParts {
		return sound
	}
	var span engine.Span
	if s != unusedSide {
		if f := b.inspect(&span); f != sound {
			return f
		}
	}
	*blocks = coll.Blocks{View: span.View, Stride: span.Size, Limit: span.Size}
	if s == everyBlock {
		all := Buffer{Addr: b.Addr, Count: b.Count * int64(count), Type: b.Type}
		if b.Count > maxBlockCount || all.inspect(&span) != sound {
			return flawSize
		}
		blocks.View, blocks.Limit = span.View, span.Size
	}
	return sound
}

// maxBlockCount keeps a count times the number of ranks from overflowing.
const maxBlockCount = 1 << 40

// overlay points the side that is in place at the other.
func (c *Comm) overlay(call *coll.Call) {
	switch call.Kind {
	case Scatter:
		call.Out = call.In.Block(c.rank)
	case Gather, Allgather:
		call.In = call.Out.Block(c.rank)
	case ReduceScatter:
		call.In, call.InPlace = call.Out, true
		own := call.In.Block(c.rank)
		call.Out = coll.Blocks{View: call.In.View, Stride: own.Stride, Limit: own.Stride}
	default:
		call.In, call.InPlace = call.Out, call.Kind == Alltoall
	}
}

// aliased reports a collective that would overwrite its input. Like Open MPI it
// lets a single element pass, which works.
func aliased(call *coll.Call, k *Collective) bool {
	same := k.Send.Addr == k.Recv.Addr && k.Send.Addr != 0 && k.Send.Type == k.Recv.Type && call.In.Table == 0 && call.In.Limit > 0
	return same && (k.Kind == Alltoall || k.Kind == ReduceScatter || k.Kind >= Reduce && k.Recv.Count > 1)
}

// describeOperator leaves the kernel at 0 unless it is a predefined operator that fits.
func describeOperator(call *coll.Call, k *Collective) flaw {
	switch {
	case k.Op == nil:
		return flawOp
	case k.Recv.Type == nil:
		return flawType
	}
	if call.Kernel = k.Op.Kernel(k.Recv.Type); call.Kernel != 0 {
		call.Width = call.Kernel.Width()
	} else {
		call.Width = max(k.Recv.Type.Size(), 1)
	}
	return sound
}

func (c *Comm) explainCollective(f flaw, ofSend bool, k *Collective) error {
	switch {
	case f < flawComm && ofSend:
		return k.Send.explain(f, "send ")
	case f < flawComm && k.Kind == Bcast:
		return k.Recv.explain(f, "")
	case f < flawComm:
		return k.Recv.explain(f, "receive ")
	case f == flawComm && c.usable:
		return errs.New(errs.Comm, "a scan needs an intracommunicator")
	case f == flawOp:
		return errs.New(errs.Op, "the operator is null, freed or not an operator")
	case f == flawTopology:
		return errs.New(errs.Topology, "the communicator has no topology")
	case f == flawInPlace && amongNeighbours(k.Kind):
		return errs.New(errs.Buffer, "a neighbourhood collective cannot be in place")
	case f == flawInPlace:
		return errs.New(errs.Buffer, "MPI_IN_PLACE is only for intracommunicators, and where there is a root only for the root")
	case f == flawAlias:
		return errs.New(errs.Buffer, "the send and receive buffers are the same; use MPI_IN_PLACE")
	default:
		return c.explain(f, k.Root)
	}
}

// tabulate checks the parts of one side, and describes them with spans from table.
func tabulate(parts []Buffer, table []engine.Span, role string) (coll.Blocks, error) {
	if len(parts) != len(table) {
		return coll.Blocks{}, errs.New(errs.Arg, "there are %d %sparts for %d ranks", len(parts), role, len(table))
	}
	blocks := coll.Blocks{Table: sys.PtrTo(&table[0])}
	for i := range parts {
		if f := parts[i].inspect(&table[i]); f != sound {
			err := parts[i].explain(f, role)
			return blocks, errs.New(errs.ClassOf(err), "for rank %d, %v", i, err)
		}
		blocks.Stride = max(blocks.Stride, table[i].Size)
	}
	return blocks, nil
}
