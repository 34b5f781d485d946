package topo

import (
	"runtime"
	"sync"
	"sync/atomic"
)

// Parallel calls work(i) for each i below n, on all processors, and waits.
func Parallel(n int, work func(i int)) {
	var next atomic.Int64
	drain := func() {
		for i := int(next.Add(1)) - 1; i < n; i = int(next.Add(1)) - 1 {
			work(i)
		}
	}
	var wg sync.WaitGroup
	for range min(n, runtime.GOMAXPROCS(0)) - 1 {
		wg.Go(drain)
	}
	drain()
	wg.Wait()
}
