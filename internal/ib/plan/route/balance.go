package route

import (
	"math"
	"math/rand/v2"
	"slices"

	"github.com/weft/weft/internal/ib/topo"
)

// balanceWork limits the passes of balance, in channels times LIDs.
const balanceWork = 8_000_000

// balance routes every LID on its cheapest tree, and then again and again, each
// against the load of the others. The tables must be empty, and the order complete.
func (r *router) balance() {
	rng := rand.New(rand.NewPCG(0, 0))
	lids := r.ownedLIDs()
	shuffle(rng, lids)
	passes := min(max(balanceWork/max(len(lids)*r.channels, 1), 1), 3)
	least, guides := r.leastBusiest(), r.guides()
	// On the first pass the loads, and so what counts as full, grow as it goes.
	for part := range slices.Chunk(lids, len(lids)/16+1) {
		r.setFull(max(min(r.busiest()*1.1, r.typical()*3), least/16))
		r.routeNew(part, guides)
	}
	lids = slices.DeleteFunc(lids, func(lid int) bool { return r.dests[lid].weight == 0 })
	for range passes - 1 {
		r.setFull(min(r.busiest()*0.95, r.typical()*3))
		r.sweep(lids, func(lane *router) {
			if lane.reroute(); math.IsInf(r.bend, 1) {
				lane.polish(0.8 / r.perLoad)
			}
		})
	}
	r.followGuides(guides)
}

// guides returns, by switch, the LID of one of its hosts, or 0. The switch's own LID
// carries no traffic to balance, so it takes the same routes.
func (g *graph) guides() []int {
	guides := make([]int, g.Switches)
	for lid, d := range g.dests {
		if d.weight > 0 {
			guides[d.last] = lid
		}
	}
	return guides
}

func (d dest) follows(guides []int) bool { return d != nowhere && d.weight == 0 && guides[d.last] != 0 }

func (r *router) followGuides(guides []int) {
	lids := slices.DeleteFunc(r.ownedLIDs(), func(lid int) bool { return !r.dests[lid].follows(guides) })
	topo.Parallel(r.Switches, func(sw int) {
		row := r.tables.Edit(topo.NodeID(sw))
		for _, lid := range lids {
			d := r.dests[lid]
			if row[lid] = row[guides[d.last]]; d.last == topo.NodeID(sw) {
				row[lid] = d.exit
			}
		}
	})
}

// routeNew routes LIDs that have no entries yet. Those of one LID lie far apart in
// memory, so they are collected, and written a few tables at a time.
func (r *router) routeNew(lids, guides []int) {
	columns := make([][]uint8, len(r.dests))
	r.sweep(lids, func(lane *router) {
		if !lane.dest.follows(guides) {
			lane.growAll()
			columns[lane.lid] = lane.takeChanges()
		}
	})
	lids = slices.DeleteFunc(slices.Sorted(slices.Values(lids)), func(lid int) bool { return columns[lid] == nil })
	const together = 64
	topo.Parallel((r.Switches+together-1)/together, func(group int) {
		for sw := group * together; sw < min((group+1)*together, r.Switches); sw++ {
			row := r.tables.Edit(topo.NodeID(sw))
			for _, lid := range lids {
				row[lid] = columns[lid][sw]
			}
		}
	})
}

// Work is dealt to lanes by its size alone, never by the number of processors,
// so that the routes are the same on every machine.
const (
	maxLanes    = 8
	lidsPerLane = 128 // at least, so that each lane sees nearly all the load
	laneBatch   = 4
)

// sweep opens, changes and saves each of some LIDs. On a large fabric several
// routers work side by side, and share their loads after every few LIDs.
func (r *router) sweep(lids []int, change func(*router)) {
	apply := func(lane *router, lids []int) {
		for _, lid := range lids {
			lane.open(lid)
			change(lane)
			lane.save()
		}
	}
	count := min(len(r.dests)/lidsPerLane, maxLanes) &^ 1
	if count == 0 {
		apply(r, lids)
		return
	}
	for sw := range topo.NodeID(r.Switches) {
		r.tables.Edit(sw) // so that lanes only write bytes
	}
	lanes := make([]*router, count)
	for i := range lanes {
		lanes[i] = newRouter(r.routing)
		lanes[i].load, lanes[i].bend = slices.Clone(r.load), r.bend
	}
	for batch := range slices.Chunk(lids, count*laneBatch) {
		topo.Parallel(count, func(i int) {
			copy(lanes[i].load, r.load)
			apply(lanes[i], batch[len(batch)*i/count:len(batch)*(i+1)/count])
			for c, before := range r.load {
				lanes[i].load[c] -= before
			}
		})
		for _, lane := range lanes {
			for c, added := range lane.load {
				r.load[c] += added
			}
		}
	}
}

// levelWork limits level, in channels times LIDs.
const levelWork = 50_000_000

// level evens out the loads that uneven or missing links leave in layers.
func (r *router) level(lids []int) {
	bound, senders := r.leastBusiest(), r.senders()
	work := max(len(lids), 1) * max(r.channels, 1)
	for range min(max(levelWork/work, 2), 8) {
		busiest := r.busiest()
		if busiest <= 1.02*bound {
			return
		}
		r.setFull(busiest * 0.95)
		limit := busiest * 0.85
		for _, lid := range lids {
			if r.dests[lid].weight > 0 {
				r.open(lid)
				r.measure(senders)
				r.polish(limit)
				r.save()
			}
		}
	}
}
