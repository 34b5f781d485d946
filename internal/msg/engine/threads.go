package engine

// AdmitThreads lets the threads of a C program, which have called one at a time,
// call at any time from now on. It is called without the lock.
func (e *Engine) AdmitThreads() {
	e.lock.seize()
	e.lock.callers, e.config.Callers = Threads, Threads
	e.lock.unlock()
}
