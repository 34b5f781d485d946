package mcast

import (
	"iter"
	"maps"
	"slices"

	"github.com/weft/weft/internal/ib/mad"
	"github.com/weft/weft/internal/ib/topo"
)

// Positions returns how many masks a switch needs for each LID.
func Positions(numPorts uint8) int { return int(numPorts)/mad.MFTMaskPorts + 1 }

// entry is one mask of a tree.
type entry struct {
	place uint32 // switch<<4 | position
	mask  uint16
}

// tree holds the masks of one group that are not empty, in the order of their places.
type tree []entry

func place(sw topo.NodeID, position int) uint32 { return uint32(sw)<<4 | uint32(position) }

func (t tree) mask(at uint32) uint16 {
	if i, found := slices.BinarySearchFunc(t, at, func(e entry, at uint32) int { return int(e.place) - int(at) }); found {
		return t[i].mask
	}
	return 0
}

// Tables holds the multicast forwarding tables of one fabric. Nothing changes
// it, so any goroutine may read it. A nil *Tables forwards nothing.
type Tables struct {
	fabric   *topo.Fabric
	spanning []topo.Tree
	ports    map[uint64]topo.PortID // end ports by GUID
	trees    map[uint16]tree
	top      uint16
}

// New returns tables without groups. The groups will be spread over the given
// spanning trees.
func New(f *topo.Fabric, spanning []topo.Tree) *Tables {
	t := &Tables{fabric: f, spanning: spanning, ports: map[uint64]topo.PortID{}, trees: map[uint16]tree{}}
	for p := range f.EndPorts() {
		t.ports[f.Ports[p].GUID] = p
	}
	return t
}

// With returns the tables with some groups added, replaced or, if they have no
// members, removed. Members that are not in the fabric are passed over.
func (t *Tables) With(groups ...Group) *Tables {
	next := *t
	next.trees, next.top = maps.Clone(t.trees), 0
	p := newPruner(t)
	for _, g := range groups {
		if next.trees[g.MLID] = p.prune(g); next.trees[g.MLID] == nil {
			delete(next.trees, g.MLID)
		}
	}
	for mlid := range next.trees {
		next.top = max(next.top, mlid)
	}
	return &next
}

// Top returns the highest LID that any switch forwards, or 0.
func (t *Tables) Top() uint16 {
	if t == nil {
		return 0
	}
	return t.top
}

// Blocks returns the number of blocks up to the one that holds Top.
func (t *Tables) Blocks() int {
	if t.Top() == 0 {
		return 0
	}
	return int(t.top-mad.MinMulticastLID)/mad.MFTBlockSize + 1
}

// Block returns one block of a switch's table.
func (t *Tables) Block(sw topo.NodeID, block, position int) (b mad.MFTBlock) {
	for i := 0; i < mad.MFTBlockSize && block < t.Blocks(); i++ {
		b[i] = t.trees[uint16(mad.MinMulticastLID+block*mad.MFTBlockSize+i)].mask(place(sw, position))
	}
	return b
}

// Mask is the ports, of those at one position, by which a switch sends a LID on.
type Mask struct {
	Switch   topo.NodeID
	Position int
	Ports    uint16
}

// Masks yields the masks of a LID that are not empty, by switch and position.
func (t *Tables) Masks(mlid uint16) iter.Seq[Mask] {
	return func(yield func(Mask) bool) {
		if t == nil {
			return
		}
		for _, e := range t.trees[mlid] {
			if !yield(Mask{topo.NodeID(e.place >> 4), int(e.place & 0xF), e.mask}) {
				return
			}
		}
	}
}

// Ports returns the ports by which a switch sends a LID on.
func (t *Tables) Ports(sw topo.NodeID, mlid uint16) (ports []uint8) {
	if t == nil {
		return nil
	}
	for position := range Positions(t.fabric.Nodes[sw].NumPorts) {
		for num, mask := position*mad.MFTMaskPorts, t.trees[mlid].mask(place(sw, position)); mask != 0; num, mask = num+1, mask>>1 {
			if mask&1 != 0 {
				ports = append(ports, uint8(num))
			}
		}
	}
	return ports
}

// LIDs returns the LIDs that some switch forwards, in order.
func (t *Tables) LIDs() []uint16 {
	if t == nil {
		return nil
	}
	return slices.Sorted(maps.Keys(t.trees))
}
