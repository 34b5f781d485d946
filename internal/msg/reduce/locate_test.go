package reduce

import (
	"bytes"
	"math/rand/v2"
	"runtime"
	"slices"
	"testing"

	"github.com/weft/weft/internal/msg/datatype"
)

func pairTypes() (all []*datatype.Type) {
	for _, value := range datatype.Named() {
		for _, index := range []*datatype.Type{value, datatype.Int, datatype.Int64, datatype.Uint16} {
			if pair := datatype.ValueIndex(value, index); pair != nil {
				all = append(all, pair)
			}
		}
	}
	return all
}

// A few awkward numbers, drawn again and again, make ties of every kind.
func TestEveryKernelForPairsChoosesAsThePlainRuleDoes(t *testing.T) {
	best := vectors
	defer func() { vectors = best }()
	r := rand.New(rand.NewPCG(5, 6))
	for _, pair := range pairTypes() {
		for round := range 8 {
			op, padded, count := []*Op{MinLoc, MaxLoc}[round%2], round&2 != 0, 2+r.IntN(60)
			k := op.Kernel(pair)
			value, index := int(k.format().Size()), int(k.index().Size())
			s := spacingOf(int64(value), int64(index), padded)
			values, indexes := awkward(r, value, 8*value), awkward(r, index, 4*index)
			for i := 0; k.format() == datatype.F80 && i < 6; i++ {
				copy(values[16*i:], encode(datatype.F80, float64(r.IntN(9)-4)/4))
			}
			var operands [2][]byte
			for i := range operands {
				operands[i] = awkward(r, 1, (count+1)*int(s.next))
				for element := range slices.Chunk(operands[i], int(s.next)) {
					copy(element, values[r.IntN(8)*value:][:value])
					copy(element[s.index:], indexes[r.IntN(4)*index:][:index])
				}
			}
			a, want := operands[0], slices.Clone(operands[1])
			for at := uintptr(0); at < uintptr(count)*s.next; at += s.next {
				if k.winner(s, address(a)+at, address(want)+at) == address(a)+at {
					copy(want[at:], a[at:][:value])
					copy(want[at+s.index:], a[at+s.index:][:index])
				}
			}
			for vectors = range best + 1 {
				got := slices.Clone(operands[1])
				if padded {
					op.Local(pair, address(a), address(got), int64(count))
				} else {
					k.Apply(address(got), address(a), address(got), int64(count)*k.Width())
				}
				if !bytes.Equal(got, want) {
					t.Fatalf("%s on %d pairs of formats %d and %d (padded: %t) differs with vector set %d", op.name, count, k.format(), k.index(), padded, vectors)
				}
			}
			runtime.KeepAlive(a)
		}
	}
}

func TestWideExtremaAgreeWithSoftware(t *testing.T) {
	r := rand.New(rand.NewPCG(7, 8))
	for _, named := range []*datatype.Type{datatype.LongDouble, datatype.Real16} {
		for _, op := range []*Op{Min, Max} {
			const n = 4000 * 16
			format := named.Scalar().Format
			a, b, want := awkward(r, 16, n), awkward(r, 16, n), make([]byte, n)
			for at := 0; at < n/2; at += 16 {
				copy(a[at:], encode(format, float64(r.IntN(9)-4)/3))
				copy(b[at:], encode(format, float64(r.IntN(9)-4)/3))
			}
			computeSoft(op.code, format, address(want), address(a), address(b), n)
			if !bytes.Equal(apply(op.Kernel(named), a, b), want) {
				t.Errorf("%s on %v differs", op.name, named)
			}
		}
	}
}
