package launch

import (
	"fmt"
	"os"
	"slices"

	"golang.org/x/sys/unix"

	"github.com/weft/weft/internal/job/pmi/wire"
	"github.com/weft/weft/internal/job/tree"
)

// In a run that survives, the death of a rank or a host ends nothing. The head has every
// node note it, and ranks ask their node for what they have not heard.

// obituaries are the departures that a node knows of.
type obituaries struct {
	departures []wire.Departure
	departed   map[wire.Departure]bool // reported from this subtree
	listeners  []func(wire.Message)    // have heard all so far
}

// mourning is the head's record of what the run has survived.
type mourning struct {
	losses    []*verdict
	someEnded bool // in good order
}

// identity is what the ranks of a job's nth world know it by.
func (j *jobSpec) identity(world int) uint64 { return j.Place.Job + uint64(max(world, 1)-1) }

// died is fail for a rank whose process is no more.
func (n *node) died(r *rank, f failure) {
	if !n.Survive {
		n.record(r, f)
		return
	}
	switch {
	case r.lost:
	case f.Provisional && r.member == r.pid:
		// Its status will follow. If it only closed the socket, it must not outlive its obituary.
		_ = unix.Kill(r.pid, unix.SIGKILL)
	default:
		if f.Lost, r.lost = r.job.identity(r.joins), true; !r.published {
			n.tree.Publish(r.job.Number, max(r.joins, 1), r.number, "") // for those who look it up
		}
		n.record(r, f)
	}
}

// depart reports a rank that needs no other any more: as it finalizes with all, or else as it exits.
func (n *node) depart(r *rank, together bool) {
	d := wire.Departure{Job: r.job.identity(r.joins), Rank: wire.EveryRank}
	if !n.Survive || n.departed[d] {
		return
	}
	if !together {
		d.Rank = r.number
	}
	n.report(d)
}

// isNews keeps the many ranks of a job from each reporting its end.
func (o *obituaries) isNews(d wire.Departure) bool {
	if o.departed == nil {
		o.departed = map[wire.Departure]bool{}
	}
	known := o.departed[d]
	o.departed[d] = true
	return !known
}

func (o *obituaries) announce(departures []wire.Departure) {
	o.departures = append(o.departures, departures...)
	for _, reply := range o.listeners {
		reply(wire.Answering(departures))
	}
	o.listeners = nil
}

// recount answers a rank that has heard of so many, and reports whether it can have.
func (o *obituaries) recount(heard int, reply func(wire.Message)) bool {
	switch {
	case heard < 0 || heard > len(o.departures):
		return false
	case heard == len(o.departures):
		o.listeners = append(o.listeners, reply)
	default:
		reply(wire.Answering(o.departures[heard:]))
	}
	return true
}

// writeOff counts the ranks of a lost branch as ended.
func (n *node) writeOff(b *branch) {
	for number, j := range n.jobs {
		if n.Survive && j.Nodes.Meets(b.nodes) && !slices.Contains(b.ended, number) {
			n.tree.Reach(tree.Reached{Job: number, Stage: tree.Ended})
		}
	}
}

func (h *head) hearDeparture(d wire.Departure) {
	h.someEnded = true
	h.node.obey([]wire.Departure{d})
}

// outlives reports whether the run goes on after a failure, and if so tells of it.
func (h *head) outlives(v *verdict) bool {
	var departures []wire.Departure
	switch j := h.jobs[v.Job]; {
	case !h.Survive || h.node.stopping():
		return false
	case v.Hosts > 0:
		var outlived bool
		if departures, outlived = h.loseHosts(tree.Range{First: v.Node, Count: v.Hosts}); !outlived {
			return false
		}
	case v.Lost == 0 || j == nil || j.spawned != nil:
		return false
	default:
		departures = []wire.Departure{{Job: v.Lost, Rank: v.Rank, Lost: true}}
	}
	h.losses = append(h.losses, v)
	if len(departures) > 0 {
		h.node.obey(departures)
	}
	fmt.Fprintf(os.Stderr, "weft: %v; the job goes on\n", v)
	return true
}

// loseHosts returns the ranks on some nodes, unless one of their jobs is still starting.
func (h *head) loseHosts(nodes tree.Range) (departures []wire.Departure, outlived bool) {
	for _, j := range h.jobs {
		if j.Nodes.Meets(nodes) && !j.joined {
			return nil, false
		}
		for host := range j.Place.Map.Count() {
			if !nodes.Has(j.Nodes.At(host)) {
				continue
			}
			for _, rank := range j.Place.Map.Ranks(host) {
				departures = append(departures, wire.Departure{Job: j.identity(h.node.jobs[j.Number].opened), Rank: int(rank), Lost: true})
			}
		}
	}
	for _, s := range h.byNode[nodes.First:][:nodes.Count] {
		s.lost = true
	}
	return departures, len(h.requests) == 0
}

// mournAll fails a run in which nobody was left to finish.
func (h *head) mournAll() {
	if len(h.losses) > 0 && len(h.verdicts) == 0 && !h.someEnded {
		h.verdicts = []*verdict{{failure: failure{Status: h.losses[0].Status, What: "every rank was lost"}}}
	}
}
