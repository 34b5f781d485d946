package symbols

import (
	"runtime"
	"sort"

	"github.com/weft/weft/internal/msg/trail"
)

const (
	registerCount = 32
	onARM         = runtime.GOARCH == "arm64"
	addressMask   = 1<<48 - 1 // above it, arm64 may sign a return address
)

// StackPointer and FramePointer are those registers' numbers in DWARF.
var StackPointer, FramePointer = func() (int, int) {
	if onARM {
		return 31, 29
	}
	return 7, 6
}()

const linkRegister = 30 // of arm64

// Cursor is a frame of a stack that is being unwound.
type Cursor struct {
	PC        uint64
	Registers [registerCount]uint64 // numbered as in DWARF
	Returns   bool                  // PC is a return address, and not an interrupted instruction's
}

// Instruction returns an address in the instruction that the frame is at.
func (c *Cursor) Instruction() uint64 {
	if c.Returns {
		return c.PC - 1
	}
	return c.PC
}

// Unwinder steps through the stacks of one process.
type Unwinder struct {
	Table    *Table
	Mappings trail.Mappings
	Word     func(address uint64) (word uint64, ok bool) // reads its memory

	known map[uint64]*recipe
}

// recipe is how to leave one instruction's frame.
type recipe struct {
	rules
	*common
	inGo bool
}

func (u *Unwinder) recipe(address uint64) *recipe {
	found, ok := u.known[address]
	if ok {
		return found
	} else if u.known == nil {
		u.known = map[uint64]*recipe{}
	}
	u.Table.mu.Lock()
	defer u.Table.mu.Unlock()
	if m := u.Mappings.Find(address); m.IsCode() {
		if o := u.Table.open(identity{m.Path, m.Inode}); o != nil {
			found = o.recipe(o.address(address - m.Start + m.Offset))
		}
	}
	u.known[address] = found
	return found
}

func (o *object) recipe(address uint64) *recipe {
	all := o.rules()
	i := sort.Search(len(all), func(i int) bool { return all[i].start > address }) - 1
	if i < 0 || address >= all[i].end {
		return nil
	}
	rules, ok := all[i].rulesAt(address)
	if !ok || all[i].common.returnColumn >= registerCount {
		return nil
	}
	return &recipe{rules, all[i].common, !all[i].common.augmented && o.file.Section(".gopclntab") != nil}
}

// Step moves to the caller's frame, and reports whether there is one.
func (u *Unwinder) Step(c *Cursor) bool {
	var ok bool
	next := *c
	next.Returns = true
	switch r := u.recipe(c.Instruction()); {
	case r != nil:
		ok = u.follow(r, c, &next)
	case !c.Returns && !u.Mappings.Find(c.PC).IsCode():
		ok = u.undoCall(&next)
	default:
		ok = u.followFramePointer(&next)
	}
	next.PC &= addressMask
	// Stacks grow down, but a signal may have had a stack of its own.
	before, after := c.Registers[StackPointer], next.Registers[StackPointer]
	if !ok || next.Returns && (after < before || after == before && c.Returns || !u.Mappings.Find(next.PC-1).IsCode()) {
		return false
	}
	*c = next
	return true
}

// undoCall returns from a call through a bad pointer, which has run no instruction.
func (u *Unwinder) undoCall(c *Cursor) (ok bool) {
	if onARM {
		c.PC = c.Registers[linkRegister]
		return true
	}
	c.PC, ok = u.Word(c.Registers[StackPointer])
	c.Registers[StackPointer] += 8
	return ok
}

// followFramePointer is for code without descriptions, such as the vDSO's or a JIT's.
func (u *Unwinder) followFramePointer(c *Cursor) (ok bool) {
	frame := c.Registers[FramePointer]
	c.Registers[StackPointer] = frame + 16
	c.Registers[FramePointer], _ = u.Word(frame)
	c.PC, ok = u.Word(frame + 8)
	return ok
}

func (u *Unwinder) follow(r *recipe, c, next *Cursor) bool {
	if !onARM {
		c.Registers[16] = c.PC // expressions may ask for it
	}
	frame, ok := u.value(&r.frame, c, 0)
	if !ok {
		return false
	}
	next.Registers[StackPointer] = frame
	for i := range r.registers {
		if rule := &r.registers[i]; rule.how != unchanged {
			if next.Registers[i], ok = u.value(rule, c, frame); !ok && i == int(r.returnColumn) {
				return false
			}
		}
	}
	// Go does not describe how it saves the frame pointer, which C further up may need.
	if saved := c.Registers[FramePointer]; r.inGo && saved == frame-16 {
		next.Registers[FramePointer], _ = u.Word(saved)
	}
	next.PC, next.Returns = next.Registers[r.returnColumn], !r.signal
	return true
}

func (u *Unwinder) value(r *rule, c *Cursor, frame uint64) (value uint64, ok bool) {
	switch r.how {
	case savedAt:
		return u.Word(frame + uint64(r.offset))
	case valueAt:
		return frame + uint64(r.offset), true
	case inRegister:
		return c.Registers[r.register%registerCount] + uint64(r.offset), r.register < registerCount
	case valueOf:
		return u.evaluate(r.expression, c, frame)
	case savedAtValue:
		if address, ok := u.evaluate(r.expression, c, frame); ok {
			return u.Word(address)
		}
	}
	return 0, false
}

// evaluate knows the DW_OP operations of signal frames, realigned stacks and linkage tables.
func (u *Unwinder) evaluate(expression []byte, c *Cursor, frame uint64) (uint64, bool) {
	r, stack := reader{data: expression}, []uint64{frame}
	for len(r.data) > 0 {
		top := &stack[len(stack)-1]
		switch op := r.fixed(1); {
		case op >= 0x30 && op < 0x50:
			stack = append(stack, op-0x30)
		case op >= 0x70 && op < 0x70+registerCount:
			stack = append(stack, c.Registers[op-0x70]+uint64(r.sleb()))
		case op == 0x23:
			*top += r.uleb()
		case op == 0x06:
			word, ok := u.Word(*top)
			*top, r.bad = word, r.bad || !ok
		case operators[op] != nil && len(stack) > 1:
			stack = stack[:len(stack)-1]
			stack[len(stack)-1] = operators[op](stack[len(stack)-1], *top)
		default:
			return 0, false
		}
	}
	return stack[len(stack)-1], !r.bad
}

var operators = [256]func(a, b uint64) uint64{
	0x1a: func(a, b uint64) uint64 { return a & b },
	0x1c: func(a, b uint64) uint64 { return a - b },
	0x22: func(a, b uint64) uint64 { return a + b },
	0x24: func(a, b uint64) uint64 { return a << b },
	0x2a: func(a, b uint64) uint64 {
		if int64(a) >= int64(b) {
			return 1
		}
		return 0
	},
}
