package comm

import "runtime"

// What windows, files and OpenSHMEM ask of their own communicators.

// Completed returns the request of an operation that is over already, and whose status has so many bytes.
func (c *Comm) Completed(bytes int64) (Request, error) {
	c.engine.Lock()
	defer c.engine.Unlock()
	if request := c.engine.Completed(c.context, bytes); request != 0 {
		return request, nil
	}
	return 0, c.engine.Refusal()
}

// RunSoon is Run by way of its twin, for a collective that is mostly over in a moment.
func (c *Comm) RunSoon(k *Collective) error {
	defer runtime.KeepAlive(k)
	switch c.TryRun(k) {
	case Done:
		return nil
	case Unfinished:
		return c.Resume(k)
	}
	return c.Run(k)
}
