package sa

import (
	"log/slog"
	"time"

	"github.com/weft/weft/internal/ib/mad"
	"github.com/weft/weft/internal/ib/topo"
)

// copyModifier, in a query from a manager with the SA_Key, asks a Weft master for
// the records of all partitions. OpenSM pays no heed to it.
const copyModifier = 0x57454654

// Patience is the longest that the server waits for a response, such as a large table.
const Patience = 5 * time.Second

const (
	// The pause between copies grows with their size, to spare the master.
	copyPause, copyPausePerRecord = time.Second, 50 * time.Microsecond
	copyLife                      = 10 * time.Minute
	silentRounds                  = 3 // before a warning
)

var copied = [...]*mad.Layout{mad.GUIDRecord, mad.MemberRecord, mad.ServiceRecord, mad.InformRecord}

// mirror is a standby's copy of what clients have registered with the master.
// With it their groups keep their LIDs and members through a takeover, and
// services come back even if their programs never register again.
type mirror struct {
	master    mad.Address
	tables    [len(copied)][]mad.Record
	takenAt   [len(copied)]time.Duration
	restarted map[uint64]bool

	next    int // the table to ask for
	pending bool
	askAt   time.Duration
	silent  int
	taken   int // tables from this master
}

func (s *Server) standBy(master mad.Address) {
	if s.registry != nil || s.mirror == nil {
		s.registry, s.mirror, s.held = nil, &mirror{restarted: map[uint64]bool{}}, waitingRoom{}
		s.count.Groups, s.count.Members, s.count.Services, s.count.Subscriptions, s.count.Aliases = 0, 0, 0, 0, 0
	}
	if m := s.mirror; m.master != master {
		m.master, m.pending, m.askAt, m.silent, m.taken = master, false, s.now, 0, 0
	}
}

// poll asks the master for one table after another.
func (s *Server) poll() {
	m := s.mirror
	if m.master.LID == 0 {
		return
	}
	if m.pending && s.now >= m.askAt {
		if m.silent++; m.silent == silentRounds {
			s.notef(slog.LevelWarn, "the master at LID %d gives no copy of its multicast groups and services; has it another sa_key? "+
				"After a takeover, clients would have to register them again", m.master.LID)
		}
		m.next = (m.next + 1) % len(copied)
	}
	if s.now >= m.askAt {
		var p mad.Packet
		s.tid++
		p.InitAdmin(mad.GetTable, copied[m.next].Attr, copyModifier, s.tid)
		p.SetSAKey(s.opt.Key)
		s.send(m.master, &p)
		m.pending, m.askAt = true, s.now+Patience
	}
	s.wakeBy(m.askAt)
}

func (s *Server) takeCopy(message *mad.Message) {
	m, header := s.mirror, message.Header()
	if !m.pending || message.LID != m.master.LID || header.TID() != s.tid || header.Attr() != copied[m.next].Attr || header.Status() != mad.StatusOK {
		return
	}
	records := message.Records(copied[m.next])
	m.tables[m.next], m.takenAt[m.next] = records, s.now
	m.pending, m.silent, m.askAt = false, 0, s.now+time.Duration(len(records))*copyPausePerRecord
	if m.taken++; m.taken == len(copied) {
		s.out.Copied = true
		s.notef(slog.LevelInfo, "has a copy of the groups and services of the master at LID %d", m.master.LID)
	}
	if m.next = (m.next + 1) % len(copied); m.next == 0 {
		m.askAt += copyPause
		clear(m.restarted)
	}
}

// inherit registers what the last master had, as far as this fabric and its
// partitions allow.
func (s *Server) inherit() {
	m := s.mirror
	if s.mirror = nil; m == nil {
		return
	}
	for i, restore := range [len(copied)]func(*mad.Record){s.inheritGUIDs, s.inheritMember, s.inheritService, s.inheritSubscription} {
		for k := 0; k < len(m.tables[i]) && s.now-m.takenAt[i] < copyLife; k++ {
			restore(&m.tables[i][k])
		}
	}
	for _, a := range s.inOrder() {
		if m.restarted[a.guid] {
			s.release(a)
		}
	}
	if c := s.count; c.Members+c.Services+c.Subscriptions+c.Aliases > 0 {
		s.notef(slog.LevelInfo, "took over %d multicast memberships, %d services, %d subscriptions and %d alias GUIDs",
			c.Members, c.Services, c.Subscriptions, c.Aliases)
	}
}

func (s *Server) inheritGUIDs(r *mad.Record) {
	p := s.LIDs.Owner(topo.LID(r.Get(mad.RecordLID)))
	for i, alias := range mad.ParseGUIDs(r.From(mad.GUIDTable)) {
		index := int(r.Get(mad.GUIDNumber))*mad.GUIDBlockSize + i
		if p != topo.NoPort && alias != 0 && index > 0 && index < s.guidCap(p) && !s.inUse(alias) {
			s.setAlias(s.accountOf(p), index, alias)
		}
	}
}

func (s *Server) inheritMember(r *mad.Record) {
	mgid, gid, mlid := r.GID(mad.MemberMGID), r.GID(mad.MemberGID), uint16(r.Get(mad.MemberMLID))
	p, g, key := s.portOf(gid), s.byGID[mgid], uint16(r.Get(mad.MemberPKey))
	if s.opt.NoMulticast || p == topo.NoPort || !mgid.IsMulticast() || !s.keys[p].holds(key) || r.Get(mad.MemberState) == 0 ||
		mlid < mad.MinMulticastLID || int(mlid-mad.MinMulticastLID) >= s.groupLIDs || g != nil && !sameKey(key, g.pkey()) {
		return
	}
	a := s.accountOf(p)
	if g == nil {
		g = s.addGroup(r, mlid, a)
	}
	m := member{a, a, uint8(r.Get(mad.MemberState))}
	if r.Get(mad.MemberProxy) != 0 {
		m.by = nil
	}
	s.setMember(g, gid.GUID(), m)
}

// inheritService takes the port that offers a service for its owner. One that a
// group offers goes to the manager's port.
func (s *Server) inheritService(r *mad.Record) {
	p, key := s.offeredAt(r), uint16(r.Get(mad.ServicePKey))
	if r.GID(mad.ServiceGID).IsMulticast() {
		p = s.Self
	}
	if p != topo.NoPort && (base(key) == 0 || s.keys[p].holds(key)) {
		s.register(r, s.accountOf(p))
	}
}

func (s *Server) inheritSubscription(r *mad.Record) {
	var u subscription
	copy(u.info[:mad.InformInfo.Size], r.From(mad.InformRecordInfo)[:])
	u.to.QP, u.trusted = uint32(u.info.Get(mad.InformQP)), isSecurityTrap(u.info.Get(mad.InformNumber))
	if p := s.portOf(r.GID(mad.InformSubscriber)); p != topo.NoPort && u.to.QP != 0 && len(s.accountOf(p).subscriptions) < maxSubscriptions {
		u.to.PKeyIndex, u.to.SL = s.defaultKeyIndex(), uint8(s.Ports[p].Get(mad.PortSMSL))
		s.addSubscription(s.accountOf(p), u)
	}
}
