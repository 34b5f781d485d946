package hosts

import (
	"fmt"
	"math"
	"slices"
	"testing"

	"pgregory.net/rapid"
)

func TestDeal(t *testing.T) {
	const many = math.MaxInt32
	rooms := []Room{{4, many}, {1, many}, {2, many}}
	for _, c := range []struct {
		ranks int
		rooms []Room
		order Order
		want  string
	}{
		{5, rooms, Order{}, "[0 0 0 0 1]"},
		{6, rooms, Order{Balance: true, Cycle: true}, "[0 1 2 0 2 0]"},
		{5, rooms, Order{Balance: true}, "[0 0 1 2 2]"},
		{5, rooms, Order{Cycle: true}, "[0 1 0 0 0]"},
		{9, rooms, Order{}, "[0 0 0 0 0 1 1 2 2]"},
		{5, []Room{{1, 1}, {1, many}}, Order{}, "[0 1 1 1 1]"},
		{1, []Room{{-2, many}, {0, many}}, Order{}, "[1]"},
	} {
		if got, err := Deal(c.ranks, c.rooms, c.order); err != nil || fmt.Sprint(got) != c.want {
			t.Errorf("%d ranks in %v by %+v: got %v, %v, want %s", c.ranks, c.rooms, c.order, got, err, c.want)
		}
	}
}

func TestDealKeepsToSlotsAndLimits(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		rooms := rapid.SliceOfN(rapid.Custom(func(t *rapid.T) Room {
			return Room{rapid.IntRange(-2, 5).Draw(t, "free"), rapid.IntRange(0, 9).Draw(t, "limit")}
		}), 1, 5).Draw(t, "rooms")
		ranks, free, limit := rapid.IntRange(0, 30).Draw(t, "ranks"), 0, 0
		for _, room := range rooms {
			free, limit = free+max(0, min(room.Free, room.Limit)), limit+room.Limit
		}
		hostOf, err := Deal(ranks, rooms, Order{rapid.Bool().Draw(t, "balance"), rapid.Bool().Draw(t, "cycle")})
		if (err != nil) != (ranks > limit) || err == nil && len(hostOf) != ranks {
			t.Fatalf("got %v, %v", hostOf, err)
		}
		for host, room := range rooms {
			got := len(slices.DeleteFunc(slices.Clone(hostOf), func(h int) bool { return h != host }))
			if got > room.Limit || ranks <= free && got > max(room.Free, 0) {
				t.Fatalf("host %d has %d ranks of %v", host, got, hostOf)
			}
		}
	})
}
