package remote

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/weft/weft/internal/msg/datatype"
)

func TestRegionsAgreeWithAMapOfBytes(t *testing.T) {
	const space = 1 << 15 // enough for several leaves
	var regions Regions
	held, sizes, random := make([]bool, space+256), map[int]int{}, rand.New(rand.NewPCG(3, 5))
	for step := range 60000 {
		start, size := 64+random.IntN(space-64), 1+random.IntN(12)
		if growing := step < 30000; growing && step%4 != 0 {
			free := !slices.Contains(held[start:start+size], true)
			if regions.Add(uintptr(start), int64(size), nil) != free {
				t.Fatalf("step %d: adding %d bytes at %d should give %t", step, size, start, free)
			}
			for i := 0; i < size && free; i++ {
				held[start+i], sizes[start] = true, size
			}
		} else {
			if regions.Remove(uintptr(start)) != (sizes[start] > 0) {
				t.Fatalf("step %d: removing at %d, where %d bytes start", step, start, sizes[start])
			}
			clear(held[start : start+sizes[start]])
			delete(sizes, start)
		}
		runs, want := datatype.Runs{At: int64(start), Length: int64(size), Step: random.Int64N(41) - 20, Count: 1 + random.Int64N(3)}, false
		for i := range runs.Count {
			want = want || slices.Contains(held[runs.At+i*runs.Step:][:size], false)
		}
		if _, stray := regions.Stray(&runs); stray != want {
			t.Fatalf("step %d: %+v strays: %t, want %t", step, runs, stray, want)
		}
	}
}
