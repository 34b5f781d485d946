package group

import (
	"errors"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/weft/weft/internal/msg/errs"
)

func TestAgreesWithLists(t *testing.T) {
	list := rapid.SliceOfDistinct(rapid.Int32Range(0, 9), rapid.ID)
	rapid.Check(t, func(t *rapid.T) {
		a, b := list.Draw(t, "a"), list.Draw(t, "b")
		g, h := Of(a), Of(b)
		var both, onlyA []int32
		for _, p := range a {
			if slices.Contains(b, p) {
				both = append(both, p)
			} else {
				onlyA = append(onlyA, p)
			}
		}
		union := slices.Clone(a)
		for _, p := range b {
			if !slices.Contains(a, p) {
				union = append(union, p)
			}
		}
		for got, want := range map[*Group][]int32{g: a, g.Union(h): union, g.Intersection(h): both, g.Difference(h): onlyA} {
			if !slices.Equal(got.Members(), want) {
				t.Fatalf("got %v, want %v", got.Members(), want)
			}
		}
		for p := int32(-1); p < 12; p++ {
			want := slices.Index(a, p)
			if want < 0 {
				want = Undefined
			}
			if got := g.RankOf(p); got != want {
				t.Fatalf("RankOf(%d) = %d, want %d", p, got, want)
			}
		}
		want := Unequal
		if slices.Equal(a, b) {
			want = Ident
		} else if len(both) == len(union) {
			want = Similar
		}
		if got := g.Compare(h); got != want {
			t.Fatalf("Compare = %d, want %d", got, want)
		}
	})
}

func TestSpansStayUnlisted(t *testing.T) {
	world := Range(1000)
	ranks, err := world.Ranks([]Span{{999, 0, -7}})
	if err != nil {
		t.Fatal(err)
	}
	g, err := world.Include(ranks)
	if err != nil || g.listed != nil || g.Size() != 143 || g.RankOf(5) != 142 {
		t.Fatalf("got %+v, %v", g, err)
	}
	got := make([]int32, 3)
	err = world.Translate([]int32{992, ProcNull, 1}, g, got).Err()
	if err != nil || !slices.Equal(got, []int32{1, ProcNull, Undefined}) {
		t.Fatalf("Translate = %v, %v", got, err)
	}
}

func TestBadRanks(t *testing.T) {
	g := Range(4)
	for _, ranks := range [][]int{{4}, {-1}, {1, 1}} {
		if _, err := g.Exclude(ranks); !errors.Is(err, errs.Rank) {
			t.Errorf("Exclude(%v): %v", ranks, err)
		}
	}
	for span, class := range map[Span]errs.Class{{0, 3, 0}: errs.Arg, {3, 0, 1}: errs.Arg, {0, 1 << 30, 1}: errs.Rank} {
		if _, err := g.Ranks([]Span{span}); !errors.Is(err, class) {
			t.Errorf("Ranks(%v): %v", span, err)
		}
	}
}
