package comm

import (
	"github.com/weft/weft/internal/msg/engine"
	"github.com/weft/weft/internal/param"
)

// What follows is for the packages that build windows and files on communicators.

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
