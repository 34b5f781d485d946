// Mpibench is the Go twin of mpibench.c, with the same cases, work, checks,
// arguments and output.
//
//	mpibench [case ...]
//
// No argument runs every case; "name" runs its usual sizes, and "name:bytes" any
// multiple of 8 that fits. It prints name, ranks, bytes and microseconds per
// operation, tab-separated: the median over batches of the slowest rank's time.
package main

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/weft/weft/mpi"
)

const (
	bufferBytes = 32 << 20
	batches     = 64
	budget      = 0.08 // seconds
	leastBatch  = 0.005
)

type benchmark struct {
	name  string
	setup func(*job)
	step  func(j *job, i int)
	ops   int  // in a step
	pair  bool // only ranks 0 and 1 take part
	sizes []int
}

var benchmarks = []benchmark{
	{"pingpong", nil, pingpong, 2, true, []int{8, 1 << 10, 16 << 10, 256 << 10, 4 << 20}},
	{"pingpong-untouched", nil, pingpongUntouched, 2, true, []int{16 << 10, 256 << 10, 4 << 20}},
	{"after-compute", nil, afterCompute, 1, true, []int{8}},
	{"msgrate", nil, messageRate, rateWindow, true, []int{8}},
	{"bandwidth", nil, bandwidth, bandwidthWindow, true, []int{1 << 20}},
	{"match", nil, match, depth, true, []int{8}},
	{"vector", nil, vector, 2, true, []int{64 << 10}},
	{"struct", particleSetup, structs, 2, true, []int{4096 * particleBytes}},
	{"halo", nil, halo, 2, true, []int{edge * edge * 8}},
	{"barrier", nil, barrier, 1, false, []int{0}},
	{"allreduce", nil, allreduce, 1, false, []int{8, 64 << 10, 8 << 20}},
	{"bcast", nil, bcast, 1, false, []int{8, 1 << 20}},
	{"allgather", nil, allgather, 1, false, []int{8, 64 << 10}},
	{"alltoall", nil, alltoall, 1, false, []int{8, 64 << 10}},
	{"gatherv", particleSetup, gatherv, 1, false, []int{1024 * particleBytes}},
	{"dup", nil, dup, 1, false, []int{0}},
	{"split", nil, split, 1, false, []int{0}},
	{"put", windowSetup, putFlush, 1, true, []int{8}},
	{"fetchop", windowSetup, fetchOp, 1, true, []int{8}},
}

// job is one rank's state. Its world aborts on any error, as in C.
type job struct {
	world            *mpi.Comm
	rank, size, peer int
	bytes, n         int // the running case's payload, and the same in doubles
	send, recv       []float64
	computed         float64 // seconds of a batch that are not the library's
	requests         [depth]mpi.Request
	particles        []particle
	gathered         [][]particle
	window           *mpi.Window[int64]
	cells            [2]int64 // what a put sends, and a get brings back
}

func newJob(world *mpi.Comm) *job {
	world.SetErrorHandler(mpi.AbortOnError)
	j := &job{world: world, rank: world.Rank(), size: world.Size(), peer: world.Rank() ^ 1}
	j.send, j.recv = make([]float64, bufferBytes/8), make([]float64, bufferBytes/8)
	fill(j.send, 1)
	fill(j.recv, 1)
	return j
}

func (j *job) prepare(b benchmark, bytes int) {
	if j.bytes, j.n = bytes, bytes/8; b.setup != nil {
		b.setup(j)
	}
}

func main() {
	mpi.Main(func(world *mpi.Comm) error {
		if world.Size() < 2 || world.Size() > 256 {
			world.Abort(2, errors.New("mpibench needs 2 to 256 ranks"))
		}
		j := newJob(world)
		for _, b := range benchmarks {
			for _, bytes := range b.selected(os.Args[1:]) {
				j.run(b, bytes)
			}
		}
		return nil
	})
}

// selected returns the sizes that the arguments ask of b.
func (b benchmark) selected(arguments []string) (sizes []int) {
	if len(arguments) == 0 {
		return b.sizes
	}
	for _, argument := range arguments {
		if name, size, sized := strings.Cut(argument, ":"); name == b.name && sized {
			bytes, _ := strconv.ParseUint(size, 10, 31) // like strtoul, 0 for anything else
			sizes = append(sizes, int(bytes))
		} else if name == b.name {
			sizes = append(sizes, b.sizes...)
		}
	}
	return sizes
}

// run grows the batch until it lasts leastBatch, then repeats it until the budget is spent.
func (j *job) run(b benchmark, bytes int) {
	j.prepare(b, bytes)
	var samples []float64
	i, steps, start, t := 0, 1, time.Now(), make([]float64, 3)
	for warm, done := false, false; !done; warm = true {
		_ = j.world.Barrier()
		began := time.Now()
		j.computed = 0
		for k := 0; k < steps && (!b.pair || j.rank < 2); k++ {
			b.step(j, i)
			i++
		}
		now := time.Now()
		t[0], t[1], t[2] = now.Sub(began).Seconds(), now.Sub(start).Seconds(), now.Sub(began).Seconds()-j.computed
		_ = mpi.Allreduce(j.world, t, t, mpi.Max[float64]())
		if !warm {
			continue
		}
		switch done = t[1] >= budget || len(samples) == batches-1; {
		case t[0] >= leastBatch || done && samples == nil:
			samples = append(samples, t[2]/float64(steps*b.ops))
		case t[0] < leastBatch/8:
			steps *= 4
		default:
			steps *= 2
		}
	}
	j.freeWindow()
	if slices.Sort(samples); j.rank == 0 {
		fmt.Printf("%s\t%d\t%d\t%.4f\n", b.name, j.size, bytes, samples[len(samples)/2]*1e6)
	}
}

func check(ok bool) {
	if !ok {
		panic("wrong result")
	}
}
