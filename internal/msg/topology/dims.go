package topology

import (
	"math"
	"math/bits"
	"slices"

	"github.com/weft/weft/internal/msg/errs"
)

// Balance replaces the zeros in dims so that the product of all is nodes. The new
// lengths do not rise, and the longest is as near the shortest as can be.
func Balance(nodes int, dims []int) error {
	if nodes < 1 || nodes > math.MaxInt32 {
		return errs.New(errs.Arg, "the number of nodes, %d, is not between 1 and %d", nodes, math.MaxInt32)
	}
	left, free := nodes, 0
	for i, length := range dims {
		switch {
		case length < 0:
			return errs.New(errs.Dims, "dims[%d] is %d, which is negative", i, length)
		case length == 0:
			free++
		case left%length != 0:
			return errs.New(errs.Dims, "the lengths given in %v do not divide %d nodes", dims, nodes)
		default:
			left /= length
		}
	}
	if free == 0 && left != 1 {
		return errs.New(errs.Dims, "the lengths %v leave no dimension to choose, and do not make %d nodes", dims, nodes)
	}
	// A number has fewer factors than bits, so any further lengths are ones.
	s := search{divisors: divisorsOf(left), spread: math.MaxInt}
	s.extend(make([]int, 0, min(free, bits.Len(uint(left)))), left)
	for i := range dims {
		if dims[i] != 0 {
			continue
		}
		if dims[i] = 1; len(s.best) > 0 {
			dims[i], s.best = s.best[0], s.best[1:]
		}
	}
	return nil
}

func divisorsOf(n int) []int {
	var divisors []int
	for d := 1; d*d <= n; d++ {
		if n%d == 0 {
			divisors = append(divisors, d, n/d)
		}
	}
	slices.Sort(divisors)
	return slices.Compact(divisors)
}

// search looks for the lengths with the least spread.
type search struct {
	divisors []int
	best     []int
	spread   int
}

// consider keeps the better choice. Of two with the same spread, that has the
// longer short sides.
func (s *search) consider(lengths []int) {
	last := len(lengths) - 1
	spread := lengths[0] - lengths[last]
	for spread == s.spread && last > 0 && lengths[last] == s.best[last] {
		last--
	}
	if spread < s.spread || spread == s.spread && lengths[last] > s.best[last] {
		s.best, s.spread = slices.Clone(lengths), spread
	}
}

// extend fills lengths to its capacity, with factors of left.
func (s *search) extend(lengths []int, left int) {
	open := cap(lengths) - len(lengths)
	if open == 0 {
		if len(lengths) > 0 && left == 1 {
			s.consider(lengths)
		}
		return
	}
	// The next length is at least the mean of the open ones, and the last at most.
	const slack = 1e-6
	mean := math.Pow(float64(left), 1/float64(open))
	first, _ := slices.BinarySearch(s.divisors, int(math.Ceil(mean-slack)))
	for _, d := range s.divisors[first:] {
		next := append(lengths, d)
		if d > left || len(lengths) > 0 && d > lengths[len(lengths)-1] || next[0]-int(mean+slack) > s.spread {
			return
		}
		if left%d == 0 {
			s.extend(next, left/d)
		}
	}
}
