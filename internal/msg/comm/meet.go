package comm

import (
	"slices"
	"unsafe"

	"github.com/weft/weft/internal/msg/accord"
	"github.com/weft/weft/internal/msg/datatype"
	"github.com/weft/weft/internal/msg/engine"
	"github.com/weft/weft/internal/msg/errs"
	"github.com/weft/weft/internal/msg/reduce"
)

// meetingTag is the same whatever the ranks have called before, so that they do meet.
const meetingTag = 0

// share is this rank's part of a sum over the job, in which the members of a communicator
// cancel out if they have called the same collectives. It needs the lock.
func (c *Comm) share() uint64 {
	switch {
	case c.ledger == nil || !c.reckoned():
		return 0
	case c.remote != nil:
		return 1 // its ranks know different things, and must compare them
	case c.rank == 0:
		return c.ledger.Sum(c.counts()) * (c.context + 1) * uint64(1-c.Size())
	}
	return c.ledger.Sum(c.counts()) * (c.context + 1)
}

// reckoned reports whether all members come to the same meeting.
func (c *Comm) reckoned() bool {
	return !c.process.connected || !anyOf(c.whole.local, c.process.foreign)
}

// disagreement is the error of a meeting that has ended in good order.
type disagreement struct{ error }

func (d disagreement) Unwrap() error { return d.error }

// Meet ends the world: it waits for all ranks, and reports collectives on which they have
// disagreed unnoticed. Other communicators may go on.
func (p *Process) Meet() error { return p.meet(false) }

func (p *Process) meet(leaving bool) error {
	a := p.beginAgreement()
	defer p.endAgreement(a)
	p.audit.met, p.audit.leaving = true, leaving
	defer func() { p.audit.leaving = false }()
	var share, excused uint64 = p.audit.sum, 0
	for c := p.live; c != nil; c = c.older {
		if share += c.share(); c.watched {
			c.reconsider()
		}
	}
	if p.audit.excused || !p.audit.on || len(p.revocations) > 0 {
		excused = 1
	}
	sums, err := a.addUp(p.World, share, excused)
	if err != nil || sums[0] == 0 {
		return err
	}
	found := p.reckon(sums[1] == 0)
	// All stay until all have been answered.
	if _, err := a.addUp(p.World, 0); err != nil || found == nil {
		return err
	}
	return disagreement{found}
}

// addUp returns the sums of all ranks' numbers.
func (a *agreement) addUp(world *Comm, numbers ...uint64) ([]uint64, error) {
	b := GoBuffer(unsafe.Pointer(&numbers[0]), int64(len(numbers)), datatype.Uint64)
	k := Collective{Kind: Allreduce, InPlace: true, Recv: b, Op: reduce.Sum}
	return numbers, a.complete(a.bind(world, world.members, &k, world.context+collectiveLane, meetingTag))
}

// reckon compares each communicator's ledger with a neighbour's, and returns the first difference.
func (p *Process) reckon(noneExcused bool) error {
	var comms []*Comm
	for c := p.live; c != nil; c = c.older {
		comms = append(comms, c)
	}
	slices.Reverse(comms)
	comms = slices.DeleteFunc(append(comms, p.audit.retired...), func(c *Comm) bool { return !p.audit.on || !c.reckoned() })
	first := p.audit.serial + 1
	p.audit.awaited = map[uint64]bool{}
	for _, c := range comms {
		for _, peer := range c.witnesses() {
			p.audit.awaited[c.query(peer)] = true
		}
	}
	for w := new(engine.Waiter); len(p.audit.awaited) > 0; {
		if err := p.engine.Idle(w); err != nil || p.engine.Barred(worldContext+collectiveLane) {
			return err
		}
	}
	for _, c := range comms {
		for _, peer := range c.witnesses() {
			if a := c.disputed().answers[peer]; a.serial >= first && a.Account != nil {
				if d := accord.Last(c.account(), a.Account); d != nil {
					return errs.New(errs.NotSame, "%s", d.Describe(c.title()))
				}
			}
		}
	}
	for m := range p.engine.Unreceived {
		if noneExcused && p.audit.leaving && m.Context&laneMask == collectiveLane && m.Tag > meetingTag && m.Tag < persistentTags &&
			!p.connected && p.audited(m.Context&^laneMask) == nil {
			return errs.New(errs.NotSame, "ranks disagree on a collective that is too far back to recall: rank %d sent "+
				"rank %d a message that it never received, in collective call %d on a communicator that has been freed", m.Peer, p.site.Rank, m.Tag%nonblockingTags)
		}
	}
	return nil
}

// witnesses are the members that this rank compares its ledger with.
func (c *Comm) witnesses() (peers []int32) {
	if c.rank > 0 {
		peers = append(peers, c.local.At(c.rank-1))
	}
	if c.remote != nil {
		peers = append(peers, c.remote.At(c.rank%c.peerCount))
	}
	return peers
}
