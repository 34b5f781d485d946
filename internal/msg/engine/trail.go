package engine

import "github.com/weft/weft/internal/msg/trail"

// Trail has the program's last calls. No lock is needed. Hot.
func (e *Engine) Trail() *trail.Trail { return e.config.Trail }
