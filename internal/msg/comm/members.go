package comm

import (
	"github.com/weft/weft/internal/msg/coll"
	"github.com/weft/weft/internal/msg/group"
	"github.com/weft/weft/internal/msg/topology"
)

// members is what a communicator shares with its duplicates.
type members struct {
	local, remote *group.Group
	peers         *group.Group // whom ranks name: remote if there is one, else local
	rank          int
	peerCount     int
	team          *coll.Team
	topology      *topology.Topology // nil if the ranks are not laid out

	// Both groups of an intercommunicator as one, in an order that all agree on.
	whole     *members
	localLead bool // the local group comes first in it
}

func (p *Process) newMembers(local, remote *group.Group, rank int) *members {
	m := &members{local: local, remote: remote, peers: local, rank: rank, team: coll.NewTeam(local, remote, rank, p.hostsOf(local, remote), p.crowded)}
	m.whole = m
	if remote != nil {
		m.peers, m.localLead = remote, p.nameOf(local.At(0)).Compare(p.nameOf(remote.At(0))) < 0
		m.whole = p.merged(m, m.localLead)
	}
	m.peerCount = m.peers.Size()
	return m
}

func (p *Process) merged(m *members, localFirst bool) *members {
	if localFirst {
		return p.newMembers(m.local.Union(m.remote), nil, m.rank)
	}
	return p.newMembers(m.remote.Union(m.local), nil, m.remote.Size()+m.rank)
}
