package accord

import (
	"testing"

	"github.com/weft/weft/internal/msg/trail"
)

func accountOf(rank int32, sizes ...int64) *Account {
	l, calls := new(Ledger), trail.New()
	for i, size := range sizes {
		l.Reserve(Blocking)
		l.Enter(Place{Number: uint64(i + 1)}, WordOf(1, 0, 0, 0), size, 0)
	}
	return l.Account(Standing{Counts: Counts{uint64(len(sizes))}, Rank: rank, JobRank: rank}, calls)
}

func TestADifferenceInsideARunOfRepeatsIsFoundAfterTravelling(t *testing.T) {
	theirs := ParseAccount(accountOf(0, 8, 8, 8, 8, 2).Append(nil, 1000))
	const want = "ranks disagree on the size of Bcast: rank 0 gives 8 bytes and rank 1 gives 1 byte (collective call 3 on it)"
	if got := First(accountOf(1, 8, 8, 1), theirs).Describe(Venue{Name: "it"}); got != want {
		t.Errorf("got %s, want %s", got, want)
	}
	if d := First(accountOf(1, 8, 8), theirs); d != nil {
		t.Errorf("a rank that is only behind gives: %s", d.Describe(Venue{Name: "it"}))
	}
}

func FuzzParseAccount(f *testing.F) {
	f.Add(accountOf(0, 8, 4, 4, 2).Append(nil, 1000))
	f.Fuzz(func(t *testing.T, data []byte) {
		if theirs := ParseAccount(data); theirs != nil {
			if d := Against(Place{Number: 2}, accountOf(1, 8, 8), theirs); d != nil && d.Describe(Venue{Name: "it"}) == "" {
				t.Error("a difference has no words")
			}
		}
	})
}
