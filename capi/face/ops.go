package face

import (
	"math"

	"github.com/weft/weft/internal/msg/datatype"
	"github.com/weft/weft/internal/msg/errs"
	"github.com/weft/weft/internal/msg/reduce"
)

var ops table[reduce.Op]

func predefineOps() {
	ops.handleKind = handleKind{"reduction operator", MPI_OP_NULL, errs.Op}
	for _, op := range reduce.Named() {
		ops.predefined[handleNamed(op.Name())] = op
	}
}

func opCreate(c *call, function uintptr, commutative bool) handle {
	most := int64(math.MaxInt32)
	if c.large() {
		most = math.MaxInt64
	}
	return ops.add(reduce.NewForeign(function, func(in, inout uintptr, count int64, t *datatype.Type) {
		h, done := lendHandle(t)
		defer done()
		b := callbackOf(operator)
		for done := int64(0); done < count; done += min(count-done, most) {
			// An int is the low half of its cell, on the processors that Weft runs on.
			b.cells = [2]uintptr{uintptr(min(count-done, most)), uintptr(h)}
			offset := uintptr(done * t.Extent())
			b.call(function, in+offset, inout+offset, b.cell(0), b.cell(1))
		}
	}, commutative))
}

func opCommutative(op *reduce.Op) bool { return op.Commutative() }

func opFree(v variable[reduce.Op]) {
	v.refusePredefined()
	v.free()
}
