package sm

import (
	"errors"
	"fmt"
	"time"

	"github.com/weft/weft/internal/ib/mad"
)

const (
	// MaxWindow bounds the requests in flight. Twice as many deadlock ibsim.
	MaxWindow = 128
	minWindow = 4
	// nodeWindow bounds the requests in flight to one node, whose management
	// agent has a few buffers and no flow control.
	nodeWindow = 4
	// After this many requests in a row go unanswered, the rest to that node are
	// skipped for the phase, so that a dead switch costs one timeout, not hundreds.
	maxSilence = 3
	// maxParked bounds the requests that are made ahead of their turn.
	maxParked = 4096
	// A response waits in one queue with the traps. While more than trapBacklog over
	// the limit come in each timeout, it gets up to maxWaits timeouts more.
	trapBacklog, maxWaits = 100, 50
)

var (
	errTimeout = errors.New("no response")
	errSkipped = errors.New("not sent") // says nothing about the target
)

// refusal is the status of a response that says no.
type refusal mad.Status

func (r refusal) Error() string { return fmt.Sprintf("refused with status %#x", uint16(r)) }

func isRefusal(err error) bool {
	_, is := errors.AsType[refusal](err)
	return is
}

// request is one transaction, through all its tries.
type request struct {
	to       *port // nil for the local port, before it is known
	through  bool  // address the far end of the port's link
	method   mad.Method
	attr     mad.Attr
	modifier uint32
	data     mad.Data
	once     bool // it is not tried again
	done     func(*mad.Data, error)

	tid      uint32
	tries    int
	era      uint64 // of the last try
	mkey     uint64 // of the last try
	rekeyed  bool   // its tries have had different keys
	deadline time.Duration
	flooded  int // the count of such traps when the deadline was set
	waits    int
	next     *request
}

// node returns the known node that is to answer r, or nil.
func (r *request) node() *node {
	if r.to == nil || r.through {
		return nil
	}
	return r.to.node
}

type queue struct{ head, tail *request }

func (q *queue) push(r *request) {
	if r.next = nil; q.head == nil {
		q.head = r
	} else {
		q.tail.next = r
	}
	q.tail = r
}

func (q *queue) pop() *request {
	r := q.head
	if r != nil {
		q.head = r.next
	}
	return r
}

// wire paces requests, and matches responses to them.
type wire struct {
	activity     int    // grows with every request made and every link lost
	era          uint64 // ends when a directed route may have changed
	ready, spare queue
	parked       int           // requests that wait in a node's own queue
	feeds        []func() bool // make more requests on demand, until they return false

	// The low byte of a transaction ID is its slot, and the rest counts tries.
	// An ID is not reused, so a late response can match no later try or sweep.
	slots    [MaxWindow]*request
	free     []uint8
	sequence uint32
	expiry   time.Duration // no deadline is earlier

	answeredKey uint64 // the M_Key of the request that is being finished

	// The window doubles until a packet is lost, halves then, and creeps back
	// once losses have stopped.
	window, limit int
	credit        int
	lossUntil     time.Duration // losses before then have been answered for
}

func (w *wire) initWire(limit int) {
	if w.limit = limit; limit <= 0 || limit > MaxWindow {
		w.limit = MaxWindow
	}
	w.window, w.expiry = min(minWindow, w.limit), Never
	for slot := range uint8(MaxWindow) {
		w.free = append(w.free, slot)
	}
}

// asideID returns a transaction ID that is no slot's, for a packet outside the sweeps.
func (w *wire) asideID() uint32 {
	w.sequence++
	return w.sequence<<8 | 0xFF
}

func (w *wire) flying() int { return MaxWindow - len(w.free) }

func (w *wire) drained() bool { return w.flying() == 0 && w.ready.head == nil && len(w.feeds) == 0 }

// each calls visit for 0 to n-1, no sooner than the window has room for what it queues.
func (w *wire) each(n int, visit func(int)) {
	i := 0
	w.feeds = append(w.feeds, func() bool {
		for ; i < n && w.ready.head == nil; i++ {
			visit(i)
		}
		return i < n
	})
}

func (w *wire) submit(r request) {
	stored := w.spare.pop()
	if stored == nil {
		stored = new(request)
	}
	*stored = r
	w.activity++
	w.ready.push(stored)
}

func (w *wire) get(to *port, attr mad.Attr, modifier uint32, done func(*mad.Data, error)) {
	w.submit(request{to: to, method: mad.Get, attr: attr, modifier: modifier, done: done})
}

func (w *wire) set(to *port, attr mad.Attr, modifier uint32, data *mad.Data, done func(*mad.Data, error)) {
	w.submit(request{to: to, method: mad.Set, attr: attr, modifier: modifier, data: *data, done: done})
}

// pump sends until the window is full or nothing is left.
func (m *Manager) pump() {
	for m.flying() < m.window {
		r := m.ready.pop()
		if r == nil {
			if len(m.feeds) == 0 || m.parked >= maxParked {
				break
			}
			if !m.feeds[0]() {
				m.feeds = m.feeds[1:]
			}
			continue
		}
		if n := r.node(); n != nil {
			if n.flying >= min(nodeWindow, n.quirk.MaxSMPs) {
				n.waiting.push(r)
				m.parked++
				continue
			}
			n.flying++
		}
		slot := m.free[len(m.free)-1]
		m.free, m.slots[slot], r.tid = m.free[:len(m.free)-1], r, uint32(slot)
		m.transmit(r)
	}
	if m.flying() == 0 {
		m.expiry = Never
	}
}

func (m *Manager) transmit(r *request) {
	var hops [mad.MaxHops]uint8
	path, reachable := m.path(r.to, r.through, &hops)
	if n := r.node(); !reachable || n != nil && r.tries == 0 && n.silentIn == m.round && n.silence >= maxSilence {
		m.finish(r, nil, errSkipped)
		return
	}
	m.sequence++
	r.tid = m.sequence<<8 | r.tid&0xFF
	key := m.keyFor(r)
	r.mkey, r.rekeyed = key, r.rekeyed || r.tries > 0 && key != r.mkey
	r.tries++
	r.era = m.era
	m.startTimer(r)
	m.out.Send = append(m.out.Send, mad.Datagram{LID: mad.PermissiveLID})
	packet := &m.out.Send[len(m.out.Send)-1].Packet
	packet.Init(mad.ClassDirected, r.method, r.attr, r.modifier, r.tid)
	packet.SetPath(path)
	packet.SetMKey(key)
	*packet.Data() = r.data
	if m.count.Sent++; r.method == mad.Set {
		m.count.Sets++
	}
}

func (m *Manager) startTimer(r *request) {
	r.deadline, r.flooded = m.now+m.opt.Timeout, m.count.Flooded
	m.expiry = min(m.expiry, r.deadline)
}

func (m *Manager) finish(r *request, data *mad.Data, err error) {
	m.slots[uint8(r.tid)], m.free = nil, append(m.free, uint8(r.tid))
	if n := r.node(); n != nil {
		n.flying--
		if waiting := n.waiting.pop(); waiting != nil {
			m.parked--
			m.ready.push(waiting)
		}
	}
	done := r.done
	*r = request{}
	m.spare.push(r)
	done(data, err)
}

func (m *Manager) retry(r *request) {
	if r.tries <= m.opt.Retries && !r.once {
		m.count.Retries++
		m.transmit(r)
		return
	}
	if n := r.node(); n != nil {
		if n.silentIn != m.round {
			n.silentIn, n.silence = m.round, 0
		}
		n.silence++
	}
	m.finish(r, nil, errTimeout)
}

func (m *Manager) expire() {
	if m.now < m.expiry {
		return
	}
	m.expiry = Never
	for _, r := range &m.slots {
		switch {
		case r == nil:
		case r.deadline > m.now:
			m.expiry = min(m.expiry, r.deadline)
		case m.count.Flooded-r.flooded > trapBacklog && r.waits < maxWaits && m.reachable(r.to, r.through):
			r.waits++
			m.startTimer(r)
		default:
			m.retry(r)
		}
	}
}

// abandonUnreachable ends the wait for responses that a lost link has cut off.
func (m *Manager) abandonUnreachable() {
	for _, r := range &m.slots {
		if r != nil && !m.reachable(r.to, r.through) {
			r.deadline, m.expiry = m.now, m.now
		}
	}
}

// match takes a response, or the news that a request of ours was lost.
func (m *Manager) match(p *mad.Packet, lost bool) {
	r := m.slots[p.TID()%MaxWindow]
	if r == nil || p.Class() != mad.ClassDirected || r.tid != p.TID() || r.attr != p.Attr() || r.modifier != p.Modifier() {
		if !lost {
			m.count.Stray++
		}
		return
	}
	if r.era != m.era && !m.reachable(r.to, r.through) {
		m.finish(r, nil, errSkipped) // who knows who answered
		return
	}
	if lost {
		m.retry(r)
		return
	}
	if p.Status()&mad.StatusBusy != 0 {
		return // its timer paces the next try
	}
	m.adjustWindow(r.tries > 1 && !r.rekeyed)
	if m.answeredKey = r.mkey; r.rekeyed && r.node() != nil && (r.method == mad.Set || r.to.target().info.Get(mad.PortMKeyProtect) > 1) {
		r.to.target().mkey = r.mkey
	}
	if n := r.node(); n != nil {
		n.silence = 0
		r.to.target().answered = m.round
	}
	if p.Status() != mad.StatusOK {
		m.finish(r, nil, refusal(p.Status()))
		return
	}
	m.finish(r, p.Data(), nil)
}

// adjustWindow takes a retry that succeeds as the sign of congestion. A timeout
// alone is none: a dead device must not slow the rest of the fabric.
func (m *Manager) adjustWindow(retried bool) {
	switch {
	case retried && m.now >= m.lossUntil:
		m.window = max(m.window/2, min(minWindow, m.limit))
		m.credit, m.lossUntil = 0, m.now+m.opt.Timeout
	case !retried && m.window < m.limit && (m.lossUntil == 0 || m.now >= m.lossUntil+m.opt.Timeout):
		if m.credit++; m.lossUntil == 0 || m.credit >= m.window {
			m.credit, m.window = 0, m.window+1
		}
	}
}
