package comm

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/weft/weft/internal/msg/errs"
	"github.com/weft/weft/internal/msg/reduce"
)

// planned is a collective of n numbers a block.
type planned struct {
	kind Kind
	root int
	n    int
	op   *reduce.Op
}

func (p planned) run(c *Comm, blocking bool) error {
	k := Collective{Kind: p.kind, Root: p.root, Op: p.op, Send: ints(ramp(p.n*c.Size(), 0)[:p.n]), Recv: ints(make([]int64, p.n*c.Size())[:p.n])}
	if blocking {
		return c.Run(&k)
	}
	id, err := c.Irun(&k)
	if err == nil {
		_, err = c.process.Wait(&id)
	}
	return err
}

func randomCall(dice *rand.Rand, size int) planned {
	kinds := []Kind{Barrier, Bcast, Gather, Scatter, Allgather, Alltoall, Reduce, Allreduce, ReduceScatter, Scan, Exscan}
	return planned{kinds[dice.IntN(len(kinds))], dice.IntN(size), []int{0, 1, 3, 200, 20_000}[dice.IntN(5)], reduce.Sum}
}

// spoil changes a call in one way, and returns what the error must say.
func spoil(dice *rand.Rand, p planned, size int) (planned, []string) {
	other := p
	switch way := dice.IntN(4); {
	case way == 0 && rooted(p.kind):
		other.root = (p.root + 1) % size
		return other, []string{"the root of", fmt.Sprint("gives ", p.root, " "), fmt.Sprint("gives ", other.root, " ")}
	case way == 1 && p.kind >= Reduce:
		other.op = reduce.Max
		return other, []string{"the operator of", "gives MPI_SUM", "gives MPI_MAX"}
	case way == 2 && p.kind != Barrier && p.kind != ReduceScatter:
		other.n = []int{p.n + 1, 2*p.n + 30_000}[dice.IntN(2)]
		return other, []string{"the size of", fmt.Sprint("gives ", 8*p.n, " bytes"), fmt.Sprint("gives ", 8*other.n, " bytes")}
	}
	for other.kind == p.kind {
		other.kind = randomCall(dice, size).kind
	}
	return other, []string{"which collective"}
}

// One rank differs in one call. Some rank must have an error by the next barrier, and all must go on.
func TestDisagreementsAreFoundByTheNextBarrier(t *testing.T) {
	var all sync.WaitGroup
	for seed := range 96 {
		dice := rand.New(rand.NewPCG(uint64(seed), 9))
		size, s := 2+dice.IntN(6), variants[[]string{"crowded", "rendezvous", "hosts"}[seed%3]]
		before, blocking, odd := []planned{randomCall(dice, size), randomCall(dice, size)}, dice.IntN(3) > 0, dice.IntN(size)
		usual := randomCall(dice, size)
		spoiled, words := spoil(dice, usual, size)
		ranks, found := newJob(t, size, s), new(atomic.Int32)
		all.Go(func() { // together, since a job that would hang takes a tenth of a second to find that out
			runRanks(t, ranks, func(world *Comm) error {
				mine := usual
				if world.Rank() == odd {
					mine = spoiled
				}
				if err := errors.Join(before[0].run(world, true), before[1].run(world, false)); err != nil && !strings.Contains(err.Error(), "disagree") {
					return err
				}
				for _, err := range []error{mine.run(world, blocking), world.Barrier()} {
					if err == nil {
						continue
					}
					found.Add(1)
					for _, word := range append(words[:len(words):len(words)], fmt.Sprint("rank ", odd, " ")) {
						if !strings.Contains(err.Error(), word) {
							return fmt.Errorf("seed %d: %q is not in: %w", seed, word, err)
						}
					}
				}
				return nil
			})
			if found.Load() == 0 {
				t.Errorf("seed %d: nothing is wrong with %+v at rank %d of %d, where the others call %+v", seed, spoiled, odd, size, usual)
			}
		})
		if seed%16 == 15 {
			all.Wait()
		}
	}
}

func TestCollectivesWorkAfterADisagreement(t *testing.T) {
	eachVariant(t, 3, func(world *Comm) error {
		if err := (planned{Allreduce, 0, 1 + world.Rank()/2, reduce.Sum}).run(world, true); !errors.Is(err, errs.NotSame) && !errors.Is(err, errs.Truncate) {
			return fmt.Errorf("the sizes differ, but the error is %w", err)
		}
		sum := []int64{1}
		if err := world.Run(&Collective{Kind: Allreduce, InPlace: true, Recv: ints(sum), Op: reduce.Sum}); err != nil || sum[0] != 3 {
			return fmt.Errorf("the next sum is %d: %w", sum[0], err)
		}
		return nil
	})
}

// Each rank has the run of its call still bound from an earlier turn.
func TestDisagreementsAreFoundInALoop(t *testing.T) {
	const turns = 101
	said := lastWords(t, 2, func(world *Comm) error {
		x, ops := []int64{1}, []*reduce.Op{reduce.Min, reduce.Max, reduce.Sum}
		for turn := range turns + 1 {
			op := ops[(turn+turn/turns*world.Rank())%len(ops)]
			if err := world.Run(&Collective{Kind: Reduce, Send: ints(x), Recv: ints(x), Op: op}); err != nil {
				return err
			}
		}
		return nil
	})
	for _, word := range []string{"the operator of", fmt.Sprint(turns + 1), "rank 0 gives MPI_SUM", "rank 1 gives MPI_MIN"} {
		if !strings.Contains(said, word) {
			t.Errorf("%q is not in: %s", word, said)
		}
	}
}

// lastWords returns the errors of a job's bodies and of their Finalize.
func lastWords(t *testing.T, size int, body func(world *Comm) error) string {
	t.Helper()
	failures := make([]error, size)
	var all sync.WaitGroup
	for rank, p := range newJob(t, size, variants["crowded"]) {
		all.Go(func() {
			failures[rank] = errors.Join(body(p.World), p.Finalize())
			p.Stop(errFinalized)
		})
	}
	all.Wait()
	return fmt.Sprint(errors.Join(failures...))
}

func TestDisagreementsThatNeedNoWaitAreFoundByFinalize(t *testing.T) {
	ownRoot := func(c *Comm) error { return planned{Bcast, c.Rank(), 1, nil}.run(c, true) }
	onDuplicate := func(later int) func(*Comm) error {
		return func(world *Comm) (err error) {
			for i := 0; i <= later && err == nil; i++ {
				var dup *Comm
				if dup, err = world.Dup(); err == nil && i == 0 {
					err = ownRoot(dup)
				}
				err = errors.Join(err, dup.Free())
			}
			return err
		}
	}
	for name, c := range map[string]struct {
		body func(*Comm) error
		want string
	}{
		"world":    {ownRoot, "ranks disagree on the root of Bcast: rank 0 gives 0 and rank 1 gives 1 (collective call 1 on MPI_COMM_WORLD)"},
		"freed":    {onDuplicate(3), "rank 0 gives 0 and rank 1 gives 1 (collective call 1 on a communicator of 2 ranks)"},
		"long ago": {onDuplicate(2 * mostRetired), "in collective call 1 on a communicator that has been freed"},
		"one more": {func(world *Comm) error {
			if world.Rank() == 1 {
				return nil
			}
			return ownRoot(world)
		}, "rank 0 calls Bcast and rank 1 finalizes"},
		"forgotten": {func(world *Comm) error {
			err := ownRoot(world)
			for i := 0; i < 300 && err == nil; i++ { // no messages, and no two alike
				err = world.Run(&Collective{Kind: NeighborAllgather + Kind(i%2)})
			}
			return err
		}, "a collective that is too far back to recall: rank 0 and rank 1 differ before collective call"},
	} {
		body := c.body
		if name == "forgotten" {
			body = func(world *Comm) error {
				alone, err := world.CreateAdjacent(nil, nil, false)
				return errors.Join(err, c.body(alone))
			}
		}
		if got := lastWords(t, 2, body); !strings.Contains(got, c.want) {
			t.Errorf("%s: got %s, want %q", name, got, c.want)
		}
	}
}

// Ranks that are slow get probed, and those that start nonblocking calls at other times get doubted.
func TestSlowAndUnorderedRanksAgree(t *testing.T) {
	for _, variant := range []string{"crowded", "hosts"} {
		runJob(t, 4, variants[variant], func(world *Comm) error {
			dice := rand.New(rand.NewPCG(4, 4))
			for round := range 200 {
				if round%100 == 50 && world.Rank() == round/100 {
					time.Sleep(3 * probeAfter)
				}
				first := world.Rank()%2 == 0
				start := func() (Request, error) {
					return world.Irun(&Collective{Kind: Allreduce, InPlace: true, Recv: ints(ramp(round%3, 0)), Op: reduce.Sum})
				}
				var id Request
				var err error
				if first {
					id, err = start()
				}
				if err = errors.Join(err, randomCall(dice, 4).run(world, true)); err == nil && !first {
					id, err = start()
				}
				if _, failure := world.process.Wait(&id); err != nil || failure != nil {
					return errors.Join(err, failure)
				}
			}
			return nil
		})
	}
}
