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

	// SendParts and RecvParts, unless nil, cut up Send and Recv in the "v" and "w" forms.
	// Ranks other than the root give NoParts, since the forms have different algorithms.
	// A ReduceScatter's RecvParts has a count for each of Comm.Size ranks.
	SendParts, RecvParts *Parts

	Staging *Staging
}

// Staging is for a nonblocking or persistent collective whose buffers are copies. Before
// runs at each start, and After at each end, both with the engine's lock held.
type Staging struct{ Before, After func() }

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

// defect is a flaw of a collective, and for one of a buffer where it is.
type defect struct {
	flaw   flaw
	ofSend bool
	ofPart bool
	part   int
}

// describe checks a collective and turns it into a call. Its table has tableSize spans. Hot.
func (c *Comm) describe(call *coll.Call, k *Collective, table []engine.Span) (d defect) {
	if k.Kind == ReduceScatter && k.RecvParts != nil {
		d = c.describeShares(call, k, table)
	} else {
		d = c.describeBlocks(call, k, table)
	}
	if d.flaw == sound && (call.Varied || c.process.strict) && c.clashes(k) {
		d.flaw = flawAlias
	}
	call.Dense = d.flaw == sound && c.dense(call)
	return d
}

func (c *Comm) describeBlocks(call *coll.Call, k *Collective, table []engine.Span) defect {
	call.Kind, call.Root, call.InPlace, call.Kernel, call.Width = k.Kind, 0, false, 0, 1
	call.Varied = !k.regular()
	if rooted(k.Kind) {
		call.Root = k.Root
	}
	send, recv := c.sides(k)
	switch {
	case !c.usable || c.remote != nil && k.Kind >= Scan:
		return defect{flaw: flawComm}
	case amongNeighbours(k.Kind) && c.topology == nil:
		return defect{flaw: flawTopology}
	case amongNeighbours(k.Kind) && k.InPlace:
		return defect{flaw: flawInPlace}
	case uint(call.Root) >= uint(c.peerCount) && (c.remote == nil || call.Root != Root && call.Root != ProcNull):
		return defect{flaw: flawRoot}
	case k.InPlace && (send == unusedSide || recv == unusedSide || c.remote != nil):
		if c.remote == nil || send != unusedSide && k.Kind != Scatter || recv != unusedSide && k.Kind == Scatter {
			return defect{flaw: flawInPlace}
		}
	case k.InPlace && k.Kind == Scatter:
		recv = unusedSide
	case k.InPlace:
		if send = unusedSide; k.Kind == ReduceScatter {
			recv = everyBlock
		}
	}
	sends, receives := c.Blocks(k.Kind)
	if d := describeSide(&call.In, &k.Send, k.SendParts, send, sends, table, 0); d.flaw != sound {
		d.ofSend = true
		return d
	}
	if d := describeSide(&call.Out, &k.Recv, k.RecvParts, recv, receives, table, sends); d.flaw != sound {
		return d
	}
	if k.InPlace && c.remote == nil {
		c.overlay(call)
	} else if send != unusedSide && recv != unusedSide && aliased(call, k) {
		return defect{flaw: flawAlias}
	}
	if k.Kind >= Reduce && call.Root != ProcNull {
		return defect{flaw: describeOperator(call, k)}
	}
	return defect{}
}

// describeSide uses the table from an index on.
func describeSide(blocks *coll.Blocks, b *Buffer, parts *Parts, s side, count int, table []engine.Span, from int) defect {
	if s == everyBlock && parts != nil {
		f, part := parts.tabulate(blocks, b, sys.Slice[engine.Span](uintptr(sys.PtrTo(sys.Index(table, from))), count))
		return defect{flaw: f, ofPart: true, part: part}
	}
	var span engine.Span
	if s != unusedSide {
		if f := b.inspect(&span); f != sound {
			return defect{flaw: f}
		}
	}
	*blocks = coll.Blocks{View: span.View, Stride: span.Size, Limit: span.Size}
	if s == everyBlock {
		all := Buffer{Addr: b.Addr, Count: b.Count * int64(count), Type: b.Type}
		if b.Count > maxBlockCount || all.inspect(&span) != sound {
			return defect{flaw: flawSize}
		}
		blocks.View, blocks.Limit = span.View, span.Size
	}
	return defect{}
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

func (c *Comm) explainCollective(d defect, k *Collective) error {
	b, parts, role := k.Recv, k.RecvParts, "receive "
	if d.ofSend {
		b, parts, role = k.Send, k.SendParts, "send "
	} else if k.Kind == Bcast {
		role = ""
	}
	switch f := d.flaw; {
	case f == flawParts:
		return errs.New(errs.Arg, "the %scounts or displacements are missing, or are not one for each rank", role)
	case f == flawShare:
		return errs.New(errs.Count, "count %d for rank %d is negative or too large", k.shareOf(d.part), d.part)
	case f < flawComm && d.ofPart:
		b = parts.at(&b, d.part)
		err := b.explain(f, role)
		return errs.New(errs.ClassOf(err), "for rank %d, %v", d.part, err)
	case f < flawComm && k.Kind == ReduceScatter && (k.RecvParts != nil || c.remote != nil):
		s, _ := c.findShares(k)
		if d.ofSend {
			return s.input.explain(f, role)
		}
		return s.output.explain(f, role)
	case f < flawComm:
		return b.explain(f, role)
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
