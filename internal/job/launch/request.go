package launch

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/weft/weft/internal/job/hosts"
	"github.com/weft/weft/internal/job/place"
	"github.com/weft/weft/internal/job/pmi"
	"github.com/weft/weft/internal/job/pmi/layout"
	"github.com/weft/weft/internal/job/pmi/wire"
	"github.com/weft/weft/internal/job/tree"
)

// request is a job that has yet to be given hosts.
type request struct {
	apps   []App
	policy place.Policy

	// The rest is for a spawn.
	wishes  []wishes // by app
	parent  string
	spawned func(apps []App, err error)
}

func (h *head) submit(r *request) {
	h.requests = append(h.requests, r)
	h.serveRequests()
}

// serveRequests starts the jobs whose hosts are ready.
func (h *head) serveRequests() {
	if h.node.stopping() {
		return
	}
	h.requests = slices.DeleteFunc(h.requests, func(r *request) bool {
		started, err := h.try(r)
		if err != nil && r.spawned != nil {
			r.spawned(nil, err)
		} else if err != nil {
			h.giveUp(1, err.Error())
		}
		return started || err != nil
	})
	h.quitIfIdle()
}

// try starts a job, or else the daemons that it waits for.
func (h *head) try(r *request) (started bool, err error) {
	var unmeasured []*site
	for i := range r.apps {
		for _, s := range h.candidates(&r.apps[i]) {
			if r.slots(s) == 0 || r.wishes != nil && r.wishes[i].arch != "" {
				unmeasured = append(unmeasured, s)
			}
		}
	}
	if ready, err := h.reach(unmeasured); !ready {
		return false, err
	}
	apps := slices.Clone(r.apps)
	shares, siteOf := map[*site]int{}, []*site{}
	for i := range apps {
		dealt, err := h.deal(r, i, shares)
		if err != nil {
			return false, err
		}
		apps[i].Ranks, siteOf = len(dealt), append(siteOf, dealt...)
	}
	if len(siteOf) == 0 {
		return false, errors.New("the job would have no ranks")
	} else if r.spawned == nil && h.InputRank >= len(siteOf) {
		return false, fmt.Errorf("--stdin: a job of %d has no rank %d", len(siteOf), h.InputRank)
	}
	if ready, err := h.reach(siteOf); !ready {
		return false, err
	}
	j := h.newRecord(r, apps, siteOf, shares)
	if r.spawned != nil {
		j.InputRank, j.spawned = -1, func(err error) { r.spawned(apps, err) }
	}
	h.node.obey(j.jobSpec)
	return true, nil
}

func (h *head) candidates(app *App) []*site {
	sites := make([]*site, len(app.Hosts))
	for i, host := range app.Hosts {
		sites[i] = h.sites[host]
	}
	if len(sites) == 0 {
		sites = slices.Clone(h.sites)
	}
	return slices.DeleteFunc(sites, func(s *site) bool { return s.lost })
}

// slots returns how many ranks fill a site, or 0 if only its daemon can tell.
func (r *request) slots(s *site) int {
	switch {
	case r.policy.PerUnit > 0 && r.policy.Spread == place.Node:
		return r.policy.PerUnit
	case r.spawned != nil:
		return cmp.Or(s.Slots, s.capacity.Cores)
	case r.policy.PerUnit > 0:
		return s.capacity.Slots
	}
	return cmp.Or(s.Slots, s.capacity.Slots)
}

// deal returns the site of each rank of one app, and adds them to the job's shares.
func (h *head) deal(r *request, app int, shares map[*site]int) ([]*site, error) {
	sites, ranks := h.candidates(&r.apps[app]), r.apps[app].Ranks
	if len(sites) == 0 {
		return nil, errors.New("every host that it could run on has been lost")
	}
	if r.wishes != nil && r.wishes[app].arch != "" {
		arch := r.wishes[app].arch
		if sites = slices.DeleteFunc(slices.Clone(sites), func(s *site) bool { return !sameArch(s.capacity.Arch, arch) }); len(sites) == 0 {
			return nil, fmt.Errorf("no host has the architecture %.40q", arch)
		}
	}
	rooms, free := make([]hosts.Room, len(sites)), 0
	for i, s := range sites {
		rooms[i] = hosts.Room{Free: r.slots(s) - s.used - shares[s], Limit: cmp.Or(s.Limit, math.MaxInt32) - s.used - shares[s]}
		if r.policy.PerUnit > 0 {
			rooms[i].Free = r.slots(s) - shares[s]
			rooms[i].Limit = min(rooms[i].Limit, rooms[i].Free)
		}
		free += max(0, min(rooms[i].Free, rooms[i].Limit))
	}
	if r.wishes != nil {
		ranks = r.wishes[app].soft.choose(ranks, free)
	} else if ranks == 0 {
		ranks = free
	}
	if ranks > wire.MaxRanks {
		return nil, fmt.Errorf("a job can have %d ranks, and not %d", wire.MaxRanks, ranks)
	} else if r.policy.NoOversubscribe && ranks > free {
		return nil, fmt.Errorf("%d ranks are more than the %d slots, and oversubscribing is turned off", ranks, free)
	}
	indexes, err := hosts.Deal(ranks, rooms, hosts.Order{Balance: r.policy.Balance, Cycle: r.policy.Cycle})
	dealt := make([]*site, len(indexes))
	for rank, i := range indexes {
		dealt[rank] = sites[i]
		shares[sites[i]]++
	}
	return dealt, err
}

func (h *head) newRecord(r *request, apps []App, siteOf []*site, shares map[*site]int) *record {
	nodeOf := make([]int, len(siteOf))
	for rank, s := range siteOf {
		nodeOf[rank] = s.node
		s.used++
	}
	h.lastJob++
	spec := &jobSpec{Number: h.lastJob, Apps: apps, Policy: r.policy, InputRank: h.InputRank}
	spec.Place = wire.Place{Parent: r.parent, Cluster: h.Pool.Remote()}
	spec.Place.Job, spec.Place.Secret = pmi.NewIdentity()
	var nodes []int
	spec.Place.Map, nodes = layout.New(nodeOf)
	spec.Nodes = tree.ListOf(nodes)
	if h.Universe == 0 {
		for _, s := range h.sites {
			h.Universe += max(s.used, cmp.Or(s.Slots, s.capacity.Cores, r.slots(s)))
		}
	}
	spec.Place.Universe = h.Universe
	h.jobs[spec.Number] = &record{jobSpec: spec, shares: shares, verdicts: map[int]*verdict{}}
	return h.jobs[spec.Number]
}
