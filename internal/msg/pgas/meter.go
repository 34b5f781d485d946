package pgas

// Meter adds an operation to the profile, if there is one. Twins leave that to their callers. Hot.
func (p *PE) Meter(pe int, bytes uintptr, out, back bool) {
	if m := p.engine.Trail().Meter(); m != nil {
		m.Accessed(int(p.port.Ranks.At(pe)), uint64(bytes), out, back)
	}
}
