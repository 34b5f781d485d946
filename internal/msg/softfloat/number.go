package softfloat

import "math/bits"

// Number is digits × 2^(exponent-127), with the top digit set unless it is zero.
// After arithmetic, the lowest digit stands for everything below it as well, so
// that Round gives the right result. Round a Number before computing with it again.
type Number struct {
	digits   uint128
	exponent int32
	negative bool
}

// Special exponents, which order magnitudes as the others do.
const (
	zero       = -1 << 24
	infinite   = 1 << 24
	notANumber = infinite + 1
)

const (
	topBit   = 1 << 63
	quietBit = 1 << 62
)

// invalid is the result of an operation that has none, as the x87 encodes it.
func invalid() Number { return Number{uint128{topBit | quietBit, 0}, notANumber, true} }

// IsNaN reports whether n is not a number.
func (n Number) IsNaN() bool { return n.exponent == notANumber }

// Negative reports whether n's sign is set.
func (n Number) Negative() bool { return n.negative }

// Neg returns -n.
func (n Number) Neg() Number { return Number{n.digits, n.exponent, !n.negative} }

func (n Number) normalized() Number {
	if n.digits == (uint128{}) {
		return Number{exponent: zero, negative: n.negative}
	}
	shift := n.digits.leadingZeros()
	return Number{n.digits.left(uint(shift)), n.exponent - int32(shift), n.negative}
}

// smaller compares magnitudes.
func (n Number) smaller(m Number) bool {
	if n.exponent != m.exponent {
		return n.exponent < m.exponent
	}
	_, borrow := n.digits.sub(m.digits)
	return borrow != 0
}

// Less reports whether n < m.
func (n Number) Less(m Number) bool {
	switch {
	case n.IsNaN() || m.IsNaN() || n.exponent == zero && m.exponent == zero:
		return false
	case n.negative != m.negative:
		return n.negative
	case n.negative:
		return m.smaller(n)
	}
	return n.smaller(m)
}

// Add returns n + m.
func (n Number) Add(m Number) Number {
	if n.smaller(m) {
		n, m = m, n
	}
	opposed := n.negative != m.negative
	switch {
	case n.exponent == infinite && m.exponent == infinite && opposed:
		return invalid()
	case n.exponent >= infinite:
		return n
	}
	// One spare digit on top takes the carry.
	a, b := n.digits.right(1), m.digits.rightSticky(uint(n.exponent-m.exponent)+1)
	if !opposed {
		a, _ = a.add(b)
	} else if a, _ = a.sub(b); a == (uint128{}) {
		n.negative = false
	}
	return Number{a, n.exponent + 1, n.negative}.normalized()
}

// Mul returns n × m.
func (n Number) Mul(m Number) Number {
	if n.smaller(m) {
		n, m = m, n
	}
	negative := n.negative != m.negative
	switch {
	case n.IsNaN():
		return n
	case n.exponent == infinite && m.exponent == zero:
		return invalid()
	case n.exponent == infinite:
		return Number{n.digits, infinite, negative}
	}
	return Number{n.digits.mulSticky(m.digits), n.exponent + m.exponent + 1, negative}.normalized()
}

type uint128 struct{ high, low uint64 }

func (a uint128) leadingZeros() int {
	if a.high == 0 {
		return 64 + bits.LeadingZeros64(a.low)
	}
	return bits.LeadingZeros64(a.high)
}

func (a uint128) left(n uint) uint128 {
	return uint128{a.high<<n | a.low>>(64-n) | a.low<<(n-64), a.low << n}
}

func (a uint128) right(n uint) uint128 {
	return uint128{a.high >> n, a.low>>n | a.high<<(64-n) | a.high>>(n-64)}
}

// rightSticky is right, with the lowest bit set if any set bit was lost.
func (a uint128) rightSticky(n uint) uint128 {
	shifted := a.right(n)
	if shifted.left(n) != a {
		shifted.low |= 1
	}
	return shifted
}

func (a uint128) add(b uint128) (sum uint128, carry uint64) {
	sum.low, carry = bits.Add64(a.low, b.low, 0)
	sum.high, carry = bits.Add64(a.high, b.high, carry)
	return sum, carry
}

func (a uint128) sub(b uint128) (difference uint128, borrow uint64) {
	difference.low, borrow = bits.Sub64(a.low, b.low, 0)
	difference.high, borrow = bits.Sub64(a.high, b.high, borrow)
	return difference, borrow
}

// mulSticky is the upper half of a × b, with the lowest bit set if the lower half is not zero.
func (a uint128) mulSticky(b uint128) uint128 {
	lowest := product(a.low, b.low)
	middle, _ := product(a.high, b.low).add(uint128{0, lowest.high})
	middle, carry := middle.add(product(a.low, b.high))
	upper, _ := product(a.high, b.high).add(uint128{carry, middle.high})
	if middle.low|lowest.low != 0 {
		upper.low |= 1
	}
	return upper
}

func product(a, b uint64) uint128 {
	high, low := bits.Mul64(a, b)
	return uint128{high, low}
}
