package datatype

import "math/bits"

// Everything in this file is hot.

// bounds are the limits of a type map.
type bounds struct {
	lower, upper         int64
	trueLower, trueUpper int64
	alignment            int64 // zero if the map holds no data
	// Bounds set by Resized outrank those that follow from data, in every type
	// built on top.
	sticky bool
}

func (b *bounds) hasData() bool { return b.alignment != 0 }

func (b *bounds) extent() int64 { return b.upper - b.lower }

// resize replaces the bounds by sticky ones.
func (b *bounds) resize(c *checked, lower, extent int64) {
	b.lower, b.upper, b.sticky = lower, c.add(lower, extent), true
}

// include widens b by copies of other, displaced by low at least and high at most.
func (b *bounds) include(c *checked, other *bounds, low, high int64) {
	if other.sticky || other.hasData() && !b.sticky {
		lower, upper := c.add(other.lower, low), c.add(other.upper, high)
		if b.sticky || b.hasData() && !other.sticky {
			lower, upper = min(lower, b.lower), max(upper, b.upper)
		}
		b.lower, b.upper, b.sticky = lower, upper, other.sticky
	}
	if other.hasData() {
		lower, upper := c.add(other.trueLower, low), c.add(other.trueUpper, high)
		if b.hasData() {
			lower, upper = min(lower, b.trueLower), max(upper, b.trueUpper)
		}
		b.trueLower, b.trueUpper, b.alignment = lower, upper, max(b.alignment, other.alignment)
	}
}

// pad rounds the extent up as a C compiler does for a struct.
func (b *bounds) pad(c *checked) {
	if b.sticky || !b.hasData() {
		return
	}
	if excess := c.sub(b.upper, b.lower) & (b.alignment - 1); excess > 0 {
		b.upper = c.add(b.upper, b.alignment-excess)
	}
}

// checked is arithmetic that remembers whether it ever overflowed.
type checked struct{ overflowed bool }

func (c *checked) add(a, b int64) int64 {
	sum := a + b
	c.overflowed = c.overflowed || (sum > a) != (b > 0)
	return sum
}

func (c *checked) sub(a, b int64) int64 {
	difference := a - b
	c.overflowed = c.overflowed || (difference < a) != (b > 0)
	return difference
}

func (c *checked) mul(a, b int64) int64 {
	high, low := bits.Mul64(uint64(a), uint64(b))
	c.overflowed = c.overflowed || int64(high)-a>>63&b-b>>63&a != int64(low)>>63
	return int64(low)
}

// reach is the least and greatest of 0, stride, ..., (count-1)*stride.
func (c *checked) reach(count, stride int64) (low, high int64) {
	last := c.mul(count-1, stride)
	return min(last, 0), max(last, 0)
}
