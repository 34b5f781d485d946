// Package sa is subnet administration as a state machine: it answers hosts'
// queries from the manager's last snapshot, and keeps their multicast groups,
// services, subscriptions and alias GUIDs. It does no I/O and reads no clock.
// docs/administration.md states what it serves, and to whom.
package sa

import (
	"fmt"
	"log/slog"
	"math"
	"time"

	"github.com/weft/weft/internal/ib/mad"
	"github.com/weft/weft/internal/ib/manager/subnet"
	"github.com/weft/weft/internal/ib/plan/mcast"
)

// Never is a time that does not come.
const Never = time.Duration(math.MaxInt64)

// PublicKey is the default SA_Key, which everybody knows.
const PublicKey = 1

// Options are the settings that hold for a server's whole life.
type Options struct {
	Key             uint64 // SA_Key
	NoMulticast     bool
	ShareSolicited  bool  // IPv6 solicited-node groups of one partition share a LID
	CheckJoins      bool  // a join must agree with its group
	CheckIPGroups   bool  // an IP group must agree with its broadcast group
	OldRates        bool  // name no rate that is newer than EDR
	AssignedGUIDTag uint8 // the fourth byte of the alias GUIDs that the server makes up
}

// Event is what has happened since the last Step. Its fields apply in order.
type Event struct {
	// Standby says that another manager is master, at Master if that has a
	// LID. The server answers nothing until the next Subnet.
	Standby bool
	Master  mad.Address

	Restarted []uint64 // GUIDs of ports that have forgotten what they registered
	Subnet    *subnet.Snapshot
	Notices   []mad.Notice // traps, for subscribers
	Messages  []mad.Message
}

// Actions is what the caller must do. Send and Notes are valid until the next Step.
type Actions struct {
	Send []mad.Message
	// Groups holds the multicast LIDs whose members have changed. After a first
	// Subnet it holds all, and is not nil even if there are none.
	Groups  []mcast.Group
	Aliases []subnet.Aliases // the tables that have changed
	Copied  bool             // a standby has its first whole copy from this master
	Notes   []Note
	Wake    time.Duration // step again by then
}

// Note is a line for the log.
type Note struct {
	Level slog.Level
	Text  string
}

// Counters tell what a server has done, and what it holds.
type Counters struct {
	Requests, Refused int // answered, and of those with a status other than success or no records
	Dropped, BadKeys  int // not answered: over a limit or malformed, and with a wrong SA_Key
	Reports           int

	Groups, Members, Services, Subscriptions, Aliases int
}

// Server administers one subnet.
type Server struct {
	opt   Options
	now   time.Duration
	out   Actions
	count Counters
	arena []byte // holds the small messages of out.Send
	tid   uint32

	*registry // nil unless master
	mirror    *mirror
	held      waitingRoom
	query     query
	warnings  bucket
}

// registry is all that a master knows, and forgets when it steps down.
type registry struct {
	*view
	accounts map[uint64]*account // by port GUID
	queues
	groups
	services
	aliases
	reports
	flushAt, nextFlush, sweepAt time.Duration
}

// New returns a server that holds requests back until its first Subnet.
func New(opt Options) *Server { return &Server{opt: opt} }

// Step takes one event, at a time that never goes back. It does a bounded share
// of the waiting work, and asks to be woken at once if more is left.
func (s *Server) Step(event Event, now time.Duration) *Actions {
	s.now, s.arena = now, s.arena[:0]
	clear(s.out.Send)
	s.out = Actions{Send: s.out.Send[:0], Notes: s.out.Notes[:0], Wake: Never}
	if event.Standby {
		s.standBy(event.Master)
	}
	for _, guid := range event.Restarted {
		s.restarted(guid)
	}
	if event.Subnet != nil {
		s.adopt(event.Subnet)
	}
	if s.registry != nil {
		for _, notice := range event.Notices {
			s.forward(notice)
		}
	}
	for i := range event.Messages {
		s.receive(&event.Messages[i])
	}
	s.expireHeld()
	if s.registry != nil {
		s.expire()
		s.serve(len(event.Messages) > stepRequests)
		s.flush()
		s.sendReports()
	} else if s.mirror != nil {
		s.poll()
	}
	return &s.out
}

// Counters returns the totals so far.
func (s *Server) Counters() Counters { return s.count }

func (s *Server) wakeBy(at time.Duration) { s.out.Wake = min(s.out.Wake, max(at, s.now)) }

// send queues a message of one packet.
func (s *Server) send(to mad.Address, p *mad.Packet) {
	start := len(s.arena)
	s.arena = append(s.arena, p[:]...)
	s.out.Send = append(s.out.Send, mad.Message{Address: to, Data: s.arena[start:len(s.arena):len(s.arena)]})
}

// warnf logs what a port has done wrong, unless it has just done the same, or
// it or all ports together have caused too many lines of late.
func (s *Server) warnf(a *account, format string, args ...any) {
	if format == a.warned && !a.warnings.allows(s.now, 0) || !a.warnings.allows(s.now, portWarningBurst) || !s.warnings.allows(s.now, warningBurst) {
		return
	}
	a.warned = format
	a.warnings.spend(s.now, portWarningPause)
	s.warnings.spend(s.now, warningPause)
	s.notef(slog.LevelWarn, "%s %s", s.name(a), fmt.Sprintf(format, args...))
}

func (s *Server) notef(level slog.Level, format string, args ...any) {
	s.out.Notes = append(s.out.Notes, Note{level, fmt.Sprintf(format, args...)})
}

// changed has the manager and the subscribers told soon. Changes go out in
// batches, because all hosts of a fabric may join a group at once.
func (s *Server) changed() { s.flushAt = min(s.flushAt, max(s.now, s.nextFlush)) }

func (s *Server) flush() {
	if s.now >= s.flushAt {
		members := s.flushGroups()
		s.flushAliases()
		s.rouseSubscribers()
		s.flushAt, s.nextFlush = Never, s.now+flushPause+time.Duration(members)*flushPausePerMember
	}
	s.wakeBy(s.flushAt)
}
