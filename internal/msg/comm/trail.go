package comm

import "github.com/weft/weft/internal/msg/trail"

// Trail has the program's last calls. Hot.
func (p *Process) Trail() *trail.Trail { return p.engine.Trail() }

// Trail is that of c's process.
func (c *Comm) Trail() *trail.Trail { return c.engine.Trail() }
