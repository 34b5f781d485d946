package api

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"

	"github.com/weft/weft/internal/ib/mad"
	"github.com/weft/weft/internal/ib/manager/perf"
	"github.com/weft/weft/internal/ib/names"
	"github.com/weft/weft/internal/ib/plan/partition"
	"github.com/weft/weft/internal/ib/topo"
)

var (
	roles = map[mad.SMState]string{
		mad.SMNotActive: "inactive", mad.SMDiscovering: "discovering", mad.SMStandby: "standby", mad.SMMaster: "master",
	}
	kinds = map[topo.Kind]string{topo.Switch: "switch", topo.Adapter: "adapter", topo.Router: "router"}
)

func (s *State) port(f *topo.Fabric, id topo.PortID) Port {
	node := &f.Nodes[f.Ports[id].Node]
	return Port{cmp.Or(s.Names[node.GUID], node.Desc), GUID(node.GUID), f.Ports[id].Num}
}

func (s *State) link(f *topo.Fabric, id topo.PortID) Link {
	link := Link{From: s.port(f, id)}
	if peer := f.Ports[id].Peer; peer != topo.NoPort {
		link.To, link.Rate = new(s.port(f, peer)), f.Ports[id].Rate.String()
	}
	return link
}

// linkAt names a port that the fabric may no longer have.
func (s *State) linkAt(end topo.End) Link {
	if s.Snapshot != nil {
		if id := s.Snapshot.Find(end); id != topo.NoPort {
			return s.link(s.Snapshot.Fabric, id)
		}
	}
	return Link{From: Port{s.Names[end.Node], GUID(end.Node), end.Port}}
}

// find takes a name from the map, a node's own description, a GUID or a LID.
func (s *State) find(f *topo.Fabric, text string) (names.Place, error) {
	place, err := names.Find(s.Names.Apply(f), text)
	if errors.Is(err, names.ErrUnknown) {
		place, err = names.Find(f, text)
	}
	if lid, notLID := strconv.ParseUint(strings.TrimSpace(text), 10, 16); notLID == nil && s.Snapshot != nil && s.Snapshot.Fabric == f {
		if owner := s.Snapshot.LIDs.Owner(topo.LID(lid)); owner != topo.NoPort {
			return names.Place{Node: f.Ports[owner].Node, Port: owner}, nil
		}
	}
	switch {
	case errors.Is(err, names.ErrUnknown):
		return place, &Error{http.StatusNotFound, err.Error()}
	case err != nil:
		return place, &Error{http.StatusBadRequest, err.Error()}
	}
	return place, nil
}

func (s *State) status() Status {
	status := Status{
		Version: s.Version, Started: s.Started, Role: roles[s.Role], GUID: GUID(s.GUID), Leader: GUID(s.Leader),
		Trouble: s.Trouble, Drained: s.drains(), Alarms: s.alarms(), Counts: map[string]uint64{},
	}
	for _, count := range s.Counts {
		status.Counts[count.Name] = count.Value
	}
	if s.Snapshot != nil {
		status.Subnet = s.subnet()
	}
	return status
}

func (s *State) subnet() *Subnet {
	snapshot, f := s.Snapshot, s.Snapshot.Fabric
	sum := &Subnet{
		Port: s.port(f, snapshot.Self), Switches: f.Switches, TopLID: uint16(snapshot.LIDs.Top()),
		Shape: snapshot.Plan.Shape, Engine: snapshot.Plan.Engine, Managers: []Manager{}, Problems: append([]string{}, snapshot.Problems...),
	}
	for _, node := range f.Nodes[f.Switches:] {
		if node.Kind == topo.Router {
			sum.Routers++
		} else {
			sum.Adapters++
		}
	}
	for id, port := range f.Ports {
		if port.Peer > topo.PortID(id) {
			sum.Links++
		}
	}
	for _, m := range snapshot.Managers {
		if m.Port != snapshot.Self {
			sum.Managers = append(sum.Managers, Manager{s.port(f, m.Port), cmp.Or(roles[m.State], "unknown"), m.Priority, m.Unknown})
		}
	}
	return sum
}

func (s *State) alarms() []Alarm {
	alarms := []Alarm{}
	if s.Counters == nil {
		return alarms
	}
	port := func(side perf.Side) Port { return Port{side.Name(s.Names), GUID(side.Node), side.Port} }
	for _, a := range s.Counters.Alarms {
		alarms = append(alarms, Alarm{
			Port: port(a.At), Peer: port(a.Peer), Counter: a.Counter.String(), Rise: a.Rise, Threshold: a.Threshold,
			Since: s.Started.Add(a.Since), BadCable: a.BlamesCable(), Text: a.Text(s.Names),
		})
	}
	return alarms
}

func (s *State) fabric() Fabric {
	f := s.Snapshot.Fabric
	out := Fabric{Nodes: make([]Node, len(f.Nodes)), Links: []Link{}}
	for id, node := range f.Nodes {
		out.Nodes[id] = Node{GUID(node.GUID), cmp.Or(s.Names[node.GUID], node.Desc), node.Desc, kinds[node.Kind], node.NumPorts, []Address{}}
	}
	for id := range f.EndPorts() {
		port := f.Ports[id]
		lid, lmc := s.Snapshot.LIDs.Of(id)
		out.Nodes[port.Node].Addresses = append(out.Nodes[port.Node].Addresses, Address{port.Num, GUID(port.GUID), uint16(lid), lmc})
	}
	for id, port := range f.Ports {
		if port.Peer > topo.PortID(id) {
			out.Links = append(out.Links, s.link(f, topo.PortID(id)))
		}
	}
	return out
}

// counters lists all counters of the ports that where names or, if it is empty,
// the errors of all ports that have any.
func (s *State) counters(where string) (Counters, error) {
	report := s.Counters
	if report == nil {
		return Counters{}, &Error{http.StatusServiceUnavailable, "no counters have been read yet"}
	}
	f := report.Fabric
	out := Counters{Read: s.Started.Add(report.Ended), Ports: []PortCounters{}, Alarms: s.alarms(), Unread: []Port{}}
	first, end := topo.PortID(0), topo.PortID(len(f.Ports))
	if where != "" {
		place, err := s.find(f, where)
		if err != nil {
			return out, err
		}
		if first, end = place.Port, place.Port+1; first == topo.NoPort || f.Ports[first].Num == 0 {
			first = f.Port(place.Node, 0)
			end = first + topo.PortID(len(f.PortsOf(place.Node)))
		}
	}
	for id := first; id < end; id++ {
		values := map[string]uint64{}
		for c := range mad.NumCounters {
			if p := &report.Ports[id]; p.Has.Has(c) && (where != "" || isError(c) && p.Total(c) > 0) {
				values[c.String()] = p.Total(c)
			}
		}
		if len(values) > 0 {
			out.Ports = append(out.Ports, PortCounters{s.link(f, id), values})
		}
	}
	for _, id := range report.Unread {
		out.Unread = append(out.Unread, s.port(f, id))
	}
	return out, nil
}

func isError(c mad.Counter) bool { return c < mad.XmitWait }

func (s *State) partitions() []Partition {
	var full, limited [partition.FullBit]int
	if s.Snapshot != nil {
		for id := range s.Snapshot.Fabric.EndPorts() {
			for _, key := range s.Snapshot.Keys[id] {
				if key&partition.FullBit != 0 {
					full[key&^partition.FullBit]++
				} else if !slices.Contains(s.Snapshot.Keys[id], key|partition.FullBit) {
					limited[key]++
				}
			}
		}
	}
	out := []Partition{}
	for _, p := range s.Partitions.Partitions {
		out = append(out, Partition{p.Name, fmt.Sprintf("%#04x", p.Key), p.Definition, full[p.Key], limited[p.Key]})
	}
	return out
}
