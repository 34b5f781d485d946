package main

import (
	"slices"

	"github.com/weft/weft/mpi"
)

// The collectives of breadth.h. Roots take turns, so that no rank can run ahead.

// ranksSum is the sum of what the first ranks contribute to iteration i.
func ranksSum(i, ranks int) float64 { return float64(i*ranks + ranks*(ranks-1)/2) }

func (j *job) contribute(i int) { fill(j.out(), float64(i+j.rank)) }
func (j *job) checkSum(i int)   { check(allEqual(j.in(), ranksSum(i, j.size))) }

func reduce(j *job, i int) {
	j.contribute(i)
	_ = mpi.Reduce(j.world, j.out(), j.in(), mpi.Sum[float64](), i%j.size)
	if j.rank == i%j.size {
		j.checkSum(i)
	}
}

func scan(j *job, i int) {
	j.contribute(i)
	_ = mpi.Scan(j.world, j.out(), j.in(), mpi.Sum[float64]())
	check(allEqual(j.in(), ranksSum(i, j.rank+1)))
}

func exscan(j *job, i int) {
	j.contribute(i)
	_ = mpi.Exscan(j.world, j.out(), j.in(), mpi.Sum[float64]())
	check(j.rank == 0 || allEqual(j.in(), ranksSum(i, j.rank)))
}

func sumSetup(j *job) { j.op = mpi.Sum[float64]() }

func operatorSetup(j *job) {
	j.op = mpi.NewSliceOp(func(a, b []float64) {
		b = b[:len(a)]
		for i := range a {
			b[i] += a[i]
		}
	})
}

func inPlace(j *job, i int) {
	fill(j.in(), float64(i+j.rank))
	_ = mpi.Allreduce(j.world, j.in(), j.in(), j.op)
	j.checkSum(i)
}

func maxLoc(j *job, i int) {
	mine, best := as[mpi.Located[float64]](j.send, j.n/2), as[mpi.Located[float64]](j.recv, j.n/2)
	own := mpi.Located[float64]{Value: float64(i + j.rank), Index: j.rank}
	for k := range mine {
		mine[k] = own
	}
	_ = mpi.Allreduce(j.world, mine, best, mpi.MaxLoc[float64]())
	check(best[len(best)-1].Index == j.size-1)
}

func (j *job) cutBlocks(count int) {
	j.sends, j.recvs = slices.Collect(slices.Chunk(j.send[:count*j.n], j.n)), slices.Collect(slices.Chunk(j.recv[:count*j.n], j.n))
}

func blocksSetup(j *job) {
	j.cutBlocks(j.size)
	j.counts = slices.Repeat([]int{j.n}, j.size)
}

func (j *job) allOut() []float64 { return j.send[:j.n*j.size] }
func (j *job) allIn() []float64  { return j.recv[:j.n*j.size] }

func (j *job) fillBlocks(i int) {
	for r, block := range j.sends {
		fill(block, float64(i+j.rank*j.size+r))
	}
}

func (j *job) checkBlocks(i, column int) {
	for r, block := range j.recvs {
		check(allEqual(block, float64(i+r*j.size+column)))
	}
}

func reduceScatter(j *job, i int) {
	fill(j.allOut(), float64(i+j.rank))
	_ = mpi.ReduceScatterv(j.world, j.allOut(), j.in(), j.counts, mpi.Sum[float64]())
	j.checkSum(i)
}

func gather(j *job, i int) {
	fill(j.out(), float64(i+j.rank*j.size))
	if _ = mpi.Gather(j.world, j.out(), j.allIn(), i%j.size); j.rank == i%j.size {
		j.checkBlocks(i, 0)
	}
}

func gathervBlocks(j *job, i int) {
	fill(j.out(), float64(i+j.rank*j.size))
	if _ = mpi.Gatherv(j.world, j.out(), j.recvs, i%j.size); j.rank == i%j.size {
		j.checkBlocks(i, 0)
	}
}

func scatter(j *job, i int)  { scatterBy(j, i, false) }
func scatterv(j *job, i int) { scatterBy(j, i, true) }

func scatterBy(j *job, i int, varied bool) {
	root := i % j.size
	if j.rank == root {
		j.fillBlocks(i)
	}
	if varied {
		_ = mpi.Scatterv(j.world, j.sends, j.in(), root)
	} else {
		_ = mpi.Scatter(j.world, j.allOut(), j.in(), root)
	}
	check(allEqual(j.in(), float64(i+root*j.size+j.rank)))
}

func allgatherv(j *job, i int) {
	fill(j.out(), float64(i+j.rank*j.size))
	_ = mpi.Allgatherv(j.world, j.out(), j.recvs)
	j.checkBlocks(i, 0)
}

func alltoallv(j *job, i int) {
	j.fillBlocks(i)
	_ = mpi.Alltoallv(j.world, j.sends, j.recvs)
	j.checkBlocks(i, j.rank)
}

func wait(r mpi.Request, _ error) { _, _ = r.Wait(background) }

func ibarrier(j *job, _ int) { wait(j.world.Ibarrier()) }

func ibcast(j *job, i int) {
	if j.rank == i%j.size {
		fill(j.in(), float64(i))
	}
	wait(mpi.Ibcast(j.world, j.in(), i%j.size))
	check(allEqual(j.in(), float64(i)))
}

func iallreduce(j *job, i int) {
	j.contribute(i)
	wait(mpi.Iallreduce(j.world, j.out(), j.in(), mpi.Sum[float64]()))
	j.checkSum(i)
}

func iallreduceOverlap(j *job, i int) {
	j.contribute(i)
	r, err := mpi.Iallreduce(j.world, j.out(), j.in(), mpi.Sum[float64]())
	j.compute()
	wait(r, err)
	j.checkSum(i)
}

func ialltoall(j *job, i int) {
	j.fillBlocks(i)
	wait(mpi.Ialltoall(j.world, j.allOut(), j.allIn()))
	j.checkBlocks(i, j.rank)
}

func (j *job) keep(persistent mpi.Request, _ error) {
	j.requests[0] = persistent
	j.cleanup(func() { _ = j.requests[0].Free() })
}

func allreduceInitSetup(j *job) {
	j.keep(mpi.AllreduceInit(j.world, j.out(), j.in(), mpi.Sum[float64]()))
}

func allreduceInit(j *job, i int) {
	j.contribute(i)
	startAndWait(&j.requests[0])
	j.checkSum(i)
}

func alltoallInitSetup(j *job) {
	blocksSetup(j)
	j.keep(mpi.AlltoallInit(j.world, j.allOut(), j.allIn()))
}

func alltoallInit(j *job, i int) {
	j.fillBlocks(i)
	startAndWait(&j.requests[0])
	j.checkBlocks(i, j.rank)
}

// The grid is a line, whose ends have one neighbour.
func gridSetup(j *job) {
	j.cutBlocks(2)
	j.grid, _ = j.world.CreateCart(mpi.Dim{Len: j.size})
	j.cleanup(func() { _ = j.grid.Free() })
}

func (j *job) checkNeighbours(i int) {
	check(j.rank == 0 || allEqual(j.recvs[0], float64(i+j.rank-1)))
	check(j.rank == j.size-1 || allEqual(j.recvs[1], float64(i+j.rank+1)))
}

func neighborAllgather(j *job, i int) {
	j.contribute(i)
	_ = mpi.NeighborAllgather(j.grid, j.out(), j.recv[:2*j.n])
	j.checkNeighbours(i)
}

func neighborAlltoallv(j *job, i int) {
	fill(j.send[:2*j.n], float64(i+j.rank))
	_ = mpi.NeighborAlltoallv(j.grid, j.sends, j.recvs)
	j.checkNeighbours(i)
}

func cartCreate(j *job, _ int) {
	grid, _ := j.world.CreateCart(mpi.Dim{Len: j.size})
	check(grid.Rank() == j.rank)
	_ = grid.Free()
}
