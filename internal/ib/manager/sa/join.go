package sa

import (
	"encoding/binary"
	"maps"
	"slices"

	"github.com/weft/weft/internal/ib/mad"
	"github.com/weft/weft/internal/ib/topo"
)

// What the third and fourth bytes of an MGID say that a group is for.
const (
	signatureIPv4 = 0x401B
	signatureIPv6 = 0x601B
	signatureSA   = 0xA01B // the server made the MGID up
)

func signature(mgid mad.GID) uint16 { return binary.BigEndian.Uint16(mgid[2:]) }

var (
	joinMask   = mad.MaskOf(mad.MemberMGID, mad.MemberGID, mad.MemberState)
	createMask = mad.MaskOf(mad.MemberQKey, mad.MemberPKey, mad.MemberSL, mad.MemberFlowLabel, mad.MemberTClass)
	// traitMask is what all members of a group must have in common, but the P_Key.
	traitMask = mad.MaskOf(mad.MemberQKey, mad.MemberSL, mad.MemberFlowLabel, mad.MemberTClass, mad.MemberHopLimit)
)

// agrees reports whether a request asks for nothing that a group is not.
func (q *query) agrees(g *group) bool {
	traits := mad.MemberRecord.Filter(q.want, q.mask&traitMask)
	return traits.Matches(&g.Record) && (!q.mask.Has(mad.MemberPKey) || sameKey(uint16(q.want.Get(mad.MemberPKey)), g.pkey()))
}

func sameKey(a, b uint16) bool { return base(a) == base(b) }

func (q *query) memberWishes() (wishes, bool) {
	return wishesOf(q.want, q.mask, mad.MemberMTU, mad.MemberRate, mad.MemberLife)
}

// changeOfMember checks what a join and a leave have in common, and returns the
// port that it is for.
func (s *Server) changeOfMember(q *query) (*account, mad.Status) {
	gid := q.want.GID(mad.MemberGID)
	_, valid := q.memberWishes()
	switch p := s.portOf(gid); {
	case s.opt.NoMulticast:
		return nil, mad.StatusUnsupported
	case !q.mask.HasAll(joinMask):
		return nil, mad.StatusFewComponents
	case !s.isLocal(gid):
		return nil, mad.StatusInvalidGID
	case !valid || p == topo.NoPort || !s.sees(q, p) || q.want.Get(mad.MemberState) == 0:
		return nil, mad.StatusInvalid
	default:
		return s.accountOf(p), mad.StatusOK
	}
}

func (s *Server) join(q *query) mad.Status {
	port, status := s.changeOfMember(q)
	if status != mad.StatusOK {
		return status
	}
	mgid, guid := q.want.GID(mad.MemberMGID), q.want.GID(mad.MemberGID).GUID()
	g := s.byGID[mgid]
	if (g == nil || g.members[guid].by != q.asker) && q.asker.joins >= maxMemberships {
		s.warnf(q.asker, "is refused more than %d multicast memberships", maxMemberships)
		return mad.StatusNoResources
	}
	// A group of another partition is answered like one that does not exist.
	if g == nil || !q.inPartition(g.pkey()) {
		g, status = s.create(q, port)
	} else if reason := s.barrier(q, g, port); reason != "" {
		s.warnf(q.asker, "may not join multicast group %v: %s", mgid, reason)
		status = mad.StatusInvalid
	}
	if status != mad.StatusOK {
		return status
	}
	s.setMember(g, guid, member{port, q.asker, g.members[guid].state | uint8(q.want.Get(mad.MemberState))})
	r := s.memberRecord(g, guid)
	r.SetGID(mad.MemberGID, q.want.GID(mad.MemberGID))
	q.add(&r)
	return mad.StatusOK
}

// barrier says why a port cannot join a group that exists, if it cannot.
func (s *Server) barrier(q *query, g *group, port *account) string {
	w, _ := q.memberWishes()
	old := g.members[q.want.GID(mad.MemberGID).GUID()]
	switch link := s.hops[port.port]; {
	case !s.keys[port.port].holds(g.pkey()):
		return "the port is not in its partition"
	case old.state != 0 && !old.yieldsTo(q.asker) && old.by != nil:
		return "the membership is another port's"
	case s.opt.CheckJoins && !q.agrees(g) || !g.meets(w):
		return "it asks for another key, SL, MTU, rate or traffic class than the group has"
	case link.mtu < mtus.rank[g.Get(mad.MemberMTU.Value)]:
		return "the group's MTU is above that of the port's link"
	case link.rate < rates.rank[g.Get(mad.MemberRate.Value)]:
		return "the group's rate is above that of the port's link"
	}
	return ""
}

// yieldsTo reports whether a port may change a membership: it must be the
// member, or have joined on the member's behalf.
func (m member) yieldsTo(a *account) bool { return a == m.port || a == m.by }

func (s *Server) create(q *query, port *account) (*group, mad.Status) {
	r, key := *q.want, uint16(q.want.Get(mad.MemberPKey))
	mgid := r.GID(mad.MemberMGID)
	switch {
	case q.want.Get(mad.MemberState)&sustains == 0:
		return nil, mad.StatusInvalid
	case !q.mask.HasAll(createMask):
		if isBroadcast(mgid) {
			s.warnf(q.asker, "cannot start IPoIB on P_Key %#04x: it is in no such partition that has the ipoib flag", mgid.Prefix()>>16&0xFFFF)
		}
		return nil, mad.StatusFewComponents
	case !q.inPartition(key) || !s.keys[port.port].holds(key) || s.byGID[mgid] != nil || mgid != mad.GID{} && !s.validMGID(q, mgid):
		return nil, mad.StatusInvalid
	}
	w, _ := q.memberWishes()
	link, life := s.hops[port.port], lives.rank[r.Get(mad.MemberLife.Value)]
	mtu, rate := w.mtu.grant(link.mtu), s.knownRate(w.rate.grant(link.rate), &s.Ports[port.port])
	if q.mask.HasAll(mad.MemberLife.Mask()) {
		life = w.life.grant(max(lives.rank[s.life], w.life.least))
	}
	sl := uint8(r.Get(mad.MemberSL))
	if mtu == 0 || !w.rate.accepts(rate) || life == 0 || s.Plan.Lanes.GroupSL(sl) != sl {
		return nil, mad.StatusInvalid
	}
	r.SetExactly(mad.MemberMTU, mtus.code[mtu])
	r.SetExactly(mad.MemberRate, rates.code[rate])
	r.SetExactly(mad.MemberLife, lives.code[life])
	if mgid == (mad.GID{}) {
		r.SetGID(mad.MemberMGID, s.newMGID(q))
	}
	if g := s.found(&r, q.asker); g != nil {
		return g, mad.StatusOK
	}
	s.warnf(q.asker, "is refused a new multicast group: it has made %d, and %d of the %d that the switches hold are in use",
		q.asker.founded, len(s.byLID), s.groupLIDs)
	return nil, mad.StatusNoResources
}

// broadcastOf returns the MGID of the broadcast group that goes with an IP group.
func broadcastOf(mgid mad.GID) mad.GID {
	const scopeAndKey = 0x000F0000FFFF0000
	return mad.NewGID(openBroadcast.Prefix()&^scopeAndKey|mgid.Prefix()&scopeAndKey, openBroadcast.GUID())
}

func isBroadcast(mgid mad.GID) bool { return mgid == broadcastOf(mgid) }

// validMGID reports whether a request may make a group with an MGID of its choice.
func (s *Server) validMGID(q *query, mgid mad.GID) bool {
	const reservedFlags, linkLocal = 0xE0, 2
	switch sign := signature(mgid); {
	case !mgid.IsMulticast():
		return false
	case sign != signatureIPv4 && sign != signatureIPv6:
		return mgid[1]&reservedFlags == 0 && (sign != signatureSA || mgid[1]&0xF != linkLocal)
	case !sameKey(uint16(mgid.Prefix()>>16), uint16(q.want.Get(mad.MemberPKey))):
		return false // or a host could take the names of another partition's groups
	case !s.opt.CheckIPGroups || isBroadcast(mgid):
		return true
	}
	broadcast := s.byGID[broadcastOf(mgid)]
	return broadcast != nil && q.agrees(broadcast)
}

func (s *Server) newMGID(q *query) (mgid mad.GID) {
	scope := uint64(2)
	if q.mask.Has(mad.MemberScope) {
		scope = q.want.Get(mad.MemberScope)
	}
	for ; mgid == (mad.GID{}) || s.byGID[mgid] != nil; s.serial++ {
		mgid = mad.NewGID(0xFF10<<48|scope<<48|signatureSA<<32|s.prefix>>32, s.prefix<<32|uint64(s.serial))
	}
	return mgid
}

func (s *Server) leave(q *query) mad.Status {
	if _, status := s.changeOfMember(q); status != mad.StatusOK {
		return status
	}
	g, guid, bits := s.byGID[q.want.GID(mad.MemberMGID)], q.want.GID(mad.MemberGID).GUID(), uint8(q.want.Get(mad.MemberState))
	if g == nil || !q.inPartition(g.pkey()) || g.members[guid].state&bits != bits {
		return mad.StatusInvalid
	}
	m := g.members[guid]
	if !m.yieldsTo(q.asker) {
		s.warnf(q.asker, "may not remove %s from multicast group %v", s.name(m.port), g.mgid())
		return mad.StatusInvalid
	}
	if m.state &^= bits; m.state == 0 {
		m = member{}
	}
	s.setMember(g, guid, m)
	r := s.memberRecord(g, guid)
	r.SetGID(mad.MemberGID, q.want.GID(mad.MemberGID))
	s.settle(g)
	r.Set(mad.MemberState, uint64(g.members[guid].state))
	q.add(&r)
	return mad.StatusOK
}

func (s *Server) memberRecord(g *group, guid uint64) mad.Record {
	r, m := g.Record, g.members[guid]
	r.SetGID(mad.MemberGID, mad.NewGID(s.prefix, guid))
	if r.Set(mad.MemberState, uint64(m.state)); m.by != m.port {
		r.Set(mad.MemberProxy, 1)
	}
	return r
}

// getMembers lists members for a trusted query, and otherwise only groups.
func (s *Server) getMembers(q *query) mad.Status {
	w, valid := q.memberWishes()
	if !valid {
		return mad.StatusInvalid
	}
	var list []*group
	if g := s.byGID[q.want.GID(mad.MemberMGID)]; q.mask.Has(mad.MemberMGID) && g != nil {
		list = append(list, g)
	} else if !q.mask.Has(mad.MemberMGID) && q.afford(len(s.byGID)) {
		list = s.sortedGroups()
	}
	special := mad.MemberMTU.Mask() | mad.MemberRate.Mask() | mad.MemberLife.Mask() | mad.MaskOf(mad.MemberPKey, mad.MemberGID)
	if !q.trusted && !q.mask.Has(mad.MemberGID) {
		special |= mad.MaskOf(mad.MemberState, mad.MemberProxy)
	}
	q.matchAllBut(special)
	for _, g := range list {
		if q.inPartition(g.pkey()) && g.meets(w) && (!q.mask.Has(mad.MemberPKey) || sameKey(uint16(q.want.Get(mad.MemberPKey)), g.pkey())) {
			s.addMembers(q, g)
		}
	}
	return mad.StatusOK
}

func (s *Server) addMembers(q *query, g *group) {
	var guids []uint64
	switch {
	case q.mask.Has(mad.MemberGID):
		guids = append(guids, q.want.GID(mad.MemberGID).GUID())
	case !q.trusted:
		q.offer(&g.Record)
	case q.afford(len(g.members)):
		guids = slices.Sorted(maps.Keys(g.members))
	}
	for _, guid := range guids {
		if r := s.memberRecord(g, guid); s.mayName(q, g.members[guid].port) && q.filter.Matches(&r) {
			if !q.trusted {
				r = g.Record
			}
			q.add(&r)
		}
	}
}
