package comm

import (
	"github.com/weft/weft/internal/msg/accord"
	"github.com/weft/weft/internal/msg/coll"
	"github.com/weft/weft/internal/msg/engine"
	"github.com/weft/weft/internal/sys"
)

// lightRuns are the collectives that twins have started, and that have light requests. Their
// communicators or their persistent requests keep them alive. The engine's lock guards it.
type lightRuns struct {
	count int
	runs  [16]lightRun
}

type lightRun struct {
	runner  sys.Ptr[runner]
	request sys.Ptr[engine.Request]
}

func (l *lightRuns) at(i int) *lightRun { return &l.runs[uint(i)%uint(len(l.runs))] }

func (l *lightRuns) full() bool { return l.count == len(l.runs) }

// TryIrun is the twin of Irun. It returns the null request if it declines, as it does until
// Irun has made a plan and a runner. Hot.
func (c *Comm) TryIrun(k *Collective) Request {
	p, e := c.process, c.engine
	if !e.TryLock() {
		return 0
	}
	r := c.idleRunner()
	if r == nil || p.light.full() || !e.CanRequest() || !c.tryBind(r, k, accord.Requested) || r.run.NeedsOperator() {
		e.Unlock()
		return 0
	}
	c.enter(r, k, accord.Requested)
	r.lent = true
	request := e.NewLight(c.context)
	p.startLight(r, request)
	return tryLeave(e, request)
}

// restartLight starts an inactive request if it is a persistent collective that needs
// nothing of the runtime. Hot.
func (p *Process) restartLight(request *engine.Request) bool {
	r, ok := p.engine.HeldTask(request).(*runner)
	if !ok || p.light.full() || r.args.Staging != nil || r.after != nil || r.run.NeedsOperator() {
		return false
	}
	p.startLight(r, request)
	return true
}

func (p *Process) startLight(r *runner, request *engine.Request) {
	p.engine.StartLight(request)
	r.run.Start(p.engine)
	if r.run.SetPolled(true); r.run.Advance(p.engine) == coll.Finished && !r.run.Failed() {
		p.finishLight(r, request)
		return
	}
	*p.light.at(p.light.count) = lightRun{sys.PtrTo(r), sys.PtrTo(request)}
	p.light.count++
}

func (p *Process) finishLight(r *runner, request *engine.Request) {
	p.engine.FinishLight(request)
	r.lent = false
}

// advanceLight gives each light run a turn. Unless ok, one has failed or met another stamp. Hot.
func (p *Process) advanceLight() (progress, ok bool) {
	l := &p.light
	for i := 0; i < l.count; i++ {
		light := l.at(i)
		r := light.runner.Get()
		state := r.run.Advance(p.engine)
		if progress = progress || state != coll.Stalled; r.run.Failed() || r.run.Doubts() {
			return progress, false
		} else if state != coll.Finished {
			continue
		}
		p.finishLight(r, light.request.Get())
		l.count--
		*light = *l.at(l.count)
		i--
	}
	return progress, true
}

// spin is the engine's Spin, with a turn for the light runs. Hot.
func (p *Process) spin(w *engine.Waiter) bool {
	if p.light.count != 0 {
		if progress, ok := p.advanceLight(); !ok {
			p.engine.Unlock()
			return false
		} else if progress {
			w.Reset()
			return true
		}
	}
	return p.engine.SpinAsOwner(w)
}

// tryGlance is the engine's TryGlance, with a turn for the light runs. Hot.
func (p *Process) tryGlance() bool {
	if !p.engine.TryGlanceAsOwner() {
		return false
	}
	_, ok := p.advanceLight()
	if !ok {
		p.engine.Unlock()
	}
	return ok
}

// adoptLight makes Tasks of the light runs.
func (p *Process) adoptLight() {
	for _, light := range p.light.runs[:p.light.count] {
		r := light.runner.Get()
		r.vigil = vigil{}
		r.run.SetPolled(false)
		p.engine.Adopt(light.request.Get(), r)
	}
	p.light.count = 0
}
