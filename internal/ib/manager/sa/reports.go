package sa

import (
	"slices"
	"time"

	"github.com/weft/weft/internal/ib/mad"
	"github.com/weft/weft/internal/ib/topo"
)

const (
	maxEvents      = 1 << 16 // a subscriber that is further behind misses the oldest
	reportWindow   = 8       // reports to one port that await confirmation
	reportPatience = time.Second
	reportTries    = 3
	stepEvents     = 4096 // looked at in one Step
)

// audience is who may hear of an event: the ports that share a partition with
// some keys, or that hold one key.
type audience struct {
	sharing keyring
	holding uint16
}

type event struct {
	mad.Notice
	issuer mad.GID
	audience
}

// reports holds each event once, however many subscribe. Each subscriber reads
// the log at its own pace, so a slow one holds up nobody.
type reports struct {
	log         ring[event]
	firstEvent  uint64 // the number of the first in the log
	subscribers []*account
	roused      ring[*account] // those that may have something to be sent
	awaited     ring[awaited]  // in the order of their deadlines
}

type subscriber struct {
	subscriptions    []subscription
	cursor           uint64 // the number of the next event to look at
	unconfirmed      []*report
	listed, isRoused bool
}

type report struct {
	packet mad.Packet
	to     mad.Address
	tries  int
}

type awaited struct {
	port  *account
	tid   uint32
	until time.Duration
}

func (r *reports) nextEvent() uint64 { return r.firstEvent + uint64(r.log.size) }

func (s *Server) record(e event) {
	if s.count.Subscriptions == 0 {
		return
	}
	if s.log.size == maxEvents {
		s.log.pop()
		s.firstEvent++
	}
	s.log.push(e)
	s.changed()
}

// raise reports that a port or a group has come or gone.
func (s *Server) raise(number uint16, subject mad.GID, to audience) {
	n := mad.Notice{Generic: true, Type: mad.NoticeSubnet, Producer: mad.ProducerManager, Number: number, Issuer: s.lid(s.Self)}
	n.SetGID(subject)
	s.record(event{n, mad.NewGID(s.prefix, s.Fabric.Ports[s.Self].GUID), to})
}

// forward reports a device's trap.
func (s *Server) forward(n mad.Notice) {
	if p := s.LIDs.Owner(topo.LID(n.Issuer)); p != topo.NoPort {
		s.record(event{n.WithoutKeys(), mad.NewGID(s.prefix, s.Fabric.Ports[p].GUID), audience{sharing: s.keys[p]}})
	}
}

// rouseSubscribers has all that are behind read on, and trims the log.
func (s *Server) rouseSubscribers() {
	oldest := s.nextEvent()
	s.subscribers = slices.DeleteFunc(s.subscribers, func(a *account) bool {
		if a.listed = len(a.subscriptions) > 0; a.listed && a.cursor < s.nextEvent() {
			s.rouse(a)
			oldest = min(oldest, a.cursor)
		}
		return !a.listed
	})
	for ; s.firstEvent < oldest; s.firstEvent++ {
		s.log.pop()
	}
}

func (s *Server) rouse(a *account) {
	if !a.isRoused {
		a.isRoused = true
		s.roused.push(a)
	}
}

func (s *Server) sendReports() {
	s.repeatReports()
	for sent, looked := len(s.out.Send), 0; s.roused.size > 0; {
		if len(s.out.Send)-sent >= stepReports || looked >= stepEvents {
			s.wakeBy(s.now)
			break
		}
		a := s.roused.pop()
		a.isRoused, a.cursor = false, max(a.cursor, s.firstEvent)
		if a.port == topo.NoPort {
			a.cursor = s.nextEvent()
		}
		for ; a.cursor < s.nextEvent() && len(a.unconfirmed) < reportWindow; a.cursor++ {
			if looked++; looked > stepEvents {
				s.rouse(a)
				break
			}
			s.report(a, s.log.at(int(a.cursor-s.firstEvent)))
		}
	}
	if s.awaited.size > 0 {
		s.wakeBy(s.awaited.at(0).until)
	}
}

// report sends an event to each queue pair of a port that wants it, once.
func (s *Server) report(a *account, e *event) {
	if !a.keys.holds(e.holding) && !a.keys.shares(e.sharing) {
		return
	}
	var served []uint32
	for i := range a.subscriptions {
		if u := &a.subscriptions[i]; a.cursor >= u.since && u.wants(e) && !slices.Contains(served, u.to.QP) {
			r := &report{to: u.to}
			e.Put(r.packet.Record().From(mad.NoticeData))
			r.packet.Record().SetGID(mad.NoticeIssuerGID, e.issuer)
			served, a.unconfirmed = append(served, u.to.QP), append(a.unconfirmed, r)
			s.transmit(a, r)
			s.count.Reports++
		}
	}
}

// transmit gives each try an ID of its own, since the kernel refuses one that it
// still holds.
func (s *Server) transmit(a *account, r *report) {
	notice := *r.packet.Record()
	s.tid++
	r.packet.InitAdmin(mad.Report, mad.AttrNotice, 0, s.tid)
	r.packet.SetStride(mad.NoticeRecord.Size)
	*r.packet.Record(), r.to.LID, r.tries = notice, s.lid(a.port), r.tries+1
	s.send(r.to, &r.packet)
	s.awaited.push(awaited{a, s.tid, s.now + reportPatience})
}

func (a *account) unconfirmedAt(tid uint32) int {
	return slices.IndexFunc(a.unconfirmed, func(r *report) bool { return r.packet.TID() == tid })
}

func (s *Server) confirm(a *account, tid uint32) {
	if a == nil {
		return
	}
	if at := a.unconfirmedAt(tid); at >= 0 {
		a.unconfirmed = slices.Delete(a.unconfirmed, at, at+1)
		s.rouse(a)
	}
}

// repeatReports sends again what is not confirmed. A port that stays silent
// misses all that has happened so far, and keeps its subscriptions.
func (s *Server) repeatReports() {
	for s.awaited.size > 0 && s.now >= s.awaited.at(0).until {
		w := s.awaited.pop()
		switch a, at := w.port, w.port.unconfirmedAt(w.tid); {
		case at < 0:
		case a.unconfirmed[at].tries < reportTries && a.port != topo.NoPort:
			s.transmit(a, a.unconfirmed[at])
		default:
			a.unconfirmed, a.cursor = nil, s.nextEvent()
		}
	}
}
