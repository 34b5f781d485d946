package mpi_test

import (
	"errors"
	"slices"
	"testing"

	"github.com/weft/weft/mpi"
	"github.com/weft/weft/mpi/mpitest"
)

func TestCommunicatorsKeepMessagesApart(t *testing.T) {
	mpitest.Run(t, 2, func(t *testing.T, world *mpi.Comm) {
		later, r, err := world.Idup()
		ok(t, err)
		comms := []*mpi.Comm{world, must(world.Dup()), later, must(world.SplitShared(0))}
		must(r.Wait(t.Context()))
		for i, c := range comms {
			ok(t, mpi.SendValue(c, i, 1-c.Rank(), 0, mpi.Buffered))
		}
		for i, c := range slices.Backward(comms) {
			got, _, err := mpi.RecvValue[int](c, mpi.AnySource, mpi.AnyTag)
			ok(t, err)
			same(t, "the message", got, i)
		}
		same(t, "a duplicate", world.Compare(later), mpi.Congruent)
		same(t, "a reordering", world.Compare(must(world.Split(0, -world.Rank()))), mpi.Similar)
		same(t, "Self", world.Compare(later.Self()), mpi.Unequal)
		ok(t, later.Free())
		fails(t, later.Barrier(), mpi.ErrComm, "freed")
		fails(t, later.Free(), mpi.ErrComm)
		fails(t, world.Free(), mpi.ErrComm, "predefined")
	})
}

func TestSplitsAndGroups(t *testing.T) {
	mpitest.Run(t, 6, func(t *testing.T, world *mpi.Comm) {
		rank, all := world.Rank(), world.Group()
		members := func(c *mpi.Comm) []int {
			if c == nil {
				return nil
			}
			return must(mpi.AllgatherValue(c, rank))
		}
		split := must(world.Split([]int{0, 1, mpi.Undefined}[rank%3], -rank))
		same(t, "the split", members(split), [][]int{{3, 0}, {4, 1}, nil}[rank%3])
		odd, low := must(all.Include(5, 3, 1)), must(all.Exclude(3, 4, 5))
		want := [][]int{nil, {5, 3, 1}}[rank%2]
		same(t, "Create", members(must(world.Create(odd))), want)
		if want != nil {
			same(t, "CreateGroup", members(must(world.CreateGroup(odd, 4))), want)
		}
		same(t, "the union", odd.Union(low).Compare(must(all.Include(5, 3, 1, 0, 2))), mpi.Identical)
		same(t, "the intersection", odd.Intersection(low).Translate(0, all), 1)
		same(t, "the difference", odd.Difference(low).Size(), 2)
		same(t, "a stranger", []int{all.Translate(0, odd), all.Translate(6, all), world.RemoteGroup().Size()}, []int{mpi.Undefined, mpi.Undefined, 0})
		fails(t, errorOf(all.Include(6)), mpi.ErrRank, "mpi.Include")
	})
}

func TestIntercommunicators(t *testing.T) {
	mpitest.Run(t, 5, func(t *testing.T, world *mpi.Comm) {
		rank, side := world.Rank(), world.Rank()%2
		inter := must(must(world.Split(side, 0)).CreateInter(0, world, 1-side, 9))
		remote := [][]int{{1, 3}, {0, 2, 4}}[side]
		same(t, "the remote size", inter.RemoteGroup().Size(), len(remote))
		same(t, "AllgatherValue", must(mpi.AllgatherValue(inter, rank)), remote)
		same(t, "AllreduceValue", must(mpi.AllreduceValue(inter, rank, mpi.Sum[int]())), []int{4, 6}[side])
		root := []int{mpi.ProcNull, 1, mpi.Root, 1, mpi.ProcNull}[rank] // world rank 2
		same(t, "BcastSlice", must(mpi.BcastSlice(inter, ramp(rank, 0), root)), ramp([]int{rank, 2}[side], 0))
		same(t, "GatherSlice", must(mpi.GatherSlice(inter, ramp(rank, 0), root)), map[int][][]int{2: {{0}, {0, 1, 2}}}[rank])
		same(t, "ReduceValue", must(mpi.ReduceValue(inter, rank, mpi.Sum[int](), root)), map[int]int{2: 4}[rank])
		same(t, "ScatterValue", must(mpi.ScatterValue(inter, []int{7, 8}, root)), map[int]int{1: 7, 3: 8}[rank])
		got := must(mpi.AlltoallSlice(inter, slices.Repeat([][]int{{rank}}, len(remote))))
		same(t, "AlltoallSlice", slices.Concat(got...), remote)
		share := make([]int, 6/inter.Size())
		ok(t, mpi.ReduceScatter(inter, ramp(6, 0), share, mpi.Max[int]()))
		same(t, "ReduceScatter", share, ramp(len(share), inter.Rank()*len(share)))
		same(t, "the merged ranks", must(mpi.AllgatherValue(must(inter.Merge(side == 0)), rank)), []int{1, 3, 0, 2, 4})
	})
}

func TestAttributes(t *testing.T) {
	var released []int
	refusal := errors.New("not now")
	counter := mpi.NewKey(func(_ *mpi.Comm, n int) (int, error) { return n + 1, nil }, func(_ *mpi.Comm, n int) error {
		if released = append(released, n); len(released) == 2 {
			return refusal
		}
		return nil
	})
	private := mpi.NewKey[error](nil, nil)
	mpitest.Run(t, 1, func(t *testing.T, world *mpi.Comm) {
		ok(t, errors.Join(counter.Set(world, 1), counter.Set(world, 10), private.Set(world, nil)))
		dup := must(world.Dup())
		n, copied := counter.Get(dup)
		_, leaked := private.Get(dup)
		_, kept := private.Get(world)
		same(t, "the attributes", []any{n, copied, leaked, kept}, []any{11, true, false, true})
		fails(t, dup.Free(), refusal, "mpi.Free")
		ok(t, dup.Free())
		ok(t, private.Delete(world))
		_, kept = private.Get(world)
		same(t, "a deleted attribute", kept, false)
	})
	same(t, "the released values", released, []int{1, 11, 11, 10})
}

func TestNamesAndInfo(t *testing.T) {
	mpitest.Run(t, 1, func(t *testing.T, world *mpi.Comm) {
		dup := must(world.Dup())
		same(t, "the names", []string{world.Name(), dup.Name()}, []string{"MPI_COMM_WORLD", ""})
		dup.SetName("solver")
		ok(t, dup.SetInfo(mpi.Info{"mpi_assert_no_any_tag": "true", "unknown": "x"}))
		same(t, "the name and hints", []string{dup.Name(), dup.Info()["mpi_assert_no_any_tag"], dup.Info()["unknown"]}, []string{"solver", "true", ""})
		fails(t, dup.SetInfo(mpi.Info{"": "x"}), mpi.ErrInfo)
	})
}
