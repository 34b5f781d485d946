// Package host does for the ports of a simulated fabric what Linux's ib_umad and
// ib_core do for real ones: agents, transaction IDs, timeouts and retries,
// multi-packet transfers, issm and sysfs. It does no I/O and keeps no clock.
package host

import (
	"container/heap"
	"math"
	"time"

	"github.com/weft/weft/internal/ib/judge/sim"
	"github.com/weft/weft/internal/ib/mad"
	"github.com/weft/weft/internal/ib/topo"
)

// Never is the time of what is not going to happen.
const Never = time.Duration(math.MaxInt64)

// Kernel serves every end port of a network. It is not safe for concurrent use.
type Kernel struct {
	net     *sim.Network
	agents  map[uint32]*agent // by their half of the transaction ID
	servers map[topo.PortID][]*agent
	lastID  uint32
	timers  timers
}

// New takes over all that arrives at the network's end ports.
func New(net *sim.Network) *Kernel {
	net.Hosted = true
	return &Kernel{net: net, agents: map[uint32]*agent{}, servers: map[topo.PortID][]*agent{}}
}

// Advance carries out all that is due by now, and returns when more will be.
func (k *Kernel) Advance(now time.Duration) time.Duration {
	var d mad.Datagram
	for {
		due := k.timers.first()
		if port := k.net.Receive(&d, min(now, due)); port != topo.NoPort {
			k.dispatch(port, &d)
		} else if due <= now {
			heap.Pop(&k.timers).(*timer).expire()
		} else if k.net.Quiet() {
			return due
		} else {
			return min(due, k.net.Next())
		}
	}
}

// dispatch gives a response to the agent that asked, and anything else to the
// one that registered for it.
func (k *Kernel) dispatch(port topo.PortID, d *mad.Datagram) {
	if d.Packet[0] != 1 {
		return
	}
	if isResponse(&d.Packet) {
		if a := k.agents[d.Agent()]; a != nil && a.file.port == port {
			a.receive(d)
		}
		return
	}
	for _, a := range k.servers[port] {
		if a.serves(&d.Packet) {
			a.receive(d)
			return
		}
	}
	if d.Method() == mad.Get || d.Method() == mad.Set {
		d.Respond(mad.StatusUnsupported)
		k.net.Send(port, d)
	}
}

const responseBit = 0x80

func isResponse(p *mad.Packet) bool {
	return p.Method()&responseBit != 0 || p.Method() == mad.TrapRepress
}

type timer struct {
	at     time.Duration
	place  int // in the heap, plus one; zero when it is not running
	expire func()
}

func (k *Kernel) start(t *timer, wait time.Duration) {
	k.stop(t)
	t.at = k.net.Now() + wait
	heap.Push(&k.timers, t)
}

func (k *Kernel) stop(t *timer) {
	if t.place != 0 {
		heap.Remove(&k.timers, t.place-1)
	}
}

type timers []*timer

func (h timers) first() time.Duration {
	if len(h) == 0 {
		return Never
	}
	return h[0].at
}

func (h timers) Len() int           { return len(h) }
func (h timers) Less(i, j int) bool { return h[i].at < h[j].at }

func (h timers) Swap(i, j int) {
	h[i], h[j] = h[j], h[i]
	h[i].place, h[j].place = i+1, j+1
}

func (h *timers) Push(x any) {
	*h = append(*h, x.(*timer))
	x.(*timer).place = len(*h)
}

func (h *timers) Pop() any {
	last := (*h)[len(*h)-1]
	(*h)[len(*h)-1], last.place = nil, 0
	*h = (*h)[:len(*h)-1]
	return last
}
