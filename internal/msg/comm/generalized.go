package comm

import (
	"github.com/weft/weft/internal/msg/engine"
	"github.com/weft/weft/internal/msg/errs"
)

// Generalized is an operation that the program carries out itself, and that is
// waited for like any other request.
type Generalized struct {
	engine  *engine.Engine
	done    bool // the program has said so
	noticed bool // the engine has seen that
	err     error
}

// StartGeneralized returns an operation and its request.
func (c *Comm) StartGeneralized() (*Generalized, Request, error) {
	g := &Generalized{engine: c.engine}
	request, err := c.process.launch(c.context, generalizedTask{g}, false)
	return g, request, err
}

// Complete ends the operation, with the error that a wait will give.
func (g *Generalized) Complete(outcome error) error {
	e := g.engine
	e.Lock()
	defer e.Unlock()
	if g.done {
		return errs.New(errs.Request, "the request has been completed already")
	}
	// The very next test must succeed, and tasks take turns when there are many.
	for g.done, g.err = true, outcome; !g.noticed && e.Err() == nil; {
		e.Progress()
	}
	return nil
}

type generalizedTask struct{ *Generalized }

func (generalizedTask) Start() error { return nil }

func (g generalizedTask) Advance(bool) (engine.Advance, error) {
	if g.noticed = g.done; g.done {
		return engine.Finished, g.err
	}
	return engine.Stalled, nil
}

func (generalizedTask) Result() Status { return emptyStatus }
