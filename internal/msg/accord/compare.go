package accord

import (
	"slices"
)

// Difference is a call on which two ranks disagree.
type Difference struct {
	Place
	subject subject
	sides   [2]side
}

// side is one rank's part in a Difference. Its entry is nil if it has none.
type side struct {
	*Account
	*entry
}

func differenceAt(p Place, s subject, a, b *Account) *Difference {
	return &Difference{p, s, [2]side{{a, a.at(p)}, {b, b.at(p)}}}
}

// At compares one call, and returns nil unless both remember it and it differs.
func At(p Place, a, b *Account) *Difference {
	if x, y := a.at(p), b.at(p); x != nil && y != nil && x.differ(&y.Terms) != nothing {
		return differenceAt(p, x.differ(&y.Terms), a, b)
	}
	return nil
}

// First returns the first call that both have made and that differs, or nil.
func First(a, b *Account) *Difference {
	for lane := range lanes {
		if d := firstIn(lane, a, b); d != nil {
			return d
		}
	}
	return nil
}

func firstIn(lane Lane, a, b *Account) *Difference {
	var starts []uint64
	for _, e := range slices.Concat(a.entries[lane], b.entries[lane]) {
		if p := (Place{e.From, lane}); a.at(p) != nil && b.at(p) != nil {
			starts = append(starts, e.From)
		}
	}
	slices.Sort(starts)
	for _, number := range starts {
		if d := At(Place{number, lane}, a, b); d != nil {
			return d
		}
	}
	// The digests of an intercommunicator's ranks differ by right.
	if len(starts) > 0 && a.Second == 0 {
		if p := (Place{starts[0], lane}); a.at(p).Digest != b.at(p).Digest {
			return differenceAt(p, thePast, a, b)
		}
	}
	return nil
}

// Missing returns the first call of a's that b has ended without, or nil.
func Missing(a, b *Account) *Difference {
	for lane := range lanes {
		if d := missing(Place{a.Counts[lane], lane}, a, b); d != nil {
			return d
		}
	}
	return nil
}

func missing(p Place, a, b *Account) *Difference {
	if b.End == Open || b.Counts[p.Lane] >= p.Number {
		return nil
	}
	return differenceAt(Place{b.Counts[p.Lane] + 1, p.Lane}, theCount, a, b)
}

// Against returns why a call of mine cannot go on with a peer, or nil.
func Against(p Place, mine, theirs *Account) (d *Difference) {
	if !mine.Told && !theirs.Told {
		d = First(mine, theirs)
	}
	if d == nil || d.subject == thePast && At(p, mine, theirs) != nil {
		d = At(p, mine, theirs)
	}
	if d == nil {
		d = missing(p, mine, theirs)
	}
	return d
}

// Last returns what two ranks that may have ended have not been told of, or nil.
func Last(a, b *Account) (d *Difference) {
	if a.Told || b.Told || a.Excused || b.Excused {
		return nil
	}
	if d = First(a, b); d == nil {
		d = Missing(a, b)
	}
	if d == nil {
		d = Missing(b, a)
	}
	return d
}

// ByStamp is At for a call that the peer has forgotten, from what one of its messages
// shows. The size of the peer's block is negative if it is not known.
func ByStamp(p Place, mine, theirs *Account, stamp int32, size int64) *Difference {
	own := mine.at(p)
	if own == nil || theirs.at(p) != nil {
		return nil
	}
	other := &entry{Terms: own.Terms}
	other.Kind, other.Op = Kind(stamp>>opBits&(1<<kindBits-1))-1, uint8(stamp&(1<<opBits-1))
	if size >= 0 && own.Size != 0 {
		other.Size = size
	}
	if s := own.differ(&other.Terms); s != nothing {
		return &Difference{p, s, [2]side{{mine, own}, {theirs, other}}}
	}
	return nil
}

// Larger is the larger size if the ranks differ in that, and otherwise 0.
func (d *Difference) Larger() int64 {
	if d.subject != theSize || d.sides[0].Kind >= Dup {
		return 0
	}
	return max(d.sides[0].Size, d.sides[1].Size)
}

// SizeAt is the size that the rank gave in a call, or 0.
func (a *Account) SizeAt(p Place) int64 {
	if e := a.at(p); e != nil {
		return e.Size
	}
	return 0
}
