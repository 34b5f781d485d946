package hosts

import (
	"fmt"
	"slices"
)

// Room is what a host has left for more ranks.
type Room struct {
	Free  int // slots; below zero on a host that is oversubscribed
	Limit int // ranks that it can take at all
}

// Order is how ranks are shared among hosts. Its zero value fills one host after another.
type Order struct {
	Balance bool // all hosts get the same number, as far as their slots allow
	Cycle   bool // consecutive ranks go round the hosts
}

// Deal returns, for each rank, the index of its host. Ranks beyond the free slots
// are spread evenly.
func Deal(ranks int, rooms []Room, order Order) ([]int, error) {
	counts, left := make([]int, len(rooms)), ranks
	all := make([]int, len(rooms))
	for i := range all {
		all[i] = i
	}
	// laps goes round some hosts, a rank each, while they are below a bound.
	laps := func(hosts []int, bound func(host int) int, place func(host int)) {
		for hosts = slices.Clone(hosts); left > 0 && len(hosts) > 0; {
			hosts = slices.DeleteFunc(hosts, func(host int) bool { return counts[host] >= bound(host) })
			for _, host := range hosts[:min(left, len(hosts))] {
				counts[host], left = counts[host]+1, left-1
				place(host)
			}
		}
	}
	free := func(host int) int { return min(rooms[host].Free, rooms[host].Limit) }
	if order.Balance {
		laps(all, free, func(int) {})
	}
	for host := range rooms {
		more := max(0, min(left, free(host)-counts[host]))
		counts[host], left = counts[host]+more, left-more
	}
	emptiest := slices.SortedStableFunc(slices.Values(all), func(a, b int) int { return min(0, rooms[b].Free) - min(0, rooms[a].Free) })
	if laps(emptiest, func(host int) int { return rooms[host].Limit }, func(int) {}); left > 0 {
		return nil, fmt.Errorf("%d ranks do not fit: the hosts take at most %d", ranks, ranks-left)
	}

	hostOf, shares := make([]int, 0, ranks), counts
	if order.Cycle {
		counts, left = make([]int, len(rooms)), ranks
		laps(all, func(host int) int { return shares[host] }, func(host int) { hostOf = append(hostOf, host) })
		return hostOf, nil
	}
	for host, share := range shares {
		hostOf = append(hostOf, slices.Repeat([]int{host}, share)...)
	}
	return hostOf, nil
}
