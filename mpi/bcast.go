package mpi

import "github.com/weft/weft/internal/msg/comm"

// Barrier returns once every rank has called it.
func (c *Comm) Barrier() error {
	defer c.trail().Enter().Leave()
	return finished(c.barrier(call{"Barrier", comm.Barrier, blocking}))
}

// Ibarrier starts a [Comm.Barrier].
func (c *Comm) Ibarrier() (Request, error) {
	defer c.trail().Enter().Leave()
	return c.barrier(call{"Ibarrier", comm.Barrier, nonblocking})
}

// BarrierInit returns a persistent [Comm.Barrier].
func (c *Comm) BarrierInit() (Request, error) {
	defer c.trail().Enter().Leave()
	return c.barrier(call{"BarrierInit", comm.Barrier, persistent})
}

// Bcast copies the root's buf to that of every other rank.
func Bcast[T any](c *Comm, buf []T, root int) error {
	defer c.trail().Enter().Leave()
	return finished(c.bcast(call{"Bcast", comm.Bcast, blocking}, memoryOf(buf), root))
}

// Ibcast starts a [Bcast].
func Ibcast[T any](c *Comm, buf []T, root int) (Request, error) {
	defer c.trail().Enter().Leave()
	return c.bcast(call{"Ibcast", comm.Bcast, nonblocking}, memoryOf(buf), root)
}

// BcastInit returns a persistent [Bcast].
func BcastInit[T any](c *Comm, buf []T, root int) (Request, error) {
	defer c.trail().Enter().Leave()
	return c.bcast(call{"BcastInit", comm.Bcast, persistent}, memoryOf(buf), root)
}
