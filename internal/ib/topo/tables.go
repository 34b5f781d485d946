package topo

import (
	"bytes"
	"iter"
	"slices"
)

const (
	// NoRoute is the table entry that makes a switch drop a packet.
	NoRoute uint8 = 255
	// BlockSize is the number of entries that one management packet carries.
	BlockSize = 64
)

// Block is the unit in which a switch's table is read and written.
type Block = [BlockSize]uint8

var emptyBlock = Block(bytes.Repeat([]byte{NoRoute}, BlockSize))

// IsEmpty reports whether a block holds no route.
func IsEmpty(b *Block) bool { return *b == emptyBlock }

// Tables holds a linear forwarding table for each switch of a fabric: the
// output port for each LID. Entries past the end of a row are NoRoute.
//
// Rows are shared until they are written, so Clone and For cost little and a
// repaired routing takes memory only for the switches that changed. Several
// goroutines may read, or write different rows. Clone and For count as writes
// unless the tables came from one of them and were not written since.
type Tables struct {
	rows   []row
	blocks int
}

type row struct {
	guid    uint64
	ports   []uint8
	unknown []bool // by block; nil when all are known
	owned   bool   // no other Tables shares the slices
}

// NewTables returns tables for the switches of f, with no routes and with room
// for LIDs up to top.
func NewTables(f *Fabric, top LID) *Tables { return (*Tables)(nil).For(f, top) }

// For returns a copy whose rows follow the switches of f, matched by GUID, with
// room for LIDs up to top at least. Switches that t lacks get no routes, and t
// may be nil.
func (t *Tables) For(f *Fabric, top LID) *Tables {
	out := &Tables{rows: make([]row, f.Switches), blocks: int(top)/BlockSize + 1}
	var old []row
	if t != nil {
		t.share()
		old, out.blocks = t.rows, max(out.blocks, t.blocks)
	}
	empty := bytes.Repeat(emptyBlock[:], out.blocks)
	for sw := range out.rows {
		r := row{guid: f.Nodes[sw].GUID, ports: empty}
		for len(old) > 0 && old[0].guid < r.guid {
			old = old[1:]
		}
		if len(old) > 0 && old[0].guid == r.guid {
			r = old[0]
			if n := len(r.ports); n < len(empty) {
				r.ports = slices.Concat(r.ports, empty[n:])
			}
		}
		out.rows[sw] = r
	}
	return out
}

// Clone returns a copy that later writes to t do not reach.
func (t *Tables) Clone() *Tables {
	t.share()
	return &Tables{rows: slices.Clone(t.rows), blocks: t.blocks}
}

func (t *Tables) share() {
	for i := range t.rows {
		if t.rows[i].owned {
			t.rows[i].owned = false
		}
	}
}

// Switches returns the number of rows.
func (t *Tables) Switches() int { return len(t.rows) }

// Blocks returns the number of blocks in every row.
func (t *Tables) Blocks() int { return t.blocks }

// Row returns the table of a switch, indexed by LID, for reading only.
func (t *Tables) Row(sw NodeID) []uint8 { return t.rows[sw].ports }

// Edit returns the table of a switch for writing, until the next Clone or For.
func (t *Tables) Edit(sw NodeID) []uint8 {
	r := &t.rows[sw]
	if !r.owned {
		r.ports, r.unknown, r.owned = slices.Clone(r.ports), slices.Clone(r.unknown), true
	}
	return r.ports
}

// Get returns the port by which a switch sends lid.
func (t *Tables) Get(sw NodeID, lid LID) uint8 {
	if ports := t.rows[sw].ports; int(lid) < len(ports) {
		return ports[lid]
	}
	return NoRoute
}

// Set makes a switch send lid by the given port. The tables must have room for lid.
func (t *Tables) Set(sw NodeID, lid LID, port uint8) {
	if t.rows[sw].ports[lid] != port {
		t.Edit(sw)[lid] = port
	}
}

// Block returns one block of a switch's table, for reading only.
func (t *Tables) Block(sw NodeID, block int) *Block {
	if block >= t.blocks {
		return &emptyBlock
	}
	return (*Block)(t.rows[sw].ports[block*BlockSize:])
}

// SetBlock stores a block and marks it known. The tables must have room for it.
func (t *Tables) SetBlock(sw NodeID, block int, ports *Block) {
	if t.Known(sw, block) && *t.Block(sw, block) == *ports {
		return
	}
	*(*Block)(t.Edit(sw)[block*BlockSize:]) = *ports
	if r := &t.rows[sw]; block < len(r.unknown) {
		r.unknown[block] = false
	}
}

// Forget marks a block as unknown: the switch may hold anything there. It reads
// as NoRoute until SetBlock. The tables must have room for it.
func (t *Tables) Forget(sw NodeID, block int) {
	*(*Block)(t.Edit(sw)[block*BlockSize:]) = emptyBlock
	r := &t.rows[sw]
	r.unknown = append(r.unknown, make([]bool, t.blocks-len(r.unknown))...)
	r.unknown[block] = true
}

// Known reports whether the content of a block is known.
func (t *Tables) Known(sw NodeID, block int) bool {
	unknown := t.rows[sw].unknown
	return block >= len(unknown) || !unknown[block]
}

// Diff yields the blocks of a switch that differ between t and other, or that
// either does not know. Both must follow the same switches.
func (t *Tables) Diff(other *Tables, sw NodeID) iter.Seq[int] {
	return func(yield func(int) bool) {
		a, b := &t.rows[sw], &other.rows[sw]
		if a.unknown == nil && b.unknown == nil && bytes.Equal(a.ports, b.ports) {
			return
		}
		for block := range max(t.blocks, other.blocks) {
			same := *t.Block(sw, block) == *other.Block(sw, block) && t.Known(sw, block) && other.Known(sw, block)
			if !same && !yield(block) {
				return
			}
		}
	}
}
