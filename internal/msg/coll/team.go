package coll

import "github.com/weft/weft/internal/msg/group"

// Team is the ranks that take part in collectives, with this rank's plans for
// them. Communicators with the same groups share one. The engine's lock guards it.
type Team struct {
	local, remote *group.Group
	rank, size    int
	process       int32
	crowded       bool
	spread
	neighbours Neighbours

	// Plans by algorithm and handling, then by root. None is ever dropped, so a run
	// may hold one by its address.
	plans *[algorithms][handlings][]*plan
}

// NewTeam returns the team of a group, and for an intercommunicator of a remote
// one. Hosts is where the local group is, or nil if both groups share memory. Then all
// must agree on crowded, which says that they outnumber the CPUs.
func NewTeam(local, remote *group.Group, rank int, hosts Hosts, crowded bool) *Team {
	t := &Team{local: local, remote: remote, rank: rank, size: local.Size(), process: local.At(rank)}
	t.crowded, t.spread = crowded && hosts == nil, spreadOver(hosts, t.size)
	return t
}

// recipe names a plan among a team's.
type recipe struct {
	algorithm algorithm
	handling  handling
	root      int
}

func (t *Team) shelf(r recipe) *[]*plan {
	return &t.plans[r.algorithm%algorithms][r.handling%handlings]
}

// cached returns a plan if it was built before. Hot.
func (t *Team) cached(r recipe) *plan {
	if t.plans == nil {
		return nil
	}
	if shelf, i := *t.shelf(r), uint(r.root-Root); i < uint(len(shelf)) {
		return shelf[i]
	}
	return nil
}

// build makes and keeps a plan, with its peers turned into ranks of the job.
func (t *Team) build(r recipe) {
	s := shape{rank: t.rank, size: t.size, root: r.root, crowded: t.crowded, spread: t.spread, handling: r.handling, neighbours: &t.neighbours}
	if t.remote != nil {
		s.remote = t.remote.Size()
	}
	p := build(r.algorithm, s)
	if !t.crowded { // there, most lines come from the same core
		p.markLeaders()
	}
	p.meets, p.plain = p.meetsAll(t.size), p.isPlain()
	for i := range p.steps {
		if peer := &p.steps[i].peer; int(*peer) < t.size {
			*peer = t.local.At(int(*peer))
		} else {
			*peer = t.remote.At(int(*peer) - t.size)
		}
	}
	p.markAlike()
	if t.plans == nil {
		t.plans = new([algorithms][handlings][]*plan)
	}
	shelf, i := t.shelf(r), r.root-Root
	*shelf = append(*shelf, make([]*plan, max(0, i+1-len(*shelf)))...)
	(*shelf)[i] = p
}
