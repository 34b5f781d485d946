package route

import (
	"encoding/binary"

	"github.com/weft/weft/internal/ib/topo"
)

// findHoles returns, by LID, the switches that need a route and have none.
func (r *router) findHoles() [][]topo.NodeID {
	const ones, highs = 0x0101010101010101, 0x8080808080808080
	owned := make([]uint64, len(r.dests)/8) // a byte for each LID
	for _, lid := range r.ownedLIDs() {
		owned[lid/8] |= 0xFF << (lid % 8 * 8)
	}
	bySwitch := make([][]topo.LID, r.Switches)
	topo.Parallel(r.Switches, func(sw int) {
		row := r.tables.Row(topo.NodeID(sw))
		if r.whole != nil && &row[0] == &r.whole.Row(topo.NodeID(sw))[0] {
			return
		}
		for i, mask := range owned {
			entries := row[8*i : 8*i+8]
			if word := binary.LittleEndian.Uint64(entries) & mask; (^word-ones)&word&highs == 0 {
				continue // no byte is NoRoute
			}
			for k, entry := range entries {
				if d := r.dests[8*i+k]; entry == topo.NoRoute && d != nowhere && r.island[d.last] == r.island[sw] {
					bySwitch[sw] = append(bySwitch[sw], topo.LID(8*i+k))
				}
			}
		}
	})
	byLID := make([][]topo.NodeID, len(r.dests))
	for sw, lids := range bySwitch {
		for _, lid := range lids {
			byLID[lid] = append(byLID[lid], topo.NodeID(sw))
		}
	}
	return byLID
}

// fillHoles adds the missing routes, spread over the least loaded channels. The
// order must be complete, and y is what made it or nil.
func (r *router) fillHoles(y *layers) {
	r.setFull(max(r.leastBusiest(), min(r.busiest(), 3*r.typical())))
	var unrouted []int
	for lid, holes := range r.findHoles() {
		if holes == nil {
			continue
		}
		r.open(lid)
		if y != nil && r.next(r.dest.last) == hole {
			unrouted = append(unrouted, lid)
			continue
		}
		r.grow(holes)
		for range 2 {
			for _, sw := range holes {
				r.spread(sw)
			}
		}
		r.save()
	}
	if unrouted != nil {
		r.routeLayered(y, unrouted)
	}
}
