package verify

import "github.com/weft/weft/internal/ib/topo"

// Loop looks only for a credit loop, in tables that may leave routes out.
func Loop(f *topo.Fabric, lids *topo.LIDs, routing topo.Routing) *Report {
	t := routing.Tables.For(f, lids.Top())
	var counts tally
	counts.moveTo(newNetwork(f, lids, t.Blocks()), t)
	r := &Report{fabric: f, lids: lids}
	r.Loop, r.LoopLanes = newTraffic(&counts, routing.Lanes.For(f), routing.Trees).loop()
	return r
}
