// Package subnet holds what the manager wants a fabric to be (addresses, port
// settings and routes) and the snapshot of what it has made of it.
package subnet

import (
	"github.com/weft/weft/internal/ib/mad"
	"github.com/weft/weft/internal/ib/route"
	"github.com/weft/weft/internal/ib/topo"
)

// Snapshot is a subnet as a finished sweep left it. Nothing changes it, so any
// goroutine may read it.
type Snapshot struct {
	Fabric *topo.Fabric
	LIDs   *topo.LIDs
	Plan   *route.Plan // verified, and confirmed by every switch
	Self   topo.PortID // the manager's port

	Nodes []mad.NodeInfo // by topo.NodeID
	Ports []mad.PortInfo // by topo.PortID

	// Problems names each part of the fabric that was left out, and why.
	Problems []string
}
