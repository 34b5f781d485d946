package tree

import (
	"fmt"
	"math"
	"testing"

	"pgregory.net/rapid"

	"github.com/weft/weft/internal/job/pmi/layout"
)

// cluster is the launcher and a daemon for each host, on a network where every message takes one step.
type cluster struct {
	nodes   []*Node
	parents []int
	hosts   layout.Map
	list    List
	fanout  int

	flying   []parcel
	heard    []any // by the launcher itself
	unready  []int
	links    []int
	messages []int // that each node has handled
}

type parcel struct {
	from, to int
	message  any
}

// What the launcher sends beside this package's messages.
type (
	setup struct{ nodes Range }
	ready struct{}
	start struct{}
)

func newCluster(hostOf []int, fanout int) *cluster {
	m, nodes := layout.New(hostOf)
	count := m.Count() + 1
	c := &cluster{hosts: m, list: ListOf(nodes), fanout: fanout}
	c.parents, c.unready, c.links, c.messages = make([]int, count), make([]int, count), make([]int, count), make([]int, count)
	for id := range count {
		c.nodes = append(c.nodes, NewNode(id, func(to int, message any) { c.send(id, to, message) }))
	}
	return c
}

func (c *cluster) send(from, to int, message any) {
	switch {
	case to != Parent:
		c.flying = append(c.flying, parcel{Parent, to, message})
	case from == 0:
		c.heard = append(c.heard, message)
	default:
		c.flying = append(c.flying, parcel{from, c.parents[from], message})
	}
}

func (c *cluster) deliver(p parcel) {
	n := c.nodes[p.to]
	c.messages[n.ID]++
	switch m := p.message.(type) {
	case setup:
		for _, child := range n.Adopt(Range{m.nodes.First + 1, m.nodes.Count - 1}, c.fanout) {
			c.parents[child.First] = n.ID
			c.unready[n.ID]++
			c.links[n.ID]++
			c.links[child.First]++
			c.send(n.ID, child.First, setup{child})
		}
		if c.unready[n.ID] == 0 {
			c.send(n.ID, Parent, ready{})
		}
	case ready:
		if c.unready[n.ID]--; c.unready[n.ID] == 0 {
			c.send(n.ID, Parent, ready{})
		}
	case start:
		if n.Spread(1, c.list, m); n.ID > 0 {
			for _, rank := range c.hosts.Ranks(c.list.Index(n.ID)) {
				n.Publish(1, 1, int(rank), fmt.Sprint(rank))
			}
			n.Reach(Reached{1, Joined})
		}
	default:
		n.Handle(p.from, m)
	}
}

// settle returns the steps until the network is quiet.
func (c *cluster) settle() (steps int) {
	for ; len(c.flying) > 0; steps++ {
		arriving := c.flying
		c.flying = nil
		for _, p := range arriving {
			c.deliver(p)
		}
	}
	return steps
}

// begin starts the daemons and then the job, and returns the steps until the launcher knows that all have joined.
func (c *cluster) begin(t interface{ Fatalf(string, ...any) }) (steps int) {
	for _, order := range []any{setup{Range{0, len(c.nodes)}}, start{}} {
		c.deliver(parcel{Parent, 0, order})
		steps += c.settle()
	}
	if len(c.heard) != 2 || c.heard[1] != (Reached{1, Joined}) {
		t.Fatalf("the launcher heard %v", c.heard)
	}
	return steps
}

func (c *cluster) lookup(asker, rank int, answered *int) {
	node := func(rank int) int { return c.list.At(c.hosts.Of(rank)) }
	c.nodes[node(asker)].Lookup(Shelf{1, 1, node(rank)}, rank, func(card string) {
		if card == fmt.Sprint(rank) {
			*answered++
		}
	})
}

// Run it with -v for the figures of docs/clusters.md.
func TestStartUpAtScale(t *testing.T) {
	const fanout = 32
	t.Log("ranks, hosts: steps to start, steps of a lookup, most links, most messages to start, bytes of the map; " +
		"after a barrier: messages of the launcher, cards of the launcher, others' cards on a leaf")
	for _, size := range []struct{ hosts, each int }{{16, 64}, {128, 64}, {1024, 64}, {8192, 8}} {
		hostOf := make([]int, size.hosts*size.each)
		for rank := range hostOf {
			hostOf[rank] = 1 + rank/size.each
		}
		c := newCluster(hostOf, fanout)
		steps, busiest, mostLinks := c.begin(t), 0, 0
		for id := range c.nodes {
			busiest, mostLinks = max(busiest, c.messages[id]), max(mostLinks, c.links[id])
			if held := c.nodes[id].CardsHeld(); held > size.each {
				t.Fatalf("node %d holds %d cards before any was asked for", id, held)
			}
		}

		// The hosts' first ranks meet by recursive doubling, as a barrier in two levels does.
		rounds, slowest, answered := 0, 0, 0
		for distance := 1; distance < size.hosts; distance, rounds = 2*distance, rounds+1 {
			for host := range size.hosts {
				c.lookup(host*size.each, (host^distance)*size.each, &answered)
			}
			slowest = max(slowest, c.settle())
		}
		leaf := 0
		for id, n := range c.nodes {
			if c.links[id] == 1 {
				leaf = max(leaf, n.CardsHeld()-size.each)
			}
		}
		t.Logf("%d, %d: %d, %d, %d, %d, %d; %d, %d, %d", len(hostOf), size.hosts, steps, slowest, mostLinks, busiest,
			8*len(c.hosts.Numbers()), c.messages[0], c.nodes[0].CardsHeld(), leaf)

		depth := int(math.Ceil(math.Log(float64(size.hosts))/math.Log(fanout) - 1e-9))
		if steps > 4*depth || slowest > 4*depth || answered != rounds*size.hosts {
			t.Errorf("%d steps to start and %d to look up, at depth %d; %d answers", steps, slowest, depth, answered)
		}
		if mostLinks > fanout+1 || busiest > 2*fanout+2 || len(c.hosts) > 1 || leaf > rounds {
			t.Errorf("a node has %d links or %d messages, a leaf %d cards, and the map %d blocks", mostLinks, busiest, leaf, len(c.hosts))
		}
	}
}

// Whatever the shape, and in whatever order links deliver, every lookup gets its card.
func TestLookupsAreAnswered(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		hosts := rapid.IntRange(1, 12).Draw(t, "hosts")
		hostOf := make([]int, hosts*rapid.IntRange(1, 3).Draw(t, "each"))
		for rank := range hostOf {
			hostOf[rank] = 1 + rank%hosts
		}
		c := newCluster(hostOf, rapid.IntRange(1, 4).Draw(t, "fanout"))
		c.deliver(parcel{Parent, 0, setup{Range{0, len(c.nodes)}}})
		c.settle()
		asked, answered, anyRank := 0, 0, rapid.IntRange(0, len(hostOf)-1)
		publish := func(rank int) { c.nodes[hostOf[rank]].Publish(1, 1, rank, fmt.Sprint(rank)) }
		for range rapid.IntRange(0, 80).Draw(t, "events") {
			switch event := rapid.IntRange(0, 3).Draw(t, "event"); {
			case event == 0:
				publish(anyRank.Draw(t, "publisher"))
			case event == 1:
				asked++
				c.lookup(anyRank.Draw(t, "asker"), anyRank.Draw(t, "wanted"), &answered)
			case len(c.flying) > 0:
				i := rapid.IntRange(0, len(c.flying)-1).Draw(t, "parcel")
				p := c.flying[i]
				c.flying = append(c.flying[:i], c.flying[i+1:]...)
				c.deliver(p)
			}
		}
		for rank := range hostOf {
			publish(rank)
		}
		if c.settle(); answered != asked {
			t.Fatalf("%d of %d lookups were answered", answered, asked)
		}
		for _, n := range c.nodes {
			if n.Forget(1); n.CardsHeld() > 0 {
				t.Fatalf("node %d keeps cards of a job that has ended", n.ID)
			}
		}
	})
}
