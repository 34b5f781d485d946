package comm

import (
	"slices"

	"github.com/weft/weft/internal/msg/errs"
	"github.com/weft/weft/internal/msg/group"
)

// introduction is what the leaders of two groups tell each other first.
type introduction struct {
	size    int64
	context uint64
}

// CreateInter joins c's group to another, whose ranks call it too. The two leaders
// reach each other through peer, which like remoteLeader counts only at leader.
func (c *Comm) CreateInter(leader int, peer *Comm, remoteLeader, tag int) (*Comm, error) {
	if err := c.checkIntra(tag); err != nil {
		return nil, err
	}
	if uint(leader) >= uint(c.Size()) {
		return nil, errs.New(errs.Rank, "local leader %d is not a rank of the communicator, whose ranks are 0 to %d", leader, c.Size()-1)
	}
	theirs := make([]introduction, 1)
	var processes []int32
	var err error
	if c.rank == leader {
		// The others must hear even of a failure, which they see as a size of 0.
		if processes, err = c.meet(peer, remoteLeader, tag, theirs); err != nil {
			theirs[0].size = 0
		}
	}
	if told := c.Run(&Collective{Kind: Bcast, Root: leader, Recv: bufferOf(theirs)}); err == nil {
		err = told
	}
	if err == nil && theirs[0].size == 0 {
		err = errs.New(errs.Other, "the local leader, rank %d, could not reach the other group", leader)
	}
	if err != nil {
		return nil, err
	}
	if c.rank != leader {
		processes = make([]int32, theirs[0].size)
	}
	if err := c.Run(&Collective{Kind: Bcast, Root: leader, Recv: bufferOf(processes)}); err != nil {
		return nil, err
	}
	if i := slices.IndexFunc(processes, c.local.Contains); i >= 0 {
		return nil, errs.New(errs.Comm, "the two groups overlap: both have rank %d of the job", processes[i])
	}
	return c.process.newComm(c.subset(c.local, group.Of(processes)), theirs[0].context), nil
}

// meet swaps groups with the other leader. The introduction gets the lower of
// the two contexts that they propose.
func (c *Comm) meet(peer *Comm, remoteLeader, tag int, theirs []introduction) ([]int32, error) {
	if peer == nil {
		return nil, errs.New(errs.Comm, "the peer communicator is null, freed or not a communicator")
	}
	if uint(remoteLeader) >= uint(peer.peerCount) {
		return nil, errs.New(errs.Rank, "remote leader %d is not a rank of the peer communicator, whose ranks are 0 to %d", remoteLeader, peer.peerCount-1)
	}
	lane := c.process.closedComm(peer.members)
	lane.context, lane.usable = peer.context+leaderLane, peer.usable
	swap := func(send, recv Buffer) error {
		_, err := lane.Sendrecv(&Exchange{Send: send, Recv: recv, Dest: remoteLeader, SendTag: tag, Source: remoteLeader, RecvTag: tag})
		return err
	}
	c.engine.Lock()
	mine := []introduction{{int64(c.Size()), c.process.newContext()}}
	c.engine.Unlock()
	if err := swap(bufferOf(mine), bufferOf(theirs)); err != nil {
		return nil, err
	}
	theirs[0].context = min(theirs[0].context, mine[0].context)
	processes := make([]int32, theirs[0].size)
	return processes, swap(bufferOf(c.local.Members()), bufferOf(processes))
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
	if err := a.vote(c, 0, key); err != nil {
		return nil, err
	}
	m := c.whole
	if a.ballots[0].key > a.ballots[len(a.ballots)-1].key {
		m = c.process.merged(c.members, !c.localLead)
	}
	return c.process.closedComm(m).open(a.ballots[0].context), nil
}
