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

// emit writes a routine for n bytes, which is a positive multiple of 64.
func (v *vectors) emit(name string, body body) {
	build.TEXT(name, build.NOSPLIT, "func(dst, a, b, n uintptr)")
	argument := func(name string) reg.Register { return build.Load(build.Param(name), build.GP64()) }
	dst, a, b, n := argument("dst"), argument("a"), argument("b"), argument("n")
	combine := body(v)
	i := build.GP64()
	build.XORQ(i, i)
	build.Label("line")
	for offset := 0; offset < 64; offset += v.bytes {
		at := func(base reg.Register) operand.Mem { return operand.Mem{Base: base, Index: i, Scale: 1, Disp: offset} }
		x, y := v.register(), v.register()
		build.VMOVUPS(at(a), x)
		build.VMOVUPS(at(b), y)
		combine(x, y)
		build.VMOVUPS(x, at(dst))
	}
	build.ADDQ(operand.U8(64), i)
	build.CMPQ(i, n)
	build.JB(operand.LabelRef("line"))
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
