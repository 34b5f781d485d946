package witness

// InGo reports whether the rank is a Go program, whose threads' stacks would say little.
func (r *Rank) InGo() bool { return r.trail.IsGo() }
