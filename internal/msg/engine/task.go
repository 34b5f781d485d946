package engine

import (
	"slices"
	"unsafe"

	"github.com/weft/weft/internal/msg/datatype"
	"github.com/weft/weft/internal/sys"
)

// A Task is an operation made of other operations, such as a nonblocking
// collective. The engine calls it with the lock held.
type Task interface {
	// Start begins the task, or for a persistent one begins it again.
	Start() error
	// Advance does what can be done now. Only with mayCall may it run the
	// program's own code, which it does through Unlocked.
	Advance(mayCall bool) (Advance, error)
	// Result describes the finished task.
	Result() Result
}

// Advance is what came of a Task's turn.
type Advance uint8

// The outcomes of a turn.
const (
	Stalled Advance = iota
	Advanced
	Finished
)

// hold keeps alive the Go objects that a request knows only by address.
type hold struct {
	memory unsafe.Pointer
	layout *datatype.Type
	task   *runningTask
}

type runningTask struct {
	Task
	request *Request // nil unless the task is under way
	err     error
	listed  bool // it is in the engine's tasks, from which finished ones go in batches
	busy    bool // it has let go of the lock in the middle of its turn
}

func (e *Engine) holdOf(r *Request) *hold { return sys.Index(e.holds, int(r.id%MaxRequests)) }

// Hold keeps a buffer and a datatype alive until the request is freed.
func (e *Engine) Hold(r *Request, memory unsafe.Pointer, layout *datatype.Type) {
	for len(e.holds) < int(e.requests.count) {
		e.holds = append(e.holds, hold{})
	}
	h := e.holdOf(r)
	r.flags, h.memory, h.layout = r.flags|held, memory, layout
}

// NewTask returns an inactive request for a task, or nil (see Refusal).
func (e *Engine) NewTask(context uint64, task Task) *Request {
	if !e.CanRequest() {
		return nil
	}
	r := e.NewLight(context)
	e.holdTask(r, task)
	return r
}

func (e *Engine) holdTask(r *Request, task Task) {
	e.Hold(r, nil, nil)
	e.holdOf(r).task = &runningTask{Task: task}
}

// Task returns the request's task. That is nil for a send or a receive, and for a light request
// that has completed without one.
func (e *Engine) Task(r *Request) Task {
	e.adoptLights()
	return e.HeldTask(r)
}

// HeldTask is Task that leaves light requests as they are. Hot.
func (e *Engine) HeldTask(r *Request) Task {
	if r.kind != running || !r.is(held) {
		return nil
	}
	return e.holdOf(r).task.Task
}

// StartAny is Start for any request.
func (e *Engine) StartAny(r *Request) error {
	if r.kind != running {
		e.Start(r)
		return nil
	}
	task := e.holdOf(r).task
	if err := task.Start(); err != nil {
		return err
	}
	e.activate(r, moving)
	r.flags, task.request = r.flags&^light, r
	if e.advanceTask(task, true) != Finished {
		e.list(task)
	}
	return nil
}

func (e *Engine) list(task *runningTask) {
	if !task.listed {
		e.tasks, task.listed = append(e.tasks, task), true
	}
}

// Run starts a task that nobody waits for, and that frees itself.
func (e *Engine) Run(task Task) error {
	r := e.NewTask(0, task)
	if r == nil {
		return e.Refusal()
	}
	defer e.Free(r)
	return e.StartAny(r)
}

// Unlocked runs the program's own code without the lock, so that it may call MPI.
func (e *Engine) Unlocked(fn func()) {
	e.lock.unlock()
	defer e.Lock()
	fn()
}

func (e *Engine) advanceTasks(mayCall bool) (progress bool) {
	e.adoptLights()
	for i := 0; i < len(e.tasks); i++ { //nolint:intrange // the list can change while a task has let go of the lock
		progress = e.advanceTask(e.tasks[i], mayCall) != Stalled || progress
	}
	if progress {
		e.tasks = slices.DeleteFunc(e.tasks, func(task *runningTask) bool {
			task.listed = task.request != nil
			return !task.listed
		})
	}
	return progress
}

func (e *Engine) advanceTask(task *runningTask, mayCall bool) Advance {
	if task.busy || task.request == nil {
		return Stalled
	}
	task.busy = true
	advance, err := task.Advance(mayCall)
	task.busy, task.err = false, err
	if advance == Finished {
		e.finish(task.request)
		task.request = nil
		e.shm.Wake()
	}
	return advance
}

// Outcome is Result for any request, with the error that a task ended in.
func (e *Engine) Outcome(r *Request) (Result, error) {
	if r.kind != running || r.state == inactive || r.is(light) {
		return r.Result(), e.Failure(r)
	}
	task := e.holdOf(r).task
	return task.Result(), task.err
}

// Ordinary reports whether Result says all that there is to say of a request: it
// is a send or a receive that has completed without an error. Hot.
func (r *Request) Ordinary() bool {
	return r.state == complete && !r.is(failed) && (r.kind == sending || r.kind == receiving && r.total <= r.span.Size)
}

// RetireAny is Retire for any request.
func (e *Engine) RetireAny(r *Request) {
	if r.flags&(held|persistent) == held {
		*e.holdOf(r) = hold{}
	}
	e.Retire(r)
}

// Reap gives the Result of each request in turn and retires it, for as long as they
// are Ordinary and not persistent. It returns how many it did. It calls nothing, so
// that its loop stays in registers.
func (e *Engine) Reap(ids []ID, results []Result) int {
	results = results[:len(ids)]
	for i, id := range ids {
		r := e.find(id)
		if r == nil || r.is(persistent|orphan) || !r.Ordinary() {
			return i
		}
		if results[i] = r.Result(); r.is(held) {
			h := e.holdOf(r)
			h.memory, h.layout = nil, nil
		}
		e.release(r)
	}
	return len(ids)
}

// ReapWords is Reap without results, for IDs that each fill a word, which it sets to null. It
// stops at a request that holds anything. Hot.
func (e *Engine) ReapWords(words []uintptr, null uintptr) int {
	for i, word := range words {
		r := e.find(ID(word))
		if r == nil || uintptr(r.id) != word || r.is(persistent|orphan|held) || !r.Ordinary() {
			return i
		}
		words[i] = null
		e.release(r)
	}
	return len(words)
}

// Free frees a request, or if it is pending makes its ID stale and frees it later.
func (e *Engine) Free(r *Request) {
	r.flags &^= persistent
	if !r.Pending() {
		e.RetireAny(r)
		return
	}
	r.flags |= orphan
	if len(e.orphans) == cap(e.orphans) {
		e.reapOrphans()
		e.orphans = slices.Grow(e.orphans, len(e.orphans))
	}
	e.orphans = append(e.orphans, r)
}

// TryFree is Free for a send or a receive that is not pending and holds nothing. Hot.
func (e *Engine) TryFree(r *Request) bool {
	if !r.Transfers() || r.Pending() || r.is(held) {
		return false
	}
	e.release(r)
	return true
}

func (e *Engine) reapOrphans() {
	e.orphans = slices.DeleteFunc(e.orphans, func(r *Request) bool {
		if r.Pending() {
			return false
		}
		e.RetireAny(r)
		return true
	})
}

// Outstanding reports whether a request that was given to Free is still pending.
func (e *Engine) Outstanding(id ID) bool {
	r := e.find(id)
	return r != nil && r.kind == sending && r.is(orphan) && r.Pending()
}

// Flush waits for the sends that the program freed before they completed.
func (e *Engine) Flush() error {
	for _, r := range slices.Clone(e.orphans) {
		if r.kind != receiving {
			if err := e.Await(r); err != nil {
				return err
			}
		}
	}
	e.reapOrphans()
	return nil
}
