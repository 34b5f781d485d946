// Samplesort sorts random keys that are spread over the ranks.
//
//	weft run -n 4 ./examples/samplesort [keys per rank]
//
// Afterwards each rank holds a sorted run, and no key is greater than one of a later rank.
package main

import (
	"cmp"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"slices"
	"strconv"
	"time"

	"github.com/weft/weft/mpi"
)

func main() {
	mpi.Main(func(world *mpi.Comm) (err error) {
		n := 1_000_000
		if len(os.Args) > 1 {
			if n, err = strconv.Atoi(os.Args[1]); err != nil || n < 0 || len(os.Args) > 2 {
				return errors.New("usage: samplesort [keys per rank]")
			}
		}
		keys, random := make([]uint64, n), rand.NewPCG(uint64(world.Rank()), 0)
		for i := range keys {
			keys[i] = random.Uint64()
		}
		start := time.Now()
		if keys, err = sort(world, keys); err != nil {
			return err
		}
		held, err := mpi.GatherValue(world, len(keys), 0)
		if err == nil && world.Rank() == 0 {
			fmt.Printf("sorted %d keys in %v; the ranks hold %v\n", n*world.Size(), time.Since(start).Round(time.Millisecond), held)
		}
		return err
	})
}

// samplesPerRank decides how evenly the keys end up spread.
const samplesPerRank = 64

// sort returns this rank's run of all ranks' keys.
func sort[T mpi.Real](world *mpi.Comm, keys []T) ([]T, error) {
	slices.Sort(keys)

	// Evenly spaced samples from everyone show every rank the same picture of the whole.
	var mine []T
	for i := 0; i < samplesPerRank && len(keys) > 0; i++ {
		mine = append(mine, keys[(2*i+1)*len(keys)/(2*samplesPerRank)])
	}
	everyones, err := mpi.AllgatherSlice(world, mine)
	if err != nil {
		return nil, err
	}
	samples := merge(everyones)

	// Samples at even steps split the keys into a bucket for each rank.
	buckets := make([][]T, world.Size())
	for rank := 1; rank < world.Size() && len(keys) > 0; rank++ {
		cut, _ := slices.BinarySearch(keys, samples[rank*len(samples)/world.Size()])
		buckets[rank-1], keys = keys[:cut], keys[cut:]
	}
	buckets[world.Size()-1] = keys

	runs, err := mpi.AlltoallSlice(world, buckets)
	if err != nil {
		return nil, err
	}
	return merge(runs), nil
}

// merge makes one sorted run of one or more.
func merge[T cmp.Ordered](runs [][]T) []T {
	if len(runs) == 1 {
		return runs[0]
	}
	a, b := merge(runs[:len(runs)/2]), merge(runs[len(runs)/2:])
	merged := make([]T, 0, len(a)+len(b))
	for len(a) > 0 && len(b) > 0 {
		if cmp.Less(b[0], a[0]) {
			a, b = b, a
		}
		merged, a = append(merged, a[0]), a[1:]
	}
	return append(append(merged, a...), b...)
}
