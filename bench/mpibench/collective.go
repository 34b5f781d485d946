package main

import "github.com/weft/weft/mpi"

func barrier(j *job, _ int) { _ = j.world.Barrier() }

func allreduce(j *job, i int) {
	fill(j.send[:j.n], float64(i+j.rank))
	_ = mpi.Allreduce(j.world, j.send[:j.n], j.recv[:j.n], mpi.Sum[float64]())
	check(allEqual(j.recv[:j.n], float64(i*j.size+j.size*(j.size-1)/2)))
}

// The root rotates, so that no rank can run ahead.
func bcast(j *job, i int) {
	root, buf := i%j.size, j.recv[:j.n]
	if j.rank == root {
		fill(buf, float64(i))
	}
	_ = mpi.Bcast(j.world, buf, root)
	check(j.rank == root || allEqual(buf, float64(i)))
}

func allgather(j *job, i int) {
	fill(j.send[:j.n], float64(i+j.rank))
	_ = mpi.Allgather(j.world, j.send[:j.n], j.recv[:j.n*j.size])
	for r := range j.size {
		check(allEqual(j.recv[r*j.n:][:j.n], float64(i+r)))
	}
}

func alltoall(j *job, i int) {
	for r := range j.size {
		fill(j.send[r*j.n:][:j.n], float64(i+j.rank*j.size+r))
	}
	_ = mpi.Alltoall(j.world, j.send[:j.n*j.size], j.recv[:j.n*j.size])
	for r := range j.size {
		check(allEqual(j.recv[r*j.n:][:j.n], float64(i+r*j.size+j.rank)))
	}
}

func gatherv(j *job, i int) {
	makeParticles(j.particles, i+j.rank)
	_ = mpi.Gatherv(j.world, j.particles, j.gathered, 0)
	for r := 0; j.rank == 0 && r < j.size; r++ {
		checkParticles(j.gathered[r], i+r)
	}
}

func dup(j *job, _ int) {
	c, _ := j.world.Dup()
	check(c.Rank() == j.rank)
	_ = c.Free()
}

func split(j *job, _ int) {
	c, _ := j.world.Split(j.rank%2, j.rank)
	check(c.Rank() == j.rank/2)
	_ = c.Free()
}
