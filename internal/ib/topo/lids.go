package topo

import "fmt"

// LID is a unicast address. Zero means none.
type LID uint16

// MaxLID is the highest unicast LID.
const MaxLID LID = 0xBFFF

// MaxLMC is the highest LID mask control.
const MaxLMC = 7

// LIDs maps the end ports of one Fabric to their addresses and back. A port
// with LID mask control (LMC) m owns 2^m LIDs in a row. Ports without a LID get
// no routes.
type LIDs struct {
	base  []LID
	lmc   []uint8
	owner []PortID
}

// NewLIDs returns an empty assignment for the ports of f.
func NewLIDs(f *Fabric) *LIDs {
	return &LIDs{base: make([]LID, len(f.Ports)), lmc: make([]uint8, len(f.Ports)), owner: []PortID{NoPort}}
}

// SequentialLIDs numbers the end ports of f in order. Switches get one LID each.
func SequentialLIDs(f *Fabric, lmc uint8) (*LIDs, error) {
	lids := NewLIDs(f)
	for p := range f.EndPorts() {
		m := min(lmc, MaxLMC+1)
		if f.IsSwitch(f.Ports[p].Node) {
			m = 0
		}
		if err := lids.Assign(p, (lids.Top()>>m+1)<<m, m); err != nil {
			return nil, fmt.Errorf("%s: %w", f.PortName(p), err)
		}
	}
	return lids, nil
}

// Assign gives port p the 2^lmc LIDs from base. It changes nothing if it fails.
func (l *LIDs) Assign(p PortID, base LID, lmc uint8) error {
	if lmc > MaxLMC {
		return fmt.Errorf("LMC %d is above the limit of %d", lmc, MaxLMC)
	}
	end := int(base) + 1<<lmc
	switch {
	case base == 0 || end-1 > int(MaxLID):
		return fmt.Errorf("LID %d is outside the unicast range of 1 to %d", base, MaxLID)
	case base%(1<<lmc) != 0:
		return fmt.Errorf("LID %d is not a multiple of %d, as LMC %d requires", base, 1<<lmc, lmc)
	case l.base[p] != 0:
		return fmt.Errorf("the port has LID %d already", l.base[p])
	}
	for lid := base; int(lid) < end; lid++ {
		if l.Owner(lid) != NoPort {
			return fmt.Errorf("LID %d is in use", lid)
		}
	}
	for len(l.owner) < end {
		l.owner = append(l.owner, NoPort)
	}
	for lid := int(base); lid < end; lid++ {
		l.owner[lid] = p
	}
	l.base[p], l.lmc[p] = base, lmc
	return nil
}

// Of returns the first LID of port p, or 0, and its LMC.
func (l *LIDs) Of(p PortID) (base LID, lmc uint8) { return l.base[p], l.lmc[p] }

// Owner returns the port that answers to lid, or NoPort.
func (l *LIDs) Owner(lid LID) PortID {
	if int(lid) >= len(l.owner) {
		return NoPort
	}
	return l.owner[lid]
}

// Top returns the highest LID in use, or 0.
func (l *LIDs) Top() LID { return LID(len(l.owner) - 1) }
