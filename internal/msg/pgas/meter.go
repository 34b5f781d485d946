package pgas

// meter counts an operation in the profile, if there is one. The twins are off then.
func (p *PE) meter(pe int, bytes uintptr, out, back bool) {
	m := p.engine.Trail().Meter()
	if m != nil && out {
		m.Moved(int(p.port.Ranks.At(pe)), uint64(bytes))
	}
	if m != nil && back {
		m.Fetched(int(p.port.Ranks.At(pe)), uint64(bytes))
	}
}
