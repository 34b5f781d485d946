package comm

import "github.com/weft/weft/internal/msg/engine"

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
