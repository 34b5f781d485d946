// Package layout says which host each rank of a job is on, in a few numbers.
package layout

import (
	"errors"
	"sort"
)

// Block deals consecutive ranks round consecutive hosts, Each at a time.
type Block struct {
	Host, Hosts int // the first host, and how many
	Each        int
	End         int // one past the block's last rank; it starts where the one before ends
}

func (b Block) of(offset int) int { return b.Host + offset/b.Each%b.Hosts }

// Map is a job's blocks. Hosts of one size need one block, however many they are.
type Map []Block

// Single returns the map of a job on one host.
func Single(size int) Map { return Map{{Hosts: 1, Each: size, End: size}} }

// New returns the map that has rank r on hostOf[r]. The caller's hosts may be any
// numbers. The map counts them from 0 in the order of their first ranks, and
// hosts gives the caller's number for each.
func New(hostOf []int) (m Map, hosts []int) {
	dense, numbers := make([]int, len(hostOf)), map[int]int{}
	for rank, host := range hostOf {
		if _, seen := numbers[host]; !seen {
			numbers[host], hosts = len(hosts), append(hosts, host)
		}
		dense[rank] = numbers[host]
	}
	for start := 0; start < len(dense); start = m[len(m)-1].End {
		rest := dense[start:]
		b := Block{Host: rest[0], Hosts: 1, Each: 1}
		for b.Each < len(rest) && rest[b.Each] == b.Host {
			b.Each++
		}
		n := b.Each
		for ; n < len(rest) && rest[n] == b.Host+n/b.Each; n++ {
			b.Hosts = n/b.Each + 1
		}
		for n < len(rest) && rest[n] == b.of(n) {
			n++
		}
		b.End = start + n
		m = append(m, b)
	}
	return m, hosts
}

// Size returns the number of ranks.
func (m Map) Size() int { return m[len(m)-1].End }

// Count returns the number of hosts. Each has a rank.
func (m Map) Count() (count int) {
	for _, b := range m {
		count = max(count, b.Host+b.Hosts)
	}
	return count
}

// Of returns the host of a rank.
func (m Map) Of(rank int) int {
	i := sort.Search(len(m), func(i int) bool { return rank < m[i].End })
	if i > 0 {
		rank -= m[i-1].End
	}
	return m[i].of(rank)
}

// Ranks returns the ranks on a host, in ascending order.
func (m Map) Ranks(host int) (ranks []int32) {
	start := 0
	for _, b := range m {
		if b.Host <= host && host < b.Host+b.Hosts {
			for first := start + (host-b.Host)*b.Each; first < b.End; first += b.Hosts * b.Each {
				for rank := first; rank < min(first+b.Each, b.End); rank++ {
					ranks = append(ranks, int32(rank))
				}
			}
		}
		start = b.End
	}
	return ranks
}

// Numbers returns the map in the form that FromNumbers reads.
func (m Map) Numbers() (numbers []int) {
	for _, b := range m {
		numbers = append(numbers, b.Host, b.Hosts, b.Each, b.End)
	}
	return numbers
}

// FromNumbers is the inverse of Numbers.
func FromNumbers(numbers []int) (m Map, err error) {
	for end := 0; len(numbers) >= 4; numbers = numbers[4:] {
		b := Block{numbers[0], numbers[1], numbers[2], numbers[3]}
		if b.Host < 0 || b.Hosts < 1 || b.Each < 1 || b.End <= end {
			break
		}
		m, end = append(m, b), b.End
	}
	if len(m) == 0 || len(numbers) > 0 {
		return nil, errors.New("malformed map of ranks to hosts")
	}
	return m, nil
}
