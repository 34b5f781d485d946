package mpi

import (
	"github.com/weft/weft/internal/msg/comm"
	"github.com/weft/weft/internal/msg/errs"
)

// Each of these collectives is two: one for the lengths, and one for the elements.

// BcastSlice is [Bcast] that returns the root's buf: itself at the root, and a new
// slice at the ranks that receive.
func BcastSlice[T any](c *Comm, buf []T, root int) ([]T, error) {
	defer c.trail().Enter().Leave()
	return bcastSlice(c, "BcastSlice", buf, root)
}

func bcastSlice[T any](c *Comm, name string, buf []T, root int) ([]T, error) {
	length, err := bcastValue(c, name, len(buf), root)
	if err != nil {
		return nil, err
	}
	if isRoot, isMember := c.roles(comm.Bcast, root); isMember && !isRoot {
		parts, err := allocate[T](c, name, []int{length})
		if err != nil {
			return nil, err
		}
		buf = parts[0]
	}
	return buf, finished(c.bcast(call{name, comm.Bcast, blocking}, memoryOf(buf), root))
}

// GatherSlice is [Gatherv] that returns every rank's send at the root, and nil elsewhere.
func GatherSlice[T any](c *Comm, send []T, root int) ([][]T, error) {
	defer c.trail().Enter().Leave()
	return gatherSlice(c, call{"GatherSlice", comm.Gather, blocking}, send, root)
}

// AllgatherSlice is [Allgatherv] that returns every rank's send.
func AllgatherSlice[T any](c *Comm, send []T) ([][]T, error) {
	defer c.trail().Enter().Leave()
	return gatherSlice(c, call{"AllgatherSlice", comm.Allgather, blocking}, send, 0)
}

func gatherSlice[T any](c *Comm, call call, send []T, root int) ([][]T, error) {
	lengths, err := gatherValue(c, call, len(send), root)
	if err != nil {
		return nil, err
	}
	parts, err := allocate[T](c, call.name, lengths)
	if err != nil {
		return nil, err
	}
	return parts, finished(varying(c, call, send, parts, root))
}

// ScatterSlice is [Scatterv] that returns, at rank i, a copy of the root's send[i].
func ScatterSlice[T any](c *Comm, send [][]T, root int) ([]T, error) {
	defer c.trail().Enter().Leave()
	call := call{"ScatterSlice", comm.Scatter, blocking}
	length, err := scatterValue(c, call.name, lengthsOf(send), root)
	if err != nil {
		return nil, err
	}
	parts, err := allocate[T](c, call.name, []int{length})
	if err != nil {
		return nil, err
	}
	return parts[0], finished(varying(c, call, parts[0], send, root))
}

// AlltoallSlice is [Alltoallv] that returns what each rank sent to this one.
func AlltoallSlice[T any](c *Comm, send [][]T) ([][]T, error) {
	defer c.trail().Enter().Leave()
	call := call{"AlltoallSlice", comm.Alltoall, blocking}
	if !c.absent() && len(send) != c.core.Peers() {
		return nil, c.fail(call.name, errs.New(errs.Count, "len(send) is %d, for %d ranks", len(send), c.core.Peers()))
	}
	lengths := make([]int, len(send))
	if _, err := c.alltoall(call, memoryOf(lengthsOf(send)), memoryOf(lengths)); err != nil {
		return nil, err
	}
	parts, err := allocate[T](c, call.name, lengths)
	if err != nil {
		return nil, err
	}
	return parts, finished(alltoallv(c, call, send, parts))
}

func lengthsOf[T any](parts [][]T) []int {
	lengths := make([]int, len(parts))
	for i, part := range parts {
		lengths[i] = len(part)
	}
	return lengths
}

// maxBytes is more than any host's memory.
const maxBytes = 1 << 46

// allocate returns slices of the given lengths, which came from other ranks.
func allocate[T any](c *Comm, name string, lengths []int) ([][]T, error) {
	var parts [][]T
	for _, length := range lengths {
		if uint(length) > maxBytes/uint(max(elementOf[T]().size, 1)) {
			return nil, c.fail(name, errs.New(errs.Count, "another rank gave the length %d; do all ranks make the same call?", length))
		}
		parts = append(parts, make([]T, length))
	}
	return parts, nil
}
