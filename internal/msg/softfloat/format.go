// Package softfloat computes with the floating-point formats that Go lacks, as
// IEEE 754 prescribes for rounding to nearest. Everything in it is hot.
package softfloat

import "unsafe"

// Format is an encoding in little-endian memory.
type Format uint8

// The formats.
const (
	Half     Format = iota // binary16
	Extended               // the x87's 80 bits, padded to 16 bytes
	Quad                   // binary128
)

// shape returns the bits in the significand, and the exponent's bias.
func (f Format) shape() (precision uint, bias int32) {
	switch f {
	case Half:
		return 11, 15
	case Extended:
		return 64, 16383
	}
	return 113, 16383
}

// Load reads a number.
func (f Format) Load(p unsafe.Pointer) Number {
	var n Number
	var biased int32
	var fraction uint128 // without the leading bit, and aligned below it
	switch f {
	case Half:
		word := *(*uint16)(p)
		n.negative, biased, fraction = word>>15 != 0, int32(word>>10&31), uint128{uint64(word&1023) << 53, 0}
	case Extended:
		word := *(*uint16)(unsafe.Add(p, 8))
		n.negative, biased, fraction = word>>15 != 0, int32(word&32767), uint128{*(*uint64)(p) &^ topBit, 0}
	default:
		high, low := *(*uint64)(unsafe.Add(p, 8)), *(*uint64)(p)
		n.negative, biased, fraction = high>>63 != 0, int32(high>>48&32767), uint128{high & (1<<48 - 1), low}.left(15)
	}
	_, bias := f.shape()
	switch biased {
	case 0:
		n.exponent, n.digits = 1-bias, fraction
		return n.normalized()
	case 2*bias + 1:
		n.exponent = infinite
		if fraction != (uint128{}) {
			n.exponent = notANumber
		}
	default:
		n.exponent = biased - bias
	}
	n.digits = uint128{fraction.high | topBit, fraction.low}
	return n
}

// Store rounds a number and writes it.
func (f Format) Store(p unsafe.Pointer, n Number) {
	n = f.Round(n)
	_, bias := f.shape()
	biased := uint64(n.exponent + bias)
	switch {
	case n.exponent == zero:
		biased = 0
	case n.exponent >= infinite:
		biased = uint64(2*bias + 1)
	case n.exponent < 1-bias:
		biased, n.digits = 0, n.digits.right(uint(1-bias-n.exponent))
	}
	var sign uint64
	if n.negative {
		sign = 1 << 15
	}
	switch f {
	case Half:
		*(*uint16)(p) = uint16(sign | biased<<10 | n.digits.high>>53&1023)
	case Extended:
		*(*[2]uint64)(p) = [2]uint64{n.digits.high, sign | biased}
	default:
		fraction := n.digits.right(15)
		*(*[2]uint64)(p) = [2]uint64{fraction.low, (sign|biased)<<48 | fraction.high&(1<<48-1)}
	}
}

// Round returns the nearest number that f can hold.
func (f Format) Round(n Number) Number {
	if n.IsNaN() {
		n.digits.high |= quietBit
	}
	if n.exponent == zero || n.exponent >= infinite {
		return n
	}
	precision, bias := f.shape()
	dropped := 128 - precision + uint(max(1-bias-n.exponent, 0))
	kept := n.digits.rightSticky(dropped - 2) // with a rounding bit and a sticky bit
	up := kept.low&2 != 0 && kept.low&5 != 0
	if kept = kept.right(2); up {
		kept, _ = kept.add(uint128{0, 1})
	}
	n = Number{kept, n.exponent + int32(dropped), n.negative}.normalized()
	if n.exponent > bias {
		return Number{uint128{topBit, 0}, infinite, n.negative}
	}
	return n
}
