package face

import (
	"unsafe"

	"github.com/weft/weft/internal/msg/comm"
	"github.com/weft/weft/internal/msg/reduce"
	"github.com/weft/weft/internal/sys"
)

// smallOperand is the most that a twin gives to the program's operator. Beside more, the full
// path costs little.
const smallOperand = 512

// tryOperate takes a collective that needs the program's operator as far as it can. The twin runs on
// the thread's own stack and the runtime takes the thread to be in C, so it may call C as C would. Hot.
func tryOperate(m *communicator, op *reduce.Op, t *typeObject, datatype handle) token {
	if m.OperandSize() > smallOperand || !reduce.Packs(t.Type) {
		return comm.Unfinished
	}
	var space [smallOperand + sys.CacheLine]byte
	spare := (uintptr(unsafe.Pointer(&space)) + sys.CacheLine - 1) &^ (sys.CacheLine - 1)
	answer := comm.Operate
	for ; answer == comm.Operate; answer = m.TryResume() {
		if dst, a, b, bytes := m.Operands(); bytes > 0 {
			sys.Copy(spare, b, bytes)
			callOperator(op, a, spare, sys.Divide(bytes, t.Size()), datatype)
			sys.Copy(dst, spare, bytes)
		}
	}
	return answer
}

// callOperator calls the program's operator from a twin, with a count that an int can hold. Hot.
func callOperator(op *reduce.Op, in, inout uintptr, count int64, datatype handle) {
	var call callback
	call.signature, call.cells[0], call.cells[1] = operator, uintptr(count), uintptr(datatype)
	call.words[0], call.words[1] = in, inout
	call.words[2], call.words[3] = uintptr(unsafe.Pointer(&call.cells[0])), uintptr(unsafe.Pointer(&call.cells[1]))
	sys.CallC(0, front.callBack, op.Function(), uintptr(unsafe.Pointer(&call)), 0, 0)
}
