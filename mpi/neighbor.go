package mpi

import (
	"slices"

	"github.com/weft/weft/internal/msg/comm"
	"github.com/weft/weft/internal/msg/errs"
)

// NeighborAllgather gives send to each of the caller's destinations, and joins what
// its sources give in recv; see [Comm.Neighbors]. A block from [ProcNull] stays as it is.
func NeighborAllgather[T any](c *Comm, send, recv []T) error {
	defer c.trail().Enter().Leave()
	return finished(c.neighbors(call{"NeighborAllgather", comm.NeighborAllgather, blocking}, memoryOf(send), memoryOf(recv)))
}

// IneighborAllgather starts a [NeighborAllgather].
func IneighborAllgather[T any](c *Comm, send, recv []T) (Request, error) {
	defer c.trail().Enter().Leave()
	return c.neighbors(call{"IneighborAllgather", comm.NeighborAllgather, nonblocking}, memoryOf(send), memoryOf(recv))
}

// NeighborAllgatherInit returns a persistent [NeighborAllgather].
func NeighborAllgatherInit[T any](c *Comm, send, recv []T) (Request, error) {
	defer c.trail().Enter().Leave()
	return c.neighbors(call{"NeighborAllgatherInit", comm.NeighborAllgather, persistent}, memoryOf(send), memoryOf(recv))
}

// NeighborAllgatherv is [NeighborAllgather] with a slice for each source.
func NeighborAllgatherv[T any](c *Comm, send []T, recv [][]T) error {
	defer c.trail().Enter().Leave()
	return finished(neighborsv(c, call{"NeighborAllgatherv", comm.NeighborAllgather, blocking}, send, nil, recv))
}

// IneighborAllgatherv starts a [NeighborAllgatherv].
func IneighborAllgatherv[T any](c *Comm, send []T, recv [][]T) (Request, error) {
	defer c.trail().Enter().Leave()
	return neighborsv(c, call{"IneighborAllgatherv", comm.NeighborAllgather, nonblocking}, send, nil, recv)
}

// NeighborAllgathervInit returns a persistent [NeighborAllgatherv].
func NeighborAllgathervInit[T any](c *Comm, send []T, recv [][]T) (Request, error) {
	defer c.trail().Enter().Leave()
	return neighborsv(c, call{"NeighborAllgathervInit", comm.NeighborAllgather, persistent}, send, nil, recv)
}

// NeighborAlltoall is [NeighborAllgather] where send has a block for each destination.
// On a grid, what a rank sends ahead arrives as the block from behind.
func NeighborAlltoall[T any](c *Comm, send, recv []T) error {
	defer c.trail().Enter().Leave()
	return finished(c.neighbors(call{"NeighborAlltoall", comm.NeighborAlltoall, blocking}, memoryOf(send), memoryOf(recv)))
}

// IneighborAlltoall starts a [NeighborAlltoall].
func IneighborAlltoall[T any](c *Comm, send, recv []T) (Request, error) {
	defer c.trail().Enter().Leave()
	return c.neighbors(call{"IneighborAlltoall", comm.NeighborAlltoall, nonblocking}, memoryOf(send), memoryOf(recv))
}

// NeighborAlltoallInit returns a persistent [NeighborAlltoall].
func NeighborAlltoallInit[T any](c *Comm, send, recv []T) (Request, error) {
	defer c.trail().Enter().Leave()
	return c.neighbors(call{"NeighborAlltoallInit", comm.NeighborAlltoall, persistent}, memoryOf(send), memoryOf(recv))
}

// NeighborAlltoallv is [NeighborAlltoall] with a slice for each destination and each
// source. They may be parts of one array, such as its edges and its halo.
func NeighborAlltoallv[T any](c *Comm, send, recv [][]T) error {
	defer c.trail().Enter().Leave()
	return finished(neighborsv(c, call{"NeighborAlltoallv", comm.NeighborAlltoall, blocking}, nil, send, recv))
}

// IneighborAlltoallv starts a [NeighborAlltoallv].
func IneighborAlltoallv[T any](c *Comm, send, recv [][]T) (Request, error) {
	defer c.trail().Enter().Leave()
	return neighborsv(c, call{"IneighborAlltoallv", comm.NeighborAlltoall, nonblocking}, nil, send, recv)
}

// NeighborAlltoallvInit returns a persistent [NeighborAlltoallv].
func NeighborAlltoallvInit[T any](c *Comm, send, recv [][]T) (Request, error) {
	defer c.trail().Enter().Leave()
	return neighborsv(c, call{"NeighborAlltoallvInit", comm.NeighborAlltoall, persistent}, nil, send, recv)
}

// NeighborAlltoallSlice is [NeighborAlltoallv] that returns what each source sent.
func NeighborAlltoallSlice[T any](c *Comm, send [][]T) ([][]T, error) {
	defer c.trail().Enter().Leave()
	call := call{"NeighborAlltoallSlice", comm.NeighborAlltoall, blocking}
	_, sources, err := c.degrees(elementOf[T]())
	if err != nil {
		return nil, c.fail(call.name, err)
	}
	lengths := make([]int, sources)
	if _, err := neighborsv(c, call, nil, singles(lengthsOf(send)), singles(lengths)); err != nil {
		return nil, err
	}
	parts, err := allocate[T](c, call.name, lengths)
	if err != nil {
		return nil, err
	}
	return parts, finished(neighborsv(c, call, nil, send, parts))
}

func singles(values []int) [][]int { return slices.Collect(slices.Chunk(values, 1)) }

// degrees admits a neighbourhood collective, and counts the caller's edges.
func (c *Comm) degrees(e *element) (destinations, sources int, err error) {
	if err := c.admit(e); err != nil {
		return 0, 0, err
	}
	if c.Topology() == NoTopology {
		return 0, 0, errs.New(errs.Topology, "the communicator has no topology")
	}
	destinations, sources = c.core.Blocks(comm.NeighborAlltoall)
	return destinations, sources, nil
}

func (c *Comm) neighbors(call call, send, recv memory) (Request, error) {
	destinations, sources, err := c.degrees(send.element)
	if call.kind == comm.NeighborAllgather {
		destinations = 1
	}
	sent, room := send.count/max(destinations, 1), recv.count/max(sources, 1)
	switch {
	case err != nil:
	case send.count != sent*destinations || recv.count != room*sources:
		err = errs.New(errs.Count, "len(send) is %d and len(recv) %d, which do not divide into %d and %d blocks", send.count, recv.count, destinations, sources)
	case send.overlaps(recv):
		err = errOverlap
	}
	send.count, recv.count = sent, room
	return c.launch(call, &comm.Collective{Send: send.buffer(), Recv: recv.buffer()}, err)
}

// neighborsv sends same in an allgather, and otherwise each.
func neighborsv[T any](c *Comm, call call, same []T, each, recv [][]T) (Request, error) {
	e := elementOf[T]()
	list := partLists.Get().(*partList)
	defer list.release()
	k := comm.Collective{Send: partOf(same, e).buffer()}
	destinations, sources, err := c.degrees(e)
	if err == nil && call.kind == comm.NeighborAlltoall {
		k.SendParts, err = addParts(list, "send", each, destinations, e)
	}
	if err == nil {
		k.RecvParts, err = addParts(list, "recv", recv, sources, e)
	}
	return c.launch(call, &k, err)
}
