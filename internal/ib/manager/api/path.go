package api

import (
	"fmt"
	"net/http"
	"slices"
	"strconv"

	"github.com/weft/weft/internal/ib/mad"
	"github.com/weft/weft/internal/ib/plan/partition"
	"github.com/weft/weft/internal/ib/topo"
)

// endPoint returns the port that text names, and its LID: the first, unless text
// is the number of another.
func (s *State) endPoint(text string) (topo.PortID, topo.LID, error) {
	f, lids := s.Snapshot.Fabric, s.Snapshot.LIDs
	place, err := s.find(f, text)
	if err != nil {
		return topo.NoPort, 0, err
	}
	end := place.End(f)
	lid, _ := lids.Of(end)
	if number, err := strconv.ParseUint(text, 10, 16); err == nil && lids.Owner(topo.LID(number)) == end {
		lid = topo.LID(number)
	}
	if lid == 0 {
		return end, 0, &Error{http.StatusNotFound, fmt.Sprintf("%v has no link, and so no LID", s.port(f, end))}
	}
	return end, lid, nil
}

func (s *State) path(fromText, toText string, trusted bool) (Path, error) {
	from, fromLID, err := s.endPoint(fromText)
	if err != nil {
		return Path{}, err
	}
	to, toLID, err := s.endPoint(toText)
	if err != nil {
		return Path{}, err
	}
	f, plan := s.Snapshot.Fabric, s.Snapshot.Plan
	first, _ := f.Exit(from)
	last, _ := f.Exit(to)
	path := Path{
		From: s.port(f, from), To: s.port(f, to), FromLID: uint16(fromLID), ToLID: uint16(toLID),
		SL: plan.Lanes.SL(first, last, 0), MTU: mtuBytes(s.Snapshot.Ports[from].Get(mad.PortMTUCap)), Hops: []Link{},
	}
	for at := from; at != to; {
		out := at
		if node := f.Ports[at].Node; f.IsSwitch(node) {
			out = f.Port(node, plan.Tables.Get(node, toLID))
		}
		if out == to && f.Ports[to].Num == 0 {
			break
		}
		if out == topo.NoPort || f.Ports[out].Peer == topo.NoPort || out == at && len(path.Hops) > 0 || len(path.Hops) > f.Switches {
			return path, &Error{http.StatusConflict, fmt.Sprintf("the route from %v to %v ends at %v", path.From, path.To, s.port(f, at))}
		}
		if gbps := f.Ports[out].Rate.Gbps(); len(path.Hops) == 0 || gbps < path.Gbps {
			path.Gbps = gbps
		}
		path.MTU = min(path.MTU, mtuBytes(s.Snapshot.Ports[out].Get(mad.PortNeighborMTU)))
		path.Hops, at = append(path.Hops, s.link(f, out)), f.Ports[out].Peer
	}
	path.MTU = min(path.MTU, mtuBytes(s.Snapshot.Ports[to].Get(mad.PortMTUCap)))
	if trusted {
		path.Partitions = s.shared(s.Snapshot.Keys[from], s.Snapshot.Keys[to])
	}
	return path, nil
}

func mtuBytes(code uint32) int { return 128 << code }

// shared names the partitions that both tables have, at least one in full.
func (s *State) shared(a, b []uint16) []string {
	shared := []string{}
	for _, p := range s.Snapshot.Partitions.Partitions {
		fullA, fullB := slices.Contains(a, p.Key|partition.FullBit), slices.Contains(b, p.Key|partition.FullBit)
		if fullA && (fullB || slices.Contains(b, p.Key)) || fullB && slices.Contains(a, p.Key) {
			shared = append(shared, p.Name)
		}
	}
	return shared
}
