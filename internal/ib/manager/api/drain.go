package api

import (
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"

	"github.com/weft/weft/internal/ib/manager/subnet"
	"github.com/weft/weft/internal/ib/names"
	"github.com/weft/weft/internal/ib/topo"
)

func (s *State) drainAt(end topo.End) Drain {
	return Drain{Link: s.linkAt(end), Pending: s.Snapshot == nil}
}

func (s *State) drains() []Drain {
	var needed []topo.PortID
	if s.Snapshot != nil {
		_, needed = subnet.Drain(s.Snapshot.Fabric, s.Drains)
	}
	drains := []Drain{}
	for _, end := range s.Drains {
		drain := s.drainAt(end)
		if !drain.Pending {
			p := s.Snapshot.Find(end)
			drain.InUse = p != topo.NoPort && subnet.StillCarries(s.Snapshot.Fabric, p, needed)
		}
		drains = append(drains, drain)
	}
	return drains
}

func endOf(f *topo.Fabric, place names.Place) topo.End {
	if place.Port == topo.NoPort {
		place.Port = place.End(f)
	}
	return topo.End{Node: f.Nodes[place.Node].GUID, Port: f.Ports[place.Port].Num}
}

// drainTarget returns the port that text names. A standby sees no fabric, and a
// master no switch that is off, so those are known by GUID or by the map's name.
// What a standby took that way keeps its name, though it proves to be no switch's port.
func (s *State) drainTarget(text string) (topo.End, error) {
	unseen, known := s.unseenTarget(text)
	var failure error = &Error{http.StatusNotFound, fmt.Sprintf(
		"%.80q: a manager that is not master knows a switch only by its GUID, or by the node-name map", text)}
	if s.Snapshot != nil && (!known || !slices.Contains(s.Drains, unseen)) {
		place, err := s.find(s.Snapshot.Fabric, text)
		if err == nil {
			return endOf(s.Snapshot.Fabric, place), nil
		}
		failure, known = err, known && classify(err).Status == http.StatusNotFound
	}
	if !known {
		return topo.End{}, failure
	}
	return unseen, nil
}

func (s *State) unseenTarget(text string) (topo.End, bool) {
	var candidates topo.Builder
	add := func(guid uint64) {
		_ = candidates.Add(topo.Node{GUID: guid, Desc: s.Names[guid], Kind: topo.Switch, NumPorts: topo.MaxPorts}) // once is enough
	}
	lower := strings.ToLower(strings.TrimSpace(text))
	if guid, err := strconv.ParseUint(lower[:strings.IndexAny(lower+"/", "/[")], 0, 64); err == nil {
		add(guid)
	}
	for guid, name := range s.Names {
		if first, _, _ := strings.Cut(name, " "); strings.Contains(lower, strings.ToLower(first)) {
			add(guid)
		}
	}
	f := candidates.Freeze()
	place, err := names.Find(f, text)
	if err != nil {
		return topo.End{}, false
	}
	return endOf(f, place), true
}
