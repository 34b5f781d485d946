package main

import (
	"sync"
	"time"

	"github.com/weft/weft/mpi"
)

// The point-to-point cases of breadth.h.

const (
	many       = 64
	exchanges  = 512
	partitions = 8
	work       = 200 * time.Microsecond // of computing that an operation may overlap
)

func (j *job) out() []float64 { return j.send[:j.n] }
func (j *job) in() []float64  { return j.recv[:j.n] }

func hugeSetup(j *job) {
	send, recv := j.send, j.recv
	j.cleanup(func() { j.send, j.recv = send, recv })
	if j.rank < 2 {
		j.send, j.recv = make([]float64, j.n), make([]float64, j.n)
		fill(j.send, 1)
		fill(j.recv, 1)
	}
}

// bounceBy returns a ping-pong with one way to send and one to receive.
func bounceBy(out, in func(*job)) func(*job, int) {
	return func(j *job, i int) {
		for turn := range 2 {
			if j.rank == turn {
				fill(j.out(), float64(i))
				out(j)
			} else {
				in(j)
				check(allEqual(j.in(), float64(i)))
			}
		}
	}
}

func bySend(j *job)        { send(j, j.out()) }
func bySynchronous(j *job) { _ = mpi.Send(j.world, j.out(), j.peer, 0, mpi.Synchronous) }
func byBuffered(j *job)    { _ = mpi.Send(j.world, j.out(), j.peer, 0, mpi.Buffered) }
func byStartSend(j *job)   { startAndWait(&j.requests[0]) }
func byRecv(j *job)        { recv(j, j.in()) }
func byStartRecv(j *job)   { startAndWait(&j.requests[1]) }
func byArriving(j *job)    { startAndWait(&j.arriving.Request) }
func byWildcards(j *job)   { _, _ = mpi.Recv(j.world, j.in(), mpi.AnySource, mpi.AnyTag) }

func startAndWait(r *mpi.Request) {
	_ = r.Start()
	_, _ = r.Wait(background)
}

func byPartitions(j *job) {
	_ = j.partitioned.Start()
	for k := range partitions {
		_ = j.partitioned.Ready(k)
	}
	_, _ = j.partitioned.Wait(background)
}

func byProbe(j *job) {
	status, _ := mpi.Probe[float64](background, j.world, mpi.AnySource, 0)
	_, _ = mpi.Recv(j.world, j.recv[:status.Count], status.Source, 0)
}

func byIprobe(j *job) {
	for found := false; !found; {
		_, found, _ = mpi.Iprobe[float64](j.world, j.peer, 0)
	}
	byRecv(j)
}

func byMprobe(j *job) {
	message, _ := mpi.Mprobe[float64](background, j.world, j.peer, 0)
	_, _ = message.Recv(j.in())
}

func byTest(j *job) {
	r, _ := mpi.Irecv(j.world, j.in(), j.peer, 0)
	for done := false; !done; {
		done, _ = r.Test()
	}
}

func persistentSetup(j *job) {
	if j.rank < 2 {
		j.requests[0], _ = mpi.SendInit(j.world, j.out(), j.peer, 0)
		j.requests[1], _ = mpi.RecvInit(j.world, j.in(), j.peer, 0)
		j.cleanup(func() { _, _ = j.requests[0].Free(), j.requests[1].Free() })
	}
}

func partitionedSetup(j *job) {
	if j.rank < 2 {
		j.partitioned, _ = mpi.PsendInit(j.world, j.out(), partitions, j.peer, 0)
		j.arriving, _ = mpi.PrecvInit(j.world, j.in(), partitions, j.peer, 0)
		j.cleanup(func() { _, _ = j.partitioned.Free(), j.arriving.Free() })
	}
}

func ring(j *job, i int) {
	from := (j.rank + j.size - 1) % j.size
	fill(j.out(), float64(i+j.rank))
	_, _ = mpi.Sendrecv(j.world, j.out(), (j.rank+1)%j.size, 0, j.in(), from, 0)
	check(allEqual(j.in(), float64(i+from)))
}

func (j *job) compute() {
	start := hostTime()
	now := start
	for now < start+work {
		now = hostTime()
	}
	j.computed += (now - start).Seconds()
}

func exchange(j *job, i int)        { exchangeAround(j, i, false) }
func exchangeOverlap(j *job, i int) { exchangeAround(j, i, true) }

func exchangeAround(j *job, i int, computing bool) {
	fill(j.out(), float64(i+j.rank))
	j.requests[0], _ = mpi.Irecv(j.world, j.in(), j.peer, 0)
	j.requests[1], _ = mpi.Isend(j.world, j.out(), j.peer, 0)
	if computing {
		j.compute()
	}
	_ = mpi.WaitAll(background, j.requests[:2])
	check(allEqual(j.in(), float64(i+j.peer)))
}

func unexpected(j *job, i int)    { unexpectedFrom(j, i, 0) }
func unexpectedAny(j *job, i int) { unexpectedFrom(j, i, mpi.AnySource) }

// Rank 1 receives only once all have come, and the last first.
func unexpectedFrom(j *job, i, source int) {
	if j.rank == 0 {
		for tag := 1; tag <= depth; tag++ {
			j.send[tag] = float64(i + tag)
			j.requests[tag-1], _ = mpi.Isend(j.world, j.send[tag:tag+1], 1, tag)
		}
		send[byte](j, nil)
		_ = mpi.WaitAll(background, j.requests[:])
		recv[byte](j, nil)
		return
	}
	recv[byte](j, nil)
	for tag := depth; tag > 0; tag-- {
		_, _ = mpi.Recv(j.world, j.recv[:1], source, tag)
		check(j.recv[0] == float64(i+tag))
	}
	send[byte](j, nil)
}

func waitAny(j *job, i int) {
	if j.rank == 0 {
		for k := range many {
			_ = mpi.SendValue(j.world, float64(i+k), 1, k+1)
		}
		recv[byte](j, nil)
		return
	}
	for k := range many {
		j.requests[k], _ = mpi.Irecv(j.world, j.recv[k:k+1], 0, k+1)
	}
	for range many {
		k, _ := mpi.WaitAny(background, j.requests[:many])
		check(j.recv[k] == float64(i+k))
	}
	send[byte](j, nil)
}

// Each goroutine at rank 0 has its own partner at rank 1. They share the exchanges.
func converse(goroutines int) func(*job, int) {
	return func(j *job, _ int) {
		talk := func(tag int) {
			pair := make([]int, 2)
			for pair[0] = range exchanges / goroutines {
				_, _ = mpi.Sendrecv(j.world, pair[:1], j.peer, tag, pair[1:], j.peer, tag)
				check(pair[1] == pair[0])
			}
		}
		var others sync.WaitGroup
		for tag := 1; tag < goroutines; tag++ {
			others.Go(func() { talk(tag) })
		}
		talk(0)
		others.Wait()
	}
}

// scattered picks the elements that make_indexed does.
func scattered(j *job) mpi.Layout[float64] {
	j.starts, j.lengths = j.starts[:0], j.lengths[:0]
	for left, at, seed := uint32(j.n), uint32(0), uint32(1); left > 0; {
		seed = seed*1103515245 + 12345
		length := 1 + seed>>16%min(left, 7)
		j.starts, j.lengths = append(j.starts, int(at)), append(j.lengths, int(length))
		left, at = left-length, at+length+seed>>24%3
	}
	return mpi.Blocks[float64](j.starts, j.lengths)
}

func indexedSetup(j *job)  { j.layout = scattered(j) }
func commit(j *job, _ int) { check(scattered(j).Len() == j.n) }

func indexed(j *job, i int) {
	for turn := range 2 {
		if j.rank == turn {
			j.send[0] = float64(i)
			_ = j.layout.Of(j.send).Send(j.world, j.peer, 0)
		} else {
			_, _ = j.layout.Of(j.recv).Recv(j.world, j.peer, 0)
			check(j.recv[0] == float64(i))
		}
	}
}

// nest has the 75 doubles and the gaps of nested_setup's type.
type nest struct {
	Rows [5]struct {
		Blocks [5]struct {
			Values [3]float64
			_      float64
		}
		_ [5]float64
	}
	_ [13]float64
}

func nested(j *job, i int) {
	for turn := range 2 {
		if j.rank == turn {
			j.send[0] = float64(i)
			send(j, as[nest](j.send, j.n/75))
		} else {
			recv(j, as[nest](j.recv, j.n/75))
			check(j.recv[0] == float64(i))
		}
	}
}
