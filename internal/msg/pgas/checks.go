package pgas

import (
	"github.com/weft/weft/internal/msg/datatype"
	"github.com/weft/weft/internal/msg/engine"
)

// moveChecked is Move under the tunable check. The local buffer of a transfer that need not
// be done at once is in flight until the next Quiet, however soon it was really done.
func (p *PE) moveChecked(t Transfer, size uintptr) error {
	_, near, err := p.locate(t.Symmetric, size, t.PE, !t.Get)
	if err != nil || size == 0 || t.Local == 0 {
		return p.move(&t, size, size, 1, 0, 0)
	}
	role := "source"
	if t.Get {
		role = "destination"
	}
	p.engine.Lock()
	use := p.checks.NewUse(role, t.Get, t.Keep, engine.Span{View: datatype.Bytes(t.Local), Size: int64(size)})
	p.checks.Admit(use)
	p.engine.Unlock()
	if err := p.move(&t, size, size, 1, 0, 0); err != nil || !t.Later {
		return err
	}
	p.engine.Lock()
	defer p.engine.Unlock()
	if p.checks.Depart(use); t.Get && near {
		use.Seal()
	}
	p.flying = append(p.flying, use)
	p.begun.Add(1) // so that no Quiet takes a short cut
	return nil
}

// land gives back the buffers that are in flight. It needs the engine's lock.
func (p *PE) land() {
	if p.flying != nil {
		p.checks.Land(p.flying...)
		p.flying = nil
	}
}

// Checked reports whether transfers must go through Move, to be checked.
func (p *PE) Checked() bool { return p.checks != nil }
