package mpi_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/weft/weft/mpi"
	"github.com/weft/weft/mpi/mpitest"
)

var jobSizes = []int{1, 2, 3, 4, 5, 6, 7, 8, 9, 13, 16, 33}

// trial is one way of running every collective, and a serial model of the results.
type trial[T comparable] struct {
	t                   *testing.T
	c                   *mpi.Comm
	rank, size, root, n int
	form                int // blocking, nonblocking or persistent
	inPlace             bool
	value               func(int) T
	op                  mpi.Op[T]
	combine             func(a, b T) T
}

// block is what one rank has for another.
func (x *trial[T]) block(from, to, n int) []T {
	values := make([]T, n)
	for i := range values {
		values[i] = x.value(from*7919 + to*131 + i + 1)
	}
	return values
}

// each returns a part for every rank.
func (x *trial[T]) each(part func(rank int) []T) (parts [][]T) {
	for rank := range x.size {
		parts = append(parts, part(rank))
	}
	return parts
}

func (x *trial[T]) blank(parts [][]T) [][]T {
	return x.each(func(rank int) []T { return make([]T, len(parts[rank])) })
}

// vary gives lengths from 0 to n, the same in both directions.
func (x *trial[T]) vary(a, b int) int { return x.n * ((a + b) % 3) / 2 }

// reduced combines the blocks of the ranks below end.
func (x *trial[T]) reduced(end, to, n int) []T {
	result := x.block(0, to, n)
	for from := 1; from < end; from++ {
		for i, v := range x.block(from, to, n) {
			result[i] = x.combine(result[i], v)
		}
	}
	return result
}

// run runs a collective in the trial's form, and compares the buffers with the
// model. A persistent one runs twice, from the same contents.
func (x *trial[T]) run(name string, got, want [][]T, block func() error, start, persist func() (mpi.Request, error)) {
	before := make([][]T, len(got))
	for i := range got {
		before[i] = slices.Clone(got[i])
	}
	var r mpi.Request
	for round := range max(x.form, 1) {
		for i := range got {
			copy(got[i], before[i])
		}
		switch {
		case x.form == 0:
			ok(x.t, block())
		case x.form == 1:
			r = must(start())
		case round == 0:
			r = must(persist())
			fallthrough
		default:
			ok(x.t, r.Start())
		}
		must(r.Wait(x.t.Context()))
		if want != nil && !slices.EqualFunc(got, want, slices.Equal) {
			same(x.t, fmt.Sprintf("%s of %d in form %d, root %d, in place %t,", name, x.n, x.form, x.root, x.inPlace), got, want)
		}
	}
	ok(x.t, r.Free())
}

func one[T any](s []T) [][]T { return [][]T{s} }

// shared returns the buffer to use for own, which is place if the trial is in place.
func (x *trial[T]) shared(own, place []T) []T {
	if !x.inPlace {
		return own
	}
	copy(place, own)
	return place
}

func (x *trial[T]) gathers() {
	c, root, isRoot := x.c, x.root, x.rank == x.root
	buf := x.block(x.rank, 0, x.n)
	x.run("Bcast", one(buf), one(x.block(root, 0, x.n)), func() error { return mpi.Bcast(c, buf, root) },
		func() (mpi.Request, error) { return mpi.Ibcast(c, buf, root) }, func() (mpi.Request, error) { return mpi.BcastInit(c, buf, root) })

	want := one(slices.Concat(x.each(func(from int) []T { return x.block(from, 0, x.n) })...))
	recv := make([]T, x.n*x.size)
	send := x.shared(x.block(x.rank, 0, x.n), recv[x.rank*x.n:][:x.n])
	x.run("Allgather", one(recv), want, func() error { return mpi.Allgather(c, send, recv) },
		func() (mpi.Request, error) { return mpi.Iallgather(c, send, recv) }, func() (mpi.Request, error) { return mpi.AllgatherInit(c, send, recv) })
	clear(recv)
	if copy(send, x.block(x.rank, 0, x.n)); !isRoot {
		recv, want = nil, nil
	}
	x.run("Gather", one(recv), want, func() error { return mpi.Gather(c, send, recv, root) },
		func() (mpi.Request, error) { return mpi.Igather(c, send, recv, root) }, func() (mpi.Request, error) { return mpi.GatherInit(c, send, recv, root) })

	want = x.each(func(from int) []T { return x.block(from, 0, x.vary(from, 1)) })
	parts := x.blank(want)
	send = x.shared(want[x.rank], parts[x.rank])
	x.run("Allgatherv", parts, want, func() error { return mpi.Allgatherv(c, send, parts) },
		func() (mpi.Request, error) { return mpi.Iallgatherv(c, send, parts) }, func() (mpi.Request, error) { return mpi.AllgathervInit(c, send, parts) })
	same(x.t, "AllgatherSlice", must(mpi.AllgatherSlice(c, send)), want)
	parts = x.blank(want)
	if send = x.shared(want[x.rank], parts[x.rank]); !isRoot {
		parts, want = nil, nil
	}
	x.run("Gatherv", parts, want, func() error { return mpi.Gatherv(c, send, parts, root) },
		func() (mpi.Request, error) { return mpi.Igatherv(c, send, parts, root) }, func() (mpi.Request, error) { return mpi.GathervInit(c, send, parts, root) })
	same(x.t, "GatherSlice", must(mpi.GatherSlice(c, send, root)), want)
	same(x.t, "BcastSlice", must(mpi.BcastSlice(c, send, root)), x.block(root, 0, x.vary(root, 1)))
}

func (x *trial[T]) scatters() {
	c, root := x.c, x.root
	var send []T
	var parts [][]T
	recv, part := make([]T, x.n), make([]T, x.vary(x.rank, 1))
	if x.rank == root {
		send = slices.Concat(x.each(func(to int) []T { return x.block(root, to, x.n) })...)
		if parts = x.each(func(to int) []T { return x.block(root, to, x.vary(to, 1)) }); x.inPlace {
			recv, part = send[root*x.n:][:x.n], parts[root]
		}
	}
	x.run("Scatter", one(recv), one(x.block(root, x.rank, x.n)), func() error { return mpi.Scatter(c, send, recv, root) },
		func() (mpi.Request, error) { return mpi.Iscatter(c, send, recv, root) }, func() (mpi.Request, error) { return mpi.ScatterInit(c, send, recv, root) })
	x.run("Scatterv", one(part), one(x.block(root, x.rank, len(part))), func() error { return mpi.Scatterv(c, parts, part, root) },
		func() (mpi.Request, error) { return mpi.Iscatterv(c, parts, part, root) }, func() (mpi.Request, error) { return mpi.ScattervInit(c, parts, part, root) })
	same(x.t, "ScatterSlice", must(mpi.ScatterSlice(c, parts, root)), part)

	recv = make([]T, x.n*x.size)
	send = x.shared(slices.Concat(x.each(func(to int) []T { return x.block(x.rank, to, x.n) })...), recv)
	want := one(slices.Concat(x.each(func(from int) []T { return x.block(from, x.rank, x.n) })...))
	x.run("Alltoall", one(recv), want, func() error { return mpi.Alltoall(c, send, recv) },
		func() (mpi.Request, error) { return mpi.Ialltoall(c, send, recv) }, func() (mpi.Request, error) { return mpi.AlltoallInit(c, send, recv) })

	parts = x.each(func(to int) []T { return x.block(x.rank, to, x.vary(x.rank, to)) })
	want = x.each(func(from int) []T { return x.block(from, x.rank, x.vary(from, x.rank)) })
	same(x.t, "AlltoallSlice", must(mpi.AlltoallSlice(c, parts)), want)
	got := x.blank(want)
	if x.inPlace {
		got = parts
	}
	x.run("Alltoallv", got, want, func() error { return mpi.Alltoallv(c, parts, got) },
		func() (mpi.Request, error) { return mpi.Ialltoallv(c, parts, got) }, func() (mpi.Request, error) { return mpi.AlltoallvInit(c, parts, got) })
}

func (x *trial[T]) reductions() {
	c, op, root := x.c, x.op, x.root
	var send, recv []T
	reset := func() {
		recv = make([]T, x.n)
		send = x.shared(x.block(x.rank, 0, x.n), recv)
	}
	reset()
	want := one(x.reduced(x.size, 0, x.n))
	x.run("Allreduce", one(recv), want, func() error { return mpi.Allreduce(c, send, recv, op) },
		func() (mpi.Request, error) { return mpi.Iallreduce(c, send, recv, op) }, func() (mpi.Request, error) { return mpi.AllreduceInit(c, send, recv, op) })
	if reset(); x.rank != root {
		recv, want = nil, nil
	}
	x.run("Reduce", one(recv), want, func() error { return mpi.Reduce(c, send, recv, op, root) },
		func() (mpi.Request, error) { return mpi.Ireduce(c, send, recv, op, root) }, func() (mpi.Request, error) { return mpi.ReduceInit(c, send, recv, op, root) })
	reset()
	x.run("Scan", one(recv), one(x.reduced(x.rank+1, 0, x.n)), func() error { return mpi.Scan(c, send, recv, op) },
		func() (mpi.Request, error) { return mpi.Iscan(c, send, recv, op) }, func() (mpi.Request, error) { return mpi.ScanInit(c, send, recv, op) })
	reset()
	if want = one(x.reduced(x.rank, 0, x.n)); x.rank == 0 {
		want = one(slices.Clone(recv))
	}
	x.run("Exscan", one(recv), want, func() error { return mpi.Exscan(c, send, recv, op) },
		func() (mpi.Request, error) { return mpi.Iexscan(c, send, recv, op) }, func() (mpi.Request, error) { return mpi.ExscanInit(c, send, recv, op) })

	counts := slices.Repeat([]int{x.n}, x.size)
	reset = func() {
		send = slices.Concat(x.each(func(to int) []T { return x.block(x.rank, to, counts[to]) })...)
		if recv = make([]T, counts[x.rank]); x.inPlace {
			recv = send[:len(recv)]
		}
		want = one(x.reduced(x.size, x.rank, len(recv)))
	}
	reset()
	x.run("ReduceScatter", one(recv), want, func() error { return mpi.ReduceScatter(c, send, recv, op) },
		func() (mpi.Request, error) { return mpi.IreduceScatter(c, send, recv, op) }, func() (mpi.Request, error) { return mpi.ReduceScatterInit(c, send, recv, op) })
	for rank := range counts {
		counts[rank] = x.vary(rank, 1)
	}
	reset()
	x.run("ReduceScatterv", one(recv), want, func() error { return mpi.ReduceScatterv(c, send, recv, counts, op) },
		func() (mpi.Request, error) { return mpi.IreduceScatterv(c, send, recv, counts, op) },
		func() (mpi.Request, error) { return mpi.ReduceScattervInit(c, send, recv, counts, op) })
}

func (x *trial[T]) sweep() {
	x.rank, x.size = x.c.Rank(), x.c.Size()
	for i, n := range []int{0, 1, 3, 7, 67, 1031, 40009 / x.size / x.size * 3} {
		for variant := range 6 {
			if n > 100 && (variant+i+x.size)%3 != 0 || x.size > 9 && (variant+i)%2 != 0 || x.size > 9 && n > 1000 {
				continue
			}
			x.n, x.form, x.inPlace, x.root = n, variant/2, (variant+variant/2*min(x.size/10, 1))%2 == 1, (i+variant)%x.size
			x.run("Barrier", nil, nil, x.c.Barrier, x.c.Ibarrier, x.c.BarrierInit)
			x.gathers()
			x.scatters()
			x.reductions()
		}
	}
}

func TestCollectivesOnIntegers(t *testing.T) {
	onSizes(t, jobSizes, func(t *testing.T, world *mpi.Comm) {
		(&trial[int32]{t: t, c: world, op: mpi.Sum[int32](),
			value: func(v int) int32 { return int32(v * v) }, combine: func(a, b int32) int32 { return a + b }}).sweep()
	})
}

// affine is x -> Scale*x + Shift. Composition does not commute, and the type has padding.
type affine struct {
	Scale uint16
	Shift uint64
}

func compose(a, b affine) affine {
	return affine{a.Scale * b.Scale, uint64(uint16(a.Shift)*b.Scale + uint16(b.Shift))}
}

func TestCollectivesOnStructsWithAnOrderedOperator(t *testing.T) {
	onSizes(t, jobSizes, func(t *testing.T, world *mpi.Comm) {
		reversed := must(world.Split(0, -world.Rank()))
		op := mpi.NewOp(compose)
		if world.Size()%2 == 1 {
			op = mpi.NewSliceOp(func(a, b []affine) {
				for i := range b {
					b[i] = compose(a[i], b[i])
				}
			})
		}
		(&trial[affine]{t: t, c: reversed, op: op, combine: compose,
			value: func(v int) affine { return affine{uint16(2*v + 1), uint64(v * v % 65521)} }}).sweep()
	})
}

func TestValueFormsAndOperators(t *testing.T) {
	type celsius float32
	onSizes(t, []int{1, 4, 5}, func(t *testing.T, world *mpi.Comm) {
		rank, size := world.Rank(), world.Size()
		last := size - 1
		same(t, "BcastValue", must(mpi.BcastValue(world, paddedOf(rank), last)), paddedOf(last))
		same(t, "AllgatherValue", must(mpi.AllgatherValue(world, rank)), ramp(size, 0))
		same(t, "GatherValue", must(mpi.GatherValue(world, rank, last)), map[int][]int{last: ramp(size, 0)}[rank])
		same(t, "ScatterValue", must(mpi.ScatterValue(world, map[int][]int{last: ramp(size, 9)}[rank], last)), 9+rank)
		same(t, "ReduceValue", must(mpi.ReduceValue(world, 2, mpi.Prod[int](), last)), map[int]int{last: 1 << size}[rank])
		same(t, "ScanValue", must(mpi.ScanValue(world, 1+1i, mpi.Sum[complex128]())), complex(float64(rank+1), float64(rank+1)))
		same(t, "ExscanValue", must(mpi.ExscanValue(world, 1<<rank, mpi.BitOr[int]())), 1<<rank-1)
		same(t, "Min", must(mpi.AllreduceValue(world, celsius(-rank), mpi.Min[celsius]())), celsius(-last))
		same(t, "Max", must(mpi.AllreduceValue(world, uint8(60*rank), mpi.Max[uint8]())), uint8(60*last))
		same(t, "BitAnd", must(mpi.AllreduceValue(world, ^(1<<rank), mpi.BitAnd[int]())), -1<<size)
		same(t, "BitXor", must(mpi.AllreduceValue(world, 5, mpi.BitXor[int]())), 5*(size%2))
		same(t, "And", must(mpi.AllreduceValue(world, rank == 0, mpi.And[bool]())), size == 1)
		same(t, "Or", must(mpi.AllreduceValue(world, rank == 3, mpi.Or[bool]())), size > 3)
		same(t, "Xor", must(mpi.AllreduceValue(world, true, mpi.Xor[bool]())), size%2 == 1)
		mine := mpi.Located[celsius]{Value: celsius(rank / 2), Index: rank}
		same(t, "MinLoc", must(mpi.AllreduceValue(world, mine, mpi.MinLoc[celsius]())), mpi.Located[celsius]{})
		same(t, "MaxLoc", must(mpi.AllreduceValue(world, mine, mpi.MaxLoc[celsius]())), mpi.Located[celsius]{Value: celsius(last / 2), Index: last &^ 1})
		widest := mpi.NewCommutativeOp(func(a, b [2]int) [2]int { return [2]int{min(a[0], b[0]), max(a[1], b[1])} })
		same(t, "a closure", must(mpi.AllreduceValue(world, [2]int{rank, rank}, widest)), [2]int{0, last})
		same(t, "nothing", must(mpi.AllgatherValue(world, struct{}{})), make([]struct{}, size))
	})
}

func TestSumsHaveTheSameBitsEverywhereAndEveryTime(t *testing.T) {
	for _, size := range []int{2, 3, 6, 8} {
		results := map[int][]float64{} // written by rank 0 alone
		for range 3 {
			mpitest.Run(t, size, func(t *testing.T, world *mpi.Comm) {
				for _, n := range lengths[1:] {
					r, send := rand.New(rand.NewPCG(uint64(world.Rank()), 1)), make([]float64, n)
					for i := range send {
						send[i] = math.Ldexp(r.NormFloat64(), r.IntN(40))
					}
					sum, again := make([]float64, n), make([]float64, n)
					ok(t, mpi.Allreduce(world, send, sum, mpi.Sum[float64]()))
					request := must(mpi.Iallreduce(world, send, again, mpi.Sum[float64]()))
					must(request.Wait(t.Context()))
					same(t, "the nonblocking sum's equality", slices.Equal(again, sum), true)
					same(t, "equality with rank 0", slices.Equal(must(mpi.BcastSlice(world, sum, 0)), sum), true)
					if world.Rank() == 0 {
						same(t, "equality with the last run", results[n] == nil || slices.Equal(results[n], sum), true)
						results[n] = sum
					}
				}
			})
		}
	}
}

func TestManyCollectivesUnderWayAtOnce(t *testing.T) {
	onSizes(t, []int{2, 5}, func(t *testing.T, world *mpi.Comm) {
		var requests []mpi.Request
		var sums [][]int
		for i := range 100 {
			sums = append(sums, ramp(lengths[i%(len(lengths)-1)], i))
			requests = append(requests, must(mpi.Iallreduce(world, sums[i], sums[i], mpi.Sum[int]())))
		}
		ok(t, world.Barrier())
		slices.Reverse(requests)
		ok(t, mpi.WaitAll(t.Context(), requests))
		for i, sum := range sums {
			for k, got := range sum {
				same(t, "a sum", got, (i+k)*world.Size())
			}
		}
	})
}
