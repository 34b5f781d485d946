// Package exact adds floating-point numbers without rounding, so that neither their order
// nor their division among ranks can change the result.
package exact

import (
	"math"
	"math/big"
)

const (
	digitBits    = 32
	fractionBits = 52
	// leastExponent is that of the smallest float64, which is the first digit's unit.
	leastExponent = -1074
	// digits hold any float64, and the carries of 2^63 of them.
	digits = (2046+fractionBits+63)/digitBits + 1
	// between is how many values fit a digit between two carries, each adding under 2^52.
	between = 1 << 10
)

// What has no digits is counted after them.
const (
	nans = digits + iota
	positiveInfinities
	negativeInfinities
	negativeZeros // sums of nothing else
	others
	words
)

// Sum is a number in fixed point. Up to 2^31 of them can be added word by word.
type Sum [words]int64

// Float is a type of the values.
type Float interface{ ~float32 | ~float64 }

// Add adds values to a sum.
func Add[T Float](s *Sum, values []T) {
	for len(values) > 0 {
		batch := values[:min(len(values), between)]
		values = values[len(batch):]
		var differs uint64 // from -0
		for _, value := range batch {
			bits := math.Float64bits(float64(value))
			differs |= bits ^ 1<<63
			exponent, fraction := bits>>fractionBits&0x7ff, bits&(1<<fractionBits-1)
			switch exponent {
			case 0x7ff:
				s.countSpecial(float64(value))
				continue
			case 0:
			default:
				exponent, fraction = exponent-1, fraction|1<<fractionBits
			}
			sign, digit, shift := int64(bits)>>63, exponent/digitBits%64, exponent%digitBits
			s[digit] += int64(uint32(fraction<<shift)) ^ sign - sign
			s[digit+1] += int64(fraction>>(digitBits-shift)) ^ sign - sign
		}
		if s.carry(); differs == 0 {
			s[negativeZeros] = 1
		} else {
			s[others] = 1
		}
	}
}

func (s *Sum) countSpecial(value float64) {
	switch {
	case value > 0:
		s[positiveInfinities] = 1
	case value < 0:
		s[negativeInfinities] = 1
	default:
		s[nans] = 1
	}
}

// carry leaves each digit between -2^31 and 2^31, so that a small sum has few of them.
func (s *Sum) carry() {
	for i := range digits - 1 {
		low := int64(int32(s[i]))
		s[i], s[i+1] = low, s[i+1]+(s[i]-low)>>digitBits
	}
}

// Float64 is the sum, rounded to nearest and ties to even.
func (s *Sum) Float64() float64 {
	if value, special := s.special(); special {
		return value
	}
	value, _ := s.finite().Float64()
	return value
}

// Float32 is like Float64, and also rounds only once.
func (s *Sum) Float32() float32 {
	if value, special := s.special(); special {
		return float32(value)
	}
	value, _ := s.finite().Float32()
	return value
}

func (s *Sum) special() (float64, bool) {
	switch {
	case s[nans] > 0 || s[positiveInfinities] > 0 && s[negativeInfinities] > 0:
		return math.NaN(), true
	case s[positiveInfinities] > 0:
		return math.Inf(1), true
	case s[negativeInfinities] > 0:
		return math.Inf(-1), true
	}
	return math.Copysign(0, -1), s[negativeZeros] > 0 && s[others] == 0
}

func (s *Sum) finite() *big.Float {
	first, last := 0, digits-1
	for first < last && s[first] == 0 {
		first++
	}
	for first < last && s[last] == 0 {
		last--
	}
	var whole, digit big.Int
	for i := last; i >= first; i-- {
		whole.Add(whole.Lsh(&whole, digitBits), digit.SetInt64(s[i]))
	}
	value := new(big.Float).SetInt(&whole)
	return value.SetMantExp(value, leastExponent+first*digitBits)
}
