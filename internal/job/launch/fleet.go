package launch

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"slices"

	"github.com/weft/weft/internal/job/hosts"
	"github.com/weft/weft/internal/job/link"
)

// fleet is the head's view of the pool. A host gets a daemon when it is first needed.
type fleet struct {
	sites  []*site // as in the pool
	byNode []*site
	steps  []*link.Step
}

type site struct {
	hosts.Host
	node     int // or -1 without a daemon
	ready    bool
	lost     bool // in a run that survives
	capacity capacity
	used     int // by ranks that have not ended
}

func (h *head) prepareFleet() {
	name, _ := os.Hostname()
	h.byNode = []*site{{Host: hosts.Host{Name: name}}}
	for _, host := range h.Pool.Hosts {
		s := &site{Host: host, node: -1}
		if host.Local {
			s.Name, s.node, s.ready, s.capacity = cmp.Or(name, host.Name), 0, true, h.node.measure()
			h.byNode[0] = s
		}
		h.sites = append(h.sites, s)
	}
}

// reach starts the daemons that some sites lack, and reports whether all are ready.
func (h *head) reach(sites []*site) (ready bool, err error) {
	for _, s := range sites {
		if s.capacity.Err != "" {
			return false, errors.New(s.capacity.Err)
		}
	}
	var fresh []address
	first := len(h.byNode)
	for _, s := range sites {
		if s.node < 0 {
			s.node, h.byNode, fresh = len(h.byNode), append(h.byNode, s), append(fresh, address{Name: s.Name})
		}
	}
	if len(fresh) > 0 && h.Way.Slurm {
		h.srun(first, fresh)
	} else if len(fresh) > 0 {
		h.node.grow(first, fresh)
	}
	return !slices.ContainsFunc(sites, func(s *site) bool { return !s.ready }), nil
}

// srun has Slurm start daemons, and grows the tree once they listen.
func (h *head) srun(first int, fresh []address) {
	names := make([]string, len(fresh))
	for i := range fresh {
		names[i] = fresh[i].Name
	}
	failed := func(err error) {
		culprits := names
		if blame, ok := errors.AsType[*link.HostError](err); ok {
			culprits = blame.Hosts
		}
		what := fmt.Sprintf("cannot start on host %s: %v", culprits[0], err)
		if len(culprits) > 1 {
			what = fmt.Sprintf("cannot start on host %s and %d more: %v", culprits[0], len(culprits)-1, err)
		}
		unreached := make([]capacity, len(fresh))
		for i := range unreached {
			unreached[i] = capacity{Node: first + i, Err: what}
		}
		h.node.tell(ready{unreached})
	}
	step, err := h.Way.Srun(names, link.RunRanks)
	if err != nil {
		failed(err)
		return
	}
	h.steps, h.node.family.inherited[step.PID] = append(h.steps, step), true
	go func() {
		doors, err := step.Doors()
		h.node.post(func() {
			if err != nil {
				failed(err)
			} else if !h.node.stopping() && !h.node.quitting {
				for i := range fresh {
					fresh[i].Door = doors[i]
				}
				h.node.grow(first, fresh)
			}
		})
	}()
}

// arrived notes hosts whose daemons are ready, or never will be.
func (h *head) arrived(capacities []capacity) {
	for _, c := range capacities {
		if s := h.byNode[c.Node]; s.node == c.Node {
			s.capacity, s.ready = c, c.Err == ""
		}
	}
	h.serveRequests()
	// A later spawn may try again.
	for _, c := range capacities {
		if s := h.byNode[c.Node]; s.node == c.Node && c.Err != "" {
			s.node, s.capacity = -1, capacity{}
		}
	}
}
