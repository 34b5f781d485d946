package sa

import (
	"iter"

	"github.com/weft/weft/internal/ib/mad"
	"github.com/weft/weft/internal/ib/topo"
)

func only(p topo.PortID) []topo.PortID {
	if p == topo.NoPort {
		return nil
	}
	return []topo.PortID{p}
}

// named returns the end port whose LID a query gives in c, or else all.
func (s *Server) named(q *query, c mad.Component) []topo.PortID {
	if q.mask.Has(c) {
		return only(s.LIDs.Owner(topo.LID(q.want.Get(c))))
	}
	return s.ends
}

// portsOf yields the ports behind some end ports that the asker may see: of a
// switch, all of them or the one whose number the query gives in c.
func (s *Server) portsOf(q *query, ends []topo.PortID, c mad.Component) iter.Seq[topo.PortID] {
	return func(yield func(topo.PortID) bool) {
		for _, end := range ends {
			first, limit := 0, 1
			if node := s.Fabric.Ports[end].Node; s.Fabric.IsSwitch(node) {
				first, limit = q.span(c, int(s.Fabric.Nodes[node].NumPorts)+1)
			}
			for p := end + topo.PortID(first); p < end+topo.PortID(limit); p++ {
				if !q.spend() || s.sees(q, p) && !yield(p) {
					return
				}
			}
		}
	}
}

// switches yields the switches that the query names and the asker may see.
func (s *Server) switches(q *query) iter.Seq2[topo.NodeID, mad.Record] {
	return func(yield func(topo.NodeID, mad.Record) bool) {
		for _, p := range s.named(q, mad.RecordLID) {
			sw := s.Fabric.Ports[p].Node
			if !s.Fabric.IsSwitch(sw) || !q.spend() || s.sees(q, p) && !yield(sw, s.recordOf(p)) {
				return // switches come first
			}
		}
	}
}

// recordOf starts a record with the LID that stands for a port.
func (s *Server) recordOf(p topo.PortID) (r mad.Record) {
	r.Set(mad.RecordLID, uint64(s.lid(s.end(p))))
	return r
}

func (s *Server) getClass(q *query) mad.Status {
	const (
		notices, multicast, multiPath, capsMatch = 1 << 1, 1 << 9, 1 << 10, 1 << 13

		qos, multicastTop, aliasGUIDs, wholePortInfo, extendedSpeeds = 1 << 1, 1 << 3, 1 << 5, 1 << 6, 1 << 7
		groupServices, caps2Match, sendOnlyFull, width2x, hdr        = 1 << 8, 1 << 10, 1 << 12, 1 << 13, 1 << 15

		quarterSecond, managementQKey = 16, 0x80010000
	)
	if q.Method() != mad.Get {
		return mad.StatusInvalid
	}
	caps := uint64(notices | multiPath | capsMatch)
	caps2 := uint64(multicastTop | aliasGUIDs | wholePortInfo | extendedSpeeds | groupServices | caps2Match | sendOnlyFull | width2x | hdr)
	if !s.opt.NoMulticast {
		caps |= multicast
	}
	if s.hasQoS() {
		caps2 |= qos
	}
	var r mad.Record
	r.Set(mad.ClassBaseVersion, 1)
	r.Set(mad.ClassVersion, mad.AdminVersion)
	r.Set(mad.ClassCaps, caps)
	r.Set(mad.ClassCaps2, caps2)
	r.Set(mad.ClassRespTime, quarterSecond)
	r.Set(mad.ClassRedirectQP, 1)
	r.Set(mad.ClassRedirectQKey, managementQKey)
	r.Set(mad.ClassTrapQKey, managementQKey)
	q.add(&r)
	return mad.StatusOK
}

func (s *Server) getNodes(q *query) mad.Status {
	ends := s.named(q, mad.RecordLID)
	switch {
	case q.mask.Has(mad.RecordLID):
	case q.mask.Has(mad.NodePortGUID):
		ends = only(s.find(q.want.Get(mad.NodePortGUID)))
	case q.mask.Has(mad.NodeGUID):
		ends = s.endsOf(s.Fabric.Find(q.want.Get(mad.NodeGUID)))
	}
	q.matchAllBut(mad.RecordLID.Mask)
	for _, p := range ends {
		if !q.spend() {
			break
		} else if !s.sees(q, p) {
			continue
		}
		port := &s.Fabric.Ports[p]
		r, info := s.recordOf(p), s.Nodes[port.Node]
		info.PortGUID, info.LocalPort = port.GUID, port.Num
		info.Put(r.From(mad.NodeNodeInfo))
		if copy(r.Bytes(mad.NodeDescription), s.Fabric.Nodes[port.Node].Desc); q.filter.Matches(&r) {
			q.add(&r)
		}
	}
	return mad.StatusOK
}

func (s *Server) getPorts(q *query) mad.Status {
	// With this bit in the modifier, a port matches if it has at least the given capabilities.
	const atLeast = 1 << 31
	var subsets mad.Mask
	if q.Modifier()&atLeast != 0 {
		subsets = q.mask & mad.MaskOf(mad.PortRecordCaps, mad.PortRecordCaps2)
	}
	q.matchAllBut(mad.RecordLID.Mask | subsets)
	for p := range s.portsOf(q, s.named(q, mad.RecordLID), mad.PortRecordNumber) {
		r := s.recordOf(p)
		r.Set(mad.PortRecordNumber, uint64(s.Fabric.Ports[p].Num))
		if info := (*mad.PortInfo)(r.From(mad.PortRecordInfo)); s.Ports[p].State() == mad.Down { // then no other field is valid
			info.Set(mad.PortState, uint32(mad.Down))
			info.Set(mad.PortPhysState, s.Ports[p].Get(mad.PortPhysState))
		} else {
			*info = s.Ports[p]
			r.Set(mad.PortRecordInfo, 0) // the M_Key
		}
		lacks := func(c mad.Component) bool { return subsets.Has(c) && q.want.Get(c)&^r.Get(c) != 0 }
		if !lacks(mad.PortRecordCaps) && !lacks(mad.PortRecordCaps2) && q.filter.Matches(&r) {
			q.add(&r)
		}
	}
	return mad.StatusOK
}

func (s *Server) getLinks(q *query) mad.Status {
	q.matchAllBut(mad.MaskOf(mad.RecordLID, mad.LinkToLID))
	backwards := !q.mask.Has(mad.RecordLID) && q.mask.Has(mad.LinkToLID)
	ends, number := s.named(q, mad.RecordLID), mad.LinkFromPort
	if backwards {
		ends, number = s.named(q, mad.LinkToLID), mad.LinkToPort
	}
	for from := range s.portsOf(q, ends, number) {
		to := s.Fabric.Ports[from].Peer
		if to == topo.NoPort || !s.sees(q, to) {
			continue
		}
		if backwards {
			from, to = to, from
		}
		if q.mask.Has(mad.LinkToLID) && s.LIDs.Owner(topo.LID(q.want.Get(mad.LinkToLID))) != s.end(to) {
			continue
		}
		r := s.recordOf(from)
		r.Set(mad.LinkFromPort, uint64(s.Fabric.Ports[from].Num))
		r.Set(mad.LinkToPort, uint64(s.Fabric.Ports[to].Num))
		r.Set(mad.LinkToLID, uint64(s.lid(s.end(to))))
		if q.filter.Matches(&r) {
			q.add(&r)
		}
	}
	return mad.StatusOK
}

func (s *Server) getSwitches(q *query) mad.Status {
	q.matchAllBut(mad.RecordLID.Mask)
	for sw, r := range s.switches(q) {
		if *r.From(mad.SwitchRecordInfo) = s.Switches[sw]; q.filter.Matches(&r) {
			q.add(&r)
		}
	}
	return mad.StatusOK
}

func (s *Server) getManagers(q *query) mad.Status {
	q.matchAllBut(mad.RecordLID.Mask)
	for _, m := range s.Managers {
		if m.Port == topo.NoPort || !s.sees(q, m.Port) ||
			q.mask.Has(mad.RecordLID) && s.LIDs.Owner(topo.LID(q.want.Get(mad.RecordLID))) != m.Port {
			continue
		}
		r := s.recordOf(m.Port)
		m.Key = 0
		m.Put(r.From(mad.ManagerInfo))
		q.offer(&r)
	}
	return mad.StatusOK
}
