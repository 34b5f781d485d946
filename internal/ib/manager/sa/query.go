package sa

import (
	"slices"
	"time"

	"github.com/weft/weft/internal/ib/mad"
	"github.com/weft/weft/internal/ib/manager/subnet"
	"github.com/weft/weft/internal/ib/topo"
)

// query is the request that is being answered, and its answer so far.
type query struct {
	*request
	asker *account
	own   keyring
	want  *mad.Record
	mask  mad.Mask

	trusted bool // it has the SA_Key
	// An operator is a manager's port, or has an SA_Key that is not public.
	operator bool
	copying  bool // it is a standby's, and sees every partition

	layout      *mad.Layout
	filter      mad.Filter
	reply       []byte // room for the header, and the records
	count, room int
	work, limit int // records looked at
}

// A handler adds records to the query, and returns its status.
type handler func(*Server, *query) mad.Status

// attribute holds the handlers for one kind of record.
type attribute struct {
	answer           *mad.Layout
	get, set, delete handler
}

var attributes = [256]attribute{}

func init() {
	for _, a := range []attribute{
		{answer: mad.ClassRecord, get: (*Server).getClass},
		{answer: mad.NodeRecord, get: (*Server).getNodes},
		{answer: mad.PortRecord, get: (*Server).getPorts},
		{answer: mad.LinkRecord, get: (*Server).getLinks},
		{answer: mad.SwitchRecord, get: (*Server).getSwitches},
		{answer: mad.ManagerRecord, get: (*Server).getManagers},
		{answer: mad.LFTRecord, get: (*Server).getLFTs},
		{answer: mad.MFTRecord, get: (*Server).getMFTs},
		{answer: mad.PKeyRecord, get: (*Server).getPKeys},
		{answer: mad.SL2VLRecord, get: (*Server).getSL2VLs},
		{answer: mad.VLArbRecord, get: (*Server).getVLArbs},
		{answer: mad.PathRecord, get: (*Server).getPaths},
		{answer: mad.InformRecord, get: (*Server).getSubscriptions},
		{answer: mad.InformInfo, set: (*Server).subscribe},
		{mad.MemberRecord, (*Server).getMembers, (*Server).join, (*Server).leave},
		{mad.ServiceRecord, (*Server).getServices, (*Server).setService, (*Server).deleteService},
		{mad.GUIDRecord, (*Server).getGUIDs, (*Server).setGUIDs, (*Server).deleteGUIDs},
	} {
		attributes[a.answer.Attr] = a
	}
}

func isChange(m mad.Method) bool { return m == mad.Set || m == mad.Delete }

// handlerOf returns what answers a request, or nil, and the layout of the answer.
func handlerOf(r *request) (handler, *mad.Layout) {
	if r.Attr() == mad.MultiPathRecord.Attr && r.Method() == mad.GetMulti {
		return (*Server).getMultiPaths, mad.PathRecord
	}
	if int(r.Attr()) < len(attributes) {
		switch a := &attributes[r.Attr()]; r.Method() {
		case mad.Get, mad.GetTable:
			return a.get, a.answer
		case mad.Set:
			return a.set, a.answer
		case mad.Delete:
			return a.delete, a.answer
		}
	}
	return nil, nil
}

// answer deals with a request, unless it is a small query that proves large.
func (s *Server) answer(a *account, r *request, limit int) (done bool) {
	if a.port == topo.NoPort || s.now-r.arrived > maxQueueTime {
		s.count.Dropped++
		return true
	}
	if key := r.SAKey(); key != 0 && key != s.opt.Key { // the specification forbids an answer
		s.count.BadKeys++
		s.warnf(a, "sends a wrong SA_Key, and gets no answer")
		return true
	}
	handle, layout := handlerOf(r)
	if !r.IsAdmin() || handle == nil {
		status := mad.StatusUnsupported
		if !r.IsAdmin() {
			status = mad.StatusBadVersion
		}
		s.refuse(r, r.Attr(), status)
		return true
	}
	q := s.begin(a, r, layout, limit)
	status := handle(s, q)
	switch {
	case isChange(r.Method()):
		if status == mad.StatusOK {
			a.credit.spend(s.now, changePrice)
		}
	case limit == smallQuery && q.work > limit:
		return false
	case limit > smallQuery:
		a.credit.spend(s.now, time.Duration(min(q.work, limit))*recordPrice)
	}
	s.finish(q, status)
	return true
}

func (s *Server) begin(a *account, r *request, layout *mad.Layout, limit int) *query {
	q := &s.query
	q.request, q.asker, q.own, q.want, q.mask = r, a, s.keys[a.port], r.Record(), r.Mask()
	q.layout, q.reply, q.count, q.work, q.limit = layout, append(q.reply[:0], r.Packet[:mad.AdminHeaderSize]...), 0, 0, limit
	if q.room = maxReply / layout.Size; r.Method() == mad.Get {
		q.room = 1
	}
	q.trusted = r.SAKey() != 0
	manager := q.trusted && slices.ContainsFunc(s.Managers, func(m subnet.Manager) bool { return m.Port == a.port && !m.Unknown })
	q.operator = a.port == s.Self || manager || q.trusted && s.opt.Key != PublicKey
	q.copying = q.trusted && q.operator && r.Modifier() == copyModifier
	return q
}

func (s *Server) finish(q *query, status mad.Status) {
	r, single := q.request, q.Method() != mad.GetTable && q.Method() != mad.GetMulti
	switch {
	case status != mad.StatusOK:
	case single && q.count > 1:
		status = mad.StatusTooMany
	case q.work > q.limit || q.count > q.room:
		s.warnf(q.asker, "asks for a table of more than %d MiB or %d records, which is refused", maxReply>>20, largeQuery)
		status = mad.StatusNoResources
	case q.count == 0 && single:
		status = mad.StatusNoRecords
	}
	reply := q.reply
	if cap(reply) > maxRequest {
		q.reply = nil
	}
	if status != mad.StatusOK {
		s.refuse(r, q.layout.Attr, status)
		return
	}
	s.count.Requests++
	if r.RespondAdmin(q.layout.Attr, status); q.count > 0 {
		r.SetStride(q.layout.Size)
	}
	if single {
		clear(r.Record()[copy(r.Record()[:], reply[mad.AdminHeaderSize:]):])
		s.send(r.from, &r.Packet)
		return
	}
	r.SetTransfer()
	copy(reply, r.Packet[:mad.AdminHeaderSize])
	if q.reply != nil {
		reply = slices.Clone(reply)
	}
	s.out.Send = append(s.out.Send, mad.Message{Address: r.from, Data: reply})
}

// refuse answers with a status and the request's own record.
func (s *Server) refuse(r *request, attr mad.Attr, status mad.Status) {
	if s.count.Requests++; status != mad.StatusNoRecords {
		s.count.Refused++
	}
	r.RespondAdmin(attr, status)
	s.send(r.from, &r.Packet)
}

// matchAllBut makes offer test each component of the request but some, which
// the handler deals with itself.
func (q *query) matchAllBut(special mad.Mask) { q.filter = q.layout.Filter(q.want, q.mask&^special) }

// spend counts a record as looked at, and reports whether the search may go on.
func (q *query) spend() bool {
	q.work++
	return q.work <= q.limit && q.count <= q.room
}

func (q *query) add(r *mad.Record) {
	q.reply = append(q.reply, r[:q.layout.Size]...)
	q.count++
}

// offer adds a record if it matches, and reports whether the search may go on.
func (q *query) offer(r *mad.Record) bool {
	if !q.spend() {
		return false
	}
	if q.filter.Matches(r) {
		q.add(r)
	}
	return true
}

// span returns the numbers from 0 up to end, or only the one that the
// request gives for a component.
func (q *query) span(c mad.Component, end int) (int, int) {
	if q.mask.Has(c) {
		n := int(q.want.Get(c))
		return n, min(end, n+1)
	}
	return 0, end
}

// sees reports whether the asker may know of a port.
func (s *Server) sees(q *query, p topo.PortID) bool {
	return p == q.asker.port || q.copying || q.own.shares(s.keys[p])
}

// inPartition reports whether the asker may know of what belongs to a partition.
func (q *query) inPartition(key uint16) bool { return q.copying || q.own.holds(key) }

// afford counts many records as looked at, and reports whether the search may go on.
func (q *query) afford(records int) bool {
	q.work += records
	return q.work <= q.limit
}
