// Mpibench is the Go twin of mpibench.c, with the same cases, work, checks,
// arguments and output.
//
//	mpibench [-suite core|breadth|windows] [case ...]
//
// No argument runs every case; "name" runs its usual sizes, and "name:bytes" any
// multiple of 8 that fits. It prints name, ranks, bytes and microseconds per
// operation, tab-separated: the median over batches of the slowest rank's time.
// MPIBENCH_SECONDS is the time to spend on each case. If MPIBENCH_HOP names a file
// of zeros, two ranks add what hop.c would print before and after each.
package main

import (
	"errors"
	"flag"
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
)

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
	budget           float64     // seconds for each case
	cleanups         []func()    // undo the running case's setup
	sends, recvs     [][]float64 // a block for each rank or neighbour
	hopLine          *uint32
	counts           []int
	starts, lengths  []int // of scattered blocks
	layout           mpi.Layout[float64]
	op               mpi.Op[float64]
	grid             *mpi.Comm
	origin, target   mpi.Group // the ranks before and after this one
	partitioned      *mpi.PartitionedSend
	arriving         *mpi.PartitionedRecv
	doubles          *mpi.Window[float64]
	window           *mpi.Window[int64]
	cells            [2]int64 // what a put sends, and a get brings back
}

func newJob(world *mpi.Comm) *job {
	world.SetErrorHandler(mpi.AbortOnError)
	j := &job{world: world, rank: world.Rank(), size: world.Size(), peer: world.Rank() ^ 1, budget: 0.08}
	if seconds, err := strconv.ParseFloat(os.Getenv("MPIBENCH_SECONDS"), 64); err == nil {
		j.budget = seconds
	}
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

func (j *job) cleanup(undo func()) { j.cleanups = append(j.cleanups, undo) }

func (j *job) finish() {
	for _, undo := range slices.Backward(j.cleanups) {
		undo()
	}
	j.cleanups = nil
}

func main() {
	suite := flag.String("suite", "core", "core, breadth or windows: the cases of mpibench.c, breadth.h or windows.h")
	flag.Parse()
	mpi.Main(func(world *mpi.Comm) error {
		if world.Size() < 2 || world.Size() > 256 {
			world.Abort(2, errors.New("mpibench needs 2 to 256 ranks"))
		}
		if suites[*suite] == nil {
			return fmt.Errorf("there is no suite %q", *suite)
		}
		j := newJob(world)
		if err := j.mapHopLine(os.Getenv("MPIBENCH_HOP")); err != nil {
			return err
		}
		for _, b := range suites[*suite] {
			for _, bytes := range b.selected(flag.Args(), j.size) {
				j.run(b, bytes)
			}
		}
		return nil
	})
}

// selected returns the sizes that the arguments ask of b.
func (b benchmark) selected(arguments []string, ranks int) (sizes []int) {
	if len(arguments) == 0 && !strings.HasPrefix(b.name, "threads") && (ranks == 2 || !b.pair) {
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

// run times a case as mpibench.c does.
func (j *job) run(b benchmark, bytes int) {
	j.prepare(b, bytes)
	_ = j.world.Barrier()
	before := j.hop()
	var samples []float64
	leastBatch := j.budget / 16
	i, steps, start, t := 0, 1, time.Now(), make([]float64, 3)
	for warm, done := false, false; !done; {
		_ = j.world.Barrier()
		began := time.Now()
		j.computed = 0
		for k := 0; k < steps && (!b.pair || j.rank < 2); k++ {
			b.step(j, i+k)
		}
		i += steps
		now := time.Now()
		t[0], t[1], t[2] = now.Sub(began).Seconds(), now.Sub(start).Seconds(), now.Sub(began).Seconds()-j.computed
		_ = mpi.Allreduce(j.world, t, t, mpi.Max[float64]())
		if !warm {
			if steps *= 2; i >= j.size || t[1] >= j.budget {
				warm, steps, start = true, 1, time.Now()
			}
			continue
		}
		switch done = t[1] >= j.budget || len(samples) == batches-1; {
		case t[0] >= leastBatch || done && samples == nil:
			samples = append(samples, t[2]/float64(steps*b.ops))
		case t[0] < leastBatch/8:
			steps *= 4
		default:
			steps *= 2
		}
	}
	after := j.hop()
	j.finish()
	if slices.Sort(samples); j.rank == 0 {
		fmt.Printf("%s\t%d\t%d\t%.5f%s%s\n", b.name, j.size, bytes, samples[len(samples)/2]*1e6, before, after)
	}
}

func check(ok bool) {
	if !ok {
		panic("wrong result")
	}
}
