package rma

import (
	"cmp"

	"github.com/weft/weft/internal/msg/engine"
	"github.com/weft/weft/internal/msg/errs"
	"github.com/weft/weft/internal/msg/group"
	"github.com/weft/weft/internal/msg/rma/remote"
	"github.com/weft/weft/internal/sys"
)

// Posts and completions are counted in the control of the rank that waits for them. A
// rank that cannot add to the count there signals, and the owner adds.

// partners is the group of the latest Start, or of the latest Post. Programs give the
// same one again and again, and for that the twins need no memory.
type partners struct {
	group *group.Group
	ranks []int
	open  bool
}

func (w *Window) choose(p *partners, g *group.Group) error {
	if g == p.group {
		return nil
	}
	ranks := make([]int, g.Size())
	for i := range ranks {
		if ranks[i] = w.Group().RankOf(g.At(i)); ranks[i] == group.Undefined {
			return errs.New(errs.Group, "rank %d of the group is not in the window", i)
		}
	}
	p.group, p.ranks = g, ranks
	return nil
}

// count adds to a word of a rank's control, and wakes the rank. Hot.
func (w *Window) count(rank int, word *uint32) {
	sys.Add(word, 1)
	w.engine.Stir(w.comm.Peer(rank))
}

// Post opens this rank's part to a group of origins, until Wait or Test ends that.
func (w *Window) Post(origins *group.Group, assert Assert) error {
	return w.locked(func() (err error) {
		if w.exposure.open {
			return errExposed
		}
		if err := cmp.Or(assert.check(), w.choose(&w.exposure, origins)); err != nil {
			return err
		}
		w.post(assert)
		for _, rank := range w.exposure.ranks {
			if w.targets[rank].control == 0 && assert&NoCheck == 0 {
				err = cmp.Or(err, w.port.Signal(rank, postSignal))
			}
		}
		return err
	})
}

// post is Post for the origins whose controls are mapped. Hot.
func (w *Window) post(assert Assert) {
	w.exposure.open, w.completions = true, w.completions+uint32(len(w.exposure.ranks))
	for _, rank := range w.exposure.ranks {
		if c := sys.Index(w.targets, rank).control.Get(); c != nil && assert&NoCheck == 0 {
			w.count(rank, c.posts(w.comm.Rank()))
		}
	}
}

// Start opens an epoch on a group of targets, once each has posted.
func (w *Window) Start(targets *group.Group, assert Assert) error {
	return w.locked(func() error {
		if err := cmp.Or(assert.check(), w.checkNoAccess()); err != nil {
			return err
		}
		if err := w.choose(&w.access, targets); err != nil {
			return err
		}
		var posted int
		w.starting = true
		err := w.until(func() bool { return w.allPosted(&posted, assert) })
		if w.starting = false; err != nil {
			return err
		}
		w.startAll(assert)
		return nil
	})
}

// allPosted reports whether Start can go on. Posted is how many targets are known to have. Hot.
func (w *Window) allPosted(posted *int, assert Assert) bool {
	for ; *posted < len(w.access.ranks) && assert&NoCheck == 0; *posted++ {
		rank := *sys.Index(w.access.ranks, *posted)
		if sys.LoadAcquire(w.own().control.Get().posts(rank)) == sys.Index(w.targets, rank).posts {
			return false
		}
	}
	return true
}

func (w *Window) startAll(assert Assert) {
	w.access.open, w.port.Urgent = true, false
	w.setFenced(NoSucceed)
	for _, rank := range w.access.ranks {
		t := sys.Index(w.targets, rank)
		if w.setEpoch(t, started); assert&NoCheck == 0 {
			t.posts++
		}
	}
}

// Complete ends the epoch that Start opened.
func (w *Window) Complete() error {
	return w.locked(func() (err error) {
		if !w.access.open {
			return errs.New(errs.RMASync, "there is no epoch to complete; a start must come first")
		}
		w.land(everyRank)
		w.complete()
		for _, rank := range w.access.ranks {
			if !w.targets[rank].direct {
				err = cmp.Or(err, w.port.SignalAfter(rank, completeSignal))
			}
		}
		// Only a refusal would be worth waiting for.
		if w.flavor == Dynamic {
			return cmp.Or(err, w.port.FlushAll(remote.Complete))
		}
		return cmp.Or(err, w.port.FlushAll(remote.Local))
	})
}

// complete is Complete for the targets that are direct. Hot.
func (w *Window) complete() {
	w.access.open = false
	for _, rank := range w.access.ranks {
		t := sys.Index(w.targets, rank)
		if w.setEpoch(t, closed); t.direct {
			w.count(rank, &t.control.Get().completions)
		}
	}
}

// allCompleted reports whether Wait can go on. Hot.
func (w *Window) allCompleted() bool {
	return int32(sys.LoadAcquire(&w.own().control.Get().completions)-w.completions) >= 0
}

var errNotExposed = errs.New(errs.RMASync, "there is no epoch to wait for; a post must come first")

// Wait ends the epoch that Post opened, once every origin has completed.
func (w *Window) Wait() error {
	return w.locked(func() error {
		if !w.exposure.open {
			return errNotExposed
		}
		err := w.until(w.allCompleted)
		w.exposure.open = false
		return err
	})
}

// Test is Wait that reports whether it could do so without waiting.
func (w *Window) Test() (done bool, err error) {
	err = w.locked(func() (err error) {
		if !w.exposure.open {
			return errNotExposed
		}
		if !w.allCompleted() {
			err = w.engine.Glance()
		}
		done = w.allCompleted()
		w.exposure.open = !done
		return err
	})
	return done, err
}

// enter takes the lock for a twin, if no synchronisation needs a signal. Hot.
func (w *Window) enter(assert Assert) bool {
	return sys.LoadAcquire(&w.near) != 0 && assert&^anyAssert == 0 && w.engine.TryLock()
}

// TryPost is the twin of Post. Hot.
func (w *Window) TryPost(origins *group.Group, assert Assert) bool {
	if !w.enter(assert) {
		return false
	}
	done := !w.exposure.open && origins == w.exposure.group
	if done {
		w.post(assert)
	}
	w.engine.Unlock()
	return done
}

// TryStart is the twin of Start. Hot.
func (w *Window) TryStart(targets *group.Group, assert Assert) bool {
	if !w.enter(assert) {
		return false
	}
	done := !w.access.open && w.passive == 0 && targets == w.access.group
	if done {
		var waiter engine.Waiter
		for posted := 0; !w.allPosted(&posted, assert); {
			if !w.engine.Spin(&waiter) {
				return false
			}
		}
		w.startAll(assert)
	}
	w.engine.Unlock()
	return done
}

// TryComplete is the twin of Complete. Hot.
func (w *Window) TryComplete() bool {
	if sys.LoadAcquire(&w.quick) == 0 || !w.enter(0) {
		return false
	}
	done := w.access.open
	if done {
		w.complete()
	}
	w.engine.Unlock()
	return done
}

// TryWait is the twin of Wait. Hot.
func (w *Window) TryWait() bool {
	if !w.enter(0) {
		return false
	}
	done := w.exposure.open
	for waiter := (engine.Waiter{}); done && !w.allCompleted(); {
		if !w.engine.Spin(&waiter) {
			return false
		}
	}
	w.exposure.open = false
	w.engine.Unlock()
	return done
}
