// Command shmembench is the Go twin of shmembench.c, with the same cases and output.
package main

import (
	"errors"
	"fmt"
	"time"

	"github.com/weft/weft/shmem"
)

const big = 1 << 17

func main() { shmem.Main(measure) }

func check(ok bool) {
	if !ok {
		panic(errors.New("wrong result"))
	}
}

func measure(pe *shmem.PE) error {
	heap, err := shmem.Make[int](pe, big+64)
	if err != nil {
		return err
	}
	more, err := shmem.Make[bool](pe, 1)
	if err != nil {
		return err
	}
	// Go has no symmetric globals: a package's variable would hold an array like this one.
	global, err := shmem.Make[int](pe, 1)
	if err != nil {
		return err
	}
	me, pes, local := pe.Me(), pe.Size(), make([]int, big)
	for i := range local {
		local[i] = i
	}
	heap.Local()[8] = 42
	run := func(name string, bytes int, everyone bool, step func(i int)) {
		start, per := time.Now(), 0.0
		for i, n, again := 0, 1, true; again; n *= 2 {
			pe.Barrier()
			began := time.Now()
			for end := i + n; i < end && (everyone || me == 0); i++ {
				step(i)
			}
			per = time.Since(began).Seconds() / float64(n)
			more.Local()[0] = time.Since(start) < 100*time.Millisecond
			pe.Barrier()
			again = more.Get(0, 0)
		}
		if me == 0 {
			fmt.Printf("%s\t%d\t%d\t%.4f\n", name, pes, bytes, per*1e6)
		}
	}
	put := func(a *shmem.Array[int]) func(int) {
		return func(i int) {
			a.Set(1, 0, i)
			pe.Quiet()
			check(i%1024 != 0 || a.Get(1, 0) == i)
		}
	}
	run("put", 8, false, put(heap))
	run("get", 8, false, func(int) { check(heap.Get(1, 8) == 42) })
	run("fetchadd", 8, false, func(i int) { check(shmem.FetchAdd(heap, 1, 16, 1) == i) })
	run("put", big*8, false, func(i int) {
		local[big-1] = i
		heap.Put(1, 64, local)
		pe.Quiet()
		check(heap.Get(1, 63+big) == i)
	})
	run("barrier_all", 0, true, func(int) { pe.Barrier() })
	sources, dests := [2]*shmem.Array[int]{heap.Slice(24, 25), heap.Slice(40, 41)}, [2]*shmem.Array[int]{heap.Slice(32, 33), heap.Slice(48, 49)}
	run("sum_reduce", 8, true, func(i int) {
		sources[i%2].Local()[0] = i + me
		shmem.Reduce(pe.Team, dests[i%2], sources[i%2], shmem.Sum)
		check(dests[i%2].Local()[0] == i*pes+pes*(pes-1)/2)
	})
	run("put-static", 8, false, put(global))
	return nil
}
