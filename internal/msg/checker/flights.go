package checker

import (
	"math/bits"
	"slices"
)

// Flights holds the Uses of the operations that have started, and that the program has not
// seen complete. The zero value is empty.
type Flights struct {
	read, written shelves
}

// shelves files each Use by its length's power of two, and within that by its start, in blocks
// of that size. So what can overlap an address lies in two blocks of each size.
type shelves [bits.UintSize]map[uintptr][]*Use

// mostCompared bounds the time for one Use among many whose elements interleave, as a matrix's columns do.
const mostCompared = 256

func (f *Flights) shelvesOf(u *Use) *shelves {
	if u.Writes {
		return &f.written
	}
	return &f.read
}

func (u *Use) level() int { return min(bits.Len(uint(u.end()-u.start())), bits.UintSize-1) }

// Add puts a Use in flight.
func (f *Flights) Add(u *Use) {
	if u.flying = true; len(u.intervals) == 0 {
		return
	}
	shelf, block := &f.shelvesOf(u)[u.level()], u.start()>>u.level()
	if *shelf == nil {
		*shelf = map[uintptr][]*Use{}
	}
	(*shelf)[block] = append((*shelf)[block], u)
}

// Remove undoes Add, if that is yet to be done.
func (f *Flights) Remove(u *Use) {
	flying := u.flying
	if u.flying, u.sealed = false, false; !flying || len(u.intervals) == 0 {
		return
	}
	shelf, block := f.shelvesOf(u)[u.level()], u.start()>>u.level()
	uses := shelf[block]
	if i := slices.Index(uses, u); len(uses) == 1 {
		delete(shelf, block)
	} else { // operations mostly complete in the order in which they started
		uses[i], uses[0] = uses[0], nil
		shelf[block] = uses[1:]
	}
}

// Conflict returns a Use in flight that has bytes in common with u, where one of the two
// writes, and how many those are. Otherwise it returns nil.
func (f *Flights) Conflict(u *Use) (other *Use, bytes uintptr) {
	if len(u.intervals) == 0 {
		return nil, 0
	}
	if other, bytes = f.written.overlap(u); other == nil && u.Writes {
		return f.read.overlap(u)
	}
	return other, bytes
}

func (s *shelves) overlap(u *Use) (*Use, uintptr) {
	compared := 0
	for other := range s.near(u) {
		if other.start() >= u.end() || u.start() >= other.end() {
			continue
		}
		if bytes := u.shared(other); bytes > 0 {
			return other, bytes
		}
		if compared++; compared == mostCompared {
			break
		}
	}
	return nil, 0
}

// near yields at least those that overlap the bounds of u.
func (s *shelves) near(u *Use) func(func(*Use) bool) {
	return func(yield func(*Use) bool) {
		each := func(uses []*Use) bool {
			return !slices.ContainsFunc(uses, func(other *Use) bool { return !yield(other) })
		}
		for level, shelf := range s {
			first, last := max(u.start()>>level, 1)-1, u.end()>>level
			if last-first < uintptr(len(shelf)) {
				for block := first; block <= last; block++ {
					if !each(shelf[block]) {
						return
					}
				}
				continue
			}
			for _, uses := range shelf {
				if !each(uses) {
					return
				}
			}
		}
	}
}
