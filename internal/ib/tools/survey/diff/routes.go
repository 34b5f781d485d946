package diff

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/weft/weft/internal/ib/tools/survey"
	"github.com/weft/weft/internal/ib/topo"
)

// Routes is how the routes changed, among the nodes that both snapshots have.
type Routes struct {
	Pairs  int64 `json:"pairs"`  // ordered pairs of adapter ports
	Moved  int64 `json:"moved"`  // of those, with another route than before
	Broken int64 `json:"broken"` // that had a route, and have none
	Mended int64 `json:"mended"` // that had none, and have one
	// Entries counts the table entries that differ, and Switches says where, the most first.
	Entries  int64    `json:"entries"`
	Switches []Switch `json:"switches"`
}

// Switch is a switch whose table changed.
type Switch struct {
	survey.NodeRef
	Entries int64 `json:"entries"`
}

// Addresses returns the ports whose LIDs changed.
func Addresses(old, now *survey.Network) (changes []Change) {
	m := newMatch(old.Fabric, now.Fabric)
	for p := range now.Fabric.EndPorts() {
		was := m.inOld(p)
		if was == topo.NoPort || old.Unaddressed[was] || now.Unaddressed[p] {
			continue
		}
		oldLID, oldLMC := old.LIDs.Of(was)
		if lid, lmc := now.LIDs.Of(p); oldLID != 0 && lid != 0 && (lid != oldLID || lmc != oldLMC) {
			text := fmt.Sprintf("%s has LID %d, and had %d", now.Fabric.PortName(p), lid, oldLID)
			if lmc != oldLMC {
				text += fmt.Sprintf("; its LMC is %d, and was %d", lmc, oldLMC)
			}
			changes = append(changes, Change{Kind: LIDChanged, Text: text, Node: new(survey.NodeOf(now.Fabric, now.Fabric.Ports[p].Node)), Ports: []topo.PortID{p}})
		}
	}
	return changes
}

// tally is one processor's part of a comparison.
type tally struct {
	Routes
	entries       []int64 // by switch
	same          []bool  // by switch: its route is what it was
	before, after *survey.Funnel
}

// Routing compares the routes to each port, whatever LID it has in each snapshot.
// Pairs count if both adapters are on the switches that they were on.
func Routing(old, now *survey.Network) Routes {
	m, f := newMatch(old.Fabric, now.Fabric), now.Fabric
	senders, stayed := make([]int64, f.Switches), make([]bool, len(f.Ports))
	for _, p := range now.Adapters() {
		if was := m.inOld(p); was != topo.NoPort && old.Fabric.PeerNode(was) != topo.NoNode && m.toNow[old.Fabric.PeerNode(was)] == f.PeerNode(p) {
			senders[f.PeerNode(p)]++
			stayed[p] = true
		}
	}
	var parts []*tally
	now.Sweep(func() func(topo.LID) {
		t := &tally{entries: make([]int64, f.Switches), same: make([]bool, f.Switches), before: old.NewFunnel(), after: now.NewFunnel()}
		parts = append(parts, t)
		return func(lid topo.LID) {
			to := now.LIDs.Owner(lid)
			was := m.inOld(to)
			if was == topo.NoPort {
				return
			}
			base, _ := now.LIDs.Of(to)
			oldBase, oldLMC := old.LIDs.Of(was)
			if oldBase == 0 || lid-base >= 1<<oldLMC {
				return
			}
			oldLID := oldBase + lid - base
			for sw, a := range m.toOld[:f.Switches] {
				if a != topo.NoNode && old.Tables.Row(a)[oldLID] != now.Tables.Row(topo.NodeID(sw))[lid] {
					t.entries[sw]++
				}
			}
			if stayed[to] && lid == base {
				t.before.Open(oldLID)
				t.after.Open(lid)
				t.compare(m, senders, f.PeerNode(to))
			}
		}
	})
	return sum(f, parts)
}

func (t *tally) compare(m *match, senders []int64, last topo.NodeID) {
	for _, sw := range t.after.Order {
		a, next := m.toOld[sw], t.after.Next(sw)
		t.same[sw] = a != topo.NoNode && t.before.Hops[a] == t.after.Hops[sw] && (next == topo.NoNode ||
			t.same[next] && t.before.Next(a) == m.toOld[next] && m.old.Ports[t.before.Out[a]].Num == m.now.Ports[t.after.Out[sw]].Num)
	}
	for sw, count := range senders {
		if topo.NodeID(sw) == last {
			count--
		}
		if count == 0 {
			continue
		}
		t.Pairs += count
		switch had, has := t.before.Hops[m.toOld[sw]] != survey.Lost, t.after.Hops[sw] != survey.Lost; {
		case had && !has:
			t.Broken += count
		case has && !had:
			t.Mended += count
		case has && !t.same[sw]:
			t.Moved += count
		}
	}
}

func sum(f *topo.Fabric, parts []*tally) Routes {
	r := Routes{Switches: []Switch{}}
	for _, t := range parts {
		r.Pairs, r.Moved, r.Broken, r.Mended = r.Pairs+t.Pairs, r.Moved+t.Moved, r.Broken+t.Broken, r.Mended+t.Mended
	}
	for sw := range topo.NodeID(f.Switches) {
		var entries int64
		for _, t := range parts {
			entries += t.entries[sw]
		}
		// Nobody writes to a switch that has lost all its links.
		if entries > 0 && slices.ContainsFunc(f.PortsOf(sw), func(port topo.Port) bool { return port.Peer != topo.NoPort }) {
			r.Entries, r.Switches = r.Entries+entries, append(r.Switches, Switch{survey.NodeOf(f, sw), entries})
		}
	}
	slices.SortStableFunc(r.Switches, func(a, b Switch) int { return cmp.Compare(b.Entries, a.Entries) })
	return r
}
