package engine

// Away reports whether a peer that shares memory, and serves calls, is outside the library. Hot.
func (e *Engine) Away(to int32) bool { return e.peer(to).link.Away() }

// Stir makes a peer of this host look again, if it sleeps, at what it waits for, which
// this rank has just changed with an atomic instruction. Hot.
func (e *Engine) Stir(to int32) {
	if p := e.neighbour(to); p != nil {
		p.link.Stir()
	}
}
