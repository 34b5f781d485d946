package engine

// These take the lock for a few instructions that neither send nor receive, and are all inlined.

// Caller says who calls, for Sit. Hot.
func (e *Engine) Caller() uintptr { return e.lock.caller() }

// Sit takes the lock if the caller has its favour. Hot.
func (e *Engine) Sit(caller uintptr) bool { return e.lock.sit(caller) }

// Rise undoes Sit. Hot.
func (e *Engine) Rise() { e.lock.unlock() }
