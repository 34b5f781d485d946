package face

import (
	"cmp"
	"math"

	"github.com/weft/weft/internal/msg/comm"
	"github.com/weft/weft/internal/msg/errs"
	"github.com/weft/weft/internal/msg/reduce"
)

func reduceLocal(in, inout uintptr, count int64, t *typeObject, op *reduce.Op) error {
	if err := cmp.Or(t.buffer(in, count).Check(), t.buffer(inout, count).Check(), op.Check(t.Type)); err != nil {
		return err
	}
	if in == inout && count > 0 && process.Strict() {
		return errs.New(errs.Buffer, "inbuf and inoutbuf are the same")
	}
	op.Local(t.Type, in, inout, count)
	return nil
}

func tryReduceLocal(w *wordsReduceLocal) token {
	t, op := types.get(w.datatype), ops.get(w.op)
	switch {
	case t == nil || op == nil || !t.Committed() || !comm.Plain(w.inbuf) || !comm.Plain(w.inoutbuf) || uint64(w.count-1)|uint64(t.Size()-1) >= math.MaxInt32:
		return declined
	case t.Scalar().Format != 0 && op.Kernel(t.Type) != 0:
		op.Kernel(t.Type).Apply(w.inoutbuf, w.inbuf, w.inoutbuf, w.count*t.Size())
	case op.Function() != 0:
		callOperator(op, w.inbuf, w.inoutbuf, w.count, w.datatype)
	case !op.TryLocal(t.Type, w.inbuf, w.inoutbuf, w.count):
		return declined
	}
	return finished
}
