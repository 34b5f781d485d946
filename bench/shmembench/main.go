// Command shmembench is the Go twin of shmembench.c, with the same cases and output.
package main

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"time"

	"github.com/weft/weft/shmem"
)

const most = 1 << 17 // elements

// bench is one PE's memory, and the size of the running case.
type bench struct {
	pe         *shmem.PE
	me, pes, n int
	heap, more *shmem.Array[int]
	// Go has no symmetric globals: a package's variable would hold an array like this one.
	global *shmem.Array[int]
	flag   *shmem.Array[uint64]
	mutex  *shmem.Lock
	local  []int

	// Collectives take two sets of arrays in turn: a block, and two of a block for every PE.
	block, source, dest [2]*shmem.Array[int]
}

type test struct {
	name     string
	step     func(b *bench, i int)
	everyone bool
	sizes    []int // in bytes
}

var (
	word        = []int{8}
	collectives = []int{8, 3000, 200000}
	tests       = []test{
		{"put", (*bench).put, false, word},
		{"put-static", (*bench).putStatic, false, word},
		{"put", (*bench).putBlock, false, []int{200, 20000, 8 * most}},
		{"get", (*bench).get, false, word},
		{"get", (*bench).getBlock, false, []int{200, 20000}},
		{"iput", (*bench).putStrided, false, []int{8000}},
		{"iget", (*bench).getStrided, false, []int{8000}},
		{"fetchadd", (*bench).fetchAdd, false, word},
		{"cswap", (*bench).compareSwap, false, word},
		{"test", (*bench).test, false, word},
		{"lock", (*bench).lock, true, word},
		{"wait", (*bench).waitRing, true, word},
		{"signal", (*bench).signalRing, true, []int{8, 3000}},
		{"barrier_all", (*bench).barrier, true, []int{0}},
		{"malloc", (*bench).allocate, true, []int{3000}},
		{"sum_reduce", (*bench).reduce, true, collectives},
		{"broadcast", (*bench).broadcast, true, collectives},
		{"collect", (*bench).collect, true, collectives},
		{"fcollect", (*bench).collect, true, collectives},
		{"alltoall", (*bench).allToAll, true, collectives},
	}
)

func main() { shmem.Main(measure) }

func check(ok bool) {
	if !ok {
		panic(errors.New("wrong result"))
	}
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func measure(pe *shmem.PE) error {
	b := &bench{
		pe: pe, me: pe.Me(), pes: pe.Size(), local: slices.Repeat([]int{1}, most),
		heap: must(shmem.Make[int](pe, most*(pe.Size()+1))), more: must(shmem.Make[int](pe, 16)), global: must(shmem.Make[int](pe, 16)),
		flag: must(shmem.Make[uint64](pe, 16)), mutex: must(shmem.NewLock(pe)),
	}
	for _, t := range tests {
		if len(os.Args) == 1 || slices.Contains(os.Args[1:], t.name) {
			for _, bytes := range t.sizes {
				b.run(&t, bytes)
			}
		}
	}
	return nil
}

// run doubles the batch until the time is spent, and gives the figure of the last.
func (b *bench) run(t *test, bytes int) {
	start, per := time.Now(), 0.0
	b.n = bytes / 8
	for k, all := 0, b.n*b.pes; k < 2 && 4*all <= b.heap.Len(); k++ {
		b.source[k], b.dest[k] = b.heap.Slice(2*k*all, (2*k+1)*all), b.heap.Slice((2*k+1)*all, (2*k+2)*all)
		b.block[k] = b.source[k].Slice(0, b.n)
	}
	b.pe.Barrier()
	clear(b.heap.Local()[:3*b.n])
	b.flag.Local()[0] = 0
	for i, batch, again := 0, 1, true; again; batch *= 2 {
		b.pe.Barrier()
		began := time.Now()
		for end := i + batch; i < end && (t.everyone || b.me == 0); i++ {
			t.step(b, i)
		}
		per = time.Since(began).Seconds() / float64(batch)
		b.more.Local()[0] = int(50*time.Millisecond - time.Since(start))
		b.pe.Barrier()
		again = b.more.Get(0, 0) > 0
	}
	if b.me == 0 {
		fmt.Printf("%s\t%d\t%d\t%.4f\n", t.name, b.pes, bytes, per*1e6)
	}
}
