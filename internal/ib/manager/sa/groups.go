package sa

import (
	"bytes"
	"cmp"
	"log/slog"
	"maps"
	"slices"

	"github.com/weft/weft/internal/ib/mad"
	"github.com/weft/weft/internal/ib/plan/mcast"
	"github.com/weft/weft/internal/ib/plan/partition"
)

// The bits of a join state that keep a group alive, and that receive its packets.
const (
	sustains = mad.JoinFull | mad.JoinSendOnlyFull
	receives = mad.JoinFull | mad.JoinNonMember
)

// group is a multicast group. Its record lacks a member's components.
type group struct {
	mad.Record
	members    map[uint64]member // by the GUID that joined, which may be an alias
	sustainers int
	founder    *account    // nil unless a port made it
	standing   *mad.Record // as the partitions define it, if they do
}

func (g *group) mgid() mad.GID { return g.GID(mad.MemberMGID) }
func (g *group) mlid() uint16  { return uint16(g.Get(mad.MemberMLID)) }
func (g *group) pkey() uint16  { return uint16(g.Get(mad.MemberPKey)) }

// meets reports whether the group's MTU, rate and packet life are as wished.
func (g *group) meets(w wishes) bool {
	return w.mtu.accepts(mtus.rank[g.Get(mad.MemberMTU.Value)]) && w.rate.accepts(rates.rank[g.Get(mad.MemberRate.Value)]) &&
		w.life.accepts(lives.rank[g.Get(mad.MemberLife.Value)])
}

type member struct {
	port  *account
	by    *account // who made the membership; nil if another master knew
	state uint8
}

type membership struct {
	*group
	guid uint64
}

type groups struct {
	byGID     map[mad.GID]*group
	byLID     map[uint16][]*group
	solicited map[mad.GID]uint16 // the shared LID, by the MGID without a host's part
	freeFrom  uint16             // no lower LID is free
	serial    uint32             // for the MGIDs that the server makes up
	stale     map[uint16]bool    // LIDs whose members the manager has yet to hear
	told      bool
}

func newGroups() groups {
	return groups{
		byGID: map[mad.GID]*group{}, byLID: map[uint16][]*group{}, solicited: map[mad.GID]uint16{},
		stale: map[uint16]bool{}, freeFrom: mad.MinMulticastLID,
	}
}

// sortedGroups returns the groups in the order of their MGIDs.
func (s *Server) sortedGroups() []*group {
	return slices.SortedFunc(maps.Values(s.byGID), func(a, b *group) int {
		return bytes.Compare(a.Bytes(mad.MemberMGID), b.Bytes(mad.MemberMGID))
	})
}

// solicitedKind returns what IPv6 solicited-node groups that may share a LID
// have in common, and whether mgid is of one. Their partition is part of it.
func (s *Server) solicitedKind(r *mad.Record) (mad.GID, bool) {
	mgid := r.GID(mad.MemberMGID)
	is := s.opt.ShareSolicited && signature(mgid) == signatureIPv6 && mgid.GUID()>>24 == 0x01FF
	return mad.NewGID(mgid.Prefix(), r.Get(mad.MemberPKey)<<8|r.Get(mad.MemberSL)), is
}

// found adds a group with a new LID, or returns nil if there is none for it. A
// port gets one only while it has fewer than are left, so it cannot take them all.
func (s *Server) found(r *mad.Record, founder *account) *group {
	if kind, is := s.solicitedKind(r); is && s.solicited[kind] != 0 {
		return s.addGroup(r, s.solicited[kind], founder)
	}
	for s.freeFrom < mad.MaxMulticastLID && s.byLID[s.freeFrom] != nil {
		s.freeFrom++
	}
	if int(s.freeFrom-mad.MinMulticastLID) >= s.groupLIDs || s.byLID[s.freeFrom] != nil ||
		founder != nil && founder.founded >= s.groupLIDs-len(s.byLID) {
		return nil
	}
	return s.addGroup(r, s.freeFrom, founder)
}

func (s *Server) addGroup(r *mad.Record, mlid uint16, founder *account) *group {
	g := &group{Record: *r, members: map[uint64]member{}, founder: founder}
	g.Set(mad.MemberMLID, uint64(mlid))
	g.SetGID(mad.MemberGID, mad.GID{})
	g.Set(mad.MemberState, 0)
	g.Set(mad.MemberProxy, 0)
	if kind, is := s.solicitedKind(r); is && s.solicited[kind] == 0 {
		s.solicited[kind] = mlid
	}
	if founder != nil {
		founder.founded++
	}
	s.byGID[g.mgid()], s.byLID[mlid] = g, append(s.byLID[mlid], g)
	s.count.Groups++
	return g
}

// settle ends a group that no member sustains. A standing one stays, empty, and
// takes on any change to its definition.
func (s *Server) settle(g *group) {
	if g.sustainers > 0 {
		return
	}
	for guid := range g.members {
		s.setMember(g, guid, member{})
	}
	if g.founder != nil {
		g.founder.founded--
		g.founder = nil
	}
	mlid := g.mlid()
	if g.standing != nil {
		g.Record = *g.standing
		g.Set(mad.MemberMLID, uint64(mlid))
		return
	}
	s.count.Groups--
	delete(s.byGID, g.mgid())
	if s.byLID[mlid] = slices.DeleteFunc(s.byLID[mlid], func(other *group) bool { return other == g }); len(s.byLID[mlid]) == 0 {
		delete(s.byLID, mlid)
		maps.DeleteFunc(s.solicited, func(_ mad.GID, shared uint16) bool { return shared == mlid })
		s.freeFrom = min(s.freeFrom, mlid)
	}
}

// setMember makes, changes or, for a state of zero, ends a membership.
func (s *Server) setMember(g *group, guid uint64, m member) {
	old, sustained := g.members[guid], g.sustainers > 0
	if old == m {
		return
	}
	tally := func(m member, n int) {
		if s.count.Members += n; m.by != nil {
			m.by.joins += n
		}
		if m.state&sustains != 0 {
			g.sustainers += n
		}
	}
	if old.state != 0 {
		tally(old, -1)
		delete(g.members, guid)
		delete(old.port.memberships, membership{g, guid})
	}
	if m.state != 0 {
		if tally(m, 1); m.port.memberships == nil {
			m.port.memberships = map[membership]bool{}
		}
		g.members[guid], m.port.memberships[membership{g, guid}] = m, true
	}
	s.stale[g.mlid()] = true
	s.changed()
	switch {
	case g.sustainers > 0 && !sustained:
		s.raise(mad.TrapGroupCreated, g.mgid(), audience{holding: g.pkey()})
	case g.sustainers == 0 && sustained:
		s.raise(mad.TrapGroupDeleted, g.mgid(), audience{holding: g.pkey()})
	}
}

// leaveWhere ends some of a port's memberships.
func (s *Server) leaveWhere(a *account, test func(*group) bool) {
	var ending []membership
	for m := range a.memberships {
		if test(m.group) {
			ending = append(ending, m)
		}
	}
	s.endMemberships(ending)
}

func (s *Server) endMemberships(ending []membership) {
	slices.SortFunc(ending, func(a, b membership) int {
		return cmp.Or(bytes.Compare(a.Bytes(mad.MemberMGID), b.Bytes(mad.MemberMGID)), cmp.Compare(a.guid, b.guid))
	})
	for _, m := range ending {
		if m.members[m.guid].state != 0 { // unless it went with its group
			s.setMember(m.group, m.guid, member{})
			s.settle(m.group)
		}
	}
}

// flushGroups tells the manager of the LIDs that changed, and counts their members.
func (s *Server) flushGroups() (total int) {
	if s.opt.NoMulticast || s.told && len(s.stale) == 0 {
		return 0
	}
	s.told, s.out.Groups = true, make([]mcast.Group, 0, len(s.stale))
	for _, mlid := range slices.Sorted(maps.Keys(s.stale)) {
		ports := map[uint64]bool{}
		for _, g := range s.byLID[mlid] {
			for _, m := range g.members {
				ports[m.port.guid] = ports[m.port.guid] || m.state&receives != 0
			}
		}
		members := make([]mcast.Member, 0, len(ports))
		for _, guid := range slices.Sorted(maps.Keys(ports)) {
			members = append(members, mcast.Member{GUID: guid, Receives: ports[guid]})
		}
		s.out.Groups, total = append(s.out.Groups, mcast.Group{MLID: mlid, Members: members}), total+len(members)
	}
	clear(s.stale)
	return total
}

// standGroups makes the groups that the partitions define, and lets go of those
// that they no longer do.
func (s *Server) standGroups() {
	wanted := map[mad.GID]*mad.Record{}
	records := s.standingRecords()
	for i, r := range slices.Backward(records) {
		wanted[r.GID(mad.MemberMGID)] = &records[i]
	}
	for _, g := range s.sortedGroups() {
		// A group whose level the routes no longer carry safely must be joined anew.
		if sl := uint8(g.Get(mad.MemberSL)); s.Plan.Lanes.GroupSL(sl) != sl && g.sustainers > 0 {
			s.notef(slog.LevelWarn, "multicast group %v moves from SL %d to SL %d for the new routes; its members must join it again",
				g.mgid(), sl, s.Plan.Lanes.GroupSL(sl))
			g.Set(mad.MemberSL, uint64(s.Plan.Lanes.GroupSL(sl)))
		}
		g.standing = wanted[g.mgid()]
		s.settle(g)
	}
	for i := range records {
		mgid := records[i].GID(mad.MemberMGID)
		if s.byGID[mgid] != nil {
			continue
		}
		if g := s.found(&records[i], nil); g != nil {
			g.standing = &records[i]
		} else if s.warnings.allows(s.now, warningBurst) {
			s.warnings.spend(s.now, warningPause)
			s.notef(slog.LevelWarn, "multicast group %v is left out: the switches have room for %d groups", mgid, s.groupLIDs)
		}
	}
}

// openBroadcast is the one group of a fabric without a partitions file.
var openBroadcast = mad.NewGID(0xFF12401BFFFF0000, 0xFFFFFFFF)

func (s *Server) standingRecords() (records []mad.Record) {
	const linkLocal, ipQKey, mtu2048, rate10 = 2, 0x0B1B, 4, 3
	add := func(key uint16, mgid mad.GID, g partition.Group) {
		if !s.hasQoS() {
			g.SL = 0
		}
		// OpenSM makes a link-local broadcast group whatever the scope, and hosts rely on it.
		if g.Scopes == 0 || isBroadcast(mgid) {
			g.Scopes |= 1 << linkLocal
		}
		for scope := range uint64(16) {
			if g.Scopes>>scope&1 == 0 {
				continue
			}
			var r mad.Record
			if mgid[1] = mgid[1]&0xF0 | byte(scope); scope != linkLocal {
				r.Set(mad.MemberHopLimit, 0xFF)
			}
			r.SetGID(mad.MemberMGID, mgid)
			r.Set(mad.MemberScope, scope)
			r.Set(mad.MemberPKey, uint64(key|partition.FullBit))
			r.Set(mad.MemberQKey, uint64(g.QKey))
			r.Set(mad.MemberTClass, uint64(g.TClass))
			r.Set(mad.MemberFlowLabel, uint64(g.FlowLabel))
			r.Set(mad.MemberSL, uint64(s.Plan.Lanes.GroupSL(g.SL)))
			r.SetExactly(mad.MemberMTU, g.MTU)
			r.SetExactly(mad.MemberRate, g.Rate)
			r.SetExactly(mad.MemberLife, s.life)
			records = append(records, r)
		}
	}
	if s.opt.NoMulticast {
		return nil
	}
	if s.Partitions.Open {
		add(partition.DefaultKey, openBroadcast, partition.Group{QKey: ipQKey, MTU: mtu2048, Rate: rate10})
	}
	for _, p := range s.Partitions.Partitions {
		for _, g := range p.Groups {
			add(p.Key, g.MGID.As16(), g)
		}
	}
	return records
}
