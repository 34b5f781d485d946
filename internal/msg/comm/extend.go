package comm

import (
	"github.com/weft/weft/internal/msg/engine"
	"github.com/weft/weft/internal/msg/trail"
	"github.com/weft/weft/internal/param"
)

// What follows is for the packages that build on communicators: windows, files, OpenSHMEM and the faces.

// Engine returns the rank's engine. Hot.
func (p *Process) Engine() *engine.Engine { return p.engine }

// Params returns the rank's tunables.
func (p *Process) Params() *param.Set { return p.params }

// Launch makes a request of a task, and starts it unless it is persistent. It takes
// the engine's lock.
func (p *Process) Launch(context uint64, task engine.Task, persistent bool) (Request, error) {
	return p.launch(context, task, persistent)
}

// Context tells the communicator's messages from all others. Hot.
func (c *Comm) Context() uint64 { return c.context }

// Peer is the engine's number for a rank, which must be below Peers. Hot.
func (c *Comm) Peer(rank int) int32 { return c.peers.At(rank) }

// Trail has the program's last calls. Hot.
func (p *Process) Trail() *trail.Trail { return p.engine.Trail() }

// Trail is that of c's process.
func (c *Comm) Trail() *trail.Trail { return c.engine.Trail() }

// Unwrap returns the Comm in a communicator of package mpi, which sets it. So other Go
// faces share a process with that one, and its users see nothing of this package.
var Unwrap func(communicator any) *Comm

// Stage returns a collective as a task for the caller to start and advance, as a
// step of a task of its own. It needs the lock, and keeps k.
func (c *Comm) Stage(k *Collective) (engine.Task, error) {
	r := &runner{engine: c.engine, team: c.team, args: *k}
	if err := c.prepare(r, k); err != nil {
		return nil, err
	}
	r.run.Bind(c.team, c.context+collectiveLane, c.nextTag())
	c.sign(r, k)
	return r, nil
}
