package file

import (
	"math"

	"github.com/weft/weft/internal/msg/comm"
)

// share is what a rank tells the others of its part in a collective access.
type share struct {
	low, high int64 // the range of the file that it lies in
	size      int64
	run       int64 // the length of a typical run; 0 if they do not ascend
}

func (s *share) meets(low, high int64) bool { return max(s.low, low) < min(s.high, high) }

// fewRuns is how many system calls take less time than any exchange of data.
const fewRuns = 8

// together moves a collective access's data. A write fails at all ranks if it does at any.
func (t *transfer) together(post courier) error {
	switch apart := t.atomic || t.tuning.buffering[flag(t.Write)] == disabled; {
	case !t.Write && (apart || t.cheap()):
		return t.alone()
	case apart:
		return t.file.greatest(post, t.alone(), nil)
	case t.Write && t.file.pools() && post == courier(direct{t.file}):
		return t.writePooled()
	case t.cheap():
		vote := t.writeAtOnce()
		if err := vote.result(post.collective(vote.collective())); err != nil || !vote.anyWaits() {
			return err
		}
	}
	return t.exchanging(post)
}

// cheap reports whether each rank picks its bytes out of the same cache, which beats any exchange.
func (t *transfer) cheap() bool {
	return t.file.disk.caching == local && t.tuning.buffering[flag(t.Write)] == automatic
}

// writeAtOnce writes if this rank has nothing to gain by waiting. If none has, the vote
// that it returns is the only collective.
func (t *transfer) writeAtOnce() *ballot {
	if t.gainsByWaiting() {
		return t.file.newBallot(nil, 1)
	}
	return t.file.newBallot(t.alone(), 0)
}

func (t *transfer) gainsByWaiting() bool {
	return t.size > 0 && t.ascends && t.size/t.typicalRun(t.size) > fewRuns
}

// anyWaits is the outcome of the vote from writeAtOnce.
func (b *ballot) anyWaits() bool { return b.values()[0] != 0 }

// exchanging is together for the ranks that have yet to move their data.
func (t *transfer) exchanging(post courier) error {
	f := t.file
	shares := make([]share, f.comm.Size())
	failure := t.describe(&shares[f.comm.Rank()])
	if err := post.collective(&comm.Collective{Kind: comm.Allgather, InPlace: true, Recv: bytesOf(&shares[0])}); err != nil {
		return err
	}
	whole := sum(shares)
	if !t.gainsByBuffering(&whole) {
		return f.greatest(post, t.alone(), nil)
	}
	// The copy keeps transfers that never get here off the heap.
	b := newBuffering(*t, post, shares, &whole)
	defer b.release()
	b.failure = failure
	if err := b.run(); err != nil {
		return err
	}
	err := f.greatest(post, b.failure, nil)
	if err == nil {
		t.moved += shares[f.comm.Rank()].size
	}
	return err
}

// describe leaves out what has been moved, and of a read what lies past the end of the file.
func (t *transfer) describe(s *share) error {
	if t.moved == t.size {
		return nil
	}
	if *s = (share{t.low, t.high, t.size, 0}); !t.ascends {
		return nil
	}
	if !t.Write {
		end, err := t.file.disk.size()
		if s.high, s.size = min(t.high, end), t.below(end, 0); err != nil || s.size == 0 {
			*s = share{}
			return err
		}
	}
	s.run = t.typicalRun(s.size)
	return nil
}

// typicalRun is the length of the run in the middle of the transfer's first n bytes.
func (t *transfer) typicalRun(n int64) int64 {
	_, run := t.view.locate(t.start + n/2)
	return min(run, n)
}

// sum describes all shares as one, with the mean length of their runs.
func sum(shares []share) share {
	whole, runs, ascends := share{low: math.MaxInt64}, int64(0), true
	for _, s := range shares {
		if s.size > 0 {
			whole.low, whole.high, whole.size = min(whole.low, s.low), max(whole.high, s.high), whole.size+s.size
			runs, ascends = runs+s.size/max(s.run, 1), ascends && s.run > 0
		}
	}
	if runs > 0 && ascends {
		whole.run = whole.size / runs
	}
	return whole
}

// gainsByBuffering reports whether to send the data through aggregators. Every rank
// comes to the same answer.
func (t *transfer) gainsByBuffering(whole *share) bool {
	// Rounds follow the range, and an aggregator's memory what is sent to it, so the
	// data must be neither thin in its range nor piled up.
	const thinnest, thickest = 64, 4
	span := whole.high - whole.low
	switch {
	case whole.run == 0 || whole.size < (span-t.tuning.window)/thinnest || whole.size/thickest > span:
		return false
	case t.tuning.buffering[flag(t.Write)] == enabled:
		return true
	case t.file.disk.caching != local:
		return whole.run < t.tuning.window/4
	}
	// Gaps would cost an aggregator a system call each, where a rank alone maps the file.
	const longRun = 64 << 10
	return whole.run < longRun && whole.size >= span
}
