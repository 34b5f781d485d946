package sa

import (
	"math/bits"

	"github.com/weft/weft/internal/ib/mad"
	"github.com/weft/weft/internal/ib/manager/subnet"
	"github.com/weft/weft/internal/ib/plan/mcast"
	"github.com/weft/weft/internal/ib/topo"
)

func (s *Server) getLFTs(q *query) mad.Status {
	q.matchAllBut(mad.RecordLID.Mask)
	for sw, r := range s.switches(q) {
		for block, end := q.span(mad.LFTNumber, s.Switches[sw].Top()/mad.LFTBlockSize+1); block < end; block++ {
			r.Set(mad.LFTNumber, uint64(block))
			if *r.From(mad.LFTTable) = *s.Plan.Tables.Block(sw, block); !q.offer(&r) {
				break
			}
		}
	}
	return mad.StatusOK
}

func (s *Server) getMFTs(q *query) mad.Status {
	q.matchAllBut(mad.RecordLID.Mask)
	for sw, r := range s.switches(q) {
		blocks := min(s.Multicast.Blocks(), (int(s.Switches[sw].Get(mad.SwitchMFTCap))+mad.MFTBlockSize-1)/mad.MFTBlockSize)
		used := q.count // the table ends with its last block that is not empty
		for block, end := q.span(mad.MFTNumber, blocks); block < end && q.spend(); block++ {
			empty := true
			r.Set(mad.MFTNumber, uint64(block))
			for position, end := q.span(mad.MFTPosition, mcast.Positions(s.Fabric.Nodes[sw].NumPorts)); position < end; position++ {
				masks := s.Multicast.Block(sw, block, position)
				for i := range masks {
					if masks[i] != 0 && !s.seesLID(q, uint16(mad.MinMulticastLID+block*mad.MFTBlockSize+i)) {
						masks[i] = 0
					}
				}
				r.Set(mad.MFTPosition, uint64(position))
				masks.Put(r.From(mad.MFTTable))
				q.work += mad.MFTBlockSize / 4
				q.offer(&r)
				empty = empty && masks == mad.MFTBlock{}
			}
			if !empty {
				used = q.count
			}
		}
		q.reply, q.count = q.reply[:mad.AdminHeaderSize+used*q.layout.Size], used
	}
	return mad.StatusOK
}

// seesLID reports whether the asker may know who is in the groups of a multicast LID.
func (s *Server) seesLID(q *query, mlid uint16) bool {
	return q.operator || len(s.byLID[mlid]) > 0 && q.inPartition(s.byLID[mlid][0].pkey())
}

func (s *Server) getPKeys(q *query) mad.Status {
	if !q.trusted {
		return mad.StatusInvalid
	}
	q.matchAllBut(mad.MaskOf(mad.RecordLID, mad.PKeyPort, mad.PKeyNumber))
	for p := range s.portsOf(q, s.named(q, mad.RecordLID), mad.PKeyPort) {
		r, table := s.recordOf(p), s.Keys[p]
		r.Set(mad.PKeyPort, uint64(s.Fabric.Ports[p].Num))
		for block, end := q.span(mad.PKeyNumber, (len(table)+mad.PKeyBlockSize-1)/mad.PKeyBlockSize); block < end; block++ {
			var keys [mad.PKeyBlockSize]uint16
			for i := range copy(keys[:], table[block*mad.PKeyBlockSize:]) {
				if !q.operator && !q.inPartition(keys[i]) {
					keys[i] = 0
				}
			}
			// OpenSM answers with this number in the wrong byte order, and saquery reads it so.
			r.Set(mad.PKeyNumber, uint64(bits.ReverseBytes16(uint16(block))))
			if mad.PutPKeys(r.From(mad.PKeyTable), keys[:]); !q.offer(&r) {
				break
			}
		}
	}
	return mad.StatusOK
}

// lanesOf returns the tables that were written to a port. Others read as zeros.
func (v *view) lanesOf(p topo.PortID) *subnet.PortLanes {
	if v.Lanes == nil || v.Lanes[p] == nil {
		return &noLanes
	}
	return v.Lanes[p]
}

var noLanes subnet.PortLanes

func (s *Server) getSL2VLs(q *query) mad.Status {
	q.matchAllBut(mad.MaskOf(mad.RecordLID, mad.SL2VLIn, mad.SL2VLOut))
	for p := range s.portsOf(q, s.named(q, mad.RecordLID), mad.SL2VLOut) {
		r, port, maps := s.recordOf(p), &s.Fabric.Ports[p], s.lanesOf(p).Maps
		in, end, out := 0, 1, 0
		if s.Fabric.IsSwitch(port.Node) {
			in, end = q.span(mad.SL2VLIn, int(s.Fabric.Nodes[port.Node].NumPorts)+1)
			out = int(port.Num)
		}
		for r.Set(mad.SL2VLOut, uint64(out)); in < end; in++ {
			r.Set(mad.SL2VLIn, uint64(in))
			if *r.From(mad.SL2VLTable) = (mad.Data{}); in < len(maps) {
				copy(r.From(mad.SL2VLTable)[:], maps[in][:])
			}
			q.offer(&r)
		}
	}
	return mad.StatusOK
}

func (s *Server) getVLArbs(q *query) mad.Status {
	q.matchAllBut(mad.MaskOf(mad.RecordLID, mad.VLArbPort))
	for p := range s.portsOf(q, s.named(q, mad.RecordLID), mad.VLArbPort) {
		for i, block := range s.lanesOf(p).Arbitration {
			r := s.recordOf(p)
			r.Set(mad.VLArbPort, uint64(s.Fabric.Ports[p].Num))
			if r.Set(mad.VLArbNumber, uint64(mad.VLArbLow+i)); block != nil {
				*r.From(mad.VLArbTable) = *block
			}
			q.offer(&r)
		}
	}
	return mad.StatusOK
}
