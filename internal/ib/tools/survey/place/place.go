// Package place deals a job's ranks to its hosts anew, so that the busiest link
// carries less. Ranks that shared a host stay together, as a crew, and a host
// gets as many ranks as it had.
package place

import (
	"cmp"
	"slices"

	"github.com/weft/weft/internal/ib/tools/survey"
	"github.com/weft/weft/internal/ib/topo"
)

// Improve returns the job placed better on its own and some spare hosts, or else
// as it is. A spare host takes as many ranks as the job's first. The same input
// always gives the same result. It reports the share of its work that is done.
func Improve(n *survey.Network, job *survey.Job, spare []survey.Host, progress func(share float64)) *survey.Job {
	if len(job.Flows) == 0 {
		return job
	}
	better := *job
	job = withSpares(job, spare)
	s := newSearch(n, job)
	best, bestScore := slices.Clone(s.home), s.score()
	consider := func(home []int32) {
		if s.moveTo(home); s.score().beats(bestScore) {
			best, bestScore = slices.Clone(home), s.score()
		}
	}
	// Many programs talk most between neighbouring ranks; for the others, the traffic has to tell.
	inOrder, byTraffic := slices.Clone(best), slices.Clone(best)
	graph := newGraph(job)
	for _, crews := range classes(job.Ranks) {
		hosts := slices.Clone(crews)
		s.site.line(hosts)
		for i, crew := range crews {
			inOrder[crew] = hosts[i]
		}
		graph.embed(s.site, slices.Clone(crews), hosts, byTraffic)
	}
	start, startCost := best, s.cost()
	for _, home := range [][]int32{inOrder, byTraffic} {
		if consider(home); s.cost() < startCost {
			start, startCost = home, s.cost()
		}
	}
	s.moveTo(start)
	s.anneal(func(share float64) {
		if progress(share); s.score().beats(bestScore) {
			best, bestScore = slices.Clone(s.home), s.score()
		}
	})
	better.Hosts = make([]survey.Host, len(better.Hosts))
	for crew := range better.Hosts {
		better.Hosts[crew] = job.Hosts[best[crew]]
	}
	return &better
}

// withSpares gives each spare host a crew that sends nothing.
func withSpares(job *survey.Job, spare []survey.Host) *survey.Job {
	wide, own := *job, map[topo.PortID]bool{}
	wide.Hosts, wide.Ranks = slices.Clone(job.Hosts), slices.Clone(job.Ranks)
	for _, host := range job.Hosts {
		own[host.Ports[0]] = true
	}
	for _, host := range spare {
		if !own[host.Ports[0]] {
			wide.Hosts, wide.Ranks = append(wide.Hosts, host), append(wide.Ranks, job.Ranks[0])
		}
	}
	return &wide
}

// classes groups the crews by their number of ranks.
func classes(ranks []int) (all [][]int32) {
	index := map[int]int{}
	for crew, count := range ranks {
		if _, known := index[count]; !known {
			index[count], all = len(all), append(all, nil)
		}
		all[index[count]] = append(all[index[count]], int32(crew))
	}
	return all
}

// site knows which hosts are near each other.
type site struct {
	*survey.Network
	leaf  []topo.NodeID // by host
	tiers [][]int32
}

func newSite(n *survey.Network, hosts []survey.Host) *site {
	s := &site{Network: n, tiers: n.Groups()}
	for _, host := range hosts {
		s.leaf = append(s.leaf, n.Fabric.PeerNode(host.Ports[0]))
	}
	return s
}

// line orders hosts so that those of each subtree, or of each part of another fabric, are together.
func (s *site) line(hosts []int32) {
	if at := s.split(hosts); at > 0 {
		s.line(hosts[:at])
		s.line(hosts[at:])
	}
}

// split reorders hosts, and returns where they part best: between the largest
// groups, and near the middle. It returns 0 if all are on one switch.
func (s *site) split(hosts []int32) int {
	varies := func(key func(host int32) int32) bool {
		return slices.ContainsFunc(hosts, func(host int32) bool { return key(host) != key(hosts[0]) })
	}
	key := func(host int32) int32 { return int32(s.leaf[host]) }
	if !varies(key) {
		return 0
	}
	if s.Level == nil {
		if along := s.axis(hosts); varies(along) {
			key = along
		}
	}
	for _, tier := range s.tiers {
		if group := func(host int32) int32 { return tier[s.leaf[host]] }; varies(group) {
			key = group
		}
	}
	slices.SortStableFunc(hosts, func(a, b int32) int { return cmp.Compare(key(a), key(b)) })
	at := 0
	for i := 1; i < len(hosts); i++ {
		if key(hosts[i]) != key(hosts[i-1]) && min(i, len(hosts)-i) > min(at, len(hosts)-at) {
			at = i
		}
	}
	return at
}

// axis returns each host's place between two that are far apart.
func (s *site) axis(hosts []int32) func(host int32) int32 {
	beyond := func(distance []int32) []int32 {
		return s.Distances(s.leaf[slices.MaxFunc(hosts, func(a, b int32) int { return cmp.Compare(distance[s.leaf[a]], distance[s.leaf[b]]) })])
	}
	one := beyond(s.Distances(s.leaf[hosts[0]]))
	other := beyond(one)
	return func(host int32) int32 { return one[s.leaf[host]] - other[s.leaf[host]] }
}
