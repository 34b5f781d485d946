package face

import (
	"cmp"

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
	const firstPage = 4096
	t, op := types.get(w.datatype), ops.get(w.op)
	if t == nil || op == nil || !t.Committed() || min(w.inbuf, w.inoutbuf) < firstPage || uint64(w.count|t.Size()) >= 1<<31 ||
		!op.TryLocal(t.Type, w.inbuf, w.inoutbuf, w.count) {
		return declined
	}
	return finished
}
