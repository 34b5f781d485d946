package main

import (
	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// vectors is an instruction set.
type vectors struct {
	name     string
	bytes    int
	register func() reg.VecVirtual
}

var (
	avx2   = &vectors{"AVX2", 32, build.YMM}
	avx512 = &vectors{"AVX512", 64, build.ZMM}
)

// body emits a routine's constants, and returns what emits a = a op b.
type body func(v *vectors) func(a, b operand.Op)

// emit writes a routine for n bytes. That is a positive multiple of 64, unless the set has masks.
func (v *vectors) emit(name string, body body) {
	build.TEXT(name, build.NOSPLIT, "func(dst, a, b, n uintptr)")
	argument := func(name string) reg.Register { return build.Load(build.Param(name), build.GP64()) }
	dst, a, b, n := argument("dst"), argument("a"), argument("b"), argument("n")
	combine := body(v)
	// The loop takes two vectors at a time, which is what keeps the store unit busy.
	step := operand.U32(2 * v.bytes)
	build.JMP(operand.LabelRef("test"))
	build.Label("loop")
	for offset := 0; offset < int(step); offset += v.bytes {
		x, y := v.register(), v.register()
		build.VMOVUPS(operand.Mem{Base: a, Disp: offset}, x)
		build.VMOVUPS(operand.Mem{Base: b, Disp: offset}, y)
		combine(x, y)
		build.VMOVUPS(x, operand.Mem{Base: dst, Disp: offset})
	}
	advance := func(bytes operand.Op) {
		for _, pointer := range []reg.Register{dst, a, b} {
			build.ADDQ(bytes, pointer)
		}
	}
	advance(step)
	build.Label("test")
	build.SUBQ(step, n)
	build.JAE(operand.LabelRef("loop"))
	if v == avx512 {
		build.ADDQ(step, n)
		build.JZ(operand.LabelRef("done"))
		build.Label("tail")
		bits, mask, x, y := build.GP64(), build.K(), v.register(), v.register()
		build.MOVQ(operand.I32(-1), bits)
		build.BZHIQ(n, bits, bits)
		build.KMOVQ(bits, mask)
		build.VMOVDQU8_Z(operand.Mem{Base: a}, mask, x)
		build.VMOVDQU8_Z(operand.Mem{Base: b}, mask, y)
		combine(x, y)
		build.VMOVDQU8(x, mask, operand.Mem{Base: dst})
		advance(operand.U8(v.bytes))
		build.SUBQ(operand.U8(v.bytes), n)
		build.JA(operand.LabelRef("tail"))
		build.Label("done")
	}
	build.VZEROUPPER()
	build.RET()
}

// broadcast returns a register with a value in every lane.
func (v *vectors) broadcast(bits int, value uint64) operand.Op {
	for ; bits < 64; bits *= 2 {
		value |= value << bits
	}
	scalar, all := build.GP64(), v.register()
	build.MOVQ(operand.U64(value), scalar)
	build.VMOVQ(scalar, all.AsX())
	build.VPBROADCASTQ(all.AsX(), all)
	return all
}
