package rma

import "github.com/weft/weft/internal/msg/rma/remote"

// meter counts an access in the profile, if there is one.
func (w *Window) meter(rank int, p *plan) {
	m := w.engine.Trail().Meter()
	if m == nil {
		return
	}
	peer := int(w.comm.Group().At(rank))
	if p.Verb == remote.Get || p.Verb == remote.Read {
		m.Fetched(peer, uint64(max(p.Size, p.fetched)))
		return
	}
	if m.Moved(peer, uint64(p.Size)); p.Fetch {
		m.Fetched(peer, uint64(max(p.Size, p.fetched)))
	}
}

// Count is meter for an access that a twin has done. There must be a profile. Hot.
func (w *Window) Count(rank int, bytes uint64, out, back bool) {
	w.engine.Trail().Meter().Accessed(int(w.comm.Group().At(rank)), bytes, out, back)
}
