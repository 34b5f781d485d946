package mpi_test

import (
	"context"
	"math/rand/v2"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/weft/weft/mpi"
	"github.com/weft/weft/mpi/mpitest"
)

var lengths = []int{0, 1, 2, 5, 7, 63, 129, 1021, 4099, 70001}

func TestEveryModeAndFormOfSend(t *testing.T) {
	mpitest.Run(t, 2, func(t *testing.T, world *mpi.Comm) {
		for _, mode := range [][]mpi.Mode{nil, {mpi.Synchronous}, {mpi.Buffered}, {mpi.Ready}} {
			for form := range 3 {
				for _, n := range lengths {
					want, got := paddedRamp(n, form), make([]padded, n+1)
					var r mpi.Request
					if world.Rank() == 1 {
						r = must(mpi.Irecv(world, got, 0, 7))
					}
					ok(t, world.Barrier())
					switch {
					case world.Rank() == 1:
						same(t, "the status", must(r.Wait(t.Context())), mpi.Status{Source: 0, Tag: 7, Count: n})
						same(t, "the buffer", got, append(want, padded{}))
					case form == 0:
						ok(t, mpi.Send(world, want, 1, 7, mode...))
					case form == 1:
						r = must(mpi.Isend(world, want, 1, 7, mode...))
					default:
						r = must(mpi.SendInit(world, want, 1, 7, mode...))
						ok(t, r.Start())
					}
					must(r.Wait(t.Context()))
					ok(t, r.Free())
				}
			}
		}
	})
}

func TestSynchronousWaitsAndBufferedDoesNot(t *testing.T) {
	mpitest.Run(t, 2, func(t *testing.T, world *mpi.Comm) {
		big := ramp(1<<20, 0)
		if world.Rank() == 1 {
			ok(t, world.Barrier())
			must(mpi.Recv(world, []int{0}, 0, 1))
			got, _, err := mpi.RecvSlice[int](world, 0, 2)
			ok(t, err)
			same(t, "the buffered message", slices.Equal(got, big), true)
			return
		}
		r := must(mpi.Isend(world, []int{1}, 1, 1, mpi.Synchronous))
		ok(t, mpi.Send(world, big, 1, 2, mpi.Buffered))
		clear(big)
		same(t, "completion before the receive", must(r.Test()), false)
		ok(t, world.Barrier())
		must(r.Wait(t.Context()))
	})
}

// Whatever the pattern, a receive must get the earliest message from its sender that matches.
func TestWildcardsKeepEachSendersOrder(t *testing.T) {
	const messages, tags = 300, 4
	script := func(sender int) (tagOf, lengthOf []int) {
		r := rand.New(rand.NewPCG(uint64(sender), 0))
		for range messages {
			tagOf, lengthOf = append(tagOf, r.IntN(tags)), append(lengthOf, 1+lengths[r.IntN(len(lengths)-1)])
		}
		return tagOf, lengthOf
	}
	onSizes(t, []int{1, 2, 5}, func(t *testing.T, world *mpi.Comm) {
		var sends []mpi.Request
		tagOf, lengthOf := script(world.Rank())
		for i := range messages {
			sends = append(sends, must(mpi.Isend(world, ramp(lengthOf[i], i), 0, tagOf[i])))
		}
		if world.Rank() == 0 {
			pending := make([][]int, world.Size()) // the tag of each message, or -1 once received
			for sender := range pending {
				pending[sender], _ = script(sender)
			}
			r, buf := rand.New(rand.NewPCG(9, 9)), make([]int, 5000)
			for left := messages * world.Size(); left > 0; {
				source, tag := r.IntN(world.Size()), r.IntN(tags)
				if !slices.Contains(pending[source], tag) {
					continue
				}
				source, tag = []int{source, mpi.AnySource}[r.IntN(2)], []int{tag, mpi.AnyTag}[r.IntN(2)]
				s := must(mpi.Recv(world, buf, source, tag))
				earliest := slices.IndexFunc(pending[s.Source], func(p int) bool { return p == tag || p >= 0 && tag == mpi.AnyTag })
				same(t, "the message", buf[:s.Count], ramp(s.Count, earliest))
				same(t, "its tag", s.Tag, pending[s.Source][earliest])
				same(t, "a match of its source", source == mpi.AnySource || source == s.Source, true)
				pending[s.Source][earliest], left = -1, left-1
			}
		}
		ok(t, mpi.WaitAll(t.Context(), sends))
	})
}

func TestPostedReceivesMatchInOrder(t *testing.T) {
	mpitest.Run(t, 2, func(t *testing.T, world *mpi.Comm) {
		got := make([]int, 200)
		var requests []mpi.Request
		for i := 0; world.Rank() == 0 && i < len(got); i++ {
			source, tag := []int{1, mpi.AnySource}[i*i%7%2], []int{3, mpi.AnyTag}[i%5%2]
			requests = append(requests, must(mpi.Irecv(world, got[i:i+1], source, tag)))
		}
		ok(t, world.Barrier())
		for i := 0; world.Rank() == 1 && i < len(got); i++ {
			ok(t, mpi.SendValue(world, i, 0, 3))
		}
		if ok(t, mpi.WaitAll(t.Context(), requests)); world.Rank() == 0 {
			same(t, "the order", got, ramp(len(got), 0))
			same(t, "the last status", requests[199].Status(), mpi.Status{Source: 1, Tag: 3, Count: 1})
		}
	})
}

func TestTruncationStaysInTheBuffer(t *testing.T) {
	mpitest.Run(t, 2, func(t *testing.T, world *mpi.Comm) {
		for _, n := range lengths[1:] {
			if world.Rank() == 0 {
				ok(t, mpi.Send(world, paddedRamp(n, 1), 1, 0))
				ok(t, mpi.Send(world, ramp(n, 1), 1, 1))
				continue
			}
			structs, ints := make([]padded, n), make([]int, n)
			status, err := mpi.Recv(world, structs[:n/2], 0, 0)
			fails(t, err, mpi.ErrTruncate, "rank 1: mpi.Recv", "from rank 0")
			same(t, "the count", status.Count, n/2)
			same(t, "the structs", structs, append(paddedRamp(n/2, 1), make([]padded, n-n/2)...))
			requests := []mpi.Request{{}, must(mpi.Irecv(world, ints[:n-1], 0, 1))}
			fails(t, mpi.WaitAll(t.Context(), requests), mpi.ErrTruncate, "request 1")
			same(t, "the ints", ints, append(ramp(n-1, 1), 0))
		}
	})
}

func TestProbes(t *testing.T) {
	mpitest.Run(t, 1, func(t *testing.T, world *mpi.Comm) {
		_, found, err := mpi.Iprobe[int](world, mpi.AnySource, mpi.AnyTag)
		ok(t, err)
		same(t, "a message before any was sent", found, false)
		for first := range 3 {
			ok(t, mpi.Send(world, ramp(3, first), 0, 5, mpi.Buffered))
		}
		same(t, "the status", must(mpi.Probe[int](t.Context(), world, mpi.AnySource, 5)), mpi.Status{Tag: 5, Count: 3})
		same(t, "the count of another type", must(mpi.Probe[complex128](t.Context(), world, 0, 5)).Count, mpi.Undefined)
		first := must(mpi.Mprobe[int](t.Context(), world, 0, mpi.AnyTag))
		second, found, err := mpi.Improbe[int](world, 0, 5)
		for ; err == nil && !found; second, found, err = mpi.Improbe[int](world, 0, 5) {
		}
		ok(t, err)
		got := make([]int, 9)
		must(mpi.Recv(world, got[6:], 0, 5))
		r := must(second.Irecv(got[3:6]))
		must(first.Recv(got[:first.Count]))
		must(r.Wait(t.Context()))
		same(t, "the messages", got, []int{0, 1, 2, 1, 2, 3, 2, 3, 4})
		fails(t, errorOf(first.Recv(got)), mpi.ErrRequest, "received already")
		fails(t, errorOf(mpi.Message[int]{}.Recv(got)), mpi.ErrRequest)
	})
}

func TestProcNull(t *testing.T) {
	mpitest.Run(t, 1, func(t *testing.T, world *mpi.Comm) {
		buf, nobody := []int{4}, mpi.Status{Source: mpi.ProcNull, Tag: mpi.AnyTag}
		ok(t, mpi.Send(world, buf, mpi.ProcNull, 0))
		same(t, "Recv's status", must(mpi.Recv(world, buf, mpi.ProcNull, 0)), nobody)
		same(t, "the buffer", buf[0], 4)
		value, status, err := mpi.RecvValue[int](world, mpi.ProcNull, 0)
		same(t, "RecvValue", []any{value, status, err}, []any{0, nobody, nil})
		slice, status, err := mpi.RecvSlice[int](world, mpi.ProcNull, 0)
		same(t, "RecvSlice", []any{len(slice), status, err}, []any{0, nobody, nil})
	})
}

func TestSendrecvRoundARing(t *testing.T) {
	onSizes(t, []int{1, 2, 5}, func(t *testing.T, world *mpi.Comm) {
		rank, size := world.Rank(), world.Size()
		right, left := (rank+1)%size, (rank+size-1)%size
		for _, n := range lengths {
			mine, got := paddedRamp(n, rank), make([]padded, n)
			same(t, "the status", must(mpi.Sendrecv(world, mine, right, 1, got, left, 1)), mpi.Status{Source: left, Tag: 1, Count: n})
			same(t, "the message", got, paddedRamp(n, left))
			r := must(mpi.Isendrecv(world, got, left, 2, got, right, 2))
			same(t, "the count", must(r.Wait(t.Context())).Count, n)
			same(t, "the replaced message", got, mine)
		}
	})
}

func TestPersistentRequests(t *testing.T) {
	mpitest.Run(t, 2, func(t *testing.T, world *mpi.Comm) {
		out, in, peer := make([]int, 1), make([]int, 1), 1-world.Rank()
		requests := []mpi.Request{must(mpi.RecvInit(world, in, peer, 0)), must(mpi.SendInit(world, out, peer, 0))}
		for round := range 50 {
			out[0] = round + world.Rank()
			ok(t, mpi.StartAll(requests))
			fails(t, requests[0].Start(), mpi.ErrRequest, "still active")
			seen := []int{must(mpi.WaitAny(t.Context(), requests)), must(mpi.WaitAny(t.Context(), requests))}
			same(t, "the completions", slices.Sorted(slices.Values(seen)), []int{0, 1})
			same(t, "a third", must(mpi.WaitAny(t.Context(), requests)), -1)
			ok(t, mpi.WaitAll(t.Context(), requests))
			same(t, "the status after more waits", must(requests[0].Wait(t.Context())), mpi.Status{Source: peer, Count: 1})
			same(t, "the message", in[0], round+peer)
		}
		ok(t, requests[0].Free())
		fails(t, requests[0].Start(), mpi.ErrRequest, "freed")
	})
}

func TestContextsEndWaitsAndCancelWithdraws(t *testing.T) {
	mpitest.Run(t, 2, func(t *testing.T, world *mpi.Comm) {
		world.SetErrorHandler(mpi.AbortOnError)
		ctx, cancel := context.WithTimeout(t.Context(), 20*time.Millisecond)
		defer cancel()
		peer, buf := 1-world.Rank(), make([]int, 2)
		requests := []mpi.Request{must(mpi.Irecv(world, buf[:1], peer, 0)), must(mpi.Irecv(world, buf[1:], peer, 0))}
		fails(t, errorOf(requests[0].Wait(ctx)), context.DeadlineExceeded, "mpi.Wait")
		fails(t, mpi.WaitAll(ctx, requests), context.DeadlineExceeded)
		fails(t, errorOf(mpi.WaitAny(ctx, requests)), context.DeadlineExceeded)
		fails(t, errorOf(mpi.Probe[int](ctx, world, peer, 0)), context.DeadlineExceeded)
		ok(t, requests[0].Cancel())
		same(t, "cancellation", must(requests[0].Wait(t.Context())).Cancelled, true)
		ok(t, world.Barrier())
		ok(t, mpi.SendValue(world, 8, peer, 0))
		ok(t, mpi.WaitAll(t.Context(), requests))
		same(t, "the buffer", buf, []int{0, 8})
	})
}

func TestManyGoroutines(t *testing.T) {
	const goroutines, rounds = 12, 60
	mpitest.Run(t, 3, func(t *testing.T, world *mpi.Comm) {
		right, left := (world.Rank()+1)%3, (world.Rank()+2)%3
		var running sync.WaitGroup
		for g := range goroutines {
			own := must(world.Dup())
			running.Go(func() {
				for round := range rounds {
					n := lengths[(g+round)%(len(lengths)-1)]
					r := must(mpi.Isend(world, ramp(n, round), right, g))
					got, _, err := mpi.RecvSlice[int](world, left, g)
					must(r.Wait(t.Context()))
					if sum := must(mpi.AllreduceValue(own, g+round, mpi.Sum[int]())); err != nil || !slices.Equal(got, ramp(n, round)) || sum != 3*(g+round) {
						t.Errorf("goroutine %d is wrong in round %d: %v", g, round, err)
					}
				}
			})
		}
		running.Wait()
	})
}

func TestObjects(t *testing.T) {
	type record struct {
		Name   string
		Scores map[string][]int
		Next   *record
	}
	recordOf := func(rank int) *record {
		return &record{"first", map[string][]int{"rank": {rank}}, &record{Name: "second"}}
	}
	mpitest.Run(t, 3, func(t *testing.T, world *mpi.Comm) {
		rank := world.Rank()
		for _, want := range []*record{recordOf(1), nil} {
			ok(t, mpi.SendObject(world, want, (rank+1)%3, 0, mpi.Buffered))
			got, _, err := mpi.RecvObject[*record](world, mpi.AnySource, 0)
			ok(t, err)
			same(t, "the object", got, want)
		}
		same(t, "the broadcast", must(mpi.BcastObject(world, recordOf(rank), 2)), recordOf(2))
		all := []*record{recordOf(0), recordOf(1), recordOf(2)}
		same(t, "the objects", must(mpi.AllgatherObject(world, recordOf(rank))), all)
		same(t, "the gathered objects", must(mpi.GatherObject(world, recordOf(rank), 1)), map[int][]*record{1: all}[rank])
		fails(t, errorOf(mpi.BcastObject(world, func() {}, 0)), mpi.ErrType)
		ok(t, mpi.SendObject(world, "text", rank, 1, mpi.Buffered))
		_, _, err := mpi.RecvObject[[]int](world, rank, 1)
		fails(t, err, mpi.ErrType, "[]int")
	})
}
