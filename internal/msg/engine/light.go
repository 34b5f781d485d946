package engine

// Hot code cannot hold a Task or call one. So it starts a light request instead, whose work
// its owner does while it waits in hot code. As soon as anybody else makes progress, the
// owner must give each light request that is pending its Task.

// lights is the state of that.
type lights struct {
	pending int32
	adopt   func()
}

// OnAdopt sets the function that passes each pending light request to Adopt.
func (e *Engine) OnAdopt(adopt func()) { e.lights.adopt = adopt }

// NewLight returns an inactive request for StartLight, after CanRequest. Hot.
func (e *Engine) NewLight(context uint64) *Request {
	r := e.requests.take(standing{kind: running})
	r.match.Key().Context = context
	return r
}

// StartLight starts a request from NewLight, or an inactive persistent one that has a Task. Hot.
func (e *Engine) StartLight(r *Request) {
	r.flags |= light
	e.activate(r, moving)
	e.lights.pending++
}

// FinishLight completes a light request, which has ended well. Hot.
func (e *Engine) FinishLight(r *Request) {
	e.lights.pending--
	e.finish(r)
	e.shm.Wake()
}

// Light reports whether the request was last started by StartLight, and has not been adopted. Hot.
func (r *Request) Light() bool { return r.is(light) }

// Adopt has a Task that is under way see a pending light request to its end.
func (e *Engine) Adopt(r *Request, task Task) {
	if r.flags &^= light; !r.is(held) {
		e.holdTask(r, task)
	}
	e.lights.pending--
	running := e.holdOf(r).task
	running.request = r
	e.list(running)
}

func (e *Engine) adoptLights() {
	if e.lights.pending != 0 {
		e.lights.adopt()
	}
}
