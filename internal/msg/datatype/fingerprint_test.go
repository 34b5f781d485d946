package datatype

import (
	"math/rand/v2"
	"slices"
	"testing"
)

// nestedSignature returns a type of integers and floats, and which of the two each of its elements is.
func nestedSignature(t *testing.T, dice *rand.Rand, depth int) (*Type, []bool) {
	t.Helper()
	if float := dice.IntN(4) == 0; depth == 0 {
		return map[bool][]*Type{false: {Int, Integer, Int32}, true: {Float32, Real, Real4}}[float][dice.IntN(3)], []bool{float}
	}
	var lengths, offsets []int64
	var types []*Type
	var all []bool
	for range 1 + dice.IntN(3) {
		inner, floats := nestedSignature(t, dice, dice.IntN(depth))
		n := 1 + dice.IntN(3)
		lengths, offsets, types = append(lengths, int64(n)), append(offsets, 4*int64(len(all))), append(types, inner)
		all = append(all, slices.Repeat(floats, n)...)
	}
	made, err := Struct(lengths, offsets, types)
	if err != nil {
		t.Fatal(err)
	}
	return made, all
}

func TestFingerprintsAreEqualJustIfSignaturesAre(t *testing.T) {
	dice := rand.New(rand.NewPCG(3, 4))
	for range 3000 {
		a, aFloats := nestedSignature(t, dice, 3)
		b, bFloats := nestedSignature(t, dice, 3)
		n := 1 + dice.IntN(12)
		want := slices.Equal(slices.Repeat(aFloats, n)[:n], slices.Repeat(bFloats, n)[:n])
		if bytes := 4 * int64(n); (a.Fingerprint(bytes) == b.Fingerprint(bytes)) != want {
			t.Fatalf("the first %d of %s and %s: want alike %t", n, a.Spell(a.Size()), b.Spell(b.Size()), want)
		}
	}
	if Byte.Fingerprint(8) != 0 || Packed.Fingerprint(8) != 0 || Float64.Fingerprint(16) != DoubleComplex.Fingerprint(16) || Int.Fingerprint(4) == Unsigned.Fingerprint(4) {
		t.Error("untyped, complex or unsigned types are compared wrongly")
	}
}
