package sa

import (
	"math/bits"

	"github.com/weft/weft/internal/ib/mad"
	"github.com/weft/weft/internal/ib/plan/qos"
	"github.com/weft/weft/internal/ib/topo"
)

// end is one end of the paths that a query asks for.
type end struct {
	port      topo.PortID
	gid       mad.GID
	lid, lids uint16 // the first LID, and how many
}

// pathQuery is a query for paths, apart from their ends.
type pathQuery struct {
	want *mad.Record
	mask mad.Mask
	wishes
	most int // for each pair of ends
}

func newPathQuery(want *mad.Record, mask mad.Mask, most int) (pq pathQuery, status mad.Status) {
	pq = pathQuery{want: want, mask: mask, most: most}
	var valid bool
	if pq.wishes, valid = wishesOf(want, mask, mad.PathMTU, mad.PathRate, mad.PathLife); !valid {
		return pq, mad.StatusInvalid
	}
	if mask.Has(mad.PathServiceID) && !mask.HasAll(mad.PathServiceID.Mask) {
		return pq, mad.StatusFewComponents
	}
	if mask.Has(mad.PathCount) {
		pq.most = int(want.Get(mad.PathCount))
	}
	return pq, mad.StatusOK
}

func (pq *pathQuery) is(c mad.Component) bool { return pq.mask.Has(c) && pq.want.Get(c) != 0 }

func (s *Server) getPaths(q *query) mad.Status {
	pq, status := newPathQuery(q.want, q.mask, q.room)
	if status != mad.StatusOK {
		return status
	}
	if q.Method() == mad.Get {
		pq.most = 1
	}
	if q.mask.Has(mad.PathDGID) && q.want.GID(mad.PathDGID).IsMulticast() {
		s.groupPath(q, &pq)
		return mad.StatusOK
	}
	var room [2][1]end
	sources, validSources := s.pathEnds(q, mad.PathSGID, mad.PathSLID, room[0][:0])
	targets, validTargets := s.pathEnds(q, mad.PathDGID, mad.PathDLID, room[1][:0])
	if !validSources || !validTargets {
		return mad.StatusInvalid
	}
	if work := len(sources) * len(targets) * pathWork; work > q.limit && q.Method() != mad.Get {
		q.work += work // it cannot succeed, so spare the time
	}
	for i := range targets {
		for k := range sources {
			if q.work > q.limit || q.count > q.room || q.count > 0 && q.Method() == mad.Get {
				return mad.StatusOK
			}
			s.addPaths(q, &pq, &sources[k], &targets[i], pq.most)
		}
	}
	return mad.StatusOK
}

func (s *Server) endAt(p topo.PortID, gid mad.GID) end {
	base, lmc := s.LIDs.Of(p)
	return end{p, gid, uint16(base), 1 << lmc}
}

// pathEnds returns the ends that the asker may see of those that a GID and a LID
// select, and whether the two can be of one port.
func (s *Server) pathEnds(q *query, gid, lid mad.Component, ends []end) ([]end, bool) {
	ports := s.ends
	var one [1]topo.PortID
	if q.mask.Has(lid) {
		ports, one[0] = one[:], s.LIDs.Owner(topo.LID(q.want.Get(lid)))
	}
	if q.mask.Has(gid) {
		p := s.portOf(q.want.GID(gid))
		if gid == mad.PathDGID && !s.isLocal(q.want.GID(gid)) {
			p = s.routerTo(q.want.GID(gid).Prefix())
		}
		switch {
		case p == topo.NoPort || !s.sees(q, p):
		case q.mask.Has(lid) && p != one[0]:
			return nil, one[0] == topo.NoPort || !s.sees(q, one[0])
		default:
			ends = append(ends, s.endAt(p, q.want.GID(gid)))
		}
		ports = nil
	}
	for _, p := range ports {
		if !q.spend() {
			break
		} else if p == topo.NoPort || !s.sees(q, p) {
			continue
		}
		guid := s.Fabric.Ports[p].GUID
		ends = append(ends, s.endAt(p, mad.NewGID(s.prefix, guid)))
		for _, alias := range s.aliasesOf(guid) {
			if alias != 0 {
				ends = append(ends, s.endAt(p, mad.NewGID(s.prefix, alias)))
			}
		}
	}
	for i := 0; i < len(ends) && q.mask.Has(lid); i++ {
		ends[i].lid, ends[i].lids = uint16(q.want.Get(lid)), 1
	}
	return ends, true
}

// routerTo returns the first router port that is up and leads to a subnet, or NoPort.
func (v *view) routerTo(prefix uint64) topo.PortID {
	for _, route := range v.Routers {
		for _, p := range v.routerPorts {
			if (route.Prefix == 0 || route.Prefix == prefix) && (route.Router == 0 || route.Router == v.Fabric.Ports[p].GUID) {
				return p
			}
		}
	}
	return topo.NoPort
}

// addPaths adds up to most paths between two ends. Those whose LIDs have the
// same offset come first, because they share the fewest links.
func (s *Server) addPaths(q *query, pq *pathQuery, from, to *end, most int) {
	most += q.count
	try := func(i, k uint16, preference uint64) {
		var r mad.Record
		if q.count < most && q.afford(pathWork) && s.path(q, pq, from, to, from.lid+i, to.lid+k, &r) {
			r.Set(mad.PathPreference, preference)
			q.add(&r)
		}
	}
	for i := range min(from.lids, to.lids) {
		try(i, i, 0)
	}
	for i := uint16(0); i < from.lids && q.count < most && q.work <= q.limit; i++ {
		for k := range to.lids {
			if i != k {
				try(i, k, 2)
			}
		}
	}
}

// path fills in the record of a path, and reports whether there is one that the query accepts.
func (s *Server) path(q *query, pq *pathQuery, from, to *end, slid, dlid uint16, r *mad.Record) bool {
	mtu, rate := s.walk(from.port, to.port, topo.LID(dlid))
	backMTU, _ := s.walk(to.port, from.port, topo.LID(slid))
	if backMTU != 0 {
		mtu = min(mtu, backMTU) // a connection has one MTU for both directions
	} else if pq.is(mad.PathReversible) {
		return false
	}
	life, level := s.life, s.levelOf(pq, from.port, to.port)
	if level.MTU.Set {
		mtu = min(mtu, mtus.rank[level.MTU.Value&0x3F])
	}
	if level.Rate.Set {
		rate = min(rate, rates.rank[level.Rate.Value&0x3F])
	}
	if from.port == to.port {
		life = 0
	} else if level.Life.Set {
		life = level.Life.Value
	}
	rate = s.knownRate(pq.rate.grant(rate), &s.Ports[from.port], &s.Ports[to.port])
	mtu, life = pq.mtu.grant(mtu), pq.life.grant(lives.rank[life&0x3F])
	key := s.pathKey(q, pq, level, from.port, to.port)
	if mtu == 0 || !pq.rate.accepts(rate) || life == 0 || key == 0 {
		return false
	}
	sl, usable := s.pathSL(pq, level, key, from.port, to.port)
	if pq.is(mad.PathRaw) {
		key = 0
	}
	if !s.isLocal(to.gid) {
		r.Set(mad.PathHopLimit, 0xFF) // which makes the client add a global route header
	}
	r.SetGID(mad.PathDGID, to.gid)
	r.SetGID(mad.PathSGID, from.gid)
	r.Set(mad.PathDLID, uint64(dlid))
	r.Set(mad.PathSLID, uint64(slid))
	r.Set(mad.PathReversible, uint64(min(backMTU, 1)))
	r.Set(mad.PathPKey, uint64(key))
	r.Set(mad.PathSL, uint64(sl))
	r.SetExactly(mad.PathMTU, mtus.code[mtu])
	r.SetExactly(mad.PathRate, rates.code[rate])
	r.SetExactly(mad.PathLife, lives.code[life])
	return usable
}

// walk follows the forwarding tables, and returns the ranks of the smallest MTU
// and rate on the way, or zeros if it does not arrive.
func (v *view) walk(from, to topo.PortID, dlid topo.LID) (mtu, rate uint8) {
	mtu, rate = min(v.hops[from].mtu, v.hops[to].mtu), min(v.hops[from].rate, v.hops[to].rate)
	if from == to {
		return mtu, rate
	}
	f, h := v.Fabric, &v.hops[from]
	if sw := f.Ports[from].Node; f.IsSwitch(sw) {
		h = &hop{next: sw, first: from, ports: f.Nodes[sw].NumPorts}
	}
	for range f.Switches + 1 {
		if !f.IsSwitch(h.next) {
			if h.next != topo.NoNode && h.first+topo.PortID(h.in) == to {
				return mtu, rate
			}
			break
		}
		out := v.Plan.Tables.Get(h.next, dlid)
		if out == 0 && h.first == to {
			return mtu, rate
		} else if out > h.ports {
			break
		}
		h = &v.hops[h.first+topo.PortID(out)]
		mtu, rate = min(mtu, h.mtu), min(rate, h.rate)
	}
	return 0, 0
}

func (v *view) hasQoS() bool { return v.QoS != nil && v.QoS.Enabled }

var noLevel qos.Level

func (v *view) levelOf(pq *pathQuery, from, to topo.PortID) *qos.Level {
	if !v.hasQoS() || v.QoS.Policy == nil {
		return &noLevel
	}
	describe := func(p topo.PortID) qos.Port {
		port := &v.Fabric.Ports[p]
		node := &v.Fabric.Nodes[port.Node]
		return qos.Port{GUID: port.GUID, Kind: node.Kind, Self: p == v.Self, Desc: node.Desc, Num: port.Num, Keys: v.keys[p]}
	}
	if level := v.QoS.Level(&qos.Query{
		Source: describe(from), Destination: describe(to), Partitions: v.Partitions,
		ServiceID: pq.want.Get(mad.PathServiceID), HasServiceID: pq.mask.Has(mad.PathServiceID),
		PKey: uint16(pq.want.Get(mad.PathPKey)), HasPKey: pq.mask.Has(mad.PathPKey),
		Class: uint16(pq.want.Get(mad.PathQoSClass)), HasClass: pq.mask.Has(mad.PathQoSClass),
	}); level != nil {
		return level
	}
	return &noLevel
}

// pathKey returns a P_Key with which two ports can talk, or 0. A host learns of
// no path in a partition that it is not in.
func (s *Server) pathKey(q *query, pq *pathQuery, level *qos.Level, from, to topo.PortID) uint16 {
	fits := func(key uint16) bool {
		return meet(key, s.keys[to].entry(key)) && (q.operator || q.own.holds(key)) && (!level.HasKeys() || level.AllowsKey(key))
	}
	if pq.mask.Has(mad.PathPKey) && !pq.is(mad.PathRaw) {
		if key := uint16(pq.want.Get(mad.PathPKey)); fits(s.keys[from].entry(key)) {
			return key
		}
		return 0
	}
	for _, key := range s.keys[from] {
		if fits(key) {
			return key
		}
	}
	return 0
}

// pathSL returns the service level of a path, and whether it can be used. The
// query chooses it, or else the policy, or else the partition; and the routes
// have the last word.
func (v *view) pathSL(pq *pathQuery, level *qos.Level, key uint16, from, to topo.PortID) (uint8, bool) {
	var sl uint8
	usable := uint16(0xFFFF)
	if v.hasQoS() {
		sl, usable = v.partitionSL[base(key)], v.QoS.Usable(v.Fabric, v.Plan.Lanes, from, to)
	}
	asked := uint8(pq.want.Get(mad.PathSL))
	switch {
	case level.SL.Set:
		sl = level.SL.Value
	case pq.mask.Has(mad.PathSL):
		sl = asked
	case sl == 0:
		sl = uint8(bits.TrailingZeros16(usable))
	}
	if v.Plan.Lanes != nil {
		first, _ := v.Fabric.Exit(from)
		last, _ := v.Fabric.Exit(to)
		sl = v.Plan.Lanes.SL(first, last, sl)
	}
	return sl, usable>>sl&1 != 0 && (sl == asked || !pq.mask.Has(mad.PathSL))
}
