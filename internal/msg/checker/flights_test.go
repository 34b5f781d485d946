package checker

import (
	"math/rand/v2"
	"testing"

	"github.com/weft/weft/internal/msg/datatype"
	"github.com/weft/weft/internal/msg/engine"
)

func TestConflictsAgreeWithAModelOfBytes(t *testing.T) {
	const base = 1 << 20 // never read
	type modelled struct {
		*Use
		bytes map[int64]bool
	}
	dice, conflicts := rand.New(rand.NewPCG(1, 2)), 0
	var flights Flights
	var flying []modelled
	for range 4000 {
		start, count, length := dice.Int64N(4000), 1+dice.Int64N(4), int64(1)<<dice.IntN(8)
		step := length + dice.Int64N(100)
		spaced, err := datatype.Vector(count, length, step, datatype.Byte)
		if err != nil {
			t.Fatal(err)
		}
		next := modelled{&Use{Writes: dice.IntN(2) == 0}, map[int64]bool{}}
		next.Cover(engine.Span{View: spaced.Commit().View(uintptr(base+start), 1), Size: spaced.Size()})
		for i := range count * length {
			next.bytes[start+i/length*step+i%length] = true
		}
		want := map[*Use]uintptr{}
		for _, other := range flying {
			for at := range next.bytes {
				if other.bytes[at] && (other.Writes || next.Writes) {
					want[other.Use]++
				}
			}
		}
		if other, bytes := flights.Conflict(next.Use); (other == nil) != (len(want) == 0) || bytes != want[other] {
			t.Fatalf("%d bytes in common with %p, want one of %v", bytes, other, want)
		}
		conflicts += min(len(want), 1)
		flights.Add(next.Use)
		if flying = append(flying, next); len(flying) > 12 {
			i := dice.IntN(len(flying))
			flights.Remove(flying[i].Use)
			flying = append(flying[:i], flying[i+1:]...)
		}
	}
	if conflicts < 400 || conflicts > 3600 {
		t.Errorf("%d of 4000 conflict, which tests only one side", conflicts)
	}
}
