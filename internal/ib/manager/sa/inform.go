package sa

import (
	"slices"

	"github.com/weft/weft/internal/ib/mad"
	"github.com/weft/weft/internal/ib/topo"
)

// The values of an InformInfo that match everything.
const (
	anyValue    = 0xFFFF
	anyProducer = 0xFFFFFF
)

// subscription is an InformInfo, and where its reports go.
type subscription struct {
	info    mad.Record
	to      mad.Address
	trusted bool
	since   uint64 // the number of the first event that it may hear of
}

func isSecurityTrap(number uint64) bool {
	return mad.TrapBadMKey <= number && number <= mad.TrapSwitchBadPKey
}

// sameAs reports whether two InformInfos ask for the same reports.
func (u *subscription) sameAs(info *mad.Record) bool {
	mask := mad.MaskOf(mad.InformGID, mad.InformGeneric, mad.InformType, mad.InformNumber, mad.InformQP, mad.InformProducer)
	if info.GID(mad.InformGID) == (mad.GID{}) {
		mask |= mad.MaskOf(mad.InformFirstLID, mad.InformLastLID)
	}
	same := mad.InformInfo.Filter(info, mask)
	return same.Matches(&u.info)
}

func (s *Server) subscribe(q *query) mad.Status {
	a, info, wanted := q.asker, *q.want, q.want.Get(mad.InformSubscribe)
	if wanted == 1 || info.Get(mad.InformQP) == 0 {
		info.Set(mad.InformQP, uint64(q.from.QP))
	}
	at := slices.IndexFunc(a.subscriptions, func(u subscription) bool { return u.sameAs(&info) })
	gid := info.GID(mad.InformGID)
	switch p := s.portOf(gid); {
	case wanted == 0 && at >= 0:
		a.subscriptions = slices.Delete(a.subscriptions, at, at+1)
		s.count.Subscriptions--
	case wanted != 1,
		info.Get(mad.InformGeneric) != 0 && isSecurityTrap(info.Get(mad.InformNumber)) && !q.trusted,
		gid != mad.GID{} && !gid.IsMulticast() && (p == topo.NoPort || !s.sees(q, p)):
		q.want.Set(mad.InformSubscribe, 0)
		return mad.StatusInvalid
	case at >= 0:
		a.subscriptions[at] = subscription{info, q.from, q.trusted, a.subscriptions[at].since}
	case len(a.subscriptions) == maxSubscriptions:
		s.warnf(a, "is refused more than %d subscriptions", maxSubscriptions)
		q.want.Set(mad.InformSubscribe, 0)
		return mad.StatusNoResources
	default:
		s.addSubscription(a, subscription{info: info, to: q.from, trusted: q.trusted})
	}
	q.add(q.want)
	return mad.StatusOK
}

func (s *Server) addSubscription(a *account, u subscription) {
	if u.since = s.nextEvent(); len(a.subscriptions) == 0 {
		a.cursor = u.since
	}
	if !a.listed {
		a.listed, s.subscribers = true, append(s.subscribers, a)
	}
	a.subscriptions = append(a.subscriptions, u)
	s.count.Subscriptions++
}

func (s *Server) getSubscriptions(q *query) mad.Status {
	q.matchAllBut(0)
	for _, a := range s.subscribers {
		if !q.spend() {
			break
		} else if !s.mayName(q, a) {
			continue
		}
		for _, u := range a.subscriptions {
			var r mad.Record
			if r.SetGID(mad.InformSubscriber, mad.NewGID(s.prefix, a.guid)); !q.trusted {
				u.info.Set(mad.InformQP, 0)
			}
			copy(r.From(mad.InformRecordInfo)[:], u.info[:mad.InformInfo.Size])
			q.offer(&r)
		}
	}
	return mad.StatusOK
}

// wants reports whether an event is one that the subscription asks for.
func (u *subscription) wants(e *event) bool {
	is := func(c mad.Component, value, wildcard uint64) bool {
		return u.info.Get(c) == value || u.info.Get(c) == wildcard
	}
	if (u.info.Get(mad.InformGeneric) != 0) != e.Generic || !is(mad.InformNumber, uint64(e.Number), anyValue) ||
		!is(mad.InformType, uint64(e.Type), anyValue) || !is(mad.InformProducer, uint64(e.Producer), anyProducer) ||
		e.Generic && isSecurityTrap(uint64(e.Number)) && !u.trusted {
		return false
	}
	if gid := u.info.GID(mad.InformGID); gid != (mad.GID{}) {
		return gid == e.issuer || e.Producer == mad.ProducerManager && gid == e.GID()
	}
	first, lid := u.info.Get(mad.InformFirstLID), uint64(e.Issuer)
	return first == anyValue || first <= lid && lid <= max(first, u.info.Get(mad.InformLastLID))
}
