package verify

import (
	"iter"

	"github.com/weft/weft/internal/ib/topo"
)

// network is a fabric with its addresses, laid out for following routes. A
// channel is a switch port that leads to a switch.
type network struct {
	*topo.Fabric
	port0    []topo.PortID // by switch, and one past the last
	near     []topo.NodeID // by switch port
	far      []topo.NodeID // by switch port; NoNode unless it is a channel
	island   []topo.NodeID // by switch
	goals    []goal        // by LID, for whole blocks
	width    int           // above every port number
	words    int           // in a mask of port numbers
	channels []uint64      // by switch, the mask of its channels
}

// goal is where routes to a LID must end; last is NoNode if none is needed.
type goal struct {
	last topo.NodeID
	exit uint8
}

func newNetwork(f *topo.Fabric, lids *topo.LIDs, blocks int) *network {
	n := &network{Fabric: f, far: f.FarSwitches(), island: f.Islands(), goals: make([]goal, blocks*topo.BlockSize)}
	for sw := range topo.NodeID(f.Switches) {
		n.port0 = append(n.port0, f.Port(sw, 0))
		n.width = max(n.width, int(f.Nodes[sw].NumPorts)+1)
	}
	n.port0 = append(n.port0, topo.PortID(len(n.far)))
	n.index()
	for lid := range n.goals {
		g := goal{topo.NoNode, topo.NoRoute}
		if owner := lids.Owner(topo.LID(lid)); owner != topo.NoPort {
			g.last, g.exit = f.Exit(owner)
		}
		n.goals[lid] = g
	}
	return n
}

// index works out the rest of the layout from port0, far and width.
func (n *network) index() {
	n.words = (n.width + 63) / 64
	n.near, n.channels = make([]topo.NodeID, len(n.far)), make([]uint64, n.Switches*n.words)
	for sw := range topo.NodeID(n.Switches) {
		for num, far := range n.farOf(sw) {
			if n.near[int(n.port0[sw])+num] = sw; far != topo.NoNode {
				n.channels[int(sw)*n.words+num/64] |= 1 << (num % 64)
			}
		}
	}
}

// split returns a layout, only for sets of turns, in which lane l of port p is
// the port p*lanes + l.
func (n *network) split(lanes int) *network {
	wide := &network{Fabric: n.Fabric, width: n.width * lanes, far: make([]topo.NodeID, len(n.far)*lanes)}
	for _, p := range n.port0 {
		wide.port0 = append(wide.port0, p*topo.PortID(lanes))
	}
	for c := range wide.far {
		wide.far[c] = n.far[c/lanes]
	}
	wide.index()
	return wide
}

// num returns the number of a port on its switch.
func (n *network) num(p topo.PortID) uint { return uint(p - n.port0[n.near[p]]) }

// farOf returns the far switch for each port number of sw.
func (n *network) farOf(sw topo.NodeID) []topo.NodeID {
	return n.far[n.port0[sw]:n.port0[sw+1]]
}

// channel returns the channel that a table entry of sw names, or NoPort.
func (n *network) channel(sw topo.NodeID, entry uint8) topo.PortID {
	if c := n.port0[sw] + topo.PortID(entry); entry <= n.Nodes[sw].NumPorts && n.far[c] != topo.NoNode {
		return c
	}
	return topo.NoPort
}

// takes reports whether tables make sw send lid by its channel c.
func (n *network) takes(tables *topo.Tables, sw topo.NodeID, lid int, c topo.PortID) bool {
	return tables.Row(sw)[lid] == uint8(c-n.port0[sw])
}

// inbound yields the channels that lead to sw, each after its own switch.
func (n *network) inbound(sw topo.NodeID) iter.Seq2[topo.NodeID, topo.PortID] {
	return func(yield func(topo.NodeID, topo.PortID) bool) {
		ports := n.PortsOf(sw)
		for num, from := range n.farOf(sw) {
			if from != topo.NoNode && !yield(from, ports[num].Peer) {
				return
			}
		}
	}
}

// needs reports whether sw must have a route to lid.
func (n *network) needs(sw topo.NodeID, lid int) bool {
	last := n.goals[lid].last
	return last != topo.NoNode && n.island[last] == n.island[sw]
}

// walker finds out which switches reach one LID, following each entry once.
type walker struct {
	*network
	tables *topo.Tables
	// final, if set, makes a route count only if it agrees with these tables too.
	final *topo.Tables
	lid   int
	known []int // by switch: lid+1 if it arrives, -(lid+1) if not
	path  []topo.NodeID
}

func newWalker(n *network, tables, final *topo.Tables) *walker {
	return &walker{network: n, tables: tables, final: final, known: make([]int, n.Switches)}
}

func (w *walker) arrives(sw topo.NodeID) bool {
	yes := w.lid + 1
	w.path = w.path[:0]
	for w.known[sw] != yes && w.known[sw] != -yes {
		w.known[sw] = -yes // which also ends a forwarding loop
		w.path = append(w.path, sw)
		entry := w.tables.Row(sw)[w.lid]
		if w.final != nil && entry != w.final.Row(sw)[w.lid] {
			break
		}
		if w.goals[w.lid] == (goal{sw, entry}) {
			w.known[sw] = yes
		} else if c := w.channel(sw, entry); c != topo.NoPort {
			sw = w.far[c]
		}
	}
	for _, passed := range w.path {
		w.known[passed] = w.known[sw]
	}
	return w.known[sw] == yes
}
