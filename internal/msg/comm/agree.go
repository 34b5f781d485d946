package comm

import (
	"slices"

	"github.com/weft/weft/internal/msg/engine"
	"github.com/weft/weft/internal/msg/errs"
	"github.com/weft/weft/internal/msg/group"
)

// consensus is the Task of one Agree or Shrink.
type consensus struct {
	comm             *Comm
	flag             int64
	brought, decided *tally
	conclude         func(decided *tally) error
}

// half is which of a tally's flags this rank's group brings.
func (c *Comm) half() int {
	if c.remote != nil && !c.localLead {
		return 1
	}
	return 0
}

func (s *consensus) Start() error {
	c := s.comm
	if !c.usable {
		return c.explain(flawComm, 0)
	}
	l := c.process.roundsOf(c.context)
	l.members, l.rank = c.whole.local, c.whole.rank
	s.brought = &tally{flags: [2]int64{-1, -1}, context: c.process.newContext(), acked: l.ranksOf(c.failed[:c.acknowledged])}
	s.brought.flags[c.half()] = s.flag
	l.queue = append(l.queue, s)
	l.advance()
	return nil
}

func (s *consensus) Advance(bool) (engine.Advance, error) {
	if s.decided == nil {
		return engine.Stalled, nil
	}
	return engine.Finished, s.conclude(s.decided)
}

func (*consensus) Result() Status { return emptyStatus }

// Iagree starts an Agree, and calls set with the result before the request completes.
func (c *Comm) Iagree(flag int, set func(agreed int)) (Request, error) {
	return c.process.launch(c.context, &consensus{comm: c, flag: int64(flag), conclude: func(t *tally) error {
		if c.remote == nil {
			set(int(t.flags[0]))
		} else {
			set(int(t.flags[1-c.half()]))
		}
		if i := slices.IndexFunc(t.failed, func(rank int32) bool { return !holds(t.acked, rank) }); i >= 0 {
			return errs.New(errs.ProcFailed, "rank %d of the job has been lost, and not every rank has acknowledged that", c.process.nameOf(c.whole.local.At(int(t.failed[i]))).Rank)
		}
		return nil
	}}, false)
}

// Agree returns the bitwise AND of the living ranks' flags: those of the remote group,
// if there is one. All of them get the same, and the same error if a loss is unacknowledged.
func (c *Comm) Agree(flag int) (agreed int, err error) {
	id, err := c.Iagree(flag, func(result int) { agreed = result })
	if err == nil {
		_, err = c.process.Finish(id)
	}
	return agreed, err
}

// Shrink returns a communicator of the living ranks, in their order. All of them get
// the same, whoever dies meanwhile.
func (c *Comm) Shrink() (shrunk *Comm, err error) {
	id, err := c.process.launch(c.context, &consensus{comm: c, conclude: func(t *tally) error {
		var remote *group.Group
		if c.remote != nil {
			if remote = c.survivors(c.remote, t); remote.Size() == 0 {
				return errs.New(errs.ProcFailed, "every rank of the remote group has been lost")
			}
		}
		shrunk = c.process.closedComm(c.subset(c.survivors(c.local, t), remote)).open(t.context)
		return nil
	}}, false)
	if err == nil {
		_, err = c.process.Finish(id)
	}
	return shrunk, err
}

func (c *Comm) survivors(g *group.Group, t *tally) *group.Group {
	return group.Of(slices.DeleteFunc(g.Members(), func(process int32) bool { return holds(t.failed, int32(c.whole.local.RankOf(process))) }))
}
