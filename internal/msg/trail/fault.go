package trail

import (
	"encoding/binary"
	"sync/atomic"
	"time"
)

// Fault is the state of a C program's thread as a fatal signal reached it. Its mirror is
// in capi/front/trail.h.
type Fault struct {
	state                uint32
	Signal, Code, Sender int32 // as in siginfo_t
	Thread               int32
	InCore               int32 // the registers are those with which the thread entered the core
	Address              uint64
	Time                 time.Duration // on the monotonic clock; the latest there is if the signal is sure to kill
	PC                   uint64
	Registers            [32]uint64 // numbered as in DWARF
	// Copies of the two ends of the stack: the innermost megabyte, and the outermost sixteen.
	Pieces [2]struct{ Start, Bytes, At uint64 }
}

const faultComplete = 2

// Fault returns the fault that the program has not recovered from, if there is one.
func (t *Trail) Fault() (f Fault, ok bool) {
	return t.fault, atomic.LoadUint32(&t.fault.state) == faultComplete
}

// StackWord reads the copy of a fault's stack.
func (t *Trail) StackWord(f *Fault, address uint64) (word uint64, ok bool) {
	stack := t.part(stackAt, stackRoom, stackRoom)
	for _, p := range f.Pieces {
		if at := p.At + address - p.Start; address-p.Start < p.Bytes && at < uint64(max(len(stack)-8, 0)) {
			return binary.NativeEndian.Uint64(stack[at:]), true
		}
	}
	return 0, false
}
