package face

import (
	"cmp"

	"github.com/weft/weft/internal/msg/errs"
	"github.com/weft/weft/internal/msg/group"
	"github.com/weft/weft/internal/sys"
)

var groups table[group.Group]

func predefineGroups() {
	groups.handleKind = handleKind{"group", MPI_GROUP_NULL, errs.Group}
	groups.publishIn(groupSheet, groupFacts)
	groups.predefine(MPI_GROUP_EMPTY, group.Range(0))
}

func addGroup(g *group.Group) handle {
	if g.Size() == 0 {
		return MPI_GROUP_EMPTY
	}
	return groups.add(g)
}

func groupSize(g *group.Group) int { return g.Size() }

func groupRank(g *group.Group) int { return g.RankOf(front.rank) }

func groupCompare(a, b *group.Group) int { return int(a.Compare(b)) }

func groupUnion(a, b *group.Group) handle {
	return cmp.Or(sessionOf(a), sessionOf(b)).addGroup(a.Union(b))
}

func groupIntersection(a, b *group.Group) handle { return sessionOf(a).addGroup(a.Intersection(b)) }

func groupDifference(a, b *group.Group) handle { return sessionOf(a).addGroup(a.Difference(b)) }

func groupFree(v variable[group.Group]) {
	groupSessions.Delete(v.object)
	v.free()
}

// tryGroupFree need not know of sessions, which make a rank crowded.
func tryGroupFree(w *wordsGroupFree) token {
	if w.group == nil || crowded.Load() || groups.get(*w.group) == nil || !groups.tryRelease(*w.group) {
		return declined
	}
	*w.group = MPI_GROUP_NULL
	return finished
}

var negativeN = errs.NewFlaw(errs.Arg, "n %d is negative")

// listOf checks the argument n, which is a length but not a count. Hot.
func listOf[T any](a array[T], n int) ([]T, errs.Flaw) {
	if n < 0 {
		return nil, negativeN.With(int64(n))
	}
	return a.view(int64(n))
}

func groupTranslate(from *group.Group, n int, ranks array[int32], to *group.Group, results array[int32]) errs.Flaw {
	switch {
	case n < 0:
		return negativeN.With(int64(n))
	case n > 0 && ranks.address == 0:
		return nullArray.About(ranks.name)
	case n > 0 && results.address == 0:
		return nullArray.About(results.name)
	}
	return from.Translate(sys.Slice[int32](ranks.address, n), to, sys.Slice[int32](results.address, n))
}

// selection makes a group of the listed ranks of another, or of the rest.
type selection func(*group.Group, []int) (*group.Group, error)

var including, excluding selection = (*group.Group).Include, (*group.Group).Exclude

func (s selection) apply(g *group.Group, ranks []int) (handle, error) {
	selected, err := s(g, ranks)
	if err != nil {
		return 0, err
	}
	return sessionOf(g).addGroup(selected), nil
}

func groupOfRanks(s selection, g *group.Group, n int, ranks array[int32]) (handle, error) {
	return s.apply(g, convert[int](sound(listOf(ranks, n))))
}

func groupOfRanges(s selection, g *group.Group, n int, ranges uintptr) (handle, error) {
	var spans []group.Span
	for _, r := range sound(listOf(array[[3]int32]{ranges, "ranges"}, n)) {
		spans = append(spans, group.Span{First: int(r[0]), Last: int(r[1]), Stride: int(r[2])})
	}
	ranks, err := g.Ranks(spans)
	if err != nil {
		return 0, err
	}
	return s.apply(g, ranks)
}
