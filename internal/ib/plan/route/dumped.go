package route

import (
	"fmt"
	"math/bits"

	"github.com/weft/weft/internal/ib/topo"
)

// Covers fails unless the dump is whole, and has a table for each switch of a
// fabric. The file engine needs neither, but a judge of the dumped routes does.
func (d *Dump) Covers(f *topo.Fabric) error {
	if d.cut != nil {
		return d.cut
	}
	missing, example := 0, topo.NoNode
	for sw := range topo.NodeID(f.Switches) {
		if d.rows[f.Nodes[sw].GUID] == nil {
			missing, example = missing+1, sw
		}
	}
	if missing == 0 {
		return nil
	}
	return fmt.Errorf("%s: the file ends with no table for %d of the %d switches, such as %s; is it cut off, or of another fabric?",
		d.end, missing, f.Switches, f.FullName(example))
}

// Tables returns the dump's entries for the LIDs of Addresses, and mends nothing.
func (d *Dump) Tables(f *topo.Fabric, lids *topo.LIDs) *topo.Tables {
	tables := topo.NewTables(f, lids.Top())
	for sw := range topo.NodeID(f.Switches) {
		table := tables.Edit(sw)
		for lid, port := range d.rows[f.Nodes[sw].GUID] {
			if lids.Owner(topo.LID(lid)) != topo.NoPort {
				table[lid] = port
			}
		}
	}
	return tables
}

// Addresses returns the LIDs that the fabric's ports had when the dump was made.
// The owner of a LID is the port that the dump names, or else the one to which
// its own switch delivers it. The known addresses fill in the rest.
func (d *Dump) Addresses(f *topo.Fabric, known *topo.LIDs) *topo.LIDs {
	byGUID, owner := map[uint64]topo.PortID{}, make([]topo.PortID, len(d.owners))
	for p := range f.EndPorts() {
		byGUID[f.Ports[p].GUID] = p
	}
	lids, named := topo.NewLIDs(f), map[uint64]bool{}
	for _, guid := range d.owners {
		named[guid] = true
	}
	for lid, guid := range d.owners {
		switch p, found := byGUID[guid]; {
		case guid == 0:
			owner[lid] = d.guessOwner(f, known, lid)
		case found:
			owner[lid] = p
		default: // an adapter that has been replaced, or that ibsim gave another port GUID
			if owner[lid] = d.guessOwner(f, lids, lid); owner[lid] != topo.NoPort && named[f.Ports[owner[lid]].GUID] {
				owner[lid] = topo.NoPort
			}
		}
	}
	for lid := 1; lid < len(owner); lid++ {
		run := 1
		for lid+run < len(owner) && owner[lid+run] == owner[lid] {
			run++
		}
		if owner[lid] != topo.NoPort {
			lmc := min(bits.Len(uint(run))-1, bits.TrailingZeros(uint(lid)), topo.MaxLMC)
			_ = lids.Assign(owner[lid], topo.LID(lid), uint8(lmc)) // a port keeps its first range
		}
		lid += run - 1
	}
	for p := range f.EndPorts() {
		if base, lmc := known.Of(p); base != 0 {
			_ = lids.Assign(p, base, lmc) // unless the port or the LID is taken
		}
	}
	return lids
}

func (d *Dump) guessOwner(f *topo.Fabric, known *topo.LIDs, lid int) topo.PortID {
	if p := known.Owner(topo.LID(lid)); p != topo.NoPort {
		return p
	}
	for sw := range topo.NodeID(f.Switches) {
		row := d.rows[f.Nodes[sw].GUID]
		if lid >= len(row) {
			continue
		}
		p := f.Port(sw, row[lid])
		if p != topo.NoPort && row[lid] != 0 {
			p = f.Ports[p].Peer
		}
		if p == topo.NoPort || row[lid] != 0 && f.IsSwitch(f.Ports[p].Node) {
			continue
		}
		// A stale entry must not take a port from its known LID. A listing gives no LMC, so a range may extend that.
		if base, _ := known.Of(p); base == 0 || lid > int(base) && lid-int(base) < 1<<min(bits.TrailingZeros(uint(base)), topo.MaxLMC) {
			return p
		}
	}
	return topo.NoPort
}
