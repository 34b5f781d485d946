package engine

// What follows is for peers for which SharesMemory holds.

// Away reports whether a peer that serves calls is outside the library. Hot.
func (e *Engine) Away(to int32) bool { return e.peer(to).link.Away() }

// Stir makes a peer's sleeping callers look again at what they wait for, which this
// rank has just changed with an atomic instruction. Hot.
func (e *Engine) Stir(to int32) { e.peer(to).link.Stir() }
