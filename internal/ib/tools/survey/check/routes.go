package check

import (
	"fmt"
	"slices"

	"github.com/weft/weft/internal/ib/judge/verify"
	"github.com/weft/weft/internal/ib/tools/survey"
	"github.com/weft/weft/internal/ib/topo"
)

const (
	maxExamples = 5
	rerouteHint = "`weft fabric route -o FILE` writes tables that OpenSM loads with `-R file -U FILE`"
)

// checkRoutes asks the verifier first, and follows single routes only to explain a fault.
func (c *checker) checkRoutes(r *Report) {
	c.checkIslands()
	verdict := verify.CheckRouting(c.InService(), c.LIDs, c.Routing)
	if verdict.Err() != nil && len(c.Drained) > 0 { // a drained link carries routes if no other way is left
		verdict = verify.CheckRouting(c.f, c.LIDs, c.Routing)
	}
	if verdict.Unspanned > 0 {
		c.add(Finding{
			Severity: Error, Kind: Multicast, Text: "a multicast tree leaves out " + survey.Count(verdict.Unspanned, "switch"),
			Advice: "Have the subnet manager route the fabric afresh.",
		})
	}
	if verdict.Broken == 0 && verdict.Loop == nil {
		return
	}
	s := c.sift()
	c.reportBroken(s, verdict)
	if verdict.Loop == nil {
		return
	}
	hosts := topo.Routing{Tables: s.betweenHosts, Lanes: c.Lanes}
	if v := verify.Loop(c.f, c.LIDs, hosts); v.Loop != nil {
		r.HostLoop, r.AnyLoop = true, true
		c.reportLoop(v, s.betweenHosts, true)
	} else if v := verify.Loop(c.f, c.LIDs, topo.Routing{Tables: s.working, Lanes: c.Lanes, Trees: c.Trees}); v.Loop != nil {
		r.AnyLoop = true
		c.reportLoop(v, s.working, false)
	}
}

func (c *checker) checkIslands() {
	stranded := c.Stranded()
	if len(stranded) == 0 {
		return
	}
	finding := Finding{
		Severity: Error, Kind: Unreachable, Ports: stranded,
		Text:   fmt.Sprintf("no cables join %s to the rest of the fabric", survey.Count(len(stranded), "adapter")),
		Advice: "Look at the cables that should leave their switches.",
	}
	for _, p := range stranded[:min(len(stranded), maxExamples)] {
		finding.Details = append(finding.Details, fmt.Sprintf("%s, on %s", c.f.PortName(p), c.f.NodeName(c.f.PeerNode(p))))
	}
	c.add(finding)
}

// The classes of route, by who needs them.
const (
	hostToHost = iota
	hostToSwitch
	fromSwitch
	classes
)

// broken is the routes of one class that cables allow and the tables lack.
type broken struct {
	count    int64
	examples []verify.Route // the first of each LID
}

// sifted is the tables, sorted out by who uses each entry.
type sifted struct {
	working, betweenHosts *topo.Tables
	broken                [classes]broken
}

func (c *checker) sift() *sifted {
	s := &sifted{working: topo.NewTables(c.f, c.LIDs.Top()), betweenHosts: topo.NewTables(c.f, c.LIDs.Top())}
	working, betweenHosts := make([][]uint8, c.f.Switches), make([][]uint8, c.f.Switches)
	for sw := range topo.NodeID(c.f.Switches) {
		working[sw], betweenHosts[sw] = s.working.Edit(sw), s.betweenHosts.Edit(sw)
	}
	island := c.f.Islands()
	var parts []*[classes]broken
	c.Sweep(func() func(topo.LID) {
		funnel, used, part := c.NewFunnel(), make([]bool, c.f.Switches), new([classes]broken)
		parts = append(parts, part)
		return func(lid topo.LID) {
			last, exit := c.f.Exit(c.LIDs.Owner(lid))
			if last == topo.NoNode {
				return
			}
			funnel.Open(lid)
			clear(used)
			for _, sw := range slices.Backward(funnel.Order) {
				working[sw][lid] = c.Tables.Row(sw)[lid]
				if exit != 0 && (used[sw] || c.Attached(sw) > 0) {
					if betweenHosts[sw][lid] = working[sw][lid]; sw != last {
						used[funnel.Next(sw)] = true
					}
				}
			}
			for sw, hops := range funnel.Hops {
				if hops == survey.Lost && island[sw] == island[last] {
					c.countBroken(part, verify.Route{From: topo.NodeID(sw), LID: lid}, last, exit)
				}
			}
		}
	})
	for class := range classes {
		all := &s.broken[class]
		for _, part := range parts {
			all.count, all.examples = all.count+part[class].count, append(all.examples, part[class].examples...)
		}
		slices.SortFunc(all.examples, func(a, b verify.Route) int { return int(a.LID) - int(b.LID) })
		all.examples = all.examples[:min(len(all.examples), maxExamples)]
	}
	return s
}

func (c *checker) countBroken(part *[classes]broken, route verify.Route, last topo.NodeID, exit uint8) {
	class, senders := hostToHost, c.Attached(route.From)
	if exit == 0 {
		class = hostToSwitch
	} else if route.From == last {
		senders--
	}
	if senders == 0 {
		class, senders = fromSwitch, 1
	}
	b := &part[class]
	b.count += int64(senders)
	if n := len(b.examples); n < maxExamples && (n == 0 || b.examples[n-1].LID != route.LID) {
		b.examples = append(b.examples, route)
	}
}

func (c *checker) reportBroken(s *sifted, verdict *verify.Report) {
	findings := [classes]Finding{
		{Severity: Error, Text: "between adapters", Advice: "Jobs on these hosts will fail. Have the subnet manager route again, or replace its routes: " + rerouteHint + "."},
		{Severity: Warning, Text: "from adapters to switches", Advice: "Tools such as perfquery cannot reach these switches from those hosts. " + rerouteHint + "."},
		{Severity: Note, Text: "from switches without hosts", Advice: "Only a switch's own management traffic needs these. Routes that go up and then down leave them out."},
	}
	explained := false
	for class, b := range s.broken {
		if b.count == 0 {
			continue
		}
		finding := findings[class]
		finding.Kind, finding.Text = Unreachable, fmt.Sprintf("%s %s cannot arrive", survey.Count(b.count, "route"), finding.Text)
		for _, route := range b.examples {
			text, at := c.explain(route)
			finding.Details = append(finding.Details, text)
			finding.Ports = append(finding.Ports, c.LIDs.Owner(route.LID))
			if !slices.Contains(finding.Nodes, at) {
				finding.Nodes = append(finding.Nodes, at)
			}
		}
		if top := c.LIDs.Top(); top%topo.BlockSize == 0 && b.examples[0].LID == top {
			finding.Advice = fmt.Sprintf("If the tables are from dump_fts, the fault may be its own: it leaves out a top LID that is a multiple of 64. Use OpenSM's dump. %s", finding.Advice)
		}
		c.add(finding)
		explained = true
	}
	if !explained && verdict.Broken > 0 {
		first := verdict.Examples[0]
		c.add(Finding{
			Severity: Error, Kind: Unreachable, Nodes: []topo.NodeID{first.From}, Ports: []topo.PortID{c.LIDs.Owner(first.LID)},
			Text: fmt.Sprintf("lane maps drop %s, such as from %s to %s", survey.Count(verdict.Broken, "route"),
				c.f.NodeName(first.From), c.f.PortName(c.LIDs.Owner(first.LID))),
			Advice: "A service level that routes use is mapped to lane 15. Look at qos_sl2vl.",
		})
	}
}

// sender returns an adapter on a switch other than the given one, or else the switch's own port.
func (c *checker) sender(sw topo.NodeID, not topo.PortID) topo.PortID {
	for _, port := range c.f.PortsOf(sw) {
		if port.Peer != topo.NoPort && port.Peer != not && !c.f.IsSwitch(c.f.Ports[port.Peer].Node) {
			return port.Peer
		}
	}
	return c.f.Port(sw, 0)
}

func (c *checker) endName(p topo.PortID) string { return c.f.NodeName(c.f.Ports[p].Node) }

// explain says where and why a route ends.
func (c *checker) explain(route verify.Route) (text string, at topo.NodeID) {
	to := c.LIDs.Owner(route.LID)
	from := c.sender(route.From, to)
	if c.Unaddressed[to] {
		return fmt.Sprintf("%s has no LID, so no subnet manager has set it up", c.f.PortName(to)), route.From
	}
	path, _ := c.AppendRoute(nil, from, route.LID)
	at = route.From
	for _, p := range path {
		if far := c.f.PeerNode(p); c.f.IsSwitch(far) {
			at = far
		}
	}
	entry := c.Tables.Get(at, route.LID)
	switch out := c.f.Port(at, entry); {
	case entry == topo.NoRoute:
		text = "has no entry for it"
	case entry == 0:
		text = "keeps it for itself"
	case out == topo.NoPort || c.f.Ports[out].Peer == topo.NoPort:
		text = fmt.Sprintf("sends it by port %d, which has no link", entry)
	case c.f.IsSwitch(c.f.PeerNode(out)):
		text = fmt.Sprintf("sends it by port %d, from where it comes round again", entry)
	default:
		text = "delivers it to " + c.f.PortName(c.f.Ports[out].Peer)
	}
	return fmt.Sprintf("%s to %s (LID %d): %s %s", c.endName(from), c.endName(to), route.LID, c.f.NodeName(at), text), at
}

func (c *checker) reportLoop(v *verify.Report, tables *topo.Tables, hosts bool) {
	finding := Finding{
		Severity: Error, Kind: CreditLoop, Ports: v.Loop,
		Text:   fmt.Sprintf("routes between adapters form a credit loop of %s, each waiting for the next", survey.Count(len(v.Loop), "link")),
		Advice: "Under load these links can deadlock. The routes of `weft sm` hold no loop, and " + rerouteHint + ".",
	}
	if !hosts {
		finding.Severity = Warning
		finding.Text = fmt.Sprintf("with switches' own traffic or multicast, routes form a credit loop of %s", survey.Count(len(v.Loop), "link"))
		finding.Advice = "Such traffic is light, so a deadlock is unlikely. The routes of `weft sm` hold no loop, and " + rerouteHint + "."
	}
	if c.Lanes == nil && hosts {
		finding.Advice += " If your engine uses several lanes, give its dumps of them with --path-sl and --sl2vl."
	}
	for i, p := range v.Loop {
		text := c.link(p).Arrow()
		if v.LoopLanes != nil {
			text += fmt.Sprint(" on lane ", v.LoopLanes[i])
		}
		finding.Details = append(finding.Details, text+c.witness(tables, p, v.Loop[(i+1)%len(v.Loop)]))
	}
	c.add(finding)
}

// witness names a destination whose routes take one link and then another.
func (c *checker) witness(tables *topo.Tables, in, out topo.PortID) string {
	first, second := tables.Row(c.f.Ports[in].Node), tables.Row(c.f.Ports[out].Node)
	for lid := range first {
		if first[lid] == c.f.Ports[in].Num && second[lid] == c.f.Ports[out].Num {
			return fmt.Sprintf(", then on towards %s (LID %d)", c.endName(c.LIDs.Owner(topo.LID(lid))), lid)
		}
	}
	return ", then on by multicast"
}
