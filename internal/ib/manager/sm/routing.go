package sm

import (
	"log/slog"
	"maps"
	"slices"

	"github.com/weft/weft/internal/ib/judge/verify"
	"github.com/weft/weft/internal/ib/manager/subnet"
	"github.com/weft/weft/internal/ib/plan/route"
	"github.com/weft/weft/internal/ib/topo"
)

// routing is the frozen fabric, and its tables as they are and as they should be.
type routing struct {
	fabric   *topo.Fabric
	lids     *topo.LIDs
	switches []*node // by topo.NodeID

	// tables holds what the switches forward by. Entries above a switch's top LID
	// read as empty, whatever its memory holds.
	tables *topo.Tables
	top    int // never falls, so that the last host's leaving costs no writes

	running  bool         // data may be crossing between switches
	start    *topo.Tables // tables, less the routes into links that are not yet active
	plan     *route.Plan
	lanes    *topo.Lanes   // of the last plan that was taken up
	spared   []topo.PortID // by a drain
	verifier *verify.Verifier
	outcome  *subnet.Outcome
	derailed bool // a write that later ones rely on has failed

	forest
	published *subnet.Snapshot
	afresh    bool // an operator wants no route kept
}

func (m *Manager) unlessDerailed(next phase) phase {
	return func() phase {
		if m.derailed {
			return m.endTurn()
		}
		return next()
	}
}

// startPlanning hands out the job, and sets up ports while it runs.
func (m *Manager) startPlanning() phase {
	m.markUnheard()
	job := &subnet.Job{Verifier: m.verifier, Whole: m.fabric, FromLanes: m.lanes}
	job.Request = route.Request{Fabric: m.routable(), LIDs: m.lids, Options: m.policy.Routing, Last: m.plan, Lanes: m.usableLanes(), UnicastOnly: m.opt.FirstRelease}
	if m.afresh {
		job.Last = nil
	}
	m.running, m.start = false, m.tables.Clone()
	for _, n := range m.switches {
		if m.plan == nil && !m.afresh && job.Found == nil && n.sw.clean > 0 {
			job.Found = m.tables.Clone()
		}
		if n.quiet && m.running {
			continue // all its links are active
		}
		var idle [256]bool
		anyIdle := false
		for num := range n.ports {
			if p := &n.ports[num]; p.isTrunk() {
				idle[num] = !p.carries()
				anyIdle, m.running = anyIdle || idle[num], m.running || !idle[num]
			}
		}
		if anyIdle && n.sw.clean > 0 {
			for lid, out := range m.tables.Row(n.id) {
				if idle[out] {
					m.start.Set(n.id, topo.LID(lid), topo.NoRoute)
				}
			}
		}
	}
	if m.running {
		job.From = m.start.Clone()
	}
	m.out.Job, m.planning = job, true
	m.notef(slog.LevelDebug, aboutRouting, "routing %d switches and %d LIDs", len(m.switches), m.lids.Top())
	return m.armPorts()
}

func (m *Manager) awaitPlan() phase {
	m.awaiting = m.planning
	return m.writeRoutes
}

// writeRoutes takes the switches from their tables to the plan's.
//
// While no link between switches is active, the order is free. Otherwise a new
// link must be active before a working route moves onto it, yet must not revive
// stale entries, which nobody has verified. So those are cleared first, then the
// links come up, and then the verifier's stages follow one another. Multicast
// trees are safe only beside their own plan, so meanwhile they are cut down to
// what the old and the new have in common.
func (m *Manager) writeRoutes() phase {
	outcome, first := m.outcome, m.start
	m.outcome, m.start = nil, nil
	if m.afresh = false; outcome.Err != nil {
		return m.giveUp("no routes were written: " + outcome.Err.Error())
	}
	if m.plan = outcome.Plan; outcome.Abandoned != nil {
		m.notef(slog.LevelWarn, aboutRouting, "routing afresh: %v", outcome.Abandoned)
	}
	for _, warning := range m.plan.Warnings {
		m.warnf(aboutRouting, "%s", warning)
	}
	if m.derailed {
		return m.endTurn()
	}
	stages := outcome.Schedule.Stages
	if !m.running {
		first, stages = m.plan.Tables, nil
	} else if outcome.Schedule.Interrupted > 0 {
		m.notef(slog.LevelWarn, aboutRouting, "%d routes pause while the tables change, as no safe order was found for them", outcome.Schedule.Interrupted)
	}
	m.notef(slog.LevelDebug, aboutRouting, "writing the tables, in %d stages", max(len(stages), 1))
	m.takeUpLanes()
	m.replant()
	return m.readMasks(func() phase {
		return m.prune(func() phase { return m.writeTables(first, stages) })
	})
}

func (m *Manager) takeUpLanes() {
	if m.lanes != nil || m.plan.Lanes != nil {
		for _, p := range m.byPortGUID {
			p.configured = false // its level towards the manager may change
			p.node.stir()
		}
	}
	m.lanes = m.plan.Lanes
}

// finishTurn writes what must wait for the routes, and lets the hosts in last.
func (m *Manager) finishTurn() phase {
	if m.lanes == nil {
		m.writeLanes()
	}
	m.writeAliases(slices.Sorted(maps.Keys(m.aliases)))
	open := func() phase {
		m.notef(slog.LevelDebug, aboutSweep, "activating ports")
		m.activate(func(*port) bool { return true })
		m.observeKeys(promptKeyReads)
		return m.endTurn
	}
	if m.trees == nil && (m.hasQoS() || m.aliases != nil) {
		return open
	}
	return m.graft(open)
}
