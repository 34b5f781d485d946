package sa

import (
	"github.com/weft/weft/internal/ib/mad"
	"github.com/weft/weft/internal/ib/topo"
)

// getMultiPaths answers with paths from several sources to several targets.
// Pairs that share neither end come first, and each pair gets one path before
// any gets a second.
func (s *Server) getMultiPaths(q *query) mad.Status {
	const mostPaths = 127
	if !q.mask.HasAll(mad.MaskOf(mad.MultiPathSources, mad.MultiPathTargets)) {
		return mad.StatusFewComponents
	}
	want, mask := mad.PathOfMultiPath(q.want, q.mask)
	pq, status := newPathQuery(&want, mask, mostPaths)
	if status != mad.StatusOK {
		return status
	}
	ends, status := s.multiPathEnds(q)
	if status != mad.StatusOK {
		return status
	}
	sources, targets := ends[:q.want.Get(mad.MultiPathSources)], ends[q.want.Get(mad.MultiPathSources):]
	var pairs [][]byte
	for n := 0; n < len(sources)*len(targets) && len(pairs) < pq.most && q.spend(); n++ {
		i := n % len(sources)
		s.addPaths(q, &pq, &sources[i], &targets[(i+n/len(sources))%len(targets)], pq.most)
		if q.count > 0 {
			pairs = append(pairs, append([]byte(nil), q.reply[mad.AdminHeaderSize:]...))
			q.reply, q.count = q.reply[:mad.AdminHeaderSize], 0
		}
	}
	for round, size := 0, q.layout.Size; round < pq.most; round++ {
		for _, paths := range pairs {
			if round*size < len(paths) && q.count < pq.most {
				q.reply, q.count = append(q.reply, paths[round*size:][:size]...), q.count+1
			}
		}
	}
	return mad.StatusOK
}

func (s *Server) multiPathEnds(q *query) ([]end, mad.Status) {
	message := q.long
	if message == nil {
		message = q.Packet[:]
	}
	gids := message[mad.AdminHeaderSize+mad.MultiPathRecord.Size:]
	sources, targets := q.want.Get(mad.MultiPathSources), q.want.Get(mad.MultiPathTargets)
	if sources == 0 || targets == 0 || int(sources+targets)*len(mad.GID{}) > len(gids) {
		return nil, mad.StatusInvalid
	}
	ends := make([]end, sources+targets)
	for i := range ends {
		gid := mad.GID(gids[i*len(mad.GID{}):])
		p := s.portOf(gid)
		if p == topo.NoPort || !s.sees(q, p) {
			return nil, mad.StatusInvalidGID
		}
		ends[i] = s.endAt(p, gid)
	}
	return ends, mad.StatusOK
}

// groupPath answers a query for the path to a multicast group.
func (s *Server) groupPath(q *query, pq *pathQuery) {
	g := s.byGID[q.want.GID(mad.PathDGID)]
	if g == nil || !q.inPartition(g.pkey()) || pq.most == 0 || !g.meets(pq.wishes) ||
		q.mask.Has(mad.PathSGID) && !s.mayName(q, g.members[q.want.GID(mad.PathSGID).GUID()].port) {
		return
	}
	if q.mask.Has(mad.PathSLID) {
		if p := s.LIDs.Owner(topo.LID(q.want.Get(mad.PathSLID))); p == topo.NoPort || !s.mayName(q, g.members[s.Fabric.Ports[p].GUID].port) {
			return
		}
	}
	r := *q.want
	var tested mad.Mask
	for _, same := range [...][2]mad.Component{
		{mad.PathDLID, mad.MemberMLID}, {mad.PathPKey, mad.MemberPKey}, {mad.PathSL, mad.MemberSL},
		{mad.PathFlowLabel, mad.MemberFlowLabel}, {mad.PathHopLimit, mad.MemberHopLimit}, {mad.PathTClass, mad.MemberTClass},
	} {
		r.Set(same[0], g.Get(same[1]))
		tested |= same[0].Mask
	}
	r.SetExactly(mad.PathMTU, uint8(g.Get(mad.MemberMTU.Value)))
	r.SetExactly(mad.PathRate, uint8(g.Get(mad.MemberRate.Value)))
	r.SetExactly(mad.PathLife, uint8(g.Get(mad.MemberLife.Value)))
	r.Set(mad.PathQoSClass, 0)
	r.Set(mad.PathReversible, 0)
	r.Set(mad.PathCount, 1)
	q.matchAllBut(^tested)
	q.offer(&r)
}

// mayName reports whether a port, which may be nil, is one that the asker may see.
func (s *Server) mayName(q *query, a *account) bool {
	return a != nil && a.port != topo.NoPort && s.sees(q, a.port)
}
