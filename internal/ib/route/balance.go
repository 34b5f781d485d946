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
// against the load of the others. The order must be complete.
func (r *router) balance() {
	rng := rand.New(rand.NewPCG(0, 0))
	lids := r.ownedLIDs()
	shuffle(rng, lids)
	passes := min(max(balanceWork/max(len(lids)*r.channels, 1), 1), 3)
	least := r.leastBusiest()
	// On the first pass the loads, and so what counts as full, grow as it goes.
	for part := range slices.Chunk(lids, len(lids)/16+1) {
		r.setFull(max(min(r.busiest()*1.1, r.typical()*3), least/16))
		r.sweep(part, (*router).reroute)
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
