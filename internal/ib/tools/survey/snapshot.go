package survey

import (
	"io"

	"github.com/weft/weft/internal/ib/topo"
)

const (
	snapshotFormat  = "weft-fabric"
	snapshotVersion = 1
)

// snapshot is a whole network as JSON. Users store it, so fields may be added,
// and never changed. docs/fabric.md describes them.
type snapshot struct {
	Format  string         `json:"format"`
	Version int            `json:"version"`
	Shape   string         `json:"shape"`
	Engine  string         `json:"engine,omitzero"`
	Nodes   []snapshotNode `json:"nodes"`
	Links   []snapshotLink `json:"links"`
	Lanes   *snapshotLanes `json:"lanes,omitzero"`
}

type snapshotNode struct {
	GUID       guid              `json:"guid"`
	Name       string            `json:"name"`
	Kind       string            `json:"kind"`
	Ports      uint8             `json:"ports"`
	SystemGUID guid              `json:"system_guid"`
	Vendor     uint32            `json:"vendor"`
	Device     uint16            `json:"device"`
	Level      *int32            `json:"level,omitzero"`
	Addresses  []snapshotAddress `json:"addresses"`

	Table []byte `json:"table,omitzero"` // the port for each LID
	Trees []int  `json:"trees,omitzero"` // the port towards each tree's root, or 0
	// Levels is by switch, in the order of GUIDs. Maps indexes snapshotLanes.Maps,
	// by output port and then input port.
	Levels []byte `json:"service_levels,omitzero"`
	Maps   []byte `json:"lane_maps,omitzero"`
}

type snapshotAddress struct {
	Port uint8    `json:"port"`
	GUID guid     `json:"port_guid"`
	LID  topo.LID `json:"lid"`
	LMC  uint8    `json:"lmc"`
}

type snapshotEnd struct {
	GUID guid  `json:"guid"`
	Port uint8 `json:"port"`
}

type snapshotLink struct {
	From    snapshotEnd `json:"from"`
	To      snapshotEnd `json:"to"`
	Rate    string      `json:"rate,omitzero"`
	Drained bool        `json:"drained,omitzero"`
}

type snapshotLanes struct {
	Base uint8          `json:"base"`
	Free uint8          `json:"free"`
	Maps []topo.LaneMap `json:"maps"`
}

func kindNames() []string {
	return []string{topo.Adapter: "adapter", topo.Switch: "switch", topo.Router: "router"}
}

// WriteSnapshot writes the network as JSON that ReadSnapshot takes back. It holds
// routes unless Origin and Engine are both empty.
func (n *Network) WriteSnapshot(w io.Writer) error {
	f := n.Fabric
	s := snapshot{Format: snapshotFormat, Version: snapshotVersion, Shape: n.Shape, Engine: n.Engine, Links: []snapshotLink{}}
	for _, node := range f.Nodes {
		s.Nodes = append(s.Nodes, snapshotNode{
			GUID: guid(node.GUID), Name: node.Desc, Kind: kindNames()[node.Kind], Ports: node.NumPorts,
			SystemGUID: guid(node.SystemGUID), Vendor: node.Vendor, Device: node.Device, Addresses: []snapshotAddress{},
		})
	}
	for p := range f.EndPorts() {
		lid, lmc := n.LIDs.Of(p)
		node := &s.Nodes[f.Ports[p].Node]
		node.Addresses = append(node.Addresses, snapshotAddress{f.Ports[p].Num, guid(f.Ports[p].GUID), lid, lmc})
	}
	end := func(p topo.PortID) snapshotEnd { return snapshotEnd{s.Nodes[f.Ports[p].Node].GUID, f.Ports[p].Num} }
	serving := n.InService()
	for p := range Cables(f) {
		link := snapshotLink{From: end(p), To: end(f.Ports[p].Peer), Drained: serving.Ports[p].Peer == topo.NoPort}
		if rate := f.Ports[p].Rate; rate.Width != 0 {
			link.Rate = rate.String()
		}
		s.Links = append(s.Links, link)
	}
	for sw := range n.Level {
		s.Nodes[sw].Level = &n.Level[sw]
	}
	if n.Routed() {
		if err := s.addRoutes(n); err != nil {
			return err
		}
	}
	return WriteJSON(w, s, "")
}

// Routed reports whether the network is known to have routes.
func (n *Network) Routed() bool { return n.Origin != "" || n.Engine != "" }
