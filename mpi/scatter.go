package mpi

import "github.com/weft/weft/internal/msg/comm"

// Scatter deals out the root's send, a block to each rank's recv. The root's recv may
// be its own block of send.
func Scatter[T any](c *Comm, send, recv []T, root int) error {
	defer c.trail().Enter().Leave()
	return finished(c.blocks(call{"Scatter", comm.Scatter, blocking}, memoryOf(recv), memoryOf(send), root))
}

// Iscatter starts a [Scatter].
func Iscatter[T any](c *Comm, send, recv []T, root int) (Request, error) {
	defer c.trail().Enter().Leave()
	return c.blocks(call{"Iscatter", comm.Scatter, nonblocking}, memoryOf(recv), memoryOf(send), root)
}

// ScatterInit returns a persistent [Scatter].
func ScatterInit[T any](c *Comm, send, recv []T, root int) (Request, error) {
	defer c.trail().Enter().Leave()
	return c.blocks(call{"ScatterInit", comm.Scatter, persistent}, memoryOf(recv), memoryOf(send), root)
}

// Scatterv is [Scatter] for blocks that vary in length or place: rank i gets send[i].
func Scatterv[T any](c *Comm, send [][]T, recv []T, root int) error {
	defer c.trail().Enter().Leave()
	return finished(varying(c, call{"Scatterv", comm.Scatter, blocking}, recv, send, root))
}

// Iscatterv starts a [Scatterv].
func Iscatterv[T any](c *Comm, send [][]T, recv []T, root int) (Request, error) {
	defer c.trail().Enter().Leave()
	return varying(c, call{"Iscatterv", comm.Scatter, nonblocking}, recv, send, root)
}

// ScattervInit returns a persistent [Scatterv].
func ScattervInit[T any](c *Comm, send [][]T, recv []T, root int) (Request, error) {
	defer c.trail().Enter().Leave()
	return varying(c, call{"ScattervInit", comm.Scatter, persistent}, recv, send, root)
}

// Alltoall copies block j of rank i's send to block i of rank j's recv. They may be
// the same slice, if they are at every rank.
func Alltoall[T any](c *Comm, send, recv []T) error {
	defer c.trail().Enter().Leave()
	return finished(c.alltoall(call{"Alltoall", comm.Alltoall, blocking}, memoryOf(send), memoryOf(recv)))
}

// Ialltoall starts an [Alltoall].
func Ialltoall[T any](c *Comm, send, recv []T) (Request, error) {
	defer c.trail().Enter().Leave()
	return c.alltoall(call{"Ialltoall", comm.Alltoall, nonblocking}, memoryOf(send), memoryOf(recv))
}

// AlltoallInit returns a persistent [Alltoall].
func AlltoallInit[T any](c *Comm, send, recv []T) (Request, error) {
	defer c.trail().Enter().Leave()
	return c.alltoall(call{"AlltoallInit", comm.Alltoall, persistent}, memoryOf(send), memoryOf(recv))
}

// Alltoallv is [Alltoall] for blocks that vary in length or place: rank i's send[j]
// goes to rank j's recv[i].
func Alltoallv[T any](c *Comm, send, recv [][]T) error {
	defer c.trail().Enter().Leave()
	return finished(alltoallv(c, call{"Alltoallv", comm.Alltoall, blocking}, send, recv))
}

// Ialltoallv starts an [Alltoallv].
func Ialltoallv[T any](c *Comm, send, recv [][]T) (Request, error) {
	defer c.trail().Enter().Leave()
	return alltoallv(c, call{"Ialltoallv", comm.Alltoall, nonblocking}, send, recv)
}

// AlltoallvInit returns a persistent [Alltoallv].
func AlltoallvInit[T any](c *Comm, send, recv [][]T) (Request, error) {
	defer c.trail().Enter().Leave()
	return alltoallv(c, call{"AlltoallvInit", comm.Alltoall, persistent}, send, recv)
}
