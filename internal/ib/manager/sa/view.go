package sa

import (
	"math/bits"
	"slices"

	"github.com/weft/weft/internal/ib/mad"
	"github.com/weft/weft/internal/ib/manager/subnet"
	"github.com/weft/weft/internal/ib/plan/partition"
	"github.com/weft/weft/internal/ib/topo"
)

// view is a snapshot with the indexes that queries need.
type view struct {
	*subnet.Snapshot
	prefix uint64
	life   uint8 // of a packet, as a path gives it

	groupLIDs   int // how many multicast LIDs every switch forwards
	partitionSL map[uint16]uint8

	ends        []topo.PortID // the end ports that have a LID
	routerPorts []topo.PortID
	byGUID      map[uint64]topo.PortID
	keys        []keyring // by port: the keys that decide who sees it
	hops        []hop     // by port
}

// hop is what a path needs to know of leaving by a port.
type hop struct {
	next      topo.NodeID // NoNode without a link
	first     topo.PortID // port 0 of that node
	in, ports uint8       // where the link enters that node, and its last port
	mtu, rate uint8       // the rate is a rank in rates
}

func newView(snapshot *subnet.Snapshot) *view {
	f, own := snapshot.Fabric, &snapshot.Ports[snapshot.Self]
	v := &view{
		Snapshot: snapshot, prefix: own.Prefix(), life: uint8(own.Get(mad.PortSubnetTimeout)),
		byGUID: make(map[uint64]topo.PortID, len(f.Nodes)), keys: make([]keyring, len(f.Ports)), hops: make([]hop, len(f.Ports)),
	}
	v.groupLIDs, v.partitionSL = mad.MaxMulticastLID-mad.MinMulticastLID+1, map[uint16]uint8{}
	for i := range v.Switches {
		if room := int(v.Switches[i].Get(mad.SwitchMFTCap)); room > 0 {
			v.groupLIDs = min(v.groupLIDs, room)
		}
	}
	for _, p := range v.Partitions.Partitions {
		v.partitionSL[p.Key] = p.SL
	}
	var last keyring
	var lastTable []uint16
	for p := range f.EndPorts() {
		if v.lid(p) == 0 {
			continue
		}
		if table := v.Keys[p]; last == nil || !slices.Equal(table, lastTable) {
			last, lastTable = newKeyring(table), table
		}
		if f.Nodes[f.Ports[p].Node].Kind == topo.Router {
			v.routerPorts = append(v.routerPorts, p)
		}
		v.ends, v.byGUID[f.Ports[p].GUID], v.keys[p] = append(v.ends, p), p, last
	}
	for p := range topo.PortID(len(f.Ports)) {
		v.hops[p] = v.newHop(p)
		// A switch port is seen with the host behind it, or else with its switch.
		if port := &f.Ports[p]; f.IsSwitch(port.Node) && port.Num != 0 {
			if v.keys[p] = v.keys[v.end(p)]; port.Peer != topo.NoPort && !f.IsSwitch(f.PeerNode(p)) {
				v.keys[p] = v.keys[port.Peer]
			}
		}
	}
	return v
}

func (v *view) newHop(p topo.PortID) hop {
	f, info := v.Fabric, &v.Ports[p]
	h := hop{next: f.PeerNode(p), mtu: uint8(info.Get(mad.PortMTUCap))}
	if h.next != topo.NoNode {
		h.first, h.in, h.ports = f.Port(h.next, 0), f.Ports[f.Ports[p].Peer].Num, f.Nodes[h.next].NumPorts
		h.mtu = min(h.mtu, uint8(info.Get(mad.PortNeighborMTU)))
	} else if f.Ports[p].Num != 0 {
		return h
	}
	h.mtu, h.rate = mtus.rank[max(min(h.mtu, 5), 1)], rates.rank[info.PathRate(&v.Ports[v.end(p)])]
	return h
}

// describes reports whether a snapshot differs only in what is not indexed.
func (v *view) describes(s *subnet.Snapshot) bool {
	return s.Fabric == v.Fabric && s.LIDs == v.LIDs && s.Partitions == v.Partitions && s.Plan == v.Plan &&
		&s.Ports[0] == &v.Ports[0] && &s.Keys[0] == &v.Keys[0]
}

// end returns the end port that speaks for p: on a switch, its port 0.
func (v *view) end(p topo.PortID) topo.PortID {
	if port := &v.Fabric.Ports[p]; v.Fabric.IsSwitch(port.Node) {
		return p - topo.PortID(port.Num)
	}
	return p
}

// endsOf returns the end ports of a node, which may be NoNode.
func (v *view) endsOf(node topo.NodeID) []topo.PortID {
	first, _ := slices.BinarySearchFunc(v.ends, node, func(p topo.PortID, n topo.NodeID) int { return int(v.Fabric.Ports[p].Node - n) })
	last := first
	for last < len(v.ends) && v.Fabric.Ports[v.ends[last]].Node == node {
		last++
	}
	return v.ends[first:last]
}

// lid returns the first LID of an end port.
func (v *view) lid(p topo.PortID) uint16 {
	base, _ := v.LIDs.Of(p)
	return uint16(base)
}

// find returns the end port with its own GUID, or NoPort.
func (v *view) find(guid uint64) topo.PortID {
	if p, found := v.byGUID[guid]; found {
		return p
	}
	return topo.NoPort
}

// defaultKeyIndex returns where the manager's port has the key that reaches every port.
func (v *view) defaultKeyIndex() uint16 {
	return uint16(max(slices.Index(v.Keys[v.Self], partition.DefaultKey|partition.FullBit), 0))
}

// isLocal reports whether a GID is that of a port in this subnet.
func (v *view) isLocal(gid mad.GID) bool {
	return gid.Prefix() == v.prefix || gid.Prefix() == mad.DefaultPrefix
}

// keyring is the P_Keys of a port, one for each partition, and the full one where
// it has both. They are in the order in which OpenSM picks the key of a path.
type keyring []uint16

func base(key uint16) uint16 { return key &^ partition.FullBit }

func place(key uint16) int { return int(bits.ReverseBytes16(base(key))) }

// newKeyring takes a port whose table is unknown for a full member of the
// default partition, as a port is when it starts.
func newKeyring(table []uint16) keyring {
	if table == nil {
		return keyring{partition.DefaultKey | partition.FullBit}
	}
	k := slices.DeleteFunc(slices.Clone(table), func(key uint16) bool { return base(key) == 0 })
	slices.SortFunc(k, func(a, b uint16) int { return (place(a)-place(b))<<16 + int(b) - int(a) })
	return slices.Clone(slices.CompactFunc(k, func(a, b uint16) bool { return base(a) == base(b) }))
}

// entry returns the port's key for the partition of key, or 0.
func (k keyring) entry(key uint16) uint16 {
	if i, found := slices.BinarySearchFunc(k, place(key), func(own uint16, at int) int { return place(own) - at }); found {
		return k[i]
	}
	return 0
}

func (k keyring) holds(key uint16) bool { return k.entry(key) != 0 }

// meet reports whether two keys let their holders talk.
func meet(a, b uint16) bool {
	return base(a) != 0 && base(a) == base(b) && (a|b)&partition.FullBit != 0
}

// shares reports whether two ports can talk in some partition.
func (k keyring) shares(other keyring) bool {
	for _, key := range k {
		if meet(key, other.entry(key)) {
			return true
		}
	}
	return false
}
