package reduce

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"math"
	"math/big"
	"math/rand/v2"
	"runtime"
	"slices"
	"testing"
	"unsafe"

	"github.com/weft/weft/internal/msg/datatype"
	"github.com/weft/weft/internal/sys"
)

func address[T any](s []T) uintptr { return sys.HeapAddress(unsafe.Pointer(unsafe.SliceData(s))) }

// awkward returns bytes that are rich in zeros, extremes, infinities and NaNs.
func awkward(r *rand.Rand, width, n int) []byte {
	b := make([]byte, n+width)
	for number := range slices.Chunk(b[:len(b)/width*width], width) {
		for i := range number {
			number[i] = byte(r.Uint32())
		}
		if r.IntN(2) == 0 {
			clear(number[r.IntN(2):])
		}
		if tops := [][2]byte{{0, 0}, {0, 0x80}, {0xff, 0xff}, {0xf0, 0x7f}, {0xf8, 0xff}, {0x80, 0x7f}, {0x80, 0x3f}}; width > 1 && r.IntN(2) == 0 {
			copy(number[width-2:], tops[r.IntN(len(tops))][:])
		}
	}
	return b[:n]
}

func apply(k Kernel, a, b []byte) []byte {
	result := make([]byte, len(a))
	k.Apply(address(result), address(a), address(b), int64(len(a)))
	runtime.KeepAlive(a)
	runtime.KeepAlive(b)
	return result
}

func TestVariantsGiveTheSameBitsAndStayInBounds(t *testing.T) {
	const guard = 64
	best := vectors
	defer func() { vectors = best }()
	r := rand.New(rand.NewPCG(1, 2))
	filler := awkward(r, 1, 1024)
	for _, op := range Named() {
		for _, named := range datatype.Named() {
			k := op.Kernel(named)
			for round := 0; k != 0 && round < 9; round++ {
				n := r.IntN(700/int(k.Width())) * int(k.Width())
				a, b := awkward(r, int(k.format().Size()), n), awkward(r, int(k.format().Size()), n)
				vectors = noVectors
				want := apply(k, a, b)
				for vectors = range best + 1 {
					var buffers, before [3][]byte
					var at [3]uintptr
					var lead [3]int
					for i, operand := range [][]byte{a, b, filler[:n]} {
						lead[i] = guard + r.IntN(64)
						buffers[i] = slices.Concat(filler[:lead[i]], operand, filler[:guard])
						before[i], at[i] = slices.Clone(buffers[i]), address(buffers[i])+uintptr(lead[i])
					}
					dst := round % 3
					k.Apply(at[dst], at[0], at[1], int64(n))
					copy(before[dst][lead[dst]:], want)
					if !slices.EqualFunc(buffers[:], before[:], bytes.Equal) {
						t.Fatalf("%s on %d bytes of %v into buffer %d differs with vector set %d", op.name, n, named, dst, vectors)
					}
				}
			}
		}
	}
}

func toInteger(b []byte, signed bool) *big.Int {
	b = slices.Clone(b)
	slices.Reverse(b)
	x := new(big.Int).SetBytes(b)
	if signed && b[0] >= 0x80 {
		x.Sub(x, new(big.Int).Lsh(big.NewInt(1), uint(8*len(b))))
	}
	return x
}

func TestIntegersAgreeWithBigIntegers(t *testing.T) {
	truth := func(fn func(x, y bool) bool) func(z, x, y *big.Int) *big.Int {
		return func(z, x, y *big.Int) *big.Int { return z.SetInt64(int64(bit(fn(x.Sign() != 0, y.Sign() != 0)))) }
	}
	models := map[*Op]func(z, x, y *big.Int) *big.Int{
		Sum: (*big.Int).Add, Prod: (*big.Int).Mul, BAnd: (*big.Int).And, BOr: (*big.Int).Or, BXor: (*big.Int).Xor,
		Min:  func(_, x, y *big.Int) *big.Int { return slices.MinFunc([]*big.Int{x, y}, (*big.Int).Cmp) },
		Max:  func(_, x, y *big.Int) *big.Int { return slices.MaxFunc([]*big.Int{x, y}, (*big.Int).Cmp) },
		LAnd: truth(func(x, y bool) bool { return x && y }),
		LOr:  truth(func(x, y bool) bool { return x || y }),
		LXor: truth(func(x, y bool) bool { return x != y }),
	}
	r := rand.New(rand.NewPCG(3, 4))
	for op, model := range models {
		for _, named := range datatype.Named() {
			k := op.Kernel(named)
			if k == 0 || k.format() > datatype.U64 {
				continue
			}
			width, signed := int(k.Width()), k.format() < datatype.U8
			a, b := awkward(r, width, 200*width), awkward(r, width, 200*width)
			result, modulus := apply(k, a, b), new(big.Int).Lsh(big.NewInt(1), uint(8*width))
			for i := 0; i < len(a); i += width {
				x, y := toInteger(a[i:i+width], signed), toInteger(b[i:i+width], signed)
				want := new(big.Int).Mod(model(new(big.Int), x, y), modulus)
				if got := toInteger(result[i:i+width], false); got.Cmp(want) != 0 {
					t.Fatalf("%s of %v and %v as %v is %v, want %v", op.name, x, y, named, got, want)
				}
			}
		}
	}
}

// reduced applies op to two values whose memory is their packed form.
func reduced[T any](op *Op, t *datatype.Type, x, y T) T {
	v := []T{x, y}
	op.Local(t, address(v), address(v[1:]), 1)
	return v[1]
}

func TestFloatsAgreeWithGo(t *testing.T) {
	values := []float64{0, math.Copysign(0, -1), 1, -2.5, 0.1, math.MaxFloat64, 5e-324, math.Inf(1), math.Inf(-1), math.NaN()}
	for _, x := range values {
		for _, y := range values {
			checkFloats(t, datatype.Float64, x, y)
			checkFloats(t, datatype.Float32, float32(x), float32(y))
		}
	}
	if got := reduced(Prod, datatype.CDoubleComplex, 1+2i, 3-4i); got != 11+2i {
		t.Errorf("the complex product is %v", got)
	}
	if got := reduced[complex64](Sum, datatype.Complex, 1+2i, 3-4i); got != 4-2i {
		t.Errorf("the complex sum is %v", got)
	}
}

func checkFloats[T float](t *testing.T, named *datatype.Type, x, y T) {
	for op, want := range map[*Op]T{Sum: x + y, Prod: x * y, Min: min(x, y), Max: max(x, y)} {
		if got := reduced(op, named, x, y); fmt.Sprint(got) != fmt.Sprint(want) {
			t.Errorf("%s of %v and %v as %v is %v, want %v", op.name, x, y, named, got, want)
		}
	}
}

// encode writes a small integer, or a NaN, in a floating-point format.
func encode(format datatype.Format, x float64) []byte {
	bits := math.Float64bits(x)
	sign, exponent, fraction := bits>>63<<15, bits>>52&0x7ff, bits<<12
	rebias := func(bias uint64) uint64 {
		switch exponent {
		case 0:
			return 0
		case 0x7ff:
			return 2*bias + 1
		}
		return exponent - 1023 + bias
	}
	le := binary.LittleEndian
	switch format {
	case datatype.F16:
		return le.AppendUint16(nil, uint16(sign|rebias(15)<<10|fraction>>54))
	case datatype.F80:
		return le.AppendUint64(le.AppendUint64(nil, min(exponent, 1)<<63|fraction>>1), sign|rebias(16383))
	}
	return le.AppendUint64(make([]byte, 8), (sign|rebias(16383))<<48|fraction>>16)
}

func TestFormatsThatGoLacks(t *testing.T) {
	nan, minusZero := math.Float64frombits(0x7ff8<<48), math.Copysign(0, -1)
	for _, types := range [][2]*datatype.Type{
		{datatype.Real2, datatype.Complex4}, {datatype.LongDouble, datatype.CLongDoubleComplex}, {datatype.Real16, datatype.Complex32},
	} {
		format := types[0].Scalar().Format
		numbers := func(values ...float64) (b []byte) {
			for _, x := range values {
				b = append(b, encode(format, x)...)
			}
			return b
		}
		a, b := numbers(3, -7, 0, minusZero, 1, nan), numbers(5, -2, minusZero, 0, nan, 1)
		for op, want := range map[*Op][]byte{
			Sum: numbers(8, -9, 0, 0, nan, nan), Prod: numbers(15, 14, minusZero, minusZero, nan, nan),
			Min: numbers(3, -7, minusZero, minusZero, nan, nan), Max: numbers(5, -2, 0, 0, nan, nan),
		} {
			if got := apply(op.Kernel(types[0]), a, b); !bytes.Equal(got, want) {
				t.Errorf("%s on %v gives %x, want %x", op.name, types[0], got, want)
			}
		}
		if got := apply(Prod.Kernel(types[1]), numbers(1, 2), numbers(3, -4)); !bytes.Equal(got, numbers(11, 2)) {
			t.Errorf("the product of %v is %x", types[1], got)
		}
	}
}

func BenchmarkKernels(b *testing.B) {
	for _, c := range []struct {
		op    *Op
		t     *datatype.Type
		bytes int64
	}{
		{Sum, datatype.Float64, 8}, {Sum, datatype.Float64, 64}, {Sum, datatype.Float64, 8 << 10}, {Sum, datatype.Float64, 64 << 10},
		{Max, datatype.Float64, 8}, {Max, datatype.Float64, 8 << 10}, {Sum, datatype.Int, 4}, {LAnd, datatype.Int, 8 << 10},
		{MaxLoc, datatype.DoubleInt, 12 << 10}, {Prod, datatype.CDoubleComplex, 8 << 10}, {Sum, datatype.LongDouble, 8 << 10},
	} {
		b.Run(fmt.Sprintf("%s/%v/%d", c.op.name, c.t, c.bytes), func(b *testing.B) {
			memory := make([]uint32, 3*c.bytes/4)
			for i := range memory {
				memory[i] = 0x3ff0_3fff + uint32(i*i%1021)<<4
				if c.t == datatype.LongDouble {
					memory[i] = 0xc000_3fff
				}
			}
			at, n := address(memory), uintptr(c.bytes)
			b.SetBytes(c.bytes)
			for b.Loop() {
				c.op.Kernel(c.t).Apply(at, at+n, at+2*n, c.bytes)
			}
			runtime.KeepAlive(memory)
		})
	}
}
