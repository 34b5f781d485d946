package sm

import (
	"log/slog"
	"slices"
	"time"

	"github.com/weft/weft/internal/ib/mad"
)

// Nothing in InfiniBand keeps two managers from writing at once. The functions
// here make that rare, and find what the other has left if it did happen.

// awaitShyRival puts off becoming master, once and for a second, if a better
// manager shows itself as inactive: it may only just have started.
func (m *Manager) awaitShyRival() bool {
	if m.state == mad.SMMaster || m.awaited || m.opt.FirstRelease {
		return false
	}
	for _, r := range m.rivals {
		if r.State == mad.SMNotActive && !m.isStranger(r) && r.Outranks(m.ownInfo()) {
			m.awaited, m.discovering = true, false
			m.lookLater(trap{r.port, mad.TrapLocalState})
		}
	}
	return m.awaited
}

// rereadAddresses reports whether some port has had a manager, in which case all
// end ports are read again: that manager may have lived and written until just now.
func (m *Manager) rereadAddresses() bool {
	m.owned = true
	managed := func(p *port) bool { return p.info.Get(mad.PortSMLID) != 0 }
	if m.opt.FirstRelease || m.opt.Resume || !slices.ContainsFunc(m.endPorts(), managed) {
		return false
	}
	m.forgetEndPorts()
	return true
}

// dropRivals forgets the managers that have gone, and reports whether one of them
// was not known to be standing by, and so may have been writing.
func (m *Manager) dropRivals() (suspect bool) {
	m.rivals = slices.DeleteFunc(m.rivals, func(r rival) bool {
		gone := r.port.node.gone || !m.inUse(r.port) || r.port.info.Get(mad.PortCapabilities)&mad.CapIsSM == 0
		suspect = suspect || gone && r.State != mad.SMStandby && !m.opt.FirstRelease
		return gone
	})
	return suspect
}

// noticePause has a master that was stopped for long distrust all that it knows:
// a standby may have outwaited it, written to the fabric, and died.
func (m *Manager) noticePause(late time.Duration) {
	if m.state == mad.SMMaster && m.self != nil && !m.opt.FirstRelease && late > max(m.patience()/2, time.Second) {
		m.notef(slog.LevelWarn, aboutRole, "this manager did not run for at least %v; reading the whole fabric again", late.Round(time.Second))
		m.heavyAt = m.now
	}
}
