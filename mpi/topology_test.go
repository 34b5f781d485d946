package mpi_test

import (
	"context"
	"errors"
	"fmt"
	"log"
	"math/rand/v2"
	"slices"
	"sync"
	"testing"

	"github.com/weft/weft/mpi"
	"github.com/weft/weft/mpi/mpitest"
)

// Six ranks form two rings of three. Each tells its neighbours its rank.
func ExampleComm_CreateCart() {
	err := mpi.Local(6, func(world *mpi.Comm) error {
		grid, err := world.CreateCart(mpi.Dim{Len: 2}, mpi.Dim{Periodic: true})
		if err != nil {
			return err
		}
		around := []int{-1, -1, -1, -1}
		err = mpi.NeighborAllgather(grid, []int{grid.Rank()}, around)
		if grid.Rank() == 0 {
			fmt.Println("above, below, left and right:", around)
		}
		return err
	})
	if err != nil {
		log.Fatal(err)
	}
	// Output: above, below, left and right: [-1 3 2 1]
}

// A goroutine fills each partition, which leaves without waiting for the others.
func ExamplePsendInit() {
	err := mpi.Local(2, func(world *mpi.Comm) error {
		squares := make([]int, 4)
		if world.Rank() == 1 {
			recv, err := mpi.PrecvInit(world, squares, 1, 0, 0)
			if err != nil {
				return err
			}
			defer func() { fmt.Println(squares) }()
			return errors.Join(recv.Start(), errorOf(recv.Wait(context.Background())), recv.Free())
		}
		send, err := mpi.PsendInit(world, squares, len(squares), 1, 0)
		if err != nil {
			return err
		}
		err = send.Start()
		for i := range squares {
			go func() {
				squares[i] = i * i
				if err := send.Ready(i); err != nil {
					world.Abort(1, err)
				}
			}()
		}
		return errors.Join(err, errorOf(send.Wait(context.Background())), send.Free())
	})
	if err != nil {
		log.Fatal(err)
	}
	// Output: [0 1 4 9]
}

func TestGrid(t *testing.T) {
	mpitest.Run(t, 7, func(t *testing.T, world *mpi.Comm) {
		dims := must(mpi.BalanceDims(6, mpi.Dim{Periodic: true}, mpi.Dim{}))
		same(t, "dims", dims, []mpi.Dim{{Len: 3, Periodic: true}, {Len: 2}})
		fails(t, errorOf(world.CreateCart(mpi.Dim{Len: 2}, mpi.Dim{})), mpi.ErrDims, "7 nodes")
		fails(t, errorOf(world.Coords(0)), mpi.ErrTopology)
		fails(t, mpi.NeighborAlltoall[int](world, nil, nil), mpi.ErrTopology)
		grid, rank := must(world.CreateCart(dims...)), world.Rank()
		if same(t, "left out", grid == nil, rank == 6); grid == nil {
			fails(t, errorOf(grid.Dims()), mpi.ErrComm)
			return
		}
		grid = must(grid.Dup())
		same(t, "topology", grid.Topology(), mpi.Cartesian)
		same(t, "dims", must(grid.Dims()), dims)
		same(t, "coords", must(grid.Coords(rank)), []int{rank / 2, rank % 2})
		same(t, "rank", must(grid.RankAt(rank/2-3, rank%2)), rank)
		fails(t, errorOf(grid.RankAt(0, 2)), mpi.ErrArg, "coords[1]")
		source, dest, err := grid.Shift(0, 4)
		ok(t, err)
		same(t, "shift", []int{source, dest}, []int{(rank + 4) % 6, (rank + 2) % 6})
		column := must(grid.SubCart(true, false))
		same(t, "column", must(mpi.AllgatherValue(column, rank)), []int{rank % 2, 2 + rank%2, 4 + rank%2})
		fails(t, mpi.NeighborAlltoall(column, make([]int, 3), make([]int, 2)), mpi.ErrCount, "len(send) is 3")
	})
}

func TestGraph(t *testing.T) {
	mpitest.Run(t, 3, func(t *testing.T, world *mpi.Comm) {
		star := must(world.CreateGraph([][]int{{1, 2}, {0}, {0}}))
		same(t, "neighbours", must(star.GraphNeighbors(0)), []int{1, 2})
		fails(t, errorOf(world.CreateGraph([][]int{{1}})), mpi.ErrRank)
		want := must(star.GraphNeighbors(star.Rank()))
		got := make([]int, len(want))
		ok(t, mpi.NeighborAllgather(star, []int{star.Rank()}, got))
		same(t, "heard", got, want)
	})
}

// Random graphs have loops, repeated edges and ranks with no edges. Each edge carries
// its own weight, as often as that weight says.
func TestNeighborCollectivesOnRandomGraphs(t *testing.T) {
	onSizes(t, []int{1, 2, 5}, func(t *testing.T, world *mpi.Comm) {
		random, size, rank := rand.New(rand.NewPCG(1, 2)), world.Size(), world.Rank()
		for range 8 {
			var mine []mpi.Edge
			for weight := range random.IntN(3 * size) {
				edge := mpi.Edge{From: random.IntN(size), To: random.IntN(size), Weight: weight * weight * 99}
				if random.IntN(size) == rank {
					mine = append(mine, edge)
				}
			}
			graph := must(world.CreateDistGraph(mine))
			sources, destinations := graph.Neighbors()
			exchangeAlong(t, graph, sources, destinations)
			exchangeAlong(t, must(world.CreateDistGraphAdjacent(destinations, sources)), destinations, sources)
		}
	})
}

func exchangeAlong(t *testing.T, graph *mpi.Comm, sources, destinations []mpi.Neighbor) {
	loads := func(edges []mpi.Neighbor) (each [][]padded, ranks, weights []int) {
		for _, e := range edges {
			each, ranks, weights = append(each, paddedRamp(e.Weight, e.Weight)), append(ranks, e.Rank), append(weights, e.Weight)
		}
		return each, ranks, weights
	}
	send, _, weights := loads(destinations)
	want, wantRanks, wantWeights := loads(sources)
	got := must(mpi.NeighborAlltoallSlice(graph, send))
	same(t, "loads", got, want)

	flat, own := slices.Clone(wantRanks), []int{graph.Rank()}
	cells := slices.Collect(slices.Chunk(flat, 1))
	run := func(want []int, blocking func() error, start, init func() (mpi.Request, error)) {
		for form := range 3 {
			for i := range flat {
				flat[i] = -1
			}
			var r mpi.Request
			switch form {
			case 0:
				ok(t, blocking())
			case 1:
				r = must(start())
			default:
				r = must(init())
				ok(t, r.Start())
			}
			ok(t, errors.Join(errorOf(r.Wait(t.Context())), r.Free()))
			same(t, "blocks", flat, want)
		}
	}
	run(wantRanks, func() error { return mpi.NeighborAllgather(graph, own, flat) },
		func() (mpi.Request, error) { return mpi.IneighborAllgather(graph, own, flat) },
		func() (mpi.Request, error) { return mpi.NeighborAllgatherInit(graph, own, flat) })
	run(wantRanks, func() error { return mpi.NeighborAllgatherv(graph, own, cells) },
		func() (mpi.Request, error) { return mpi.IneighborAllgatherv(graph, own, cells) },
		func() (mpi.Request, error) { return mpi.NeighborAllgathervInit(graph, own, cells) })
	run(wantWeights, func() error { return mpi.NeighborAlltoall(graph, weights, flat) },
		func() (mpi.Request, error) { return mpi.IneighborAlltoall(graph, weights, flat) },
		func() (mpi.Request, error) { return mpi.NeighborAlltoallInit(graph, weights, flat) })
	each := slices.Collect(slices.Chunk(weights, 1))
	run(wantWeights, func() error { return mpi.NeighborAlltoallv(graph, each, cells) },
		func() (mpi.Request, error) { return mpi.IneighborAlltoallv(graph, each, cells) },
		func() (mpi.Request, error) { return mpi.NeighborAlltoallvInit(graph, each, cells) })
}

func TestPartitions(t *testing.T) {
	onSizes(t, []int{1, 3}, func(t *testing.T, world *mpi.Comm) {
		next, previous := (world.Rank()+1)%world.Size(), (world.Rank()+world.Size()-1)%world.Size()
		fails(t, errorOf(mpi.PsendInit(world, make([]int, 5), 2, next, 0)), mpi.ErrCount, "2 partitions")
		for _, length := range []int{0, 12, 24000} {
			out, in := make([]padded, length), make([]padded, length)
			send, recv := must(mpi.PsendInit(world, out, 4, next, 1)), must(mpi.PrecvInit(world, in, 3, previous, 1))
			fails(t, send.Ready(0), mpi.ErrRequest, "not been started")
			for round := range 3 {
				ok(t, errors.Join(send.Start(), recv.Start()))
				var workers sync.WaitGroup
				for i := range 4 {
					workers.Go(func() {
						copy(out[i*length/4:], paddedRamp(length/4, round+i*length/4))
						ok(t, send.Ready(i))
					})
				}
				for !must(recv.Arrived(1)) {
					continue
				}
				same(t, "the middle", in[length/3:2*length/3], paddedRamp(length/3, round+length/3))
				same(t, "status", must(recv.Wait(t.Context())), mpi.Status{Source: previous, Tag: 1, Count: length})
				ok(t, errorOf(send.Wait(t.Context())))
				workers.Wait()
				same(t, "all", in, paddedRamp(length, round))
			}
			ok(t, errors.Join(send.Free(), recv.Free()))
			fails(t, send.Ready(0), mpi.ErrRequest, "freed")
		}
	})
}

func TestWorkAsARequest(t *testing.T) {
	mpitest.Run(t, 1, func(t *testing.T, world *mpi.Comm) {
		failure, release := errors.New("no luck"), make(chan struct{})
		requests := []mpi.Request{must(mpi.Irecv(world, make([]int, 1), 0, 0)), must(world.Go(func() error {
			<-release
			return failure
		}))}
		same(t, "done early", must(requests[1].Test()), false)
		close(release)
		index, err := mpi.WaitAny(t.Context(), requests)
		same(t, "index", index, 1)
		fails(t, err, failure)
		ok(t, errors.Join(requests[0].Cancel(), mpi.WaitAll(t.Context(), requests)))
	})
}

// Tests run before the example that calls Main.
func TestSessions(t *testing.T) {
	for range 3 {
		session := must(mpi.OpenSession())
		for _, set := range session.Sets() {
			c := must(session.CreateComm(must(session.Group(set)), "test"))
			same(t, "sum", must(mpi.AllreduceValue(c, 5, mpi.Sum[int]())), 5)
			ok(t, c.Free())
		}
		fails(t, errorOf(session.Group("nobody")), mpi.ErrArg, "mpi.Session.Group", mpi.WorldSet)
		ok(t, session.Close())
		fails(t, session.Close(), mpi.ErrSession)
		fails(t, errorOf(session.CreateComm(mpi.Group{}, "")), mpi.ErrSession)
	}
}
