package face

import (
	"cmp"

	"github.com/weft/weft/internal/msg/comm"
	"github.com/weft/weft/internal/msg/datatype"
	"github.com/weft/weft/internal/msg/errs"
	"github.com/weft/weft/internal/msg/exact"
	"github.com/weft/weft/internal/msg/reduce"
	"github.com/weft/weft/internal/sys"
)

func exactSum(values uintptr, count int64, t *typeObject, sum uintptr, m *communicator) error {
	if err := cmp.Or(t.buffer(values, count).Check(), t.buffer(sum, 1).Check()); err != nil {
		return err
	}
	like := func(other *datatype.Type) bool {
		return t.Size() == other.Size() && t.Predefined() && reduce.Sum.Kernel(t.Type) == reduce.Sum.Kernel(other)
	}
	switch {
	case like(datatype.Float32):
		return sumInto(m, values, count, sum, (*exact.Sum).Float32)
	case like(datatype.Float64):
		return sumInto(m, values, count, sum, (*exact.Sum).Float64)
	}
	return errs.New(errs.Type, "an exact sum is of floats or doubles, not of %v", t.Type)
}

func sumInto[T exact.Float](m *communicator, values uintptr, count int64, sum uintptr, round func(*exact.Sum) T) error {
	var list []T
	if count > 0 {
		list = sys.Slice[T](values, int(count))
	}
	all, err := comm.ExactSum(m.Comm, list)
	if err == nil {
		*sys.At[T](sum) = round(all)
	}
	return err
}
