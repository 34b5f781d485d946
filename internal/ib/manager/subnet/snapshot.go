// Package subnet holds what the manager wants a fabric to be (addresses, port
// settings and routes) and the snapshot of what it has made of it.
package subnet

import (
	"github.com/weft/weft/internal/ib/mad"
	"github.com/weft/weft/internal/ib/plan/mcast"
	"github.com/weft/weft/internal/ib/plan/partition"
	"github.com/weft/weft/internal/ib/plan/qos"
	"github.com/weft/weft/internal/ib/plan/route"
	"github.com/weft/weft/internal/ib/topo"
)

// Snapshot is a subnet as a finished sweep left it. Nothing changes it, so any
// goroutine may read it. It holds no M_Key and no SM_Key.
//
// Snapshots share their Fabric until the manager freezes a new one, so what was
// derived from one holds for as long as that pointer is the same.
type Snapshot struct {
	Fabric *topo.Fabric
	LIDs   *topo.LIDs
	Plan   *route.Plan // verified, and confirmed by every switch
	Self   topo.PortID // the manager's port

	Nodes    []mad.NodeInfo   // by topo.NodeID
	Switches []mad.SwitchInfo // by topo.NodeID
	Ports    []mad.PortInfo   // by topo.PortID

	// Keys holds the P_Key table of each port in use, by topo.PortID. That of a switch
	// port which polices no host is nil until it has been read, which can take a sweep.
	Keys       [][]uint16
	Partitions *partition.Policy
	Routers    []PrefixRoute

	Multicast *mcast.Tables // what the switches were sent; nil is empty
	QoS       *qos.Settings // nil if it is off

	// Lanes holds the tables that were written to each port, by topo.PortID. It,
	// or an entry, is nil where none were.
	Lanes []*PortLanes

	// Managers lists the subnet managers that answer, this one first.
	Managers []Manager

	// Drained lists both ends of each link that is up but carries no route. Fabric
	// has those links; the one that Plan was made for lacks them.
	Drained []topo.PortID

	// Problems names each part of the fabric that was left out, and why.
	Problems []string
}

// PortLanes is the lane maps and the arbitration of one output port.
type PortLanes struct {
	// Maps holds an SLtoVLMappingTable for each input port of a switch, by its
	// number. An adapter or router has one.
	Maps [][8]byte
	// Arbitration holds the four blocks of the VLArbitrationTable: two of low
	// priority, then two of high. One that was not written is nil.
	Arbitration [4]*mad.Data
}

// Key is the same for equal tables.
func (l *PortLanes) Key() string {
	var key []byte
	for _, block := range l.Arbitration {
		if key = append(key, 0); block != nil {
			key[len(key)-1] = 1
			key = append(key, block[:]...)
		}
	}
	for i := range l.Maps {
		key = append(key, l.Maps[i][:]...)
	}
	return string(key)
}

// Manager is a subnet manager on the fabric.
type Manager struct {
	Port       topo.PortID
	mad.SMInfo      // without its key
	Unknown    bool // it does not have this subnet's SM_Key
}

// Find returns the port that an end names, or topo.NoPort.
func (s *Snapshot) Find(end topo.End) topo.PortID {
	if node := s.Fabric.Find(end.Node); node != topo.NoNode {
		return s.Fabric.Port(node, end.Port)
	}
	return topo.NoPort
}
