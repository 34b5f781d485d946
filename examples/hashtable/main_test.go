package main

import "github.com/weft/weft/shmem"

func Example() {
	if err := shmem.Local(3, func(pe *shmem.PE) error { return run(pe, 5000) }); err != nil {
		panic(err)
	}
	// Output: 3 PEs counted 5000 keys
}
