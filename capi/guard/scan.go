package guard

import (
	"strings"

	"golang.org/x/arch/x86/x86asm"
)

// body is what one function's instructions can do.
type body struct {
	program  *Program
	function *function

	frame  int64 // all that it ever takes from the stack pointer
	calls  []call
	faults []fault

	checksStack bool                  // it compares with the goroutine's stack guard
	addresses   map[x86asm.Reg]uint64 // the last constant address put in each register
}

type call struct {
	at     uint64
	target *function
}

type fault struct {
	at   uint64
	what string
}

// stackGuard is g.stackguard0, as a prologue names it.
var stackGuard = x86asm.Mem{Base: x86asm.R14, Disp: 16}

func (b *body) fault(at uint64, what string) { b.faults = append(b.faults, fault{at, what}) }

// scan reads every instruction of a function, reachable or not.
func (p *Program) scan(f *function) *body {
	b := &body{program: p, function: f, addresses: map[x86asm.Reg]uint64{}}
	for at := f.start; f.holds(at); {
		inst, err := x86asm.Decode(f.code[at-f.start:], 64)
		if err != nil || inst.Op == 0 {
			b.fault(at, "has an instruction that cannot be decoded")
			break
		}
		b.follow(at, inst)
		b.measure(at, inst)
		at += uint64(inst.Len)
	}
	return b
}

// follow notes where an instruction can send control.
func (b *body) follow(at uint64, inst x86asm.Inst) {
	next := at + uint64(inst.Len)
	memory, _ := inst.Args[1].(x86asm.Mem)
	switch first := inst.Args[0].(type) {
	case x86asm.Rel:
		if to := next + uint64(first); inst.Op == x86asm.CALL || !b.function.holds(to) {
			b.leave(at, b.program.functionAt(to))
		}
		return
	case x86asm.Reg:
		if inst.Op == x86asm.LEA && memory.Base == x86asm.RIP {
			b.addresses[first] = next + uint64(int32(memory.Disp))
		}
	}
	switch inst.Op {
	case x86asm.CMP:
		b.checksStack = b.checksStack || memory == stackGuard
	case x86asm.CALL:
		b.fault(at, "makes an indirect call")
	case x86asm.JMP:
		if !b.switches(inst) {
			b.fault(at, "makes an indirect jump")
		}
	}
}

func (b *body) leave(at uint64, target *function) {
	switch {
	case target == nil:
		b.fault(at, "leaves for code that is in no function")
	case b.checksStack && strings.HasPrefix(target.name, "runtime.morestack"):
		// The prologue's one such call is dead while the chain fits the reserve.
		b.checksStack = false
	default:
		b.calls = append(b.calls, call{at, target})
	}
}

// switches reports whether a jump goes through a table of the function's own labels.
func (b *body) switches(jump x86asm.Inst) bool {
	table, ok := jump.Args[0].(x86asm.Mem)
	return ok && table.Scale == 8 && table.Disp == 0 && b.function.holds(b.program.pointers[b.addresses[table.Base]])
}

// measure notes what an instruction takes from the stack.
func (b *body) measure(at uint64, inst x86asm.Inst) {
	if inst.Op == x86asm.PUSH || inst.Op == x86asm.PUSHFQ {
		b.frame += 8
		return
	}
	if inst.Args[0] != x86asm.RSP || inst.Op == x86asm.CMP {
		return
	}
	amount, constant := inst.Args[1].(x86asm.Imm)
	switch {
	case constant && inst.Op == x86asm.SUB:
		b.frame += max(int64(amount), 0)
	case constant && inst.Op == x86asm.ADD:
		b.frame += max(-int64(amount), 0)
	default:
		b.fault(at, "moves the stack pointer by an unknown amount")
	}
}
