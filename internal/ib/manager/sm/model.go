package sm

import (
	"cmp"
	"fmt"
	"log/slog"

	"github.com/weft/weft/internal/ib/judge/verify"
	"github.com/weft/weft/internal/ib/mad"
	"github.com/weft/weft/internal/ib/manager/subnet"
	"github.com/weft/weft/internal/ib/topo"
)

// survey is what the manager knows of the fabric, and what it has yet to learn.
// Half-known nodes exist only here: planners get a frozen topo.Fabric.
type survey struct {
	self       *port
	nodes      []*node // nearest first, in an order that depends only on the cabling
	byGUID     map[uint64]*node
	byPortGUID map[uint64]*port
	portCount  int

	recablings, reachedIn int // counts the nodes and links that came or went; and that count when nodes was ordered

	changed  bool // the fabric may differ from what is wanted of it
	owned    bool // it was found to have no other master
	awaited  bool // a better manager has had its second to show itself
	outdated bool // the last snapshot is wrong about a port
	failures []failure
	doubts   []failure // failed writes that wait for their node to show life
	disputes []*port
	strikes  map[item]strikes
}

// fact tracks one attribute. It is asked for at most once in a phase.
type fact struct {
	known bool
	asked uint32
}

func (f *fact) needed(round uint32) bool {
	if f.known || f.asked == round {
		return false
	}
	f.asked = round
	return true
}

type node struct {
	quiet    bool
	descFact fact
	ports    []port       // by number; port 0 is real only on a switch
	sw       *switchState // nil on adapters and routers
	mad.NodeInfo
	desc    string
	quirk   subnet.Quirk
	id      topo.NodeID // in the last frozen fabric
	reached uint32      // the last phase that found a way to it
	gone    bool

	flying   uint8
	waiting  queue
	silence  uint8
	silentIn uint32
}

type switchState struct {
	tracedIn uint64 // the era in which the directed route to it was hops[:distance]
	distance uint8
	hops     [mad.MaxHops]uint8

	info     mad.SwitchInfo
	infoFact fact
	via      *port // the neighbour's port by which directed routes arrive
	adopted  bool  // no other master has it, so it may be written to
	unheard  bool  // its traps may not have been arriving

	tableLost bool // its row of the manager's tables means nothing
	clean     int  // the switch's memory matches that row for LIDs below this

	masks       maskTable
	used        bool // it was forwarding when that table was last forgotten
	noWildcards bool // it fails to set the lanes of all input ports at once
}

type port struct {
	node *node
	peer *port
	num  uint8
	lmc  uint8
	lid  uint16
	guid uint64
	mkey uint64 // of an end port: the M_Key to try first

	infoFact   fact
	peerFact   fact  // the far end has been asked who it is
	smFact     fact  // a manager on this port has been asked for its role
	claim      *port // its answer, until the far end agrees
	answered   uint32
	claimed    bool // by a probe from another switch
	unproven   bool // its link may have been replugged before it was armed
	configured bool
	recalled   bool // its clients are yet to be told to register again

	problem    string // why the port's link is left out
	relapse    string // the problem before the last retry
	unreadable bool   // its PortInfo is the problem

	keys   *keyTable
	tables portTables
	info   mad.PortInfo
}

func (n *node) String() string {
	if n.desc == "" {
		return fmt.Sprintf("%#016x", n.GUID)
	}
	return fmt.Sprintf("%q", n.desc)
}

func (p *port) String() string { return fmt.Sprintf("%v[%d]", p.node, p.num) }

// target returns the port that answers for p: on a switch, port 0.
func (p *port) target() *port {
	if p.node.sw != nil {
		return &p.node.ports[0]
	}
	return p
}

// isEnd reports whether p has a LID and partition keys of its own.
func (p *port) isEnd() bool { return p.num == 0 || p.node.sw == nil }

// isTrunk reports whether p links two switches.
func (p *port) isTrunk() bool { return p.peer != nil && p.node.sw != nil && p.peer.node.sw != nil }

// leads reports whether p speaks for its link, where one end is enough.
func (p *port) leads() bool {
	far := p.peer
	return !p.isTrunk() || cmp.Or(cmp.Compare(p.node.GUID, far.node.GUID), cmp.Compare(p.num, far.num)) < 0
}

// inUse reports whether p is part of the subnet.
func (m *Manager) inUse(p *port) bool {
	return p.peer != nil || p == m.self || p.num == 0 && p.node.sw != nil
}

// startOver forgets the fabric, but not its addresses.
func (m *Manager) startOver() {
	m.survey = survey{byGUID: map[uint64]*node{}, byPortGUID: map[uint64]*port{}, strikes: map[item]strikes{}, changed: true}
	m.era++
	m.routing = routing{verifier: new(verify.Verifier)}
	m.awaiting, m.tending = m.planning, false
	m.rivals, m.later = nil, nil
}

func (m *Manager) addNode(info mad.NodeInfo) *node {
	n := &node{NodeInfo: info, ports: make([]port, int(info.Ports)+1), quirk: m.policy.Quirks.Of(&info), id: topo.NoNode}
	for num := range n.ports {
		n.ports[num] = port{node: n, num: uint8(num)}
	}
	if info.Type == mad.Switch {
		n.sw = &switchState{tableLost: true}
	}
	m.nodes, m.byGUID[n.GUID] = append(m.nodes, n), n
	m.portCount += len(n.ports)
	m.recablings++
	return n
}

func (m *Manager) link(a, b *port) {
	a.peer, b.peer = b, a
	for _, p := range [...]*port{a, b} {
		p.claim, p.claimed, p.peerFact.known = nil, false, true
		p.unset()
	}
	m.changed = true
	m.recablings++
}

// unlink removes p's link from the subnet, and has its far end looked at again.
func (m *Manager) unlink(p *port) {
	far := p.peer
	if p.claim = nil; far == nil {
		return
	}
	m.derailed = m.derailed || p.isTrunk()
	m.activity++
	m.recablings++
	m.era++
	for _, end := range [...]*port{p, far} {
		end.peer, end.peerFact.known = nil, false
		end.node.stir()
		if end.node.sw == nil && end != m.self {
			delete(m.byPortGUID, end.guid)
			end.lid = 0
		}
	}
	far.forget()
	m.changed = true
	m.abandonUnreachable()
}

// unset has all that was written to p checked or written again.
func (p *port) unset() {
	p.configured, p.keys, p.tables = false, nil, portTables{}
	p.node.stir()
}

// forget has everything about p read again.
func (p *port) forget() {
	p.unset()
	if p.infoFact.known = false; p.node.sw != nil {
		p.node.sw.infoFact.known = false
	}
}

func (m *Manager) drop(n *node) {
	for num := range n.ports {
		m.unlink(&n.ports[num])
	}
	if n.sw != nil {
		delete(m.byPortGUID, n.ports[0].guid)
	}
	delete(m.byGUID, n.GUID)
	m.portCount -= len(n.ports)
	if n.gone = true; n.id != topo.NoNode {
		m.notef(slog.LevelInfo, aboutLink, "%v has left the subnet", n)
	}
}
