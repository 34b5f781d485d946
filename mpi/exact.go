package mpi

import (
	"unsafe"

	"github.com/weft/weft/internal/msg/comm"
)

// ExactSum returns the sum of every rank's values, rounded once. Its bits depend on
// neither the values' order nor how they are divided among however many ranks. Ranks
// may give different numbers of them. It is collective.
func ExactSum[T ~float32 | ~float64](c *Comm, values []T) (T, error) {
	defer c.trail().Enter().Leave()
	if c.absent() {
		return 0, c.fail("ExactSum", errNilComm)
	}
	sum, err := comm.ExactSum(c.core, values)
	switch {
	case err != nil:
		return 0, c.fail("ExactSum", err)
	case unsafe.Sizeof(T(0)) == 4:
		return T(sum.Float32()), nil
	}
	return T(sum.Float64()), nil
}
