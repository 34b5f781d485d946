package file

import (
	"sync/atomic"
	"time"

	"github.com/weft/weft/internal/msg/comm"
	"github.com/weft/weft/internal/msg/engine"
)

// queue orders a file's nonblocking accesses of one kind. The kinds are kept apart,
// because an independent access must not wait for other ranks. The engine's lock guards it.
type queue struct {
	pending int
	last    chan struct{} // is closed when the latest has run
}

// untold is the failed writes whose requests have not been waited for, and may have been
// freed. Their data is not on disk, so no sync may say that it is. The engine's lock guards it.
type untold struct {
	count  int
	latest error
}

// The indexes of a file's queues.
const (
	independent = iota
	collective
)

// inlineLimit is the size up to which reading or writing a local file takes less time
// than handing it to another thread.
const inlineLimit = 128 << 10

// Start starts an access, which goes on while the program computes.
func (f *File) Start(a *Access) (comm.Request, error) {
	f.use.RLock()
	defer f.use.RUnlock()
	if f.disk.caching == local {
		if moved := f.doPlain(a); moved > 0 {
			return f.Completed(moved)
		}
	}
	j := &job{transfer: transfer{Access: *a}}
	if err := f.prepare(&j.transfer, false); err != nil {
		return 0, err
	}
	switch {
	case j.high-j.low > inlineLimit || j.size > inlineLimit || f.disk.caching != local || j.atomic || f.disk.alwaysLocks:
	case !j.Collective || f.comm.Size() == 1 || !j.Write && j.cheap():
		if j.err = j.alone(); j.err == nil && j.refusal == nil && j.staging == nil && !f.engine.Observed() {
			return f.Completed(j.moved)
		}
		j.ran.Store(true)
	case j.cheap():
		j.vote = j.writeAtOnce()
	}
	return f.comm.Process().Launch(f.comm.Context(), j, false)
}

// Completed returns the request for an access that has moved so many bytes already.
func (f *File) Completed(moved int64) (comm.Request, error) { return f.comm.Completed(moved) }

// drain waits until a queue is empty.
func (f *File) drain(which int) error {
	e := f.engine
	e.Lock()
	defer e.Unlock()
	var w engine.Waiter
	for f.queues[which].pending > 0 {
		if err := e.Idle(&w); err != nil {
			return err
		}
	}
	return nil
}

// job is the Task of a nonblocking access. A goroutine runs the transfer, so that no
// system call holds up the engine. That goroutine may not use the engine, which in a
// program without threads has no lock against it, and so has the job run its errands.
type job struct {
	transfer
	ran    atomic.Bool
	err    error
	status comm.Status
	untold bool

	// A small collective write has a vote, and needs no goroutine unless ranks vote to exchange data.
	vote         *ballot
	before, done chan struct{} // of the job before it in the queue, and its own

	next     atomic.Pointer[errand]
	current  engine.Task
	outcome  chan error
	attended atomic.Bool // a thread of the program's has given the job a turn lately
}

// errand makes a task, with the lock held.
type errand func() (engine.Task, error)

func (j *job) queue() *queue { return &j.file.queues[flag(j.Collective)] }

func (j *job) Start() error {
	q := j.queue()
	if q.pending++; j.ran.Load() {
		return nil
	}
	j.before, j.done = q.last, make(chan struct{})
	if q.last = j.done; j.vote == nil {
		j.offload(j.run)
	}
	return nil
}

func (j *job) offload(work func(courier) error) {
	j.outcome = make(chan error, 1)
	j.file.engine.Offload(1)
	go func() {
		if j.before != nil {
			<-j.before
		}
		j.end(work(j))
		j.file.engine.Interrupt()
	}()
}

func (j *job) end(err error) {
	j.err = err
	j.ran.Store(true)
	close(j.done)
}

// holdVote takes the job's vote further, once the jobs before it have sent all their messages.
func (j *job) holdVote() engine.Advance {
	if j.before != nil {
		select {
		case <-j.before:
		default:
			return engine.Stalled
		}
	}
	vote := j.vote
	advance, err := j.step(func() (engine.Task, error) { return j.file.comm.Stage(vote.collective()) })
	if advance != engine.Finished {
		return advance
	}
	j.vote = nil
	if err = vote.result(err); err == nil && vote.anyWaits() {
		j.offload(j.exchanging)
	} else {
		j.end(err)
	}
	return engine.Finished
}

func (j *job) Advance(mayCall bool) (engine.Advance, error) {
	if j.vote != nil {
		if advance := j.holdVote(); advance != engine.Finished {
			return advance, nil
		}
	}
	if !j.ran.Load() {
		if mayCall && !j.attended.Load() {
			j.attended.Store(true)
		}
		return j.runErrand(), nil
	}
	if j.staging == nil {
		j.status, j.err = j.finish(j.err)
	} else if mayCall {
		j.file.engine.Unlocked(func() { j.status, j.err = j.finish(j.err) })
	} else {
		return engine.Stalled, nil
	}
	if j.note(); j.outcome != nil {
		j.file.engine.Offload(-1)
	}
	if j.untold = j.Write && j.err != nil && j.refusal == nil; j.untold {
		j.file.untold = untold{j.file.untold.count + 1, j.err}
	}
	j.queue().pending--
	return engine.Finished, j.err
}

func (j *job) Result() comm.Status {
	if j.untold {
		j.untold = false
		j.file.untold.count--
	}
	return j.status
}

// step gives the current task a turn. If there is none, it first has begin make one.
func (j *job) step(begin errand) (advance engine.Advance, err error) {
	if j.current == nil {
		if j.current, err = begin(); err == nil {
			err = j.current.Start()
		}
	}
	if err == nil {
		if advance, err = j.current.Advance(false); advance != engine.Finished {
			return advance, nil
		}
	}
	j.current = nil
	return engine.Finished, err
}

func (j *job) runErrand() engine.Advance {
	if j.current == nil && j.next.Load() == nil {
		return engine.Stalled
	}
	advance, err := j.step(func() (engine.Task, error) {
		j.file.engine.Offload(-1)
		return (*j.next.Swap(nil))()
	})
	if advance != engine.Finished {
		return advance
	}
	j.file.engine.Offload(1)
	j.outcome <- err
	return engine.Advanced
}

// send leaves an errand to the program's own thread for as long as that is in the
// library, since the helper's turn costs every thread of the process a fence.
func (j *job) send(e errand) error {
	const soonest, latest = 200 * time.Microsecond, 20 * time.Millisecond
	j.next.Store(&e)
	for pause := soonest; !j.file.engine.Closed(); pause = min(2*pause, latest) {
		if j.attended.Swap(false) {
			j.file.engine.Interrupt()
		} else {
			j.file.engine.Rouse()
		}
		select {
		case err := <-j.outcome:
			return err
		case <-time.After(pause):
		}
	}
	return errClosed
}

func (j *job) collective(k *comm.Collective) error {
	return j.send(func() (engine.Task, error) { return j.file.comm.Stage(k) })
}

func (j *job) exchange(parcels []parcel) error {
	return j.send(func() (engine.Task, error) { return &exchange{comm: j.file.comm, parcels: parcels}, nil })
}
