package check

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/weft/weft/internal/ib/tools/survey"
	"github.com/weft/weft/internal/ib/topo"
)

const (
	missingAdvice   = "Look for a cable that is loose or whose link is down; iblinkinfo shows such ports."
	misplacedAdvice = "Move the cable. If it is meant to be there, give the plan with --expect."
)

// checkCabling has no plan to go by, and takes for one what nearly all switches
// or hosts of a kind have in common.
func (c *checker) checkCabling() {
	for p := range c.Channels() {
		if peer := c.f.Ports[p].Peer; p < peer && c.f.Ports[p].Node == c.f.Ports[peer].Node {
			c.add(Finding{
				Severity: Warning, Kind: MisplacedCable, Ports: c.ends(p), Advice: misplacedAdvice,
				Text: fmt.Sprintf("%v joins a switch to itself", c.link(p)),
			})
		}
	}
	if c.Level != nil {
		c.checkTree()
	} else {
		c.checkDegrees()
	}
	c.checkRails()
}

// nearlyAll reports whether some of a group are enough to set a rule for the rest.
func nearlyAll(some, group int) bool { return some >= 2 && 4*some >= 3*group }

// checkDegrees serves tori and dragonflies, whose switches all have as many cables.
func (c *checker) checkDegrees() {
	degrees := make([]int, c.f.Switches)
	for p := range c.Channels() {
		degrees[c.f.Ports[p].Node]++
	}
	usual, count := commonest(degrees, cmp.Compare)
	if !nearlyAll(count, len(degrees)) || c.isMesh(degrees, usual) {
		return
	}
	for sw, degree := range degrees {
		if degree < usual {
			c.add(Finding{
				Severity: Warning, Kind: MissingCable, Nodes: []topo.NodeID{topo.NodeID(sw)}, Advice: missingAdvice,
				Text: fmt.Sprintf("%s has %s to other switches, where %d of the %d switches have %d",
					c.f.NodeName(topo.NodeID(sw)), survey.Count(degree, "cable"), count, len(degrees), usual),
			})
		}
	}
}

// isMesh reports whether the switches with fewer cables are a border: each has a
// neighbour of its kind. The two ends of a lost cable are neighbours no longer.
func (c *checker) isMesh(degrees []int, usual int) bool {
	for sw, degree := range degrees {
		onBorder := degree >= usual
		for _, far := range c.Neighbours(topo.NodeID(sw)) {
			onBorder = onBorder || degrees[far] < usual
		}
		if !onBorder {
			return false
		}
	}
	return true
}

// uplinks holds a switch's ports to each higher switch.
type uplinks map[topo.NodeID][]topo.PortID

func (c *checker) checkTree() {
	up := make([]uplinks, c.f.Switches)
	for sw := range topo.NodeID(c.f.Switches) {
		up[sw] = uplinks{}
		for p, far := range c.Neighbours(sw) {
			if c.Level[far] > c.Level[sw] {
				up[sw][far] = append(up[sw][far], p)
			} else if c.Level[far] == c.Level[sw] && sw < far {
				c.add(Finding{
					Severity: Warning, Kind: MisplacedCable, Ports: c.ends(p), Advice: misplacedAdvice,
					Text: fmt.Sprintf("%v joins two switches of level %d, which no route up and then down needs", c.link(p), c.Level[sw]),
				})
			}
		}
	}
	for sw := range topo.NodeID(c.f.Switches) {
		c.compareUplinks(sw, c.siblings(sw, up), up)
	}
}

// siblings returns the switches that share at least half of their higher switches with one.
func (c *checker) siblings(sw topo.NodeID, up []uplinks) (list []topo.NodeID) {
	shared := map[topo.NodeID]int{}
	for above := range up[sw] {
		for p, other := range c.Neighbours(above) {
			if ports := up[other][above]; other != sw && c.Level[other] == c.Level[sw] && ports[0] == c.f.Ports[p].Peer {
				shared[other]++
			}
		}
	}
	for other, count := range shared {
		if 2*count >= len(up[sw]) {
			list = append(list, other)
		}
	}
	return list
}

func (c *checker) compareUplinks(sw topo.NodeID, siblings []topo.NodeID, up []uplinks) {
	counts := map[topo.NodeID][]int{} // by higher switch: the cables of the siblings that have any
	for above := range up[sw] {
		counts[above] = nil
	}
	for _, other := range siblings {
		for above, ports := range up[other] {
			counts[above] = append(counts[above], len(ports))
		}
	}
	type gap struct {
		above        topo.NodeID
		usual, count int
	}
	var gaps []gap
	var strays []topo.PortID
	for _, above := range slices.Sorted(maps.Keys(counts)) {
		usual, count := commonest(append(counts[above], make([]int, len(siblings)-len(counts[above]))...), cmp.Compare)
		if !nearlyAll(count, len(siblings)) {
			continue
		}
		own := up[sw][above]
		if len(own) < usual {
			gaps = append(gaps, gap{above, usual, count})
		} else if usual == 0 || count == len(siblings) {
			strays = append(strays, own[usual:]...)
		}
	}
	for _, g := range gaps {
		rule := fmt.Sprintf("%d of the %d switches like it have %d", g.count, len(siblings), g.usual)
		cables := survey.Count(len(up[sw][g.above]), "cable")
		if up[sw][g.above] == nil {
			cables = "no cable"
		}
		has := fmt.Sprintf("%s has %s to %s", c.f.NodeName(sw), cables, c.f.NodeName(g.above))
		finding := Finding{Severity: Warning, Kind: MissingCable, Nodes: []topo.NodeID{sw, g.above}, Text: has + ", where " + rule, Advice: missingAdvice}
		if len(strays) > 0 {
			finding.Kind, finding.Ports, finding.Advice = MisplacedCable, c.ends(strays[0]), misplacedAdvice
			finding.Text, finding.Details = fmt.Sprintf("%v seems to belong on %s", c.link(strays[0]), c.f.NodeName(g.above)), []string{finding.Text}
			strays = strays[1:]
		}
		c.add(finding)
	}
}

// checkRails looks at hosts with several adapters. Where a leaf serves one
// device of each of its hosts, another device is on the wrong leaf; and a host
// with fewer adapters than those beside it lacks a cable.
func (c *checker) checkRails() {
	device := func(p topo.PortID) string {
		_, name, _ := strings.Cut(c.f.Nodes[c.f.Ports[p].Node].Desc, " ")
		return fmt.Sprintf("%q[%d]", name, c.f.Ports[p].Num)
	}
	devices, widths := make([][]string, c.f.Switches), make([][]int, c.f.Switches)
	for _, host := range c.Hosts() {
		for _, p := range host.Ports {
			if leaf := c.f.PeerNode(p); host.Name != "" {
				devices[leaf], widths[leaf] = append(devices[leaf], device(p)), append(widths[leaf], len(host.Ports))
			}
		}
	}
	rail, width := make([]string, c.f.Switches), make([]int, c.f.Switches)
	for leaf := range rail {
		if name, count := commonest(devices[leaf], strings.Compare); nearlyAll(count, len(devices[leaf])) {
			rail[leaf] = name
		}
		if usual, count := commonest(widths[leaf], cmp.Compare); nearlyAll(count, len(widths[leaf])) {
			width[leaf] = usual
		}
	}
	for _, host := range c.Hosts() {
		usual := width[c.f.PeerNode(host.Ports[0])]
		if host.Name != "" && len(host.Ports) < usual && 2*len(host.Ports) >= usual {
			c.add(Finding{
				Severity: Warning, Kind: MissingCable, Ports: host.Ports, Advice: "Run ibstat there, and look for a port that is down or an adapter without the host's name.",
				Text: fmt.Sprintf("host %s has %s on the fabric, where those beside it have %d", host.Name, survey.Count(len(host.Ports), "adapter"), usual),
			})
		}
		for _, p := range host.Ports {
			leaf := c.f.PeerNode(p)
			belongs := slices.IndexFunc(host.Ports, func(q topo.PortID) bool { return device(q) == rail[leaf] && c.f.PeerNode(q) != leaf })
			if belongs >= 0 && device(p) != rail[leaf] {
				c.add(Finding{
					Severity: Warning, Kind: MisplacedCable, Ports: append(c.ends(p), host.Ports[belongs]), Advice: misplacedAdvice,
					Text: fmt.Sprintf("%v is on the wrong rail: that leaf serves each host's %s, which here is on %s",
						c.link(p), rail[leaf], c.f.PortName(c.f.Ports[host.Ports[belongs]].Peer)),
				})
			}
		}
	}
}
