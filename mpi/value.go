package mpi

import "github.com/weft/weft/internal/msg/comm"

// BcastValue is [Bcast] that returns the root's value.
func BcastValue[T any](c *Comm, value T, root int) (T, error) {
	defer c.trail().Enter().Leave()
	return bcastValue(c, "BcastValue", value, root)
}

func bcastValue[T any](c *Comm, name string, value T, root int) (T, error) {
	pair, e := borrowPair[T]()
	pair[0] = value
	_, err := c.bcast(call{name, comm.Bcast, blocking}, partOf(pair[:1], e), root)
	value = pair[0]
	e.pairs.Put(pair)
	return value, err
}

// GatherValue is [Gather] that returns every rank's value at the root, and nil elsewhere.
func GatherValue[T any](c *Comm, value T, root int) ([]T, error) {
	defer c.trail().Enter().Leave()
	return gatherValue(c, call{"GatherValue", comm.Gather, blocking}, value, root)
}

// AllgatherValue is [Allgather] that returns every rank's value.
func AllgatherValue[T any](c *Comm, value T) ([]T, error) {
	defer c.trail().Enter().Leave()
	return gatherValue(c, call{"AllgatherValue", comm.Allgather, blocking}, value, 0)
}

func gatherValue[T any](c *Comm, call call, value T, root int) ([]T, error) {
	var all []T
	if !c.absent() {
		if isRoot, _ := c.roles(call.kind, root); isRoot {
			all = make([]T, c.core.Peers())
		}
	}
	if _, err := c.blocks(call, memoryOf([]T{value}), memoryOf(all), root); err != nil {
		return nil, err
	}
	return all, nil
}

// ScatterValue is [Scatter] that returns, at rank i, the root's values[i].
func ScatterValue[T any](c *Comm, values []T, root int) (T, error) {
	defer c.trail().Enter().Leave()
	return scatterValue(c, "ScatterValue", values, root)
}

func scatterValue[T any](c *Comm, name string, values []T, root int) (T, error) {
	own := make([]T, 1)
	_, err := c.blocks(call{name, comm.Scatter, blocking}, memoryOf(own), memoryOf(values), root)
	return own[0], err
}

// ReduceValue is [Reduce] that returns the result at the root, and the zero value elsewhere.
func ReduceValue[T any](c *Comm, value T, op Op[T], root int) (T, error) {
	defer c.trail().Enter().Leave()
	return reduceValue(c, call{"ReduceValue", comm.Reduce, blocking}, value, op, root)
}

// AllreduceValue is [Allreduce] that returns the result.
func AllreduceValue[T any](c *Comm, value T, op Op[T]) (T, error) {
	defer c.trail().Enter().Leave()
	return reduceValue(c, call{"AllreduceValue", comm.Allreduce, blocking}, value, op, 0)
}

// ScanValue is [Scan] that returns the result.
func ScanValue[T any](c *Comm, value T, op Op[T]) (T, error) {
	defer c.trail().Enter().Leave()
	return reduceValue(c, call{"ScanValue", comm.Scan, blocking}, value, op, 0)
}

// ExscanValue is [Exscan] that returns the result, which at rank 0 is the zero value.
func ExscanValue[T any](c *Comm, value T, op Op[T]) (T, error) {
	defer c.trail().Enter().Leave()
	return reduceValue(c, call{"ExscanValue", comm.Exscan, blocking}, value, op, 0)
}

func reduceValue[T any](c *Comm, call call, value T, op Op[T], root int) (T, error) {
	pair, e := borrowPair[T]()
	*pair = [2]T{value}
	_, err := c.reduction(call, partOf(pair[:1], e), partOf(pair[1:], e), op.core, root)
	value = pair[1]
	e.pairs.Put(pair)
	return value, err
}
