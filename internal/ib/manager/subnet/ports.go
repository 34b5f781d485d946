package subnet

import "github.com/weft/weft/internal/ib/mad"

// PortSettings are the parts of the configuration that end up in PortInfo, in
// its encodings.
type PortSettings struct {
	Prefix                   uint64
	SMSL                     uint8
	SubnetTimeout            uint8
	MaxVLs                   uint8
	HOQLife, LeafHOQLife     uint8
	VLStalls, LeafVLStalls   uint8
	PhyErrors, OverrunErrors uint8
}

// Address gives an end port its place in the subnet.
func (s *PortSettings) Address(p *mad.PortInfo, lid uint16, lmc uint8, manager uint16) {
	p.SetPrefix(s.Prefix)
	p.Set(mad.PortLID, uint32(lid))
	p.Set(mad.PortLMC, uint32(lmc))
	p.Set(mad.PortSMLID, uint32(manager))
	p.Set(mad.PortSMSL, uint32(s.SMSL))
	p.Set(mad.PortSubnetTimeout, uint32(s.SubnetTimeout))
}

// Watch sets the numbers of errors at which a port sends a trap.
func (s *PortSettings) Watch(p *mad.PortInfo) {
	p.Set(mad.PortPhyErrors, uint32(s.PhyErrors))
	p.Set(mad.PortOverrunErrors, uint32(s.OverrunErrors))
}

// Guard sets the limits that keep a stuck or noisy link from stalling others.
func (s *PortSettings) Guard(p *mad.PortInfo, own, far mad.NodeType) {
	s.Watch(p)
	life, stalls := s.LeafHOQLife, s.LeafVLStalls
	if own == mad.Switch && far == mad.Switch {
		life, stalls = s.HOQLife, s.VLStalls
	}
	if own != mad.Adapter {
		p.Set(mad.PortHOQLife, uint32(life))
	}
	if own == mad.Switch {
		p.Set(mad.PortVLStallCount, uint32(stalls))
	}
}

// Negotiate gives p the largest MTU and the most lanes that both ends of its
// link support. A capability that is out of range counts as the least.
func (s *PortSettings) Negotiate(p, far *mad.PortInfo, quirks Quirk) {
	common := func(f mad.PortField, limit uint8) uint32 {
		value := uint32(limit)
		for _, end := range [...]uint32{p.Get(f), far.Get(f)} {
			if value = min(value, end); end < 1 || end > maxCode {
				return 1
			}
		}
		return value
	}
	p.Set(mad.PortNeighborMTU, common(mad.PortMTUCap, quirks.MaxMTU))
	p.Set(mad.PortOperationalVLs, common(mad.PortVLCap, min(s.MaxVLs, quirks.MaxVLs)))
}

// SetOwnMTU gives an enhanced port 0, which has no link, the largest MTU that it supports.
func SetOwnMTU(p *mad.PortInfo, quirks Quirk) {
	if most := p.Get(mad.PortMTUCap); 1 <= most && most <= maxCode {
		p.Set(mad.PortNeighborMTU, min(most, uint32(quirks.MaxMTU)))
	}
}

// maxCode stands for an MTU of 4096 bytes, and for 15 data lanes.
const maxCode = 5
