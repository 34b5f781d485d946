package comm

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"testing"
	"unsafe"

	"github.com/weft/weft/internal/msg/datatype"
	"github.com/weft/weft/internal/msg/errs"
	"github.com/weft/weft/internal/msg/reduce"
	"github.com/weft/weft/internal/sys"
)

// A form is one way to run a collective. All must give the same result.
var forms = map[string]func(*Comm, *Collective) error{
	"blocking": (*Comm).Run,
	"nonblocking": func(c *Comm, k *Collective) error {
		r, err := c.Irun(k)
		if err == nil {
			_, err = c.Process().Wait(&r)
		}
		return err
	},
	"persistent": func(c *Comm, k *Collective) error {
		r, err := c.RunInit(k)
		if err != nil {
			return err
		}
		p := c.Process()
		started := p.Start(r)
		_, err = p.Wait(&r)
		return errors.Join(started, err, p.FreeRequest(r))
	},
	"hot": func(c *Comm, k *Collective) error {
		switch c.TryRun(k) {
		case Declined:
			return c.Run(k)
		case Unfinished, Operate:
			return c.Resume(k)
		}
		return nil
	},
}

// layout stores values densely, or in every other word.
type layout struct {
	stride int
	t      *datatype.Type
}

func layouts() []layout {
	spaced, _ := datatype.Resized(datatype.Int64, 0, 16)
	return []layout{{1, datatype.Int64}, {2, spaced.Commit()}}
}

const gap = -7

func (l layout) spread(values []int64) []int64 {
	memory := slices.Repeat([]int64{gap}, len(values)*l.stride+1)
	for i, v := range values {
		memory[i*l.stride] = v
	}
	return memory
}

func (l layout) buffer(memory []int64, first, count int) Buffer {
	return GoBuffer(unsafe.Pointer(&memory[first*l.stride]), int64(count), l.t)
}

// chain is associative and does not commute.
var chain = reduce.NewUser(func(in, inout uintptr, count int64, t *datatype.Type) {
	for i := range uintptr(count) {
		a, b := sys.At[int64](in+i*uintptr(t.Extent())), sys.At[int64](inout+i*uintptr(t.Extent()))
		*b = compose(*a, *b)
	}
}, false)

// compose chains the maps x -> m*x + c that a word holds as m<<32 | c.
func compose(a, b int64) int64 {
	am, ac, bm, bc := uint32(a>>32), uint32(a), uint32(b>>32), uint32(b)
	return int64(am*bm)<<32 | int64(ac*bm+bc)
}

func input(rank, n int) []int64 { return ramp(n, int64(2*rank+3)<<32|int64(rank)<<20) }

// scenario is one collective at one rank, with blocks of n values.
type scenario struct {
	layout
	kind       Kind
	n, root    int
	rank, size int
	inPlace    bool
	uneven     bool
	op         *reduce.Op
}

func (s scenario) fold(end, offset, n int) []int64 {
	result := input(0, offset+n)[offset:]
	for rank := 1; rank < end; rank++ {
		for i, v := range input(rank, offset+n)[offset:] {
			if s.op == chain {
				result[i] = compose(result[i], v)
			} else {
				result[i] += v
			}
		}
	}
	return result
}

// count is the size of the block that passes between two ranks.
func (s scenario) count(a, b int) int {
	if s.uneven {
		return s.n * ((a + b) % 3) / 2
	}
	return s.n
}

// blocks lays out a block for each rank, and returns their counts and starts.
func (s scenario) blocks(other int) (counts []int64, starts []int) {
	starts = []int{0}
	for rank := range s.size {
		counts = append(counts, int64(s.count(rank, other)))
		starts = append(starts, starts[rank]+s.count(rank, other))
	}
	return counts, starts
}

func (s scenario) parts(memory []int64, other int) *Parts {
	if !s.uneven {
		return nil
	} else if rooted(s.kind) && s.rank != s.root {
		return NoParts
	}
	var parts Parts
	counts, starts := s.blocks(other)
	for rank := range s.size {
		parts.List = append(parts.List, s.buffer(memory, starts[rank], int(counts[rank])))
	}
	return &parts
}

func (s scenario) run(c *Comm, form func(*Comm, *Collective) error) error {
	other := 0
	if s.kind == Alltoall {
		other = s.rank
	}
	counts, starts := s.blocks(other)
	total, mine, atRoot := starts[s.size], int(counts[s.rank]), s.rank == s.root
	send, want, ownAt := input(s.rank, mine), []int64(nil), 0
	switch s.kind {
	case Bcast:
		want = input(s.root, s.n)
	case Gather, Allgather:
		for rank := 0; rank < s.size && (atRoot || s.kind == Allgather); rank++ {
			want = append(want, input(rank, int(counts[rank]))...)
		}
		ownAt = starts[s.rank]
	case Scatter:
		send, want = input(s.rank, total), input(s.root, total)[starts[s.rank]:][:mine]
	case Alltoall:
		send = input(s.rank, total)
		for rank := range s.size {
			_, theirs := s.blocks(rank)
			want = append(want, input(rank, theirs[s.rank+1])[theirs[s.rank]:]...)
		}
	case Reduce, Allreduce:
		if atRoot || s.kind == Allreduce {
			want = s.fold(s.size, 0, s.n)
		}
	case ReduceScatter:
		send, want = input(s.rank, total), s.fold(s.size, starts[s.rank], mine)
	case Scan:
		want = s.fold(s.rank+1, 0, s.n)
	case Exscan:
		if s.rank > 0 {
			want = s.fold(s.rank, 0, s.n)
		}
	}
	k := Collective{Kind: s.kind, Root: s.root, Op: s.op, InPlace: s.inPlace && s.kind != Bcast && (atRoot || !rooted(s.kind))}
	before := make([]int64, len(want))
	if k.InPlace && s.kind == Scatter {
		want = before
	} else if k.InPlace || s.kind == Bcast && atRoot {
		before = make([]int64, max(len(want), len(send)))
		copy(before[ownAt:], send)
	}
	sendMemory, got := s.spread(send), s.spread(before)
	k.Send, k.Recv = s.buffer(sendMemory, 0, mine), s.buffer(got, 0, mine)
	if s.kind == Alltoall || s.kind == Scatter {
		k.SendParts = s.parts(sendMemory, other)
	}
	if s.kind == Alltoall || s.kind == Allgather || s.kind == Gather {
		k.RecvParts = s.parts(got, other)
	}
	if s.kind == ReduceScatter && s.uneven {
		k.RecvParts = &Parts{Counts: NumbersOf(counts)}
	}
	if err := form(c, &k); err != nil {
		return err
	}
	if want = s.spread(append(want, before[len(want):]...)); !slices.Equal(got, want) || !slices.Equal(sendMemory, s.spread(send)) {
		return errors.New("wrong result")
	}
	return nil
}

func TestCollectivesAgreeWithASerialModel(t *testing.T) {
	names := []string{"blocking", "hot", "nonblocking", "hot", "persistent"}
	sizes := []int{1, 2, 3, 6, 35}
	if sys.RaceDetector {
		sizes = []int{3} // it is twenty times slower there
	}
	for _, size := range sizes {
		eachVariant(t, size, func(world *Comm) error {
			turn := 0
			for _, n := range []int{0, 1, 5, 700, 21_001} {
				for kind := Bcast; kind <= Exscan && n*size*size < 800_000; kind++ {
					if amongNeighbours(kind) {
						continue
					}
					for options := range 8 {
						turn++
						s := scenario{layouts()[options&1], kind, n, turn % size, world.Rank(), size, options&2 != 0, false, reduce.Sum}
						s.uneven = options&4 != 0 && (kind >= Gather && kind <= Alltoall || kind == ReduceScatter)
						if turn%3 == 0 {
							s.op = chain
						}
						form := names[turn%len(names)]
						if err := s.run(world, forms[form]); err != nil {
							return fmt.Errorf("%s %+v: %w", form, s, err)
						}
					}
				}
			}
			return nil
		})
	}
}

// A call that repeats the one before takes a short cut, which any change must end.
func TestRepeatedAndChangedCalls(t *testing.T) {
	for _, form := range []string{"blocking", "hot"} {
		runJob(t, 3, plain, func(world *Comm) error {
			dup, err := world.Dup()
			if err != nil {
				return err
			}
			send, recv := make([]int64, 3), make([]int64, 3)
			k := Collective{Kind: Allreduce, Send: ints(send[:2]), Recv: ints(recv[:2]), Op: reduce.Sum}
			for i, step := range []struct {
				change func()
				want   [3]int64
			}{
				{func() {}, [3]int64{6, 9, 1}},
				{func() { k.Op = reduce.Max }, [3]int64{3, 4, 1}},
				{func() { k.Send.Count, k.Recv.Count = 1, 1 }, [3]int64{3, 1, 1}},
				{func() { k.Recv = ints(recv[2:]) }, [3]int64{1, 1, 3}},
				{func() { k.Send = ints(send[2:]) }, [3]int64{1, 1, 5}},
				{func() { k.Op, k.InPlace = reduce.Sum, true }, [3]int64{1, 1, 3}},
				{func() { k.Kind = Scan }, [3]int64{1, 1, int64(world.Rank() + 1)}},
			} {
				step.change()
				for range 3 {
					copy(send, ramp(3, int64(world.Rank()+1)))
					copy(recv, []int64{1, 1, 1})
					if err := forms[form](dup, &k); err != nil || [3]int64(recv) != step.want {
						return fmt.Errorf("%s step %d gave %v, want %v: %w", form, i, recv, step.want, err)
					}
				}
			}
			k = Collective{Kind: Bcast, Recv: ints(recv[:1])}
			for turn := range 7 {
				k.Root, recv[0] = turn%3, int64(world.Rank())
				if err := forms[form](dup, &k); err != nil || recv[0] != int64(k.Root) {
					return fmt.Errorf("%s broadcast from %d gave %d: %w", form, k.Root, recv[0], err)
				}
			}
			if k.Root = 3; !errors.Is(forms[form](dup, &k), errs.Root) {
				return errors.New("a bad root passed")
			}
			k.Root = 0
			if err := errors.Join(forms[form](dup, &k), dup.Free(), forms[form](dup, &k)); !errors.Is(err, errs.Comm) {
				return fmt.Errorf("a freed communicator gave %w", err)
			}
			return nil
		})
	}
}

func TestManyCollectivesAtOnce(t *testing.T) {
	const ranks, many = 5, 40
	eachVariant(t, ranks, func(world *Comm) error {
		requests, sums := make([]Request, many), make([][]int64, many)
		for i := range requests {
			var err error
			sums[i] = ramp(1+i*i*10, int64(i))
			if requests[i], err = world.Irun(&Collective{Kind: Allreduce, InPlace: true, Recv: ints(sums[i]), Op: reduce.Sum}); err != nil {
				return err
			}
		}
		slices.Reverse(requests)
		if _, err := world.Process().Complete(context.Background(), requests, All|Block, ignore); err != nil {
			return err
		}
		for i, sum := range sums {
			if last := len(sum) - 1; sum[0] != int64(ranks*i) || sum[last] != int64(ranks*(i+last)) {
				return fmt.Errorf("sum %d is wrong", i)
			}
		}
		return nil
	})
}

// Rank 0 has the first count. Sizes that are multiples of a segment must show too.
func TestCountsThatDisagreeAreAnErrorWithoutTheLedger(t *testing.T) {
	unchecked := settings{CPUs: 1 << 10, Tunables: []string{"yield_when_idle", "true", "check_collectives", "false"}}
	for _, counts := range [][2]int{{3, 4}, {1, 100_001}, {1024, 2048}, {2048, 4096}, {4096, 8192}, {8192, 16384}, {16384, 1 << 17}} {
		for _, kind := range []Kind{Bcast, Reduce, Allreduce, Allgather} {
			for larger := range 2 {
				runJob(t, 2, unchecked, func(world *Comm) error {
					rank := world.Rank()
					n, want := counts[0], error(errs.Truncate)
					if rank == larger {
						n, want = counts[1], errs.NotSame
					}
					k := Collective{Kind: kind, Send: ints(ramp(n, 0)), Recv: ints(make([]int64, 2*n)[:n]), Op: reduce.Sum}
					hearsNothing := kind == Bcast && rank == 0 || kind == Reduce && rank == 1
					goesWhole := kind == Bcast && 8*n <= 16<<10 || kind == Allgather && 8*n <= 64<<10
					if hearsNothing || rank == larger && goesWhole {
						want = nil
					}
					if err := world.Run(&k); !errors.Is(err, want) {
						return fmt.Errorf("kind %d with %d of %v gave %v, want %v", kind, n, counts, err, want) //nolint:errorlint // either may be nil
					}
					return nil
				})
			}
		}
	}
}

func TestAllgatherLeavesSpareRoomAloneWithoutTheLedger(t *testing.T) {
	const sent = 8
	crowded := settings{CPUs: 1, Tunables: []string{"check_collectives", "false"}}
	for _, ranks := range []int{3, 9, 33} {
		runJob(t, ranks, crowded, func(world *Comm) error {
			room := sent + world.Rank()%3*100
			got, want := slices.Repeat([]int64{-1}, ranks*room), slices.Repeat([]int64{-1}, ranks*room)
			for rank := range ranks {
				copy(want[rank*room:], ramp(sent, int64(rank)))
			}
			err := world.Run(&Collective{Kind: Allgather, Send: ints(ramp(sent, int64(world.Rank()))), Recv: ints(got[:room])})
			if err == nil && !slices.Equal(got, want) {
				return fmt.Errorf("%d ranks gathered %v", ranks, got)
			}
			return err
		})
	}
}
