package mpi

import (
	"github.com/weft/weft/internal/msg/comm"
	"github.com/weft/weft/internal/msg/errs"
)

// A PartitionedSend is a persistent send whose buffer is filled in equal parts, often
// by a goroutine each. After [Request.Start], each part leaves as soon as it is ready,
// and the request completes once all have.
type PartitionedSend struct {
	Request
	fixed Request // a copy that never changes, for other goroutines to read
}

// A PartitionedRecv is the persistent receive of a [PartitionedSend].
type PartitionedRecv struct {
	Request
	fixed Request
}

// PsendInit returns an inactive send of buf in a number of partitions. It matches a
// [PrecvInit] and nothing else, once and for all, in the order of those calls.
func PsendInit[T any](c *Comm, buf []T, partitions, dest, tag int) (*PartitionedSend, error) {
	defer c.trail().Enter().Leave()
	var id comm.Request
	part, err := c.partition(memoryOf(buf), partitions)
	if err == nil {
		id, err = c.core.PsendInit(part.buffer(), partitions, dest, tag)
	}
	r, err := c.started("PsendInit", 0, id, err)
	if err != nil {
		return nil, err
	}
	return &PartitionedSend{r, r}, nil
}

// PrecvInit returns an inactive receive of what a [PsendInit] sends. The two may have
// different numbers of partitions. The source and tag cannot be wildcards.
func PrecvInit[T any](c *Comm, buf []T, partitions, source, tag int) (*PartitionedRecv, error) {
	defer c.trail().Enter().Leave()
	var id comm.Request
	part, err := c.partition(memoryOf(buf), partitions)
	if err == nil {
		id, err = c.core.PrecvInit(part.buffer(), partitions, source, tag)
	}
	r, err := c.started("PrecvInit", part.number, id, err)
	if err != nil {
		return nil, err
	}
	return &PartitionedRecv{r, r}, nil
}

// partition returns the first of a buffer's partitions.
func (c *Comm) partition(m memory, partitions int) (memory, error) {
	if partitions < 1 || m.count%partitions != 0 {
		return m, errs.New(errs.Count, "len(buf) is %d, which does not divide into %d partitions", m.count, partitions)
	}
	m.count /= partitions
	return m, c.admit(m.element)
}

// Ready says that partitions have been filled, and will not be written again until
// the request has completed. Any goroutine may call it, also while another waits.
func (s *PartitionedSend) Ready(partitions ...int) error {
	defer s.fixed.comm.trail().Enter().Leave()
	return s.fixed.control("Ready", func(p *comm.Process, id comm.Request) error { return p.Pready(id, partitions...) })
}

// Arrived reports whether a partition can be read. Any goroutine may call it, also
// while another waits.
func (r *PartitionedRecv) Arrived(partition int) (arrived bool, err error) {
	defer r.fixed.comm.trail().Enter().Leave()
	err = r.fixed.control("Arrived", func(p *comm.Process, id comm.Request) (err error) {
		arrived, err = p.Parrived(id, partition)
		return err
	})
	return arrived, err
}

// Go runs work in a new goroutine, and returns a request that completes with its
// error. So [WaitAny] can wait for messages and for other work together. It is the
// standard's generalized request.
func (c *Comm) Go(work func() error) (Request, error) {
	if c.absent() {
		return Request{}, c.fail("Go", errNilComm)
	}
	operation, id, err := c.core.StartGeneralized()
	if err == nil {
		go func() {
			result := errs.New(errs.Other, "the work ended its goroutine without returning")
			defer func() { _ = operation.Complete(result) }() // it fails only a second time
			result = work()
		}()
	}
	return c.started("Go", 0, id, err)
}
