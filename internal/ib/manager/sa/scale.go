package sa

import (
	"slices"

	"github.com/weft/weft/internal/ib/mad"
)

// scale orders the codes of a quantity. Ranks start at 1, and 0 is no value.
type scale struct {
	rank [64]uint8 // by code
	code []uint8   // by rank
}

func newScale(first, last uint8, size func(code uint8) int) *scale {
	s := &scale{code: []uint8{0}}
	for code := first; code <= last; code++ {
		s.code = append(s.code, code)
	}
	slices.SortFunc(s.code[1:], func(a, b uint8) int { return size(a) - size(b) })
	for rank, code := range s.code[1:] {
		s.rank[code] = uint8(rank + 1)
	}
	return s
}

func itself(code uint8) int { return int(code) }

var (
	mtus  = newScale(1, 5, itself)
	rates = newScale(2, uint8(len(mad.PathRates)-1), func(code uint8) int { return mad.PathRates[code] })
	lives = newScale(0, 63, itself)
)

// wish is the ranks that a request accepts for a quantity.
type wish struct{ least, most uint8 }

// wishOf reads a selector and its value, and reports whether the value exists.
func (s *scale) wishOf(r *mad.Record, m mad.Mask, c mad.Selected) (w wish, valid bool) {
	w = wish{1, uint8(len(s.code) - 1)}
	if !m.HasAll(c.Mask()) || r.Get(c.Selector) == mad.Best {
		return w, true
	}
	rank := s.rank[r.Get(c.Value)]
	switch r.Get(c.Selector) {
	case mad.Greater:
		w.least = rank + 1
	case mad.Less:
		w.most = rank - 1
	default:
		w = wish{rank, rank}
	}
	return w, rank != 0
}

func (w wish) accepts(rank uint8) bool { return w.least <= rank && rank <= w.most }

// grant returns the highest rank that is accepted and within a limit, or 0.
func (w wish) grant(limit uint8) uint8 {
	if rank := min(limit, w.most); rank >= w.least {
		return rank
	}
	return 0
}

// wishes is what a request asks of a path or a group.
type wishes struct{ mtu, rate, life wish }

func wishesOf(r *mad.Record, m mad.Mask, mtu, rate, life mad.Selected) (w wishes, valid bool) {
	var validMTU, validRate bool
	w.mtu, validMTU = mtus.wishOf(r, m, mtu)
	w.rate, validRate = rates.wishOf(r, m, rate)
	w.life, _ = lives.wishOf(r, m, life)
	return w, validMTU && validRate
}

// The codes of the rates that came after EDR, which older drivers refuse.
const (
	rate28 = 19
	rate50 = 20
)

// knownRate lowers a rank until all the given ports know its code.
func (s *Server) knownRate(rank uint8, ports ...*mad.PortInfo) uint8 {
	for ; rates.code[rank] >= rate28; rank-- {
		var needs uint32 // a port with a link at any other new rate knows it
		switch rates.code[rank] {
		case rate28:
			needs = mad.Cap2Width2x
		case rate50:
			needs = mad.Cap2Width2x | mad.Cap2HDR
		}
		known := !s.opt.OldRates
		for _, p := range ports {
			known = known && (needs == 0 || p.Get(mad.PortCapabilities)&mad.CapMask2 != 0 && p.Get(mad.PortCapabilities2)&needs != 0)
		}
		if known {
			break
		}
	}
	return rank
}
