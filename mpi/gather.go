package mpi

import "github.com/weft/weft/internal/msg/comm"

// Gather joins every rank's send, in rank order, in the root's recv. The root's send
// may be its own block of recv.
func Gather[T any](c *Comm, send, recv []T, root int) error {
	defer c.trail().Enter().Leave()
	return finished(c.blocks(call{"Gather", comm.Gather, blocking}, memoryOf(send), memoryOf(recv), root))
}

// Igather starts a [Gather].
func Igather[T any](c *Comm, send, recv []T, root int) (Request, error) {
	defer c.trail().Enter().Leave()
	return c.blocks(call{"Igather", comm.Gather, nonblocking}, memoryOf(send), memoryOf(recv), root)
}

// GatherInit returns a persistent [Gather].
func GatherInit[T any](c *Comm, send, recv []T, root int) (Request, error) {
	defer c.trail().Enter().Leave()
	return c.blocks(call{"GatherInit", comm.Gather, persistent}, memoryOf(send), memoryOf(recv), root)
}

// Gatherv is [Gather] for blocks that vary in length or place: rank i's goes to recv[i].
func Gatherv[T any](c *Comm, send []T, recv [][]T, root int) error {
	defer c.trail().Enter().Leave()
	return finished(varying(c, call{"Gatherv", comm.Gather, blocking}, send, recv, root))
}

// Igatherv starts a [Gatherv].
func Igatherv[T any](c *Comm, send []T, recv [][]T, root int) (Request, error) {
	defer c.trail().Enter().Leave()
	return varying(c, call{"Igatherv", comm.Gather, nonblocking}, send, recv, root)
}

// GathervInit returns a persistent [Gatherv].
func GathervInit[T any](c *Comm, send []T, recv [][]T, root int) (Request, error) {
	defer c.trail().Enter().Leave()
	return varying(c, call{"GathervInit", comm.Gather, persistent}, send, recv, root)
}

// Allgather is [Gather] to every rank.
func Allgather[T any](c *Comm, send, recv []T) error {
	defer c.trail().Enter().Leave()
	return finished(c.blocks(call{"Allgather", comm.Allgather, blocking}, memoryOf(send), memoryOf(recv), 0))
}

// Iallgather starts an [Allgather].
func Iallgather[T any](c *Comm, send, recv []T) (Request, error) {
	defer c.trail().Enter().Leave()
	return c.blocks(call{"Iallgather", comm.Allgather, nonblocking}, memoryOf(send), memoryOf(recv), 0)
}

// AllgatherInit returns a persistent [Allgather].
func AllgatherInit[T any](c *Comm, send, recv []T) (Request, error) {
	defer c.trail().Enter().Leave()
	return c.blocks(call{"AllgatherInit", comm.Allgather, persistent}, memoryOf(send), memoryOf(recv), 0)
}

// Allgatherv is [Gatherv] to every rank.
func Allgatherv[T any](c *Comm, send []T, recv [][]T) error {
	defer c.trail().Enter().Leave()
	return finished(varying(c, call{"Allgatherv", comm.Allgather, blocking}, send, recv, 0))
}

// Iallgatherv starts an [Allgatherv].
func Iallgatherv[T any](c *Comm, send []T, recv [][]T) (Request, error) {
	defer c.trail().Enter().Leave()
	return varying(c, call{"Iallgatherv", comm.Allgather, nonblocking}, send, recv, 0)
}

// AllgathervInit returns a persistent [Allgatherv].
func AllgathervInit[T any](c *Comm, send []T, recv [][]T) (Request, error) {
	defer c.trail().Enter().Leave()
	return varying(c, call{"AllgathervInit", comm.Allgather, persistent}, send, recv, 0)
}
