package sa

import (
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/weft/weft/internal/ib/mad"
	"github.com/weft/weft/internal/ib/manager/subnet"
	"github.com/weft/weft/internal/ib/topo"
)

// account is what one end port has asked for.
type account struct {
	guid   uint64
	port   topo.PortID // NoPort while it is absent
	leftAt time.Duration
	keys   keyring // as they were last seen

	waiting          [2]ring[*request]
	credit, warnings bucket
	warned           string // the format of the last warning

	memberships map[membership]bool // its own, whoever made them
	joins       int                 // the memberships that it made
	founded     int                 // the groups that it made
	services    int
	guids       []uint64 // its table of aliases, or nil
	subscriber
}

// accountOf returns the account of an end port.
func (s *Server) accountOf(p topo.PortID) *account {
	guid := s.Fabric.Ports[p].GUID
	a := s.accounts[guid]
	if a == nil {
		a = &account{guid: guid, port: p, keys: s.keys[p]}
		s.accounts[guid] = a
	}
	return a
}

// accountAt returns the account of the port that has a LID, or nil.
func (s *Server) accountAt(lid uint16) *account {
	if p := s.LIDs.Owner(topo.LID(lid)); p != topo.NoPort {
		return s.accountOf(p)
	}
	return nil
}

// inOrder returns the accounts in an order that is the same in every run.
func (s *Server) inOrder() []*account {
	list := make([]*account, 0, len(s.accounts))
	for _, guid := range slices.Sorted(maps.Keys(s.accounts)) {
		list = append(list, s.accounts[guid])
	}
	return list
}

func (s *Server) name(a *account) string {
	if a.port == topo.NoPort {
		return fmt.Sprintf("port %#016x", a.guid)
	}
	return s.Fabric.PortName(a.port)
}

// adopt answers from a new snapshot, and ends what that no longer allows.
func (s *Server) adopt(snapshot *subnet.Snapshot) {
	switch {
	case s.registry == nil:
		s.registry = &registry{
			view: newView(snapshot), accounts: map[uint64]*account{},
			groups: newGroups(), services: newServices(), aliases: newAliases(),
			flushAt: s.now, sweepAt: Never,
		}
		s.inherit()
		s.standGroups()
	case s.describes(snapshot):
		s.Snapshot = snapshot
	default:
		old := s.view
		s.view = newView(snapshot)
		s.announce(old)
		for _, a := range s.inOrder() {
			s.follow(a)
			s.evictAliases(a)
		}
		s.dropBarredServices()
		s.standGroups()
	}
	s.releaseHeld()
}

// announce tells subscribers of the ports that came and went.
func (s *Server) announce(old *view) {
	for _, p := range old.ends {
		if guid := old.Fabric.Ports[p].GUID; s.find(guid) == topo.NoPort {
			s.raise(mad.TrapGIDOut, mad.NewGID(old.prefix, guid), audience{sharing: old.keys[p]})
		}
	}
	for _, p := range s.ends {
		if guid := s.Fabric.Ports[p].GUID; old.find(guid) == topo.NoPort {
			s.raise(mad.TrapGIDIn, mad.NewGID(s.prefix, guid), audience{sharing: s.keys[p]})
		}
	}
}

// follow finds an account's port in the new view.
func (s *Server) follow(a *account) {
	was := a.port
	if a.port = s.find(a.guid); a.port != topo.NoPort {
		a.keys = s.keys[a.port]
		s.leaveWhere(a, func(g *group) bool { return !a.keys.holds(g.pkey()) })
	} else if was != topo.NoPort {
		s.release(a)
		a.leftAt, s.sweepAt = s.now, min(s.sweepAt, s.now+absenceGrace)
	}
}

// release ends what a port's driver registers again whenever its link comes up.
func (s *Server) release(a *account) {
	s.leaveWhere(a, func(*group) bool { return true })
	for i := range a.guids {
		s.setAlias(a, i, 0)
	}
}

func (s *Server) restarted(guid uint64) {
	if s.mirror != nil {
		s.mirror.restarted[guid] = true
	} else if s.registry != nil && s.accounts[guid] != nil {
		s.release(s.accounts[guid])
	}
}

// expire ends leases, and closes the accounts of ports that stay away.
func (s *Server) expire() {
	s.expireServices()
	if s.now >= s.sweepAt {
		s.sweepAt = Never
		for guid, a := range s.accounts {
			if a.port != topo.NoPort {
				continue
			}
			if until := a.leftAt + absenceGrace; s.now < until {
				s.sweepAt = min(s.sweepAt, max(until, s.now+time.Second))
				continue
			}
			s.count.Subscriptions -= len(a.subscriptions)
			a.subscriptions = nil
			delete(s.accounts, guid)
		}
		s.dropBarredServices()
	}
	s.wakeBy(s.sweepAt)
}
