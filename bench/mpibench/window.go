package main

import "github.com/weft/weft/mpi"

// One-sided: rank 0 is the origin, and rank 1 the passive target.

func windowSetup(j *job) {
	j.window, _ = mpi.AllocateWindow[int64](j.world, 512)
	_ = j.window.LockAll()
	_ = j.world.Barrier()
	j.cleanup(func() { _, _ = j.window.UnlockAll(), j.window.Free() })
}

func putFlush(j *job, i int) {
	if j.rank != 0 {
		return
	}
	j.cells = [2]int64{int64(i), -1}
	_ = j.window.Put(j.cells[:1], 1, 0)
	_ = j.window.Flush(1)
	if i%1024 == 0 {
		_ = j.window.Get(j.cells[1:], 1, 0)
		_ = j.window.Flush(1)
		check(j.cells[1] == int64(i))
	}
}

func fetchOp(j *job, i int) {
	if j.rank == 0 {
		old, _ := j.window.FetchAndOp(1, 1, 0, mpi.Sum[int64]())
		_ = j.window.Flush(1)
		check(old == int64(i))
	}
}
