package mpi

import "github.com/weft/weft/internal/msg/comm"

// Reduce sets each element of the root's recv to op over that element of every
// rank's send. They may be the same slice.
func Reduce[T any](c *Comm, send, recv []T, op Op[T], root int) error {
	defer c.trail().Enter().Leave()
	return finished(c.reduction(call{"Reduce", comm.Reduce, blocking}, memoryOf(send), memoryOf(recv), op.core, root))
}

// Ireduce starts a [Reduce].
func Ireduce[T any](c *Comm, send, recv []T, op Op[T], root int) (Request, error) {
	defer c.trail().Enter().Leave()
	return c.reduction(call{"Ireduce", comm.Reduce, nonblocking}, memoryOf(send), memoryOf(recv), op.core, root)
}

// ReduceInit returns a persistent [Reduce].
func ReduceInit[T any](c *Comm, send, recv []T, op Op[T], root int) (Request, error) {
	defer c.trail().Enter().Leave()
	return c.reduction(call{"ReduceInit", comm.Reduce, persistent}, memoryOf(send), memoryOf(recv), op.core, root)
}

// Allreduce is [Reduce] to every rank.
func Allreduce[T any](c *Comm, send, recv []T, op Op[T]) error {
	defer c.trail().Enter().Leave()
	return finished(c.reduction(call{"Allreduce", comm.Allreduce, blocking}, memoryOf(send), memoryOf(recv), op.core, 0))
}

// Iallreduce starts an [Allreduce].
func Iallreduce[T any](c *Comm, send, recv []T, op Op[T]) (Request, error) {
	defer c.trail().Enter().Leave()
	return c.reduction(call{"Iallreduce", comm.Allreduce, nonblocking}, memoryOf(send), memoryOf(recv), op.core, 0)
}

// AllreduceInit returns a persistent [Allreduce].
func AllreduceInit[T any](c *Comm, send, recv []T, op Op[T]) (Request, error) {
	defer c.trail().Enter().Leave()
	return c.reduction(call{"AllreduceInit", comm.Allreduce, persistent}, memoryOf(send), memoryOf(recv), op.core, 0)
}

// Scan is [Reduce] to each rank, over the ranks up to and including itself.
func Scan[T any](c *Comm, send, recv []T, op Op[T]) error {
	defer c.trail().Enter().Leave()
	return finished(c.reduction(call{"Scan", comm.Scan, blocking}, memoryOf(send), memoryOf(recv), op.core, 0))
}

// Iscan starts a [Scan].
func Iscan[T any](c *Comm, send, recv []T, op Op[T]) (Request, error) {
	defer c.trail().Enter().Leave()
	return c.reduction(call{"Iscan", comm.Scan, nonblocking}, memoryOf(send), memoryOf(recv), op.core, 0)
}

// ScanInit returns a persistent [Scan].
func ScanInit[T any](c *Comm, send, recv []T, op Op[T]) (Request, error) {
	defer c.trail().Enter().Leave()
	return c.reduction(call{"ScanInit", comm.Scan, persistent}, memoryOf(send), memoryOf(recv), op.core, 0)
}

// Exscan is [Reduce] to each rank, over the ranks before it. Rank 0's recv stays as it is.
func Exscan[T any](c *Comm, send, recv []T, op Op[T]) error {
	defer c.trail().Enter().Leave()
	return finished(c.reduction(call{"Exscan", comm.Exscan, blocking}, memoryOf(send), memoryOf(recv), op.core, 0))
}

// Iexscan starts an [Exscan].
func Iexscan[T any](c *Comm, send, recv []T, op Op[T]) (Request, error) {
	defer c.trail().Enter().Leave()
	return c.reduction(call{"Iexscan", comm.Exscan, nonblocking}, memoryOf(send), memoryOf(recv), op.core, 0)
}

// ExscanInit returns a persistent [Exscan].
func ExscanInit[T any](c *Comm, send, recv []T, op Op[T]) (Request, error) {
	defer c.trail().Enter().Leave()
	return c.reduction(call{"ExscanInit", comm.Exscan, persistent}, memoryOf(send), memoryOf(recv), op.core, 0)
}

// ReduceScatter is [Reduce] and then [Scatter] of the result: MPI_Reduce_scatter_block.
// The start of send may serve as recv, if it does at every rank.
func ReduceScatter[T any](c *Comm, send, recv []T, op Op[T]) error {
	defer c.trail().Enter().Leave()
	return finished(c.reduceScatter(call{"ReduceScatter", comm.ReduceScatter, blocking}, memoryOf(send), memoryOf(recv), op.core, false, nil))
}

// IreduceScatter starts a [ReduceScatter].
func IreduceScatter[T any](c *Comm, send, recv []T, op Op[T]) (Request, error) {
	defer c.trail().Enter().Leave()
	return c.reduceScatter(call{"IreduceScatter", comm.ReduceScatter, nonblocking}, memoryOf(send), memoryOf(recv), op.core, false, nil)
}

// ReduceScatterInit returns a persistent [ReduceScatter].
func ReduceScatterInit[T any](c *Comm, send, recv []T, op Op[T]) (Request, error) {
	defer c.trail().Enter().Leave()
	return c.reduceScatter(call{"ReduceScatterInit", comm.ReduceScatter, persistent}, memoryOf(send), memoryOf(recv), op.core, false, nil)
}

// ReduceScatterv is [ReduceScatter] in which rank i gets counts[i] elements: MPI_Reduce_scatter.
func ReduceScatterv[T any](c *Comm, send, recv []T, counts []int, op Op[T]) error {
	defer c.trail().Enter().Leave()
	return finished(c.reduceScatter(call{"ReduceScatterv", comm.ReduceScatter, blocking}, memoryOf(send), memoryOf(recv), op.core, true, counts))
}

// IreduceScatterv starts a [ReduceScatterv].
func IreduceScatterv[T any](c *Comm, send, recv []T, counts []int, op Op[T]) (Request, error) {
	defer c.trail().Enter().Leave()
	return c.reduceScatter(call{"IreduceScatterv", comm.ReduceScatter, nonblocking}, memoryOf(send), memoryOf(recv), op.core, true, counts)
}

// ReduceScattervInit returns a persistent [ReduceScatterv].
func ReduceScattervInit[T any](c *Comm, send, recv []T, counts []int, op Op[T]) (Request, error) {
	defer c.trail().Enter().Leave()
	return c.reduceScatter(call{"ReduceScattervInit", comm.ReduceScatter, persistent}, memoryOf(send), memoryOf(recv), op.core, true, counts)
}
