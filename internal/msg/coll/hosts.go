package coll

// Hosts says which of a team's ranks share memory. Hosts count from 0, in the order of
// their first ranks.
type Hosts interface {
	Count() int
	Of(rank int) int
	Ranks(host int) []int32
}

// Apart is the Hosts of so many ranks, none of which share memory.
type Apart int

// Count is the number of ranks.
func (a Apart) Count() int { return int(a) }

// Of is the rank itself.
func (Apart) Of(rank int) int { return rank }

// Ranks is the host's one rank.
func (Apart) Ranks(host int) []int32 { return []int32{int32(host)} }

// spread is where the ranks of a team are, if they are not all on one host.
type spread struct {
	hosts       Hosts
	consecutive bool // each host has one run of ranks
}

func spreadOver(hosts Hosts, size int) spread {
	s := spread{hosts, hosts != nil}
	for rank := 1; rank < size && s.consecutive; rank++ {
		s.consecutive = hosts.Of(rank) >= hosts.Of(rank-1)
	}
	return s
}

// netRadix is the fan of trees between hosts, where each message takes its sender time.
const netRadix = 8

// members is some of a team's ranks, in an order of their own.
type members struct {
	size, me int
	rank     func(member int) int
}

func (b *builder) everyone() members {
	return members{b.size, b.rank, func(rank int) int { return rank }}
}

// hostMates returns the ranks of this host, and which of them is its leader: the root if
// that is here, and otherwise the first.
func (b *builder) hostMates(root int) (mates members, leader int) {
	ranks := b.hosts.Ranks(b.hosts.Of(b.rank))
	mates = members{size: len(ranks), rank: func(i int) int { return int(ranks[i]) }}
	for i, rank := range ranks {
		if int(rank) == b.rank {
			mates.me = i
		}
		if int(rank) == root {
			leader = i
		}
	}
	return mates, leader
}

// leaders returns the leader of each host.
func (b *builder) leaders(root int) members {
	return members{b.hosts.Count(), b.hosts.Of(b.rank), func(host int) int {
		if host == b.hosts.Of(root) {
			return root
		}
		return int(b.hosts.Ranks(host)[0])
	}}
}

// among adds the steps of an algorithm that some ranks run as if they were a team.
func (b *builder) among(m members, hosts Hosts, algorithm func(*builder)) {
	part := newBuilder(shape{rank: m.me, size: m.size, spread: spread{hosts, true}})
	algorithm(part)
	for _, s := range part.steps {
		if s.action.isMessage() {
			s.peer = int32(m.rank(int(s.peer)))
		}
		b.add(s)
	}
}
