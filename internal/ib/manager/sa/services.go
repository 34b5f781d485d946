package sa

import (
	"bytes"
	"crypto/subtle"
	"maps"
	"math"
	"slices"
	"time"

	"github.com/weft/weft/internal/ib/mad"
	"github.com/weft/weft/internal/ib/topo"
)

// serviceName identifies a service: it is the ID, the GID and the P_Key.
type serviceName [26]byte

type service struct {
	mad.Record
	owner *account // the port that registered it
	until time.Duration
}

type services struct {
	byName   map[serviceName]*service
	leasesAt time.Duration
}

func newServices() services { return services{map[serviceName]*service{}, Never} }

func (v *service) pkey() uint16 { return uint16(v.Get(mad.ServicePKey)) }

// offeredAt returns the port that a service's GID names, whatever its prefix, or NoPort.
func (s *Server) offeredAt(r *mad.Record) topo.PortID {
	return s.portOf(mad.NewGID(s.prefix, r.GID(mad.ServiceGID).GUID()))
}

// seesService reports whether the asker is in a service's partition or, if it
// names none, shares one with its owner.
func (s *Server) seesService(q *query, v *service) bool {
	if base(v.pkey()) != 0 {
		return q.inPartition(v.pkey())
	}
	return s.mayName(q, v.owner)
}

// mayChange reports whether the asker registered a service, offers it or has its key.
func (s *Server) mayChange(q *query, v *service) bool {
	key := v.Bytes(mad.ServiceKey)
	return v.owner == q.asker || s.offeredAt(&v.Record) == q.asker.port ||
		v.GID(mad.ServiceKey) != mad.GID{} && subtle.ConstantTimeCompare(key, q.want.Bytes(mad.ServiceKey)) == 1
}

// addService answers with a service. Its key goes only to a trusted query, and
// with an SA_Key that is public only to an operator or to who could change it.
func (s *Server) addService(q *query, v *service) {
	r := v.Record
	if !q.trusted || !q.operator && !s.mayChange(q, v) {
		clear(r.Bytes(mad.ServiceKey))
	}
	q.add(&r)
}

func (s *Server) getServices(q *query) mad.Status {
	q.matchAllBut(mad.ServiceLease.Mask)
	var found []*service
	if q.afford(len(s.byName)) {
		for _, v := range s.byName {
			if q.filter.Matches(&v.Record) && s.seesService(q, v) {
				found = append(found, v)
			}
		}
	}
	slices.SortFunc(found, func(a, b *service) int { return bytes.Compare(a.Record[:], b.Record[:]) })
	for _, v := range found {
		s.addService(q, v)
	}
	return mad.StatusOK
}

func (s *Server) setService(q *query) mad.Status {
	r := *q.want
	if !q.mask.Has(mad.ServiceLease) {
		r.Set(mad.ServiceLease, math.MaxUint32)
	}
	old, key, at := s.byName[serviceName(r[:])], uint16(r.Get(mad.ServicePKey)), s.offeredAt(&r)
	group := r.GID(mad.ServiceGID).IsMulticast()
	switch {
	case !q.mask.HasAll(mad.MaskOf(mad.ServiceID, mad.ServiceGID)),
		!group && (at == topo.NoPort || !s.sees(q, at)),
		base(key) != 0 && (!q.inPartition(key) || !group && !s.keys[at].holds(key)),
		old != nil && !s.mayChange(q, old):
		return mad.StatusInvalid
	case (old == nil || old.owner != q.asker) && q.asker.services >= maxServices:
		s.warnf(q.asker, "is refused more than %d services", maxServices)
		return mad.StatusNoResources
	}
	s.addService(q, s.register(&r, q.asker))
	return mad.StatusOK
}

func (s *Server) register(r *mad.Record, owner *account) *service {
	v := &service{*r, owner, Never}
	if old := s.byName[serviceName(r[:])]; old != nil {
		s.deregister(old)
	}
	if lease := r.Get(mad.ServiceLease); lease != math.MaxUint32 {
		v.until = s.now + time.Duration(lease)*time.Second
	}
	s.byName[serviceName(r[:])], s.leasesAt = v, min(s.leasesAt, v.until)
	owner.services++
	s.count.Services++
	return v
}

func (s *Server) deregister(v *service) {
	delete(s.byName, serviceName(v.Record[:]))
	v.owner.services--
	s.count.Services--
}

func (s *Server) deleteService(q *query) mad.Status {
	v := s.byName[serviceName(q.want[:])]
	if v == nil || !s.seesService(q, v) {
		return mad.StatusNoRecords
	}
	if !s.mayChange(q, v) {
		s.warnf(q.asker, "may not remove a service of %s", s.name(v.owner))
		return mad.StatusInvalid
	}
	s.addService(q, v)
	s.deregister(v)
	return mad.StatusOK
}

// expireServices ends leases, at most a tenth of a second late.
func (s *Server) expireServices() {
	if s.now >= s.leasesAt {
		s.leasesAt = Never
		for v := range maps.Values(s.byName) {
			if s.now >= v.until {
				s.deregister(v)
			} else {
				s.leasesAt = min(s.leasesAt, max(v.until, s.now+100*time.Millisecond))
			}
		}
	}
	s.wakeBy(s.leasesAt)
}

// dropBarredServices ends the services whose owner has left their partition, or has long gone.
func (s *Server) dropBarredServices() {
	for v := range maps.Values(s.byName) {
		if a := v.owner; s.accounts[a.guid] != a || a.port != topo.NoPort && base(v.pkey()) != 0 && !s.keys[a.port].holds(v.pkey()) {
			s.deregister(v)
		}
	}
}
