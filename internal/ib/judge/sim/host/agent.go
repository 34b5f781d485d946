package host

import (
	"slices"
	"time"

	"golang.org/x/sys/unix"

	"github.com/weft/weft/internal/ib/mad"
)

// agent is one registration: the right to send in a class, and the duty to
// answer some of its methods.
type agent struct {
	file    *File
	slot    int
	id      uint32
	qp      uint32
	class   mad.Class
	version uint8
	rmpp    uint8 // 1 if the kernel cuts and joins for it
	oui     uint32
	methods [2]uint64

	sendings  map[transaction]*sending
	transfers map[transaction]*transfer
}

// transaction tells apart what an agent has under way.
type transaction struct {
	id       uint64
	class    mad.Class
	response bool
	lid      uint16 // of the far end, unless the ID is the agent's own
}

func transactionOf(p *mad.Packet, response bool, lid uint16) transaction {
	return transaction{uint64(p.Agent())<<32 | uint64(p.TID()), p.Class(), response, lid}
}

func hasOUI(class mad.Class) bool { return class >= 0x30 && class <= 0x4F }

func (a *agent) register(slot int) bool {
	const versions, classes = 0x83, 0x50
	k := a.file.kernel
	if a.qp > 1 || a.rmpp > 1 || a.class != 0 && (a.version >= versions || a.class.IsSMP() != (a.qp == 0) ||
		a.class >= classes && a.class != mad.ClassDirected || a.rmpp != 0 && dataStart(a.class) == 0 || hasOUI(a.class) && a.oui == 0) {
		return false
	}
	if !hasOUI(a.class) {
		a.oui = 0
	}
	for _, other := range k.servers[a.file.port] {
		if other.class == a.class && other.version == a.version && other.oui == a.oui &&
			other.methods[0]&a.methods[0]|other.methods[1]&a.methods[1] != 0 {
			return false
		}
	}
	k.lastID++
	a.slot, a.id, a.sendings, a.transfers = slot, k.lastID, map[transaction]*sending{}, map[transaction]*transfer{}
	a.file.agents[slot], k.agents[a.id] = a, a
	if a.class != 0 {
		k.servers[a.file.port] = append(k.servers[a.file.port], a)
	}
	return true
}

func (a *agent) unregister() {
	k, port := a.file.kernel, a.file.port
	for _, s := range a.sendings {
		s.finish()
	}
	for _, t := range a.transfers {
		k.stop(&t.timer)
	}
	a.file.agents[a.slot] = nil
	delete(k.agents, a.id)
	k.servers[port] = slices.DeleteFunc(k.servers[port], func(other *agent) bool { return other == a })
}

func (a *agent) serves(p *mad.Packet) bool {
	const offVersion, offOUI = 2, 36
	return p.Class() == a.class && p[offVersion] == a.version && a.methods[p.Method()/64%2]>>(p.Method()%64)&1 != 0 &&
		(!hasOUI(a.class) || be.Uint32(p[offOUI:])&0xFFFFFF == a.oui)
}

func (a *agent) send(d *mad.Datagram) {
	if d.Class().IsSMP() == (a.qp == 0) {
		a.file.kernel.net.Send(a.file.port, d)
	}
}

func (a *agent) receive(d *mad.Datagram) {
	if a.rmpp != 0 && isSegment(&d.Packet) {
		a.receiveSegment(d)
	} else {
		a.complete(d, d.Packet[:])
	}
}

// complete passes on a whole message. A response counts only while its request
// waits, except that a program that joins segments itself gets all of those.
func (a *agent) complete(d *mad.Datagram, data []byte) {
	if isResponse(&d.Packet) {
		s := a.sendings[transactionOf(&d.Packet, false, 0)]
		if s != nil && (d.Class() == mad.ClassDirected || s.first.LID == d.LID) {
			s.finish()
		} else if a.rmpp != 0 || !isSegment(&d.Packet) {
			return
		}
	}
	a.deliver(d, data)
}

// sending is a message that waits for its response or its acknowledgements.
type sending struct {
	agent   *agent
	key     transaction
	header  [headerSize]byte
	first   mad.Datagram
	timeout time.Duration
	retries int
	used    int // retries, since the last progress
	timer   timer

	payload                       []byte // of all segments
	segments, sent, acked, window uint32 // none unless the kernel cuts it up
}

func (s *sending) begin(data []byte) unix.Errno {
	a, d := s.agent, &s.first
	copy(d.Packet[:], data)
	cut := a.rmpp != 0 && isSegment(&d.Packet)
	if !cut && len(data) > mad.PacketSize || len(data) < dataStart(d.Class()) || a.wrongFirstHop(d) {
		return unix.EINVAL
	}
	if s.key = transactionOf(&d.Packet, true, d.LID); !isResponse(&d.Packet) {
		d.SetAgent(a.id)
		s.key = transactionOf(&d.Packet, false, 0)
	}
	if earlier := a.sendings[s.key]; earlier != nil {
		if a.rmpp != 0 || !isSegment(&d.Packet) {
			return unix.EINVAL
		}
		if s.timeout > 0 {
			earlier.finish() // the program's own segments share one ID
		}
	}
	if cut {
		s.cut(data)
	}
	if cut || s.timeout > 0 {
		a.sendings[s.key], s.timer.expire = s, s.expire
	}
	s.transmit()
	return 0
}

// wrongFirstHop reports whether an adapter is asked to send by another of its ports.
func (a *agent) wrongFirstHop(d *mad.Datagram) bool {
	port := a.file.kernel.net.Fabric().Ports[a.file.port].Num
	source, _ := d.DirectedLIDs()
	return d.Class() == mad.ClassDirected && !isResponse(&d.Packet) && source == mad.PermissiveLID &&
		port != 0 && len(d.Path()) > 0 && d.Path()[0] != port
}

// transmit sends what may be sent, and waits anew.
func (s *sending) transmit() {
	wait := s.timeout
	if s.segments == 0 {
		s.agent.send(&s.first)
	} else if s.sendWindow(); s.acked < s.segments && (wait == 0 || wait > ackTimeout) {
		wait = ackTimeout
	}
	if wait > 0 {
		s.agent.file.kernel.start(&s.timer, wait)
	}
}

// expire tries again, or gives the program back the headers of its message.
func (s *sending) expire() {
	if s.used != s.retries {
		s.used, s.sent = s.used+1, s.acked
		s.transmit()
		return
	}
	s.finish()
	native.PutUint32(s.header[offStatus:], uint32(unix.ETIMEDOUT))
	s.agent.file.queue(slices.Concat(s.header[:s.agent.file.header], s.first.Packet[:commonEnd]))
}

func (s *sending) finish() {
	s.agent.file.kernel.stop(&s.timer)
	delete(s.agent.sendings, s.key)
}
