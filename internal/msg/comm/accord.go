package comm

import (
	"slices"

	"github.com/weft/weft/internal/msg/accord"
	"github.com/weft/weft/internal/msg/coll"
)

// Each collective goes into its communicator's ledger as it takes its tag, and gets from it
// the stamp of its messages. A repeated call does neither. All here needs the lock.

// termsOf returns what all ranks must give alike in a prepared call. Hot.
func (c *Comm) termsOf(call *coll.Call, k *Collective) (word accord.Word, size int64) {
	var form accord.Form
	var op uint8
	switch {
	case k.Kind >= Reduce:
		if size = operandSize(call); k.Op != nil {
			op = k.Op.Number()
		}
		if k.RecvParts != nil {
			form = accord.Varied
		}
	case amongNeighbours(k.Kind): // edges may differ in size
	case call.Varied:
		form = accord.Varied
	case k.Kind == Gather && call.Root != c.rank && c.remote == nil, k.Kind == Scatter && call.Root == c.rank && c.remote == nil:
		size = call.In.Stride
	case c.remote == nil:
		size = call.Out.Stride
	case rooted(k.Kind): // in the others, each direction has a size of its own
		size = max(call.In.Stride, call.Out.Stride)
	}
	root := call.Root
	switch {
	case c.remote == nil || !rooted(k.Kind):
	case root == Root:
		root = c.whole.rank
	case root == ProcNull:
		root = ^c.whole.rank
	case c.localLead:
		root += c.Size()
	}
	return accord.WordOf(accord.Kind(k.Kind), form, op, int32(root)), size
}

// operandSize is the size of all that a rank brings to a reduction. Hot.
func operandSize(call *coll.Call) int64 { return max(call.In.Limit, call.Out.Limit) }

// exact reports whether a block must fill its room. Hot.
func (c *Comm) exact(k *Collective) bool {
	return c.process.strict || c.process.checks != nil || c.process.audit.on && k.regular() && !amongNeighbours(k.Kind)
}

// canSign reports whether hot code can enter a collective. Hot.
func (c *Comm) canSign(lane accord.Lane) bool {
	if c.ledger == nil {
		return !c.process.audit.on
	}
	return !c.ledger.Cramped(lane)
}

// enter gives a bound run that is not persistent its tag and its stamp, if canSign. Hot.
func (c *Comm) enter(r *runner, k *Collective, lane accord.Lane) {
	at := accord.Place{Lane: lane}
	if lane == accord.Blocking {
		r.run.Retag(c.nextTag())
		at.Number = c.sequence
	} else {
		r.run.Retag(c.nextRequestTag(false))
		at.Number = c.requested
		c.dropPrecedent()
	}
	if c.ledger != nil {
		word, size := c.termsOf(&r.run.Call, k)
		r.run.Sign(c.ledger.Enter(at, word, size, c.engine.Trail().Current()))
	}
}

// signBcast signs a blocking broadcast on an intracommunicator, which has just taken its tag. Hot.
func (c *Comm) signBcast(run *coll.Run) {
	if c.ledger != nil {
		word := accord.WordOf(accord.Kind(Bcast), 0, 0, int32(run.Root))
		run.Sign(c.ledger.Enter(accord.Place{Number: c.sequence}, word, run.Out.Stride, c.engine.Trail().Current()))
	}
}

// sign enters the collective that r has just been bound to.
func (c *Comm) sign(r *runner, k *Collective) {
	word, size := c.termsOf(&r.run.Call, k)
	c.signAs(r, word, size)
}

func (c *Comm) signAs(r *runner, word accord.Word, size int64) {
	if r.comm = c; !c.process.audit.on {
		return
	}
	if c.ledger == nil {
		c.ledger = &accord.Ledger{Forgetful: c.remote != nil || c.told()}
	}
	at := c.placeOf(r.run.Tag())
	if r.run.Tag()&persistentTags != 0 {
		word = word.With(accord.Persistent)
	}
	c.ledger.Reserve(at.Lane)
	r.run.Sign(c.ledger.Enter(at, word, size, c.engine.Trail().Current()))
	if r != c.blocking {
		c.dropPrecedent()
	}
	if c.watched {
		c.reconsider()
	}
}

// dropPrecedent keeps the next blocking collective from reusing a stamp that is out of date.
func (c *Comm) dropPrecedent() {
	if c.blocking != nil {
		c.blocking.precedent.valid = false
	}
}

// placeOf finds the latest collective that has a tag.
func (c *Comm) placeOf(tag int32) accord.Place {
	lane, count, tags := accord.Blocking, c.sequence, uint64(nonblockingTags)
	if tag >= nonblockingTags {
		lane, count = accord.Requested, c.requested
	}
	if tag >= persistentTags {
		tags = persistentTags
	}
	return accord.Place{Number: count - (count-uint64(tag))%tags, Lane: lane}
}

// excuse notes that a collective was refused here before it took a tag, which others may have done.
func (c *Comm) excuse() {
	c.excused, c.process.audit.excused = true, true
}

func (c *Comm) counts() accord.Counts { return accord.Counts{c.sequence, c.requested} }

func (c *Comm) account() *accord.Account {
	p := c.process
	s := accord.Standing{
		Counts: c.counts(), Rank: int32(c.rank), First: int32(c.whole.rank - c.rank), JobRank: int32(p.site.Rank),
		Told: c.told(), Excused: c.excused,
	}
	if s.Second = s.First; c.remote != nil && c.localLead {
		s.Second = int32(c.Size())
	}
	switch {
	case c.engine.Barred(c.context + collectiveLane): // each rank gives up where it hears of that
		s.Counts, s.Excused = accord.Counts{}, true
		return (*accord.Ledger)(nil).Account(s, nil)
	case !c.usable:
		s.End = accord.Freed
	case p.audit.leaving || c == p.World && p.audit.met:
		s.End = accord.Finalized
	}
	return c.ledger.Account(s, c.engine.Trail())
}

// mostRetired is how many freed communicators can still give an account.
const mostRetired = 128

// retire keeps what is needed of a communicator that has just been freed.
func (c *Comm) retire() {
	a := &c.process.audit
	if !a.on {
		return
	}
	if a.sum += c.share(); len(a.retired) < mostRetired {
		a.retired = append(a.retired, c)
	} else {
		a.retired[a.retirements%mostRetired] = c
	}
	if a.retirements++; c.watched {
		c.reconsider()
	}
}

// audited returns the communicator that has or had a context, or nil.
func (p *Process) audited(context uint64) *Comm {
	if c := p.owner(context); c != nil {
		return c
	}
	if i := slices.IndexFunc(p.audit.retired, func(c *Comm) bool { return c.context == context }); i >= 0 {
		return p.audit.retired[i]
	}
	return nil
}
