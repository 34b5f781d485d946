package comm

import (
	"github.com/weft/weft/internal/msg/accord"
	"github.com/weft/weft/internal/msg/errs"
)

// CreateInter joins c's group to another, whose ranks call it too. The two leaders
// reach each other through peer, which like remoteLeader counts only at leader.
func (c *Comm) CreateInter(leader int, peer *Comm, remoteLeader, tag int) (*Comm, error) {
	if err := c.checkIntra(tag); err != nil {
		return nil, err
	}
	if uint(leader) >= uint(c.Size()) {
		return nil, errs.New(errs.Rank, "local leader %d is not a rank of the communicator, whose ranks are 0 to %d", leader, c.Size()-1)
	}
	return c.unite(leader, func(mine []byte) ([]byte, error) { return peer.swapWith(remoteLeader, tag, mine) })
}

// swapWith is the liaison of two leaders that share a communicator.
func (c *Comm) swapWith(rank, tag int, mine []byte) ([]byte, error) {
	if c == nil {
		return nil, errs.New(errs.Comm, "the peer communicator is null, freed or not a communicator")
	}
	if uint(rank) >= uint(c.peerCount) {
		return nil, errs.New(errs.Rank, "remote leader %d is not a rank of the peer communicator, whose ranks are 0 to %d", rank, c.peerCount-1)
	}
	lane := c.process.closedComm(c.members)
	lane.context, lane.usable = c.context+leaderLane, c.usable
	swap := func(send, recv Buffer) error {
		_, err := lane.Sendrecv(&Exchange{Send: send, Recv: recv, Dest: rank, SendTag: tag, Source: rank, RecvTag: tag})
		return err
	}
	size := make([]int, 1)
	if err := swap(bufferOf([]int{len(mine)}), bufferOf(size)); err != nil {
		return nil, err
	}
	theirs := make([]byte, size[0])
	return theirs, swap(bufferOf(mine), bufferOf(theirs))
}

// Merge returns one intracommunicator of both groups. The group that gives high
// comes last, unless both give the same.
func (c *Comm) Merge(high bool) (*Comm, error) {
	if c.remote == nil {
		return nil, errs.New(errs.Comm, "the call needs an intercommunicator")
	}
	key := 0
	if high {
		key = 1
	}
	a := c.process.beginAgreement()
	defer c.process.endAgreement(a)
	if err := a.vote(c, accord.Terms{Kind: accord.Merge}, 0, key); err != nil {
		return nil, err
	}
	m := c.whole
	if a.ballots[0].key > a.ballots[len(a.ballots)-1].key {
		m = c.process.merged(c.members, !c.localLead)
	}
	return c.process.closedComm(m).open(a.ballots[0].context), nil
}
