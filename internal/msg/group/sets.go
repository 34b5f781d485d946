package group

import (
	"slices"

	"github.com/weft/weft/internal/msg/errs"
	"github.com/weft/weft/internal/sys"
)

// Relation says how alike two groups or communicators are, numbered as in the
// standard's ABI.
type Relation int

// The relations, from most to least alike.
const (
	Ident     Relation = 201 + iota // the same members in the same order
	Congruent                       // communicators whose groups are Ident
	Similar                         // the same members in another order
	Unequal
)

// Compare returns Ident, Similar or Unequal. Hot.
func (g *Group) Compare(other *Group) Relation {
	if g.size != other.size {
		return Unequal
	}
	relation := Ident
	if g == other {
		return relation
	}
	for rank := range g.size {
		if process := g.At(rank); process != other.At(rank) {
			if !other.Contains(process) {
				return Unequal
			}
			relation = Similar
		}
	}
	return relation
}

// Union returns g's members, followed by those of other that g lacks.
func (g *Group) Union(other *Group) *Group {
	return Of(append(g.Members(), slices.DeleteFunc(other.Members(), g.Contains)...))
}

// Intersection returns g's members that are also in other.
func (g *Group) Intersection(other *Group) *Group {
	return Of(slices.DeleteFunc(g.Members(), func(process int32) bool { return !other.Contains(process) }))
}

// Difference returns g's members that are not in other.
func (g *Group) Difference(other *Group) *Group {
	return Of(slices.DeleteFunc(g.Members(), other.Contains))
}

// Translate stores the ranks in other of the given ranks of g. A process that
// other lacks becomes Undefined, and ProcNull stays as it is. Hot.
func (g *Group) Translate(ranks []int32, other *Group, translated []int32) errs.Flaw {
	for i, rank := range ranks {
		if uint(rank) < uint(g.size) {
			rank = int32(other.RankOf(g.At(int(rank))))
		} else if rank != ProcNull {
			return g.check(int(rank))
		}
		*sys.Index(translated, i) = rank
	}
	return errs.Flaw{}
}

// Include returns the members with the given ranks, in the given order.
func (g *Group) Include(ranks []int) (*Group, error) {
	processes := make([]int32, len(ranks))
	seen := make([]uint64, g.size/64+1)
	for i, rank := range ranks {
		if err := g.check(rank).Err(); err != nil {
			return nil, err
		}
		if seen[rank/64]>>(rank%64)&1 != 0 {
			return nil, errs.New(errs.Rank, "rank %d is listed twice", rank)
		}
		seen[rank/64] |= 1 << (rank % 64)
		processes[i] = g.At(rank)
	}
	return Of(processes), nil
}

// Exclude returns the members without the given ranks.
func (g *Group) Exclude(ranks []int) (*Group, error) {
	excluded, err := g.Include(ranks)
	if err != nil {
		return nil, err
	}
	return g.Difference(excluded), nil
}

// Span is the ranks First, First+Stride and so on, as far as Last.
type Span struct{ First, Last, Stride int }

// Ranks lists the ranks that the spans cover, for Include or Exclude.
func (g *Group) Ranks(spans []Span) ([]int, error) {
	var ranks []int
	for _, s := range spans {
		if s.Stride == 0 || s.Stride > 0 && s.Last < s.First || s.Stride < 0 && s.Last > s.First {
			return nil, errs.New(errs.Arg, "stride %d does not lead from rank %d to rank %d", s.Stride, s.First, s.Last)
		}
		for step := range (s.Last-s.First)/s.Stride + 1 {
			rank := s.First + step*s.Stride
			if err := g.check(rank).Err(); err != nil {
				return nil, err
			}
			if len(ranks) == g.size {
				return nil, errs.New(errs.Rank, "the ranges overlap: they cover more than the group's %d ranks", g.size)
			}
			ranks = append(ranks, rank)
		}
	}
	return ranks, nil
}

var noMember = errs.NewFlaw(errs.Rank, "rank %d is not in a group of %d")

func (g *Group) check(rank int) errs.Flaw {
	if rank < 0 || rank >= g.size {
		return noMember.With(int64(rank), int64(g.size))
	}
	return errs.Flaw{}
}
