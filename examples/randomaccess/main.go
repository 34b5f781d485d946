// Command randomaccess flips bits at random places of a table that is spread over all
// PEs, and gives the rate. Making the same updates again must restore the table.
//
//	oshrun -n 4 randomaccess -words 1000000
package main

import (
	"flag"
	"fmt"
	"math/bits"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/weft/weft/shmem"
)

func scatter(pe *shmem.PE, table *shmem.Array[uint64], updates int) {
	random := rand.NewPCG(1, uint64(pe.Me()))
	for range updates {
		value := random.Uint64()
		owner, rest := bits.Mul64(value, uint64(pe.Size()))
		index, _ := bits.Mul64(rest, uint64(table.Len()))
		shmem.Xor(table, int(owner), int(index), value)
	}
	pe.Barrier()
}

// run returns the job's updates in a second, for a table with so many words at each PE.
func run(pe *shmem.PE, words int) (float64, error) {
	table, err := shmem.Make[uint64](pe, words)
	if err != nil {
		return 0, err
	}
	start, updates := time.Now(), 4*words
	scatter(pe, table, updates)
	rate := float64(updates*pe.Size()) / time.Since(start).Seconds()
	scatter(pe, table, updates)
	if i := slices.IndexFunc(table.Local(), func(word uint64) bool { return word != 0 }); i >= 0 {
		return 0, fmt.Errorf("an update of word %d was lost", i)
	}
	return rate, nil
}

func main() {
	words := flag.Int("words", 1000000, "the size of each PE's part of the table")
	flag.Parse()
	shmem.Main(func(pe *shmem.PE) error {
		rate, err := run(pe, *words)
		if err == nil && pe.Me() == 0 {
			fmt.Printf("%.1f million updates a second\n", rate/1e6)
		}
		return err
	})
}
