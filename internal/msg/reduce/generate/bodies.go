package main

import (
	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
)

// instruction takes its operands in Go's order: second source, first source, result.
type instruction = func(...operand.Op)

var (
	additions       = map[int]instruction{8: build.VPADDB, 16: build.VPADDW, 32: build.VPADDD, 64: build.VPADDQ}
	multiplications = map[int]instruction{16: build.VPMULLW, 32: build.VPMULLD, 64: build.VPMULLQ}
	// The signed instructions, then the unsigned.
	minima = map[int][2]instruction{
		8: {build.VPMINSB, build.VPMINUB}, 16: {build.VPMINSW, build.VPMINUW},
		32: {build.VPMINSD, build.VPMINUD}, 64: {build.VPMINSQ, build.VPMINUQ},
	}
	maxima = map[int][2]instruction{
		8: {build.VPMAXSB, build.VPMAXUB}, 16: {build.VPMAXSW, build.VPMAXUW},
		32: {build.VPMAXSD, build.VPMAXUD}, 64: {build.VPMAXSQ, build.VPMAXUQ},
	}
)

func plain(do instruction) body {
	return func(*vectors) func(a, b operand.Op) {
		return func(a, b operand.Op) { do(b, a, a) }
	}
}

func multiply(bits int) body {
	return func(v *vectors) func(a, b operand.Op) {
		switch {
		case bits == 8:
			return multiplyBytes(v)
		case bits == 64 && v == avx2:
			return multiplyByHalves(v)
		}
		return plain(multiplications[bits])(v)
	}
}

// multiplyBytes multiplies the even and the odd bytes as words.
func multiplyBytes(v *vectors) func(a, b operand.Op) {
	low := v.broadcast(16, 0xff)
	return func(a, b operand.Op) {
		even := v.register()
		build.VPMULLW(b, a, even)
		build.VANDPS(low, even, even)
		build.VPSRLW(operand.U8(8), a, a)
		build.VANDNPS(b, low, b)
		build.VPMULLW(b, a, a)
		build.VORPS(even, a, a)
	}
}

// multiplyByHalves builds 64-bit products from 32-bit ones.
func multiplyByHalves(v *vectors) func(a, b operand.Op) {
	return func(a, b operand.Op) {
		x, y := v.register(), v.register()
		build.VPSRLQ(operand.U8(32), a, x)
		build.VPSRLQ(operand.U8(32), b, y)
		build.VPMULUDQ(b, x, x)
		build.VPMULUDQ(a, y, y)
		build.VPADDQ(y, x, x)
		build.VPSLLQ(operand.U8(32), x, x)
		build.VPMULUDQ(b, a, a)
		build.VPADDQ(x, a, a)
	}
}

func extremum(bits int, signed, greatest bool) body {
	return func(v *vectors) func(a, b operand.Op) {
		if bits == 64 && v == avx2 {
			return compareAndBlend(v, signed, greatest)
		}
		choices := minima[bits]
		if greatest {
			choices = maxima[bits]
		}
		if signed {
			return plain(choices[0])(v)
		}
		return plain(choices[1])(v)
	}
}

// compareAndBlend stands in for the 64-bit minimum and maximum that AVX2 lacks.
func compareAndBlend(v *vectors, signed, greatest bool) func(a, b operand.Op) {
	return func(a, b operand.Op) {
		greater := v.register()
		build.VPCMPGTQ(b, a, greater)
		if !signed { // the signed order is wrong just where the top bits differ
			build.VXORPS(a, greater, greater)
			build.VXORPS(b, greater, greater)
		}
		if greatest {
			build.VBLENDVPD(greater, a, b, a)
		} else {
			build.VBLENDVPD(greater, b, a, a)
		}
	}
}

// logical turns each lane into 0 or 1, and then combines bits.
func logical(bits int, do instruction) body {
	return func(v *vectors) func(a, b operand.Op) {
		one := v.broadcast(bits, 1)
		truth := func(x operand.Op) { minima[bits][1](one, x, x) }
		if bits == 64 && v == avx2 {
			zero := v.broadcast(bits, 0)
			truth = func(x operand.Op) {
				build.VPCMPEQQ(zero, x, x)
				build.VANDNPS(one, x, x)
			}
		}
		return func(a, b operand.Op) {
			truth(a)
			truth(b)
			do(b, a, a)
		}
	}
}

// floatMinimum merges both orders of the instruction, which differ only for
// zeros and NaNs, where each gives its second operand.
func floatMinimum(least instruction) body {
	return func(v *vectors) func(a, b operand.Op) {
		return func(a, b operand.Op) {
			swapped := v.register()
			least(a, b, swapped)
			least(b, a, a)
			build.VORPS(swapped, a, a)
		}
	}
}

// floatMaximum is like floatMinimum, but clears the sign where the orders disagree on it.
func floatMaximum(bits int, greatest instruction) body {
	return func(v *vectors) func(a, b operand.Op) {
		sign := v.broadcast(bits, 1<<(bits-1))
		return func(a, b operand.Op) {
			swapped := v.register()
			greatest(a, b, swapped)
			greatest(b, a, a)
			if v == avx512 {
				build.VPTERNLOGD(operand.U8(0xd4), sign, swapped, a) // the same as below
				return
			}
			build.VXORPS(swapped, a, b)
			build.VANDPS(sign, b, b)
			build.VORPS(swapped, a, a)
			build.VXORPS(b, a, a)
		}
	}
}

// multiplyComplex adds p × (r, s) and q × (-s, r). A NaN gets all its bits.
func multiplyComplex(bits int) body {
	return func(v *vectors) func(a, b operand.Op) {
		ones, realSign := v.broadcast(64, 1<<64-1), v.broadcast(64, 1<<(bits-1))
		times, plus, compare := build.VMULPS, build.VADDPS, build.VCMPPS
		if bits == 64 {
			build.VPSRLDQ(operand.U8(8), realSign, realSign)
			times, plus, compare = build.VMULPD, build.VADDPD, build.VCMPPD
		}
		return func(a, b operand.Op) {
			q, swapped := v.register(), v.register()
			if bits == 64 {
				build.VUNPCKHPD(a, a, q)
				build.VMOVDDUP(a, a)
				build.VPERMILPD(operand.U8(0x55), b, swapped)
			} else {
				build.VMOVSHDUP(a, q)
				build.VMOVSLDUP(a, a)
				build.VPERMILPS(operand.U8(0xb1), b, swapped)
			}
			build.VXORPS(realSign, swapped, swapped)
			times(b, a, a)
			times(swapped, q, q)
			plus(q, a, a)
			const unordered = operand.U8(3)
			if v == avx2 {
				compare(unordered, a, a, q)
				build.VORPS(q, a, a)
				return
			}
			nans := build.K()
			compare(unordered, a, a, nans)
			map[int]instruction{32: build.VMOVAPS, 64: build.VMOVAPD}[bits](ones, nans, a)
		}
	}
}
