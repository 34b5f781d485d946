package survey

import (
	"runtime"
	"sync/atomic"

	"github.com/weft/weft/internal/ib/topo"
)

// Lost stands for the hops of a route that does not arrive.
const Lost = -1

const unseen = -2

// Funnel is all the routes to one LID. They form a tree, so following them takes
// one step for each switch, however many hosts send.
type Funnel struct {
	*Network
	LID topo.LID
	// Order lists the switches whose routes arrive, each after the next on its route.
	Order []topo.NodeID
	Out   []topo.PortID // by switch: the port that it sends by, or NoPort
	Hops  []int32       // by switch: links between switches up to the last, or Lost

	stack []topo.NodeID
}

// NewFunnel returns a funnel that Open can point at one LID after another.
func (n *Network) NewFunnel() *Funnel {
	return &Funnel{Network: n, Out: make([]topo.PortID, n.Fabric.Switches), Hops: make([]int32, n.Fabric.Switches)}
}

// Next returns the switch that follows one of Order, or NoNode after the last.
func (t *Funnel) Next(sw topo.NodeID) topo.NodeID { return t.far[t.Out[sw]] }

// Open follows the routes to a LID, which must have an owner.
func (t *Funnel) Open(lid topo.LID) {
	f, out, hops := t.Fabric, t.Out, t.Hops
	for sw := range topo.NodeID(len(out)) {
		out[sw], hops[sw] = f.Port(sw, t.Tables.Row(sw)[lid]), unseen
	}
	order := t.Order[:0]
	if last, exit := f.Exit(t.LIDs.Owner(lid)); last != topo.NoNode && out[last] == f.Port(last, exit) {
		hops[last], order = 0, append(order, last)
	}
	stack := t.stack
	for start := range topo.NodeID(len(out)) {
		sw := start
		for stack = stack[:0]; sw != topo.NoNode && hops[sw] == unseen; sw = t.far[out[sw]] {
			hops[sw], stack = Lost, append(stack, sw) // which also ends a forwarding loop
			if out[sw] == topo.NoPort {
				break
			}
		}
		if sw == topo.NoNode || hops[sw] == Lost {
			continue
		}
		for i, count := len(stack)-1, hops[sw]; i >= 0; i-- {
			count++
			hops[stack[i]], order = count, append(order, stack[i])
		}
	}
	t.LID, t.Order, t.stack = lid, order, stack
}

// Sweep shares the LIDs that have an owner among the processors. Each calls start
// once, and then what that returned for each of its LIDs, in rising order. Calls
// of start do not overlap.
func (n *Network) Sweep(start func() (visit func(lid topo.LID))) {
	visitors := make([]func(topo.LID), min(runtime.GOMAXPROCS(0), int(n.LIDs.Top())/topo.BlockSize+1))
	for i := range visitors {
		visitors[i] = start()
	}
	var blocks atomic.Int32
	topo.Parallel(len(visitors), func(i int) {
		for {
			first := int(blocks.Add(1)-1) * topo.BlockSize
			if first > int(n.LIDs.Top()) {
				return
			}
			for lid := topo.LID(first); lid < topo.LID(first+topo.BlockSize); lid++ {
				if n.LIDs.Owner(lid) != topo.NoPort {
					visitors[i](lid)
				}
			}
		}
	})
}

// AdapterAt returns the adapter's port whose first LID this is, or NoPort.
func (n *Network) AdapterAt(lid topo.LID) topo.PortID {
	p := n.LIDs.Owner(lid)
	if base, _ := n.LIDs.Of(p); base != lid || !n.Fabric.IsSwitch(n.Fabric.PeerNode(p)) {
		return topo.NoPort
	}
	return p
}
