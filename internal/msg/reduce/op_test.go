package reduce

import (
	"errors"
	"math"
	"runtime"
	"slices"
	"testing"

	"github.com/weft/weft/internal/msg/datatype"
	"github.com/weft/weft/internal/msg/errs"
	"github.com/weft/weft/internal/sys"
)

func must(t *datatype.Type, err error) *datatype.Type {
	if err != nil {
		panic(err)
	}
	return t.Commit()
}

func TestCheck(t *testing.T) {
	mixed := must(datatype.Struct([]int64{1, 1}, []int64{0, 8}, []*datatype.Type{datatype.Float64, datatype.Int}))
	for _, c := range []struct {
		op      *Op
		t       *datatype.Type
		defined bool
	}{
		{Sum, datatype.Char, true}, {Sum, datatype.Aint, true}, {BXor, datatype.Byte, true}, {LOr, datatype.CBool, true},
		{Max, must(datatype.Vector(2, 1, 3, datatype.Float32)), true}, {MinLoc, must(datatype.Contiguous(2, datatype.ShortInt)), true},
		{Sum, must(datatype.Contiguous(0, datatype.Int)), true}, {NewUser(func(_, _ uintptr, _ int64, _ *datatype.Type) {}, false), mixed, true},
		{Sum, datatype.Byte, false}, {Sum, datatype.CBool, false}, {Sum, datatype.TwoInt, false}, {Sum, mixed, false},
		{Max, datatype.Complex, false}, {BAnd, datatype.Float64, false}, {LAnd, datatype.Float32, false},
		{MaxLoc, datatype.Int, false}, {MaxLoc, mixed, false}, {Min, datatype.WChar, false}, {Replace, datatype.Int, false}, {NoOp, datatype.Int, false},
	} {
		if err := c.op.Check(c.t); (err == nil) != c.defined || err != nil && !errors.Is(err, errs.Op) {
			t.Errorf("%q on %v: %v", c.op.Name(), c.t, err)
		}
	}
}

type located[V, I any] struct {
	value V
	index I
}

func checkLocations[V, I int16 | int32 | int64 | float](t *testing.T, pair *datatype.Type) {
	type p = located[V, I]
	for _, c := range []struct{ x, y, least, greatest p }{
		{p{-1, 7}, p{2, 3}, p{-1, 7}, p{2, 3}},
		{p{2, 7}, p{2, -3}, p{2, -3}, p{2, -3}},
	} {
		for range 2 {
			if least, greatest := reduced(MinLoc, pair, c.x, c.y), reduced(MaxLoc, pair, c.x, c.y); least != c.least || greatest != c.greatest {
				t.Errorf("%v and %v as %v give %v and %v", c.x, c.y, pair, least, greatest)
			}
			c.x, c.y = c.y, c.x
		}
	}
}

func TestLocations(t *testing.T) {
	checkLocations[float32, int32](t, datatype.FloatInt)
	checkLocations[float64, int32](t, datatype.DoubleInt)
	checkLocations[int64, int32](t, datatype.LongInt)
	checkLocations[int32, int32](t, datatype.TwoInt)
	checkLocations[int16, int32](t, datatype.ShortInt)
	checkLocations[float64, float64](t, datatype.TwoDoublePrecision)
	checkLocations[float32, int64](t, datatype.ValueIndex(datatype.Float32, datatype.Int64))
	nan, one := located[float64, int32]{math.NaN(), 5}, located[float64, int32]{1, 0}
	if reduced(MinLoc, datatype.DoubleInt, nan, one).index != 5 || reduced(MaxLoc, datatype.DoubleInt, one, nan).index != 5 {
		t.Error("a NaN was hidden")
	}
}

func TestLocalLeavesGapsAlone(t *testing.T) {
	const n = 5000
	in, inout := make([]int64, 2*n), make([]int64, 2*n)
	for i := range in {
		in[i], inout[i] = int64(i), 1
	}
	Sum.Local(must(datatype.Vector(n, 1, 2, datatype.Int64)), address(in), address(inout), 1)
	for i, got := range inout {
		if want := 1 + in[i]*int64(1-i%2); got != want {
			t.Fatalf("element %d is %d, want %d", i, got, want)
		}
	}
}

func TestUserOperatorsSeeAlignedMemoryLayout(t *testing.T) {
	const n = 3001
	for _, c := range []struct{ first, stride int64 }{{0, 8}, {16, 8}, {0, 24}, {-8, -16}} {
		one := must(datatype.HIndexedBlock(1, []int64{c.first}, datatype.Int64))
		shape := must(datatype.Resized(one, c.first, c.stride))
		subtract := NewUser(func(in, inout uintptr, count int64, given *datatype.Type) {
			if given != shape || (in|inout)%8 != 0 {
				t.Errorf("the function got %#x, %#x and %v", in, inout, given)
			}
			for i := range count {
				at := uintptr(c.first + i*c.stride)
				*sys.At[int64](inout + at) = load[int64](in+at) - load[int64](inout+at)
			}
		}, false)
		for round := range 6 {
			memory := make([]int64, 3*n+1)
			all := sys.Slice[[8]byte](address(memory)+uintptr(round/3), 3*n)
			value := func(i int) *int64 { return sys.At[int64](address(all[i:])) }
			for i := range all {
				*value(i) = int64(i * i)
			}
			dst, want := round%3*n, slices.Clone(all)
			for i := range n {
				*sys.At[int64](address(want[dst+i:])) = *value(i) - *value(n + i)
			}
			subtract.Apply(shape, address(all[dst:]), address(all), address(all[n:]), 8*n)
			if !slices.Equal(all, want) {
				t.Errorf("layout %v is wrong in round %d", c, round)
			}
			runtime.KeepAlive(memory)
		}
	}
}
