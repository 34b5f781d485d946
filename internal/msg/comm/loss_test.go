package comm

import (
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/weft/weft/internal/job/pmi/wire"
	"github.com/weft/weft/internal/msg/errs"
	"github.com/weft/weft/internal/msg/reduce"
)

var errKilled = errors.New("killed")

// mortals is a job with a launcher's news, which reaches each rank at a time of its own.
type mortals struct {
	ranks []*Process
	news  []chan wire.Departure
	dead  []atomic.Bool
}

func (m *mortals) tell(d wire.Departure) {
	for _, news := range m.news {
		news <- d
	}
}

func (m *mortals) kill(rank int) {
	if !m.dead[rank].Swap(true) {
		m.ranks[rank].Stop(errKilled)
		m.tell(wire.Departure{Job: m.ranks[0].site.Job, Rank: rank, Lost: true})
	}
}

func runMortals(t *testing.T, size int, s settings, body func(m *mortals, world *Comm) error) *mortals {
	t.Helper()
	m := &mortals{ranks: newJob(t, size, s), dead: make([]atomic.Bool, size)}
	for _, p := range m.ranks {
		news := make(chan wire.Departure, 2*size)
		m.news = append(m.news, news)
		p.Survive(func() ([]wire.Departure, error) {
			select {
			case d := <-news:
				time.Sleep(rand.N(500 * time.Microsecond))
				return []wire.Departure{d}, nil
			case <-t.Context().Done():
				return nil, io.EOF
			}
		})
	}
	stop := func() {
		for _, p := range m.ranks {
			p.Stop(errors.New("the job hung, or another rank failed"))
		}
	}
	defer time.AfterFunc(time.Minute, stop).Stop()
	var all sync.WaitGroup
	for rank, p := range m.ranks {
		all.Go(func() {
			err := body(m, p.World)
			if err == nil {
				err = p.Finalize()
			}
			switch {
			case m.dead[rank].Load():
			case err != nil:
				t.Errorf("rank %d of %d: %v", rank, size, err)
				stop()
			default:
				m.tell(wire.Departure{Job: p.site.Job, Rank: wire.EveryRank})
			}
		})
	}
	all.Wait()
	return m
}

func want(class errs.Class, what string, err error) error {
	if errs.ClassOf(err) != class {
		return fmt.Errorf("%s: got %w, want %s", what, err, class.Name())
	}
	return nil
}

func second[T any](_ T, err error) error { return err }

func TestOperationsWithALostRankFailAndOthersGoOn(t *testing.T) {
	for name, s := range variants {
		t.Run(name, func(t *testing.T) {
			runMortals(t, 6, s, func(m *mortals, world *Comm) error {
				const victim = 5
				p, big := world.process, ints(make([]int64, 1<<18))
				receive, _ := world.Irecv(ints(make([]int64, 1)), victim, 0)
				send, _ := world.Isend(big, victim, 1, Standard)
				wild, _ := world.Irecv(ints(make([]int64, 1)), AnySource, 2)
				parts, _ := world.PrecvInit(ints(make([]int64, 2)), 1, victim, 3)
				_ = p.Start(parts)
				if _, _ = world.Agree(0); world.rank == victim {
					m.kill(victim)
					return nil
				}
				_, _, _, probed := world.Probe(t.Context(), victim, 0, UntilFound)
				if err := errors.Join(
					want(errs.ProcFailed, "probe", probed),
					want(errs.ProcFailed, "posted receive", second(p.Wait(&receive))),
					want(errs.ProcFailed, "offered send", second(p.Wait(&send))),
					want(errs.ProcFailed, "partitioned receive", second(p.Wait(&parts))),
					want(errs.ProcFailed, "small send", world.Send(ints(ramp(1, 0)), victim, 0, Standard)),
					want(errs.ProcFailed, "receive", second(world.Recv(big, victim, 0))),
					want(errs.ProcFailed, "exchange", second(world.Sendrecv(&Exchange{Send: big, Recv: ints(ramp(1, 0)), Dest: victim, Source: world.rank}))),
					want(errs.ProcFailed, "barrier", world.Barrier()),
					want(errs.ProcFailed, "duplicate", second(world.Dup())),
					want(errs.ProcFailed, "group with it", second(world.CreateGroup(must(world.local.Include([]int{victim, 0, 1, 2, 3, 4})), 0))),
					want(errs.ProcFailed, "any source", second(world.Recv(big, AnySource, 9))),
					want(errs.ProcFailedPending, "posted any source", second(p.Wait(&wild))),
					want(errs.ProcFailed, "agreement", second(world.Agree(1))),
					second(world.Acknowledge(9)),
					want(errs.Success, "acknowledged agreement", second(world.Agree(1))),
					world.Send(ints(ramp(1, 0)), (world.rank+1)%victim, 2, Standard),
					want(errs.Success, "acknowledged any source", second(p.Wait(&wild))),
					want(errs.Success, "group without it", second(world.CreateGroup(must(world.local.Exclude([]int{victim})), 1))),
				); err != nil {
					return err
				}
				if failed, _ := world.Failed(); !slices.Equal(failed.Members(), []int32{victim}) {
					return fmt.Errorf("the failed are %v", failed.Members())
				}
				return nil
			})
		})
	}
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func TestRevokingEndsEveryWait(t *testing.T) {
	eachVariant(t, 7, func(world *Comm) error {
		other, big := must(world.Dup()), ints(make([]int64, 1<<18))
		var err error
		switch _, _ = other.Agree(0); world.rank {
		case 0:
			err = errors.Join(world.Revoke(), world.Send(big, 1, 0, Standard))
		case 1:
			_, err = world.Recv(big, AnySource, 5)
		case 2:
			err = world.Send(big, 3, 0, Synchronous)
		case 3:
			_, _, _, err = world.Probe(t.Context(), 0, 9, UntilFound)
		case 4:
			var id Request
			if id, err = world.Irun(&Collective{Kind: Bcast, Recv: big}); err == nil {
				_, err = world.process.Wait(&id)
			}
		default:
			err = world.Barrier()
		}
		flag, agreed := world.Agree(^(1 << world.rank))
		if flag != ^0x7f || !world.Revoked() || other.Revoked() {
			return fmt.Errorf("agreed on %#x; revoked are %v and %v", flag, world.Revoked(), other.Revoked())
		}
		return errors.Join(want(errs.Revoked, "wait", err), agreed, other.Barrier(), must(world.Shrink()).Barrier())
	})
}

func TestRevocationPassesRanksThatFreedTheCommunicator(t *testing.T) {
	eachVariant(t, 8, func(world *Comm) error {
		c := must(world.Dup())
		if world.rank != 0 && world.rank != 7 {
			return errors.Join(c.Free(), second(world.Agree(0)), world.Barrier())
		}
		if _, _ = world.Agree(0); world.rank == 0 {
			return errors.Join(c.Revoke(), world.Barrier())
		}
		return errors.Join(want(errs.Revoked, "receive", second(c.Recv(ints(nil), 0, 0))), world.Barrier())
	})
}

func TestIntercommunicatorsAgreeOnTheRemoteFlagsAndShrink(t *testing.T) {
	runMortals(t, 5, plain, func(m *mortals, world *Comm) error {
		odd := world.rank % 2
		inter := must(must(world.Split(odd, 0)).CreateInter(0, world, 1-odd, 0))
		if flag, _ := inter.Agree(^(1 << world.rank)); ^flag != []int{0b01010, 0b10101}[odd] {
			return fmt.Errorf("agreed on %b", ^flag)
		} else if world.rank == 0 {
			m.kill(0)
			return nil
		}
		shrunk := must(inter.Shrink())
		if shrunk.Size() != 2 || shrunk.Peers() != 2 {
			return fmt.Errorf("shrank to %d and %d", shrunk.Size(), shrunk.Peers())
		}
		return shrunk.Barrier()
	})
}

// Survivors must see one history, wherever in the tree and whenever ranks die.
func TestSurvivorsAgreeWhoeverDiesWhen(t *testing.T) {
	const size, rounds = 20, 25
	for name, s := range variants {
		for seed := range uint64(3) {
			t.Run(fmt.Sprint(name, seed), func(t *testing.T) {
				random, histories := rand.New(rand.NewPCG(seed, uint64(len(name)))), make([][]string, size)
				victims := map[int]int{} // by round
				for range 9 {
					victims[random.IntN(rounds)] = random.IntN(1 + random.IntN(size-1))
				}
				var killing sync.WaitGroup
				m := runMortals(t, size, s, func(m *mortals, world *Comm) (err error) {
					defer func() {
						if world.rank == size-1 {
							killing.Wait()
						}
					}()
					for round, c := 0, world; round < rounds; round++ {
						if victim, ok := victims[round]; ok && world.rank == size-1 {
							killing.Go(func() { m.kill(victim) })
						}
						sums := slices.Repeat([]int64{1}, 1<<(round%16))
						fine := c.Run(&Collective{Kind: Allreduce, InPlace: true, Recv: ints(sums), Op: reduce.Sum}) == nil
						if fine && (sums[0] != int64(c.Size()) || sums[len(sums)-1] != sums[0]) {
							return fmt.Errorf("a sum over %d ranks is %d", c.Size(), sums[0])
						} else if !fine && round%2 == 0 {
							_ = c.Revoke()
						}
						flag, err := c.Agree(^(1 << world.rank))
						histories[world.rank] = append(histories[world.rank], fmt.Sprint(flag, err, c.local.Members()))
						if err != nil || c.Size() < size && round%3 == 0 {
							if c, err = c.Shrink(); err != nil {
								return err
							}
						}
					}
					return nil
				})
				for rank, history := range histories {
					if !m.dead[rank].Load() && !slices.Equal(history, histories[size-1]) {
						t.Errorf("rank %d saw\n%q\nand the last rank\n%q", rank, history, histories[size-1])
					}
				}
			})
		}
	}
}
