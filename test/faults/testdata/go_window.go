// A correct program whose put is inlined, for the profile's tests.
//
// run: -n 2 {}
// only
package main

import "github.com/weft/weft/mpi"

func main() {
	mpi.Main(func(world *mpi.Comm) error {
		world.SetErrorHandler(mpi.AbortOnError)
		w, _ := mpi.AllocateWindow[int64](world, 1)
		_ = w.Fence()
		_ = w.Put([]int64{7}, 1-world.Rank(), 0) // @put
		_ = w.Fence()
		return w.Free()
	})
}
