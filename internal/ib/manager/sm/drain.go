package sm

import (
	"github.com/weft/weft/internal/ib/manager/subnet"
	"github.com/weft/weft/internal/ib/topo"
)

// routable returns the fabric without the links that are to be drained, but with
// those of them that it cannot do without.
func (m *Manager) routable() *topo.Fabric {
	var needed []topo.PortID
	m.spared, needed = subnet.Drain(m.fabric, m.policy.Drained)
	for _, p := range needed {
		m.warnf(aboutRouting, "%s is drained, but no other link can take its routes, so it keeps them", m.fabric.PortName(p))
	}
	if len(m.spared) == 0 {
		return m.fabric
	}
	return m.fabric.Without(m.spared...)
}
