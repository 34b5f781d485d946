package comm

import (
	"time"

	"github.com/weft/weft/internal/msg/accord"
	"github.com/weft/weft/internal/msg/coll"
	"github.com/weft/weft/internal/sys"
)

const (
	// probeAfter is how long a collective stalls before its peers are asked whether they agree.
	probeAfter = 100 * time.Millisecond
	// answerPatience is how long a doubted peer has to answer. One that has left, or that
	// computes and has no helper, does not; a later collective then raises the doubt again.
	answerPatience = time.Second
)

// vigil is the watch over one run that has stalled. Hot code cannot reset it, so it has the run's tag.
type vigil struct {
	tag     int32
	stalls  uint32
	news    uint32 // as much of the dispute's as it has considered
	since   time.Duration
	doubt   coll.Doubt
	serial  uint64 // of the query about the doubt, or 0
	asked   time.Duration
	verdict error
}

// watch is called whenever a signed run stalls, and reports whether it can go on now.
func (r *runner) watch() bool {
	c, v := r.comm, &r.vigil
	if v.tag != r.run.Tag() {
		*v = vigil{tag: r.run.Tag()}
	}
	if v.verdict != nil {
		return false
	}
	if d := c.dispute; d != nil && d.news != v.news && r.heedNews() {
		r.run.Abandon(c.engine)
		return true
	}
	if doubt, doubted := r.run.Doubt(); doubted {
		return r.resolve(doubt)
	}
	// The clock costs more than a poll.
	const stallsPerLook = 16
	if v.stalls++; v.stalls%stallsPerLook == 0 || c.engine.Drowsy() {
		if now := sys.Now(); v.since == 0 {
			v.since = now
		} else if now-v.since > probeAfter && now-c.process.audit.surveyed > probeAfter {
			c.process.audit.surveyed = now
			c.process.survey()
		}
	}
	return false
}

// heedNews reports whether what peers have said gives the run a verdict.
func (r *runner) heedNews() bool {
	c, v := r.comm, &r.vigil
	d, at := c.dispute, c.placeOf(v.tag)
	for _, a := range d.answers {
		if d.verdicts[at] != nil || a.Account == nil {
			continue
		}
		if difference := accord.Against(at, c.account(), a.Account); difference != nil {
			c.condemn(at, difference)
		}
	}
	v.news, v.verdict = d.news, d.verdicts[at]
	return v.verdict != nil
}

// resolve asks the sender of a doubted message, and reports whether the doubt is settled.
// An answer that proves it right has been heeded already.
func (r *runner) resolve(doubt coll.Doubt) bool {
	c, v := r.comm, &r.vigil
	if v.serial == 0 || v.doubt != doubt {
		v.doubt, v.serial, v.asked = doubt, c.query(doubt.Peer), sys.Now()
	}
	a := c.disputed().answers[doubt.Peer]
	if a.serial < v.serial && sys.Now()-v.asked < answerPatience {
		c.engine.Summon()
		return false
	}
	theirs, at := a.Account, c.placeOf(v.tag)
	if a.serial < v.serial || theirs == nil {
		theirs = c.blankAccount(doubt.Peer)
	}
	if difference := accord.ByStamp(at, c.account(), theirs, doubt.Stamp, doubt.Size); difference != nil {
		c.condemn(at, difference)
		r.heedNews()
		r.run.Abandon(c.engine)
	}
	v.serial = 0
	r.run.Trust(doubt.Stamp)
	return true
}

// blankAccount stands for a member that has given none.
func (c *Comm) blankAccount(member int32) *accord.Account {
	s := accord.Standing{JobRank: c.process.nameOf(member).Rank, Second: c.account().Second}
	if s.Rank = int32(c.whole.local.RankOf(member)); s.Rank >= s.Second {
		s.Rank, s.First = s.Rank-s.Second, s.Second
	}
	return (*accord.Ledger)(nil).Account(s, nil)
}

// survey probes each rank that a collective waits for, unless it has been about that one.
func (p *Process) survey() {
	type question struct {
		comm *Comm
		peer int32
	}
	var questions []question
	owners := map[uint64]*Comm{}
	for key, peer := range p.engine.Partners {
		if key.Context&laneMask != collectiveLane || key.Tag == meetingTag || peer < 0 {
			continue
		}
		c, known := owners[key.Context]
		if !known {
			c = p.audited(key.Context &^ laneMask)
			owners[key.Context] = c
		}
		if c == nil {
			continue
		}
		if at, d := c.placeOf(key.Tag), c.disputed(); d.asked[peer][at.Lane] < at.Number {
			d.asked[peer], questions = c.counts(), append(questions, question{c, peer})
		}
	}
	for _, q := range questions {
		q.comm.sendAccount(q.peer, probeCall, 0, 0)
	}
}

// err returns what went wrong in a finished run.
func (r *runner) err() error {
	if r.run.Failed() && r.vigil.verdict != nil && r.vigil.tag == r.run.Tag() {
		return r.vigil.verdict
	}
	return r.run.Err(r.engine)
}
