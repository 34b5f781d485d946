package main

import (
	"context"
	"errors"

	"github.com/weft/weft/mpi"
)

const smallCalls, fewCalls, smallDoubles = 4096, 256, 8

// part is a rank's part of a file of doubles, each of which holds its own index.
type part struct {
	layout mpi.Layout[float64]
	values []float64
}

// block is that of a cube which is cut along each dimension in turn, from the fastest, or else into slabs.
func (j *job) block(slabs bool) part {
	grid, shape, starts := []int{1, 1, 1}, make([]int, 3), make([]int, 3)
	for rest, factor, i := j.size, 2, 2; rest > 1; rest, i = rest/factor, (i+2)%3 {
		for rest%factor != 0 {
			factor++
		}
		if slabs {
			i = 0
		}
		grid[i] *= factor
	}
	rest := j.rank
	for i, parts := range grid {
		if j.edge%parts != 0 {
			j.world.Abort(1, errors.New("the ranks do not divide the edge"))
		}
		shape[i], starts[i], rest = j.edge/parts, rest%parts*(j.edge/parts), rest/parts
	}
	p := part{mpi.Subarray[float64]([]int{j.edge, j.edge, j.edge}, shape, starts), make([]float64, 0, shape[0]*shape[1]*shape[2])}
	for z := range shape[0] {
		for y := range shape[1] {
			for x := range shape[2] {
				p.values = append(p.values, float64(((starts[0]+z)*j.edge+starts[1]+y)*j.edge+starts[2]+x))
			}
		}
	}
	return p
}

// cyclic deals out runs of some doubles to the ranks in turn.
func (j *job) cyclic(run, runs int) part {
	p := part{mpi.Subarray[float64]([]int{run * j.size}, []int{run}, []int{run * j.rank}), make([]float64, run*runs)}
	for i := range p.values {
		p.values[i] = float64((i/run*j.size+j.rank)*run + i%run)
	}
	return p
}

func subarray(j *job) part { return j.block(false) }
func slab(j *job) part     { return j.block(true) }
func fine(j *job) part     { return j.cyclic(4, j.edge*j.edge*j.edge/32/j.size) }
func small(j *job) part    { return j.cyclic(smallDoubles, smallCalls) }
func few(j *job) part      { return j.cyclic(smallDoubles, fewCalls) }
func medium(j *job) part   { return j.cyclic(2500, fewCalls) }

// inTurn has the same view at all ranks, as a shared pointer needs.
func inTurn(j *job) part { return part{values: few(j).values} }

// An access moves the values that start at an index of the rank's part.
type access func(j *job, f *mpi.File, values []float64, at int)

type accessor struct{ write, read access }

func collectively(at mpi.Position) accessor {
	return accessor{
		func(_ *job, f *mpi.File, values []float64, _ int) { _ = mpi.WriteAll(f, values, at) },
		func(_ *job, f *mpi.File, values []float64, _ int) { _, _ = mpi.ReadAll(f, values, at) },
	}
}

func independently(at mpi.Position) accessor {
	return accessor{
		func(_ *job, f *mpi.File, values []float64, _ int) { _ = mpi.Write(f, values, at) },
		func(_ *job, f *mpi.File, values []float64, _ int) { _, _ = mpi.Read(f, values, at) },
	}
}

func awaited(start func(*mpi.File, []float64, mpi.Position) (mpi.Request, error)) access {
	return func(_ *job, f *mpi.File, values []float64, _ int) {
		request, _ := start(f, values, mpi.OwnPointer())
		_, _ = request.Wait(context.Background())
	}
}

// byTurns has the ranks take turns, so that the file can be checked.
func byTurns(do access) access {
	return func(j *job, f *mpi.File, values []float64, at int) {
		for turn := range j.size {
			if turn == j.rank {
				do(j, f, values, at)
			}
			_ = j.world.Barrier()
		}
	}
}

// The next two find the place from the first value that they should get.

func viewed(j *job, f *mpi.File, values []float64, at int) {
	_ = mpi.SetView(f, 8*int64(j.values[at]), mpi.Layout[float64]{})
	_, _ = mpi.Read(f, values, mpi.OwnPointer())
}

func reopened(j *job, _ *mpi.File, values []float64, at int) {
	f, _ := mpi.OpenFile(j.world, j.path, mpi.ReadOnly)
	_, _ = mpi.Read(f, values, mpi.At(8*int64(j.values[at])))
	_ = f.Close()
}

var (
	all, ordered = collectively(mpi.OwnPointer()), collectively(mpi.SharedPointer())
	alone, atAny = independently(mpi.OwnPointer()), independently(mpi.SharedPointer())
	shared       = accessor{byTurns(atAny.write), byTurns(atAny.read)}
	started      = accessor{awaited(mpi.IwriteAll[float64]), awaited(mpi.IreadAll[float64])}
	startedAlone = accessor{awaited(mpi.Iwrite[float64]), awaited(mpi.Iread[float64])}
)

type way uint8

const (
	writeSync way = iota
	write
	read
)

type benchmark struct {
	name string
	part func(*job) part
	accessor
	way   way
	calls int
}

var cases = []benchmark{
	{"subarray-write-sync", subarray, all, writeSync, 1},
	{"subarray-write", subarray, all, write, 1},
	{"subarray-iwrite-sync", subarray, started, writeSync, 1},
	{"subarray-read", subarray, all, read, 1},
	{"slab-write-sync", slab, all, writeSync, 1},
	{"slab-write", slab, all, write, 1},
	{"slab-read", slab, all, read, 1},
	{"fine-write-sync", fine, all, writeSync, 1},
	{"fine-read", fine, all, read, 1},
	{"fine-write-alone", fine, alone, write, 1},
	{"fine-read-alone", fine, alone, read, 1},
	{"small-write", small, all, write, smallCalls},
	{"small-read", small, all, read, smallCalls},
	{"small-write-alone", small, alone, write, smallCalls},
	{"small-read-alone", small, alone, read, smallCalls},
	{"small-iwrite", small, started, write, smallCalls},
	{"small-iread", small, started, read, smallCalls},
	{"small-iwrite-alone", small, startedAlone, write, smallCalls},
	{"small-iread-alone", small, startedAlone, read, smallCalls},
	{"medium-write", medium, all, write, fewCalls},
	{"medium-read", medium, all, read, fewCalls},
	{"ordered-write", inTurn, ordered, write, fewCalls},
	{"ordered-read", inTurn, ordered, read, fewCalls},
	{"shared-write", inTurn, shared, write, fewCalls},
	{"shared-read", inTurn, shared, read, fewCalls},
	{"view-read", few, accessor{read: viewed}, read, fewCalls},
	{"open-read-close", few, accessor{read: reopened}, read, fewCalls},
}
