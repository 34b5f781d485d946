// Every PE waits for a flag that nobody sets.
//
// run: -n 2 {}
// status: 111
// > weft: ranks 0-1 wait in shmem.Wait at {wait}
// > weft:   for another PE to change this one's memory
package main

import "github.com/weft/weft/shmem"

func main() {
	shmem.Main(func(pe *shmem.PE) error {
		flag, err := shmem.Make[int64](pe, 1)
		if err == nil {
			shmem.Wait(flag, 0, shmem.Equal, 1) // @wait
		}
		return err
	})
}
