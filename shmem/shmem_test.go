package shmem_test

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/weft/weft/mpi"
	"github.com/weft/weft/shmem"
)

// everywhere runs a test on jobs of several sizes, in shared memory and over TCP.
func everywhere(t *testing.T, body func(t *testing.T, pe *shmem.PE, next, previous int)) {
	for _, transports := range []string{"self,sm", "self,tcp"} {
		for _, n := range []int{1, 2, 3, 8} {
			t.Run(fmt.Sprint(transports, "/", n), func(t *testing.T) {
				t.Setenv("OMPI_MCA_btl", transports)
				if err := shmem.Local(n, func(pe *shmem.PE) error {
					same(t, pe.Shared().Size() == n, n == 1 || transports == "self,sm")
					body(t, pe, (pe.Me()+1)%n, (pe.Me()+n-1)%n)
					return nil
				}); err != nil {
					t.Error(err)
				}
			})
		}
	}
}

func same[T any](t *testing.T, got, want T) {
	t.Helper()
	if fmt.Sprint(got) != fmt.Sprint(want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func TestTransfers(t *testing.T) {
	everywhere(t, func(t *testing.T, pe *shmem.PE, next, previous int) {
		a, flags, me := must(shmem.Make[int](pe, 10)), must(shmem.Make[uint64](pe, 3)), pe.Me()
		a.Set(next, 0, me)
		a.Put(next, 1, []int{1, 2})
		a.Slice(3, 4).StartPut(next, 0, []int{3})
		a.PutStrided(next, 4, 2, []int{4, 6})
		pe.Fence()
		a.PutSignal(next, 8, []int{8, 9}, shmem.Signal{Array: flags, Index: 1, Value: 7, Add: true})
		same(t, shmem.WaitAny(flags, shmem.NotEqual, 0), 1)
		same(t, a.Local(), []int{previous, 1, 2, 3, 4, 0, 6, 0, 8, 9})
		same(t, shmem.Wait(flags, 1, shmem.Greater, 0), 7)
		same(t, shmem.WaitSome(flags, shmem.Equal, 0), []int{0, 2})
		same(t, shmem.TestSome(flags, shmem.Equal, 1), nil)
		same(t, []int{shmem.TestAny(flags, shmem.Equal, 1), shmem.TestAny(flags.Slice(1, 2), shmem.NotEqual, 0)}, []int{-1, 0})
		same(t, []bool{shmem.TestAll(flags, shmem.NotEqual, 1), shmem.TestAll(flags, shmem.Equal, 0)}, []bool{true, false})
		same(t, shmem.Test(a, 1, shmem.Less, -1), false)
		shmem.WaitAll(a.Slice(1, 5), shmem.GreaterOrEqual, 1)
		got := make([]int, 6)
		a.Read(next, 1, got[:2])
		a.StartRead(next, 8, got[2:4])
		a.ReadStrided(next, 3, 3, got[4:])
		pe.Quiet()
		same(t, append(got, a.Get(next, 0)), []int{1, 2, 8, 9, 3, 6, me})
		same(t, a.At(next) != nil, pe.Translate(next, pe.Shared()) >= 0)
		a.Free()
		same(t, must(shmem.Make[int](pe, 10)).Local(), make([]int, 10))
	})
}

func TestAtomicsAndLocks(t *testing.T) {
	everywhere(t, func(t *testing.T, pe *shmem.PE, next, _ int) {
		a, floats, lock := must(shmem.Make[int32](pe, 3)), must(shmem.Make[float64](pe, 1)), must(shmem.NewLock(pe))
		shmem.Store(a, next, 0, 0x0f)
		shmem.Or(a, next, 0, 0x3c)
		shmem.And(a, next, 0, 0xf6)
		shmem.Xor(a, next, 0, 0x03)
		same(t, []int32{
			shmem.FetchOr(a, next, 0, 0x41), shmem.FetchAnd(a, next, 0, 0x6f), shmem.FetchXor(a, next, 0, 0x11), shmem.FetchAdd(a, next, 0, -0x75),
			shmem.CompareAndSwap(a, next, 0, 0, 5), shmem.CompareAndSwap(a, next, 0, -1, 6), shmem.Load(a, next, 0),
		}, []int32{0x35, 0x75, 0x65, 0x74, -1, -1, 6})
		same(t, shmem.Swap(floats, next, 0, 1.5)+shmem.Load(floats, next, 0), 1.5)
		var workers sync.WaitGroup
		for range 3 {
			workers.Go(func() {
				for i := range 5 {
					if shmem.Add(a, 0, 1, 1); i%2 == 0 || !lock.TryLock() {
						lock.Lock()
					}
					a.Set(0, 2, a.Get(0, 2)+1)
					lock.Unlock()
				}
			})
		}
		workers.Wait()
		lock.Free()
		same(t, []int{int(a.Get(0, 1)), int(a.Get(0, 2))}, []int{15 * pe.Size(), 15 * pe.Size()})
	})
}

func TestCollectives(t *testing.T) {
	everywhere(t, func(t *testing.T, pe *shmem.PE, _, _ int) {
		n := pe.Size()
		team, from, to := must(pe.Split(n-1, -1, n)), must(shmem.Make[int](pe, n)), must(shmem.Make[int](pe, 2*n))
		var joined, column []int
		for i := range n {
			from.Local()[i], column = 10*team.Me()+i, append(column, 10*i+team.Me())
			if i%2 == 1 {
				joined = append(joined, 10*i)
			}
		}
		shmem.Broadcast(team, to, from, n-1)
		same(t, to.Local()[n-1], 11*(n-1))
		same(t, shmem.Collect(team, to, from.Slice(0, team.Me()%2)), joined)
		shmem.AllToAll(team, to, from)
		same(t, to.Local()[:n], column)
		shmem.Reduce(team, from, from, shmem.Sum)
		same(t, from.Local()[0], 5*n*(n-1))
		team.Sync()
		team.Destroy()
		x, y, err := pe.Split2D(2)
		same(t, []any{x.Me(), y.Me(), err}, []any{pe.Me() % 2, pe.Me() / 2, nil})
		_, err = pe.Split(0, 1, n+1)
		same(t, errors.Is(err, shmem.ErrShape), true)
	})
}

func TestRunsAgainInsideMPI(t *testing.T) {
	t.Setenv("SHMEM_SYMMETRIC_SIZE", "1.5M")
	same(t, mpi.Local(4, func(world *mpi.Comm) (err error) {
		half := must(world.Split(world.Rank()%2, 0))
		for i := 0; i < 30 && err == nil; i++ {
			err = shmem.Run(half, func(pe *shmem.PE) error {
				a := must(shmem.Make[int](pe, 1<<17))
				same(t, slices.Max(a.Local()), 0)
				_, err := shmem.Make[int](pe, 1<<17)
				same(t, errors.Is(err, shmem.ErrNoRoom) && strings.Contains(err.Error(), "SHMEM_SYMMETRIC_SIZE"), true)
				a.Set(1-pe.Me(), 9, world.Rank())
				pe.Barrier()
				same(t, a.Local()[9], world.Rank()^2)
				return nil
			})
		}
		return err
	}), nil)
}

func TestFaultsEndTheJob(t *testing.T) {
	for want, fault := range map[string]func(*shmem.PE, *shmem.Array[int]){
		"shmem.Set: there is no PE 2 for address 0x":   func(_ *shmem.PE, a *shmem.Array[int]) { a.Set(2, 0, 1) },
		"shmem.Get: 1 elements from index 4 for PE 1":  func(_ *shmem.PE, a *shmem.Array[int]) { a.Get(1, 4) },
		"shmem.Add: 1 elements from index -1":          func(_ *shmem.PE, a *shmem.Array[int]) { shmem.Add(a, 1, -1, 1) },
		"shmem.PutStrided: 5 elements from index 0":    func(_ *shmem.PE, a *shmem.Array[int]) { a.PutStrided(1, 0, 4, []int{1, 2}) },
		"shmem.Reduce: 4 elements from index 0":        func(pe *shmem.PE, a *shmem.Array[int]) { shmem.Reduce(pe.Team, a.Slice(0, 1), a, shmem.Sum) },
		"shmem.Free: the array is a slice":             func(_ *shmem.PE, a *shmem.Array[int]) { a.Slice(0, 1).Free() },
		"cannot make 1 of string: the type must hold ": func(pe *shmem.PE, _ *shmem.Array[int]) { must(shmem.Make[string](pe, 1)) },
		"shmem.Broadcast: the team is nil":             func(pe *shmem.PE, a *shmem.Array[int]) { shmem.Broadcast(must(pe.Split(1, 1, 1)), a, a, 0) },
		"shmem.Sync: the team is nil":                  func(pe *shmem.PE, _ *shmem.Array[int]) { must(pe.Split(1, 1, 1)).Sync() },
		"shmem.Put: 2 elements from index 3":           func(_ *shmem.PE, a *shmem.Array[int]) { a.Put(1, 3, []int{1, 2}) },
		"shmem.Reduce: the operator is not one for":    func(pe *shmem.PE, a *shmem.Array[int]) { shmem.Reduce(pe.Team, a, a, 77) },
		"shmem.Sync: the team has been destroyed": func(pe *shmem.PE, _ *shmem.Array[int]) {
			alone := must(pe.Split(0, 1, 1))
			alone.Destroy()
			alone.Sync()
		},
		"aborted with status 3": func(pe *shmem.PE, _ *shmem.Array[int]) { pe.Exit(3) },
	} {
		err := shmem.Local(2, func(pe *shmem.PE) error {
			a := must(shmem.Make[int](pe, 4))
			if pe.Me() == 0 {
				fault(pe, a)
			}
			shmem.Wait(a, 0, shmem.Equal, 99)
			return nil
		})
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestATeamOfOthersIsNil(t *testing.T) {
	same(t, shmem.Local(2, func(pe *shmem.PE) error {
		team := must(pe.Split(1, 1, 1))
		got := []int{team.Me(), team.Size(), team.Translate(0, pe.Team), pe.Translate(1, team)}
		same(t, got, [][]int{{-1, -1, -1, -1}, {0, 1, 1, 0}}[pe.Me()])
		team.Destroy()
		return nil
	}), nil)
}

func TestExitWithZeroIsNoFailure(t *testing.T) {
	same(t, shmem.Local(3, func(pe *shmem.PE) error {
		if pe.Me() == 1 {
			pe.Exit(0)
		}
		pe.Barrier()
		t.Error("a PE has passed the barrier")
		return nil
	}), nil)
}

func TestArraysEndWithTheirPE(t *testing.T) {
	var a *shmem.Array[int]
	same(t, shmem.Local(1, func(pe *shmem.PE) (err error) {
		a, err = shmem.Make[int](pe, 1)
		return err
	}), nil)
	defer func() { same(t, strings.Contains(fmt.Sprint(recover()), "has been freed"), true) }()
	a.Set(0, 0, 1)
}

func ExampleLocal() {
	err := shmem.Local(4, func(pe *shmem.PE) error {
		counter, err := shmem.Make[int](pe, 1)
		if err != nil {
			return err
		}
		shmem.Add(counter, 0, 0, pe.Me())
		if pe.Barrier(); pe.Me() == 0 {
			fmt.Println(counter.Local())
		}
		return nil
	})
	fmt.Println(err)
	// Output:
	// [6]
	// <nil>
}
