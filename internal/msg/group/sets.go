package group

import (
	"slices"

	"github.com/weft/weft/internal/msg/errs"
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

// Compare returns Ident, Similar or Unequal.
func (g *Group) Compare(other *Group) Relation {
	if g.size != other.size {
		return Unequal
	}
	relation := Ident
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

// Translate returns the ranks in other of the given ranks of g. A process that
// other lacks becomes Undefined, and ProcNull stays as it is.
func (g *Group) Translate(ranks []int, other *Group) ([]int, error) {
	translated := slices.Clone(ranks)
	for i, rank := range ranks {
		if rank == ProcNull {
			continue
		}
		if err := g.check(rank); err != nil {
			return nil, err
		}
		translated[i] = other.RankOf(g.At(rank))
	}
	return translated, nil
}

// Include returns the members with the given ranks, in the given order.
func (g *Group) Include(ranks []int) (*Group, error) {
	processes := make([]int32, len(ranks))
	seen := make(map[int]bool, len(ranks))
	for i, rank := range ranks {
		if err := g.check(rank); err != nil {
			return nil, err
		}
		if seen[rank] {
			return nil, errs.New(errs.Rank, "rank %d is listed twice", rank)
		}
		seen[rank], processes[i] = true, g.At(rank)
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
			if err := g.check(rank); err != nil {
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

func (g *Group) check(rank int) error {
	if rank < 0 || rank >= g.size {
		return errs.New(errs.Rank, "rank %d is not in a group of %d", rank, g.size)
	}
	return nil
}
