package qos

import (
	"cmp"
	"slices"
	"sort"
	"strings"

	"github.com/weft/weft/internal/ib/plan/partition"
	"github.com/weft/weft/internal/ib/topo"
)

const keyMask = partition.FullBit - 1

// Policy is a QoS policy file. It is read-only.
type Policy struct {
	// Warnings name what the file asks for that has no effect.
	Warnings []string

	rules    []*rule // the first that fits decides
	fallback *Level
}

// Limit is a value that a level may leave open.
type Limit struct {
	Value uint8
	Set   bool
}

// Level is what a policy gives a path. The MTU, rate and packet lifetime are in
// the encodings of a path record; the first two are upper limits.
type Level struct {
	Name                string
	SL, MTU, Rate, Life Limit

	keys ranges
}

// HasKeys reports whether the level confines paths to some partitions.
func (l *Level) HasKeys() bool { return l.keys != nil }

// AllowsKey reports whether a path may use a P_Key.
func (l *Level) AllowsKey(key uint16) bool { return l.keys == nil || l.keys.has(uint64(key&keyMask)) }

// Port is an end of a path.
type Port struct {
	GUID uint64
	Kind topo.Kind
	Self bool     // the manager's own
	Desc string   // of its node
	Num  uint8    // 0 for a switch
	Keys []uint16 // its P_Key table
}

// Query is what a client says of the path that it wants.
type Query struct {
	Source, Destination Port

	ServiceID   uint64
	PKey, Class uint16

	HasServiceID, HasPKey, HasClass bool

	// Partitions gives the keys of the partitions that a policy names.
	Partitions *partition.Policy
}

// Level returns the level for a path, or nil if no policy is in force.
func (s *Settings) Level(q *Query) *Level {
	if !s.Enabled || s.Policy == nil {
		return nil
	}
	for _, r := range s.Policy.rules {
		if r.fits(q) {
			return r.level
		}
	}
	return s.Policy.fallback
}

// rule fits the queries that meet all of its criteria that are not nil.
type rule struct {
	sources, destinations, eitherEnd []*group
	services, keys, classes          ranges
	level                            *Level
}

func (r *rule) fits(q *Query) bool {
	in := func(groups []*group, p *Port) bool {
		for _, g := range groups {
			if g.has(p, q.Partitions) {
				return true
			}
		}
		return groups == nil
	}
	return (r.services == nil || q.HasServiceID && r.services.has(q.ServiceID)) &&
		(r.keys == nil || q.HasPKey && r.keys.has(uint64(q.PKey&keyMask))) &&
		(r.classes == nil || q.HasClass && r.classes.has(uint64(q.Class))) &&
		in(r.sources, &q.Source) && in(r.destinations, &q.Destination) &&
		(in(r.eitherEnd, &q.Source) || in(r.eitherEnd, &q.Destination))
}

// group holds the ports that meet any of its criteria.
type group struct {
	guids, keys ranges
	names       map[portName]bool
	partitions  []string
	kinds       [topo.Router + 1]bool
	self        bool
}

type portName struct {
	desc string
	num  uint8
}

func (g *group) has(p *Port, partitions *partition.Policy) bool {
	if p.Kind <= topo.Router && g.kinds[p.Kind] || g.self && p.Self || g.guids.has(p.GUID) || g.names[portName{p.Desc, p.Num}] {
		return true
	}
	if g.keys != nil && slices.ContainsFunc(p.Keys, func(key uint16) bool { return key&keyMask != 0 && g.keys.has(uint64(key&keyMask)) }) {
		return true
	}
	if g.partitions == nil || partitions == nil {
		return false
	}
	for _, part := range partitions.Partitions {
		if slices.ContainsFunc(g.partitions, func(name string) bool { return strings.EqualFold(name, part.Name) }) &&
			slices.ContainsFunc(p.Keys, func(key uint16) bool { return key&keyMask == part.Key }) {
			return true
		}
	}
	return false
}

// ranges is a set of numbers. It must be tidied before it is searched.
type ranges []span

type span struct{ first, last uint64 }

func (r ranges) has(n uint64) bool {
	i := sort.Search(len(r), func(i int) bool { return r[i].last >= n })
	return i < len(r) && r[i].first <= n
}

// tidy sorts the spans, and joins those that overlap.
func (r *ranges) tidy() {
	slices.SortFunc(*r, func(a, b span) int { return cmp.Compare(a.first, b.first) })
	joined := (*r)[:0]
	for _, s := range *r {
		if n := len(joined); n > 0 && s.first <= joined[n-1].last {
			joined[n-1].last = max(joined[n-1].last, s.last)
		} else {
			joined = append(joined, s)
		}
	}
	*r = joined
}
