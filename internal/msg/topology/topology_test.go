package topology

import (
	"math"
	"slices"
	"testing"
)

// leastSpread tries every way to write n as a product of k lengths.
func leastSpread(n, k, shortest, longest int) int {
	if k == 1 {
		return max(longest, n) - min(shortest, n)
	}
	least := math.MaxInt
	for d := 1; d <= n; d++ {
		if n%d == 0 {
			least = min(least, leastSpread(n/d, k-1, min(shortest, d), max(longest, d)))
		}
	}
	return least
}

func TestBalanceIsBest(t *testing.T) {
	for n := 1; n <= 1000; n++ {
		for k := 1; k <= 4; k++ {
			dims, product := make([]int, k), 1
			err := Balance(n, dims)
			for _, length := range dims {
				product *= length
			}
			if slices.Reverse(dims); err != nil || product != n || !slices.IsSorted(dims) || dims[k-1]-dims[0] != leastSpread(n, k, n, 1) {
				t.Fatalf("%d nodes give %v reversed, and %v", n, dims, err)
			}
		}
	}
}

func TestBalanceOfLargeNumbers(t *testing.T) {
	// A prime, a power of two, a number with the most divisors, and one of those times a prime.
	for _, n := range []int{math.MaxInt32, 1 << 30, 2095133040, 720720 * 2971} {
		for _, k := range []int{2, 3, 5, 8, 12, 20, 1000} {
			dims, product := make([]int, k), 1
			err := Balance(n, dims)
			for _, length := range dims {
				product *= length
			}
			if err != nil || product != n {
				t.Errorf("%d nodes give %v and %v", n, dims, err)
			}
		}
	}
}

func TestNeighboursOnAGridAreMutual(t *testing.T) {
	g, err := NewGrid([]int{3, 1, 2, 4}, []bool{true, true, true, false}, 24)
	if err != nil {
		t.Fatal(err)
	}
	for rank := range g.Size() {
		coords := make([]int, len(g.Dims))
		Place(g, rank, coords)
		for i, e := range g.At(rank).Out {
			moved := slices.Clone(coords)
			moved[i/2] += i%2*2 - 1
			want, outside := RankAt(g, moved)
			if outside.Found() {
				want = ProcNull
			}
			if e.Rank != want || want != ProcNull && g.At(want).In[i^1].Rank != rank {
				t.Errorf("neighbour %d of %v is %d, want %d", i, coords, e.Rank, want)
			}
		}
	}
}
