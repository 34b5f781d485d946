package symbols

import (
	"cmp"
	"encoding/binary"
	"slices"
)

// description says how to unwind a stretch of code: a frame description entry of
// .eh_frame or .debug_frame.
type description struct {
	start, end uint64
	common     *common
	program    []byte
}

// common is what descriptions share: a common information entry.
type common struct {
	codeUnit, returnColumn uint64
	dataUnit               int64
	encoding               byte // of addresses
	augmented, signal      bool
	program                []byte
}

// reader decodes call frame information. Past the end it gives zeros, and is bad.
type reader struct {
	data    []byte
	address uint64 // of data, once loaded
	bad     bool
}

func (r *reader) take(n uint64) []byte {
	if n > uint64(len(r.data)) {
		r.data, r.bad = nil, true
		return nil
	}
	taken := r.data[:n]
	r.data, r.address = r.data[n:], r.address+n
	return taken
}

func (r *reader) fixed(size uint64) uint64 {
	var word [8]byte
	copy(word[:], r.take(size))
	return binary.LittleEndian.Uint64(word[:])
}

func (r *reader) signed(size uint64) uint64 {
	return uint64(int64(r.fixed(size)<<(64-8*size)) >> (64 - 8*size))
}

func (r *reader) leb() (value uint64, bits uint) {
	for {
		b := r.fixed(1)
		if value, bits = value|b&0x7f<<bits, bits+7; b < 0x80 {
			return value, min(bits, 64)
		}
	}
}

func (r *reader) uleb() uint64 {
	value, _ := r.leb()
	return value
}

func (r *reader) sleb() int64 {
	value, bits := r.leb()
	return int64(value<<(64-bits)) >> (64 - bits)
}

// pointer reads an address in one of the DW_EH_PE encodings.
func (r *reader) pointer(encoding byte) (value uint64) {
	if encoding&0x70 == 0x10 {
		value = r.address
	}
	switch form := encoding & 0x0f; form {
	case 0:
		return value + r.fixed(8)
	case 1:
		return value + r.uleb()
	case 2, 3, 4:
		return value + r.fixed(1<<(form-1))
	case 9:
		return value + uint64(r.sleb())
	case 10, 11, 12:
		return value + r.signed(1<<(form-9))
	}
	r.bad = true
	return 0
}

func readCommon(r *reader) *common {
	c, version := &common{}, r.fixed(1)
	var augmentation []byte
	for letter := r.fixed(1); letter != 0; letter = r.fixed(1) {
		augmentation = append(augmentation, byte(letter))
	}
	if version >= 4 {
		r.take(2) // the sizes of addresses and segments
	}
	c.codeUnit, c.dataUnit, c.returnColumn = r.uleb(), r.sleb(), r.uleb()
	var extra reader
	for _, letter := range augmentation {
		switch letter {
		case 'z':
			c.augmented, extra.data = true, r.take(r.uleb())
		case 'R':
			c.encoding = byte(extra.fixed(1))
		case 'P':
			extra.pointer(byte(extra.fixed(1)))
		case 'L':
			extra.take(1)
		case 'S':
			c.signal = true
		}
	}
	c.program = r.data
	return c
}

// readSection reads .eh_frame, or with forDebuggers .debug_frame, which names entries differently.
func readSection(data []byte, address uint64, forDebuggers bool) (all []description) {
	commons := map[uint64]*common{}
	for section := (reader{data: data, address: address}); len(section.data) > 0; {
		offset := section.address - address
		r := &reader{address: address + offset + 4, data: section.take(section.fixed(4))}
		id := r.fixed(4)
		if id == 0 && !forDebuggers || id == 0xffffffff {
			commons[offset] = readCommon(r)
			continue
		} else if !forDebuggers {
			id = offset + 4 - id
		}
		if c := commons[id]; c != nil {
			start := r.pointer(c.encoding)
			end := start + r.pointer(c.encoding&0x0f)
			if c.augmented {
				r.take(r.uleb())
			}
			if !r.bad && start != 0 {
				all = append(all, description{start, end, c, r.data})
			}
		}
	}
	return all
}

func (o *object) readDescriptions() []description {
	all := readSection((&object{file: o.debug()}).section(".debug_frame"), 0, true)
	if s := o.file.Section(".eh_frame"); s != nil {
		all = append(all, readSection(o.section(s.Name), s.Addr, false)...)
	}
	slices.SortStableFunc(all, func(a, b description) int { return cmp.Compare(a.start, b.start) })
	return all
}

// rule says how to find a register's value in the caller, or the canonical frame address (CFA).
type rule struct {
	how        ruleKind
	register   uint64
	offset     int64
	expression []byte
}

type ruleKind uint8

const (
	unchanged    ruleKind = iota
	undefined             // for the return address: this is the outermost frame
	savedAt               // the CFA plus an offset
	valueAt               // is the CFA plus an offset
	inRegister            // plus an offset
	savedAtValue          // of an expression
	valueOf               // an expression
)

// rules are those of one instruction.
type rules struct {
	frame     rule
	registers [registerCount]rule
}

// rulesAt runs a description's program as far as an address.
func (d *description) rulesAt(address uint64) (now rules, ok bool) {
	var initial rules
	if !d.run(d.common.program, address, &now, &initial) {
		return now, false
	}
	initial = now
	ok = d.run(d.program, address, &now, &initial)
	return now, ok
}

// run interprets the DW_CFA instructions of DWARF 5, section 6.4.2.
func (d *description) run(program []byte, address uint64, now, initial *rules) bool {
	r, at, unit := reader{data: program}, d.start, d.common.dataUnit
	var remembered []rules
	set := func(register uint64, to rule) {
		if register < registerCount {
			now.registers[register] = to
		}
	}
	restore := func(register uint64) { set(register, initial.registers[register%registerCount]) }
	for len(r.data) > 0 && at <= address {
		switch op := r.fixed(1); {
		case op>>6 == 1:
			at += op & 0x3f * d.common.codeUnit
		case op>>6 == 2:
			set(op&0x3f, rule{how: savedAt, offset: int64(r.uleb()) * unit})
		case op>>6 == 3:
			restore(op & 0x3f)
		case op == 0x00, op == 0x2d: // no operation; the return address is signed
		case op >= 0x02 && op <= 0x04:
			at += r.fixed(1<<(op-2)) * d.common.codeUnit
		case op == 0x05:
			set(r.uleb(), rule{how: savedAt, offset: int64(r.uleb()) * unit})
		case op == 0x06:
			restore(r.uleb())
		case op == 0x07:
			set(r.uleb(), rule{how: undefined})
		case op == 0x08:
			set(r.uleb(), rule{})
		case op == 0x09:
			set(r.uleb(), rule{how: inRegister, register: r.uleb()})
		case op == 0x0a && len(remembered) < 64:
			remembered = append(remembered, *now)
		case op == 0x0b && len(remembered) > 0:
			*now, remembered = remembered[len(remembered)-1], remembered[:len(remembered)-1]
		case op == 0x0c:
			now.frame = rule{how: inRegister, register: r.uleb(), offset: int64(r.uleb())}
		case op == 0x0d:
			now.frame.how, now.frame.register = inRegister, r.uleb()
		case op == 0x0e:
			now.frame.offset = int64(r.uleb())
		case op == 0x0f:
			now.frame = rule{how: valueOf, expression: r.take(r.uleb())}
		case op == 0x10:
			set(r.uleb(), rule{how: savedAtValue, expression: r.take(r.uleb())})
		case op == 0x11:
			set(r.uleb(), rule{how: savedAt, offset: r.sleb() * unit})
		case op == 0x12:
			now.frame = rule{how: inRegister, register: r.uleb(), offset: r.sleb() * unit}
		case op == 0x13:
			now.frame.offset = r.sleb() * unit
		case op == 0x14:
			set(r.uleb(), rule{how: valueAt, offset: int64(r.uleb()) * unit})
		case op == 0x15:
			set(r.uleb(), rule{how: valueAt, offset: r.sleb() * unit})
		case op == 0x16:
			set(r.uleb(), rule{how: valueOf, expression: r.take(r.uleb())})
		case op == 0x2e: // the size of arguments, which only exceptions need
			r.uleb()
		default:
			return false
		}
	}
	return !r.bad
}
