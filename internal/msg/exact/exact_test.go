package exact

import (
	"math"
	"math/big"
	"math/rand/v2"
	"slices"
	"testing"

	"pgregory.net/rapid"
)

func sumOf[T Float](parts ...[]T) *Sum {
	var whole Sum
	for _, part := range parts {
		var s Sum
		Add(&s, part)
		for i := range s {
			whole[i] += s[i]
		}
	}
	return &whole
}

func TestAgreesWithRationalsHoweverItIsCut(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		values := rapid.SliceOfN(rapid.Float64(), 1, 40).Draw(t, "values")
		for _, v := range values[:len(values)/2] {
			values = append(values, -v)
		}
		want := new(big.Rat)
		for _, v := range values {
			want.Add(want, new(big.Rat).SetFloat64(v))
		}
		values = rapid.Permutation(values).Draw(t, "order")
		s := sumOf(slices.Collect(slices.Chunk(values, rapid.IntRange(1, 9).Draw(t, "part")))...)
		if want, _ := want.Float64(); s.Float64() != want {
			t.Fatalf("got %v, want %v", s.Float64(), want)
		}
		if want, _ := want.Float32(); s.Float32() != want {
			t.Fatalf("got %v, want %v", s.Float32(), want)
		}
	})
}

func TestEdges(t *testing.T) {
	const most, least = math.MaxFloat64, math.SmallestNonzeroFloat64
	inf, minusZero := math.Inf(1), math.Copysign(0, -1)
	for _, c := range []struct {
		values []float64
		want   float64
	}{
		{nil, 0},
		{[]float64{minusZero, minusZero}, minusZero},
		{[]float64{minusZero, 0}, 0},
		{[]float64{1, -1}, 0},
		{[]float64{most, most, -most}, most},
		{[]float64{most, most}, inf},
		{[]float64{most, least, -most}, least},
		{[]float64{1, 0x1p-53}, 1},
		{[]float64{1, 0x1p-53, least}, 1 + 0x1p-52},
		{[]float64{-inf, most}, -inf},
		{[]float64{inf, -inf}, math.NaN()},
		{[]float64{math.NaN(), 1}, math.NaN()},
		{slices.Concat(slices.Repeat([]float64{-most}, 5000), slices.Repeat([]float64{most}, 5001)), most},
		{slices.Repeat([]float64{0x1.fffffffffffffp1}, 1<<13), 0x1.fffffffffffffp14},
	} {
		if got := sumOf(c.values, nil).Float64(); math.Float64bits(got) != math.Float64bits(c.want) {
			t.Errorf("the sum of %v is %v, want %v", c.values[:min(len(c.values), 4)], got, c.want)
		}
	}
	// Rounding to float64 first would make this a tie, and round it down.
	if got := sumOf([]float32{1, 0x1p-24, 0x1p-100}).Float32(); got != 1+0x1p-23 {
		t.Errorf("got %v", got)
	}
}

func BenchmarkAdd(b *testing.B) {
	values := make([]float64, 1<<16)
	for i := range values {
		values[i] = rand.NormFloat64()
	}
	b.SetBytes(8 * int64(len(values)))
	for b.Loop() {
		sumOf(values).Float64()
	}
}
