// A correct program with a collective and accesses of known sizes, for the profile's tests.
//
// run: -n 2 {}
// only
package main

import (
	"github.com/weft/weft/mpi"
	"github.com/weft/weft/shmem"
)

func main() {
	shmem.Main(func(pe *shmem.PE) error {
		a, err := shmem.Make[uint64](pe, 5000)
		if err != nil {
			return err
		}
		for i := 0; i < 25000 && pe.Me() == 0; i++ {
			shmem.Xor(a, 1, 0, 1)
		}
		if pe.Me() == 0 {
			a.Put(1, 0, make([]uint64, 5000))  // @put
			a.Read(1, 0, make([]uint64, 3000)) // @read
		}
		return mpi.Gather(pe.Comm(), make([]byte, 500000), make([]byte, 1000000), 0) // @gather
	})
}
