package softfloat

import (
	"encoding/binary"
	"math/big"
	"math/rand/v2"
	"slices"
	"testing"
	"unsafe"
)

type encoding = [16]byte

// fields are the widths of the stored significand and the exponent.
func fields(f Format) (significand, exponent uint) {
	return [...]uint{10, 64, 112}[f], [...]uint{5, 15, 15}[f]
}

// random makes a finite number, often with an extreme exponent or few digits.
func random(r *rand.Rand, f Format, centre uint64) (e encoding) {
	width, exponentBits := fields(f)
	limit := uint64(1)<<exponentBits - 1
	exponent := (centre + r.Uint64N(1+r.Uint64N(130))) % limit
	var noise encoding
	binary.LittleEndian.PutUint64(noise[:], r.Uint64())
	binary.LittleEndian.PutUint64(noise[8:], r.Uint64())
	digits := new(big.Int).SetBytes(noise[:])
	if r.IntN(2) == 0 {
		digits.Lsh(big.NewInt(r.Int64N(7)-3), r.UintN(width)).Add(digits, big.NewInt(r.Int64N(3)-1))
	}
	digits.Mod(digits, new(big.Int).Lsh(big.NewInt(1), width))
	if f == Extended {
		digits.SetBit(digits, 63, uint(min(exponent, 1)))
	}
	top := new(big.Int).SetUint64(r.Uint64N(2)<<exponentBits | exponent)
	digits.Or(digits, top.Lsh(top, width)).FillBytes(e[:])
	slices.Reverse(e[:])
	return e
}

func decode(f Format, e encoding) *big.Float {
	width, exponentBits := fields(f)
	precision, bias := f.shape()
	slices.Reverse(e[:])
	top, digits := new(big.Int).DivMod(new(big.Int).SetBytes(e[:]), new(big.Int).Lsh(big.NewInt(1), width), new(big.Int))
	exponent := int(top.Int64() & (1<<exponentBits - 1))
	if f != Extended && exponent > 0 {
		digits.SetBit(digits, int(width), 1)
	}
	x := new(big.Float).SetInt(digits)
	x.SetMantExp(x, max(exponent, 1)-int(bias)-int(precision)+1)
	if exponent == 1<<exponentBits-1 {
		x.SetInf(false)
	}
	if top.Bit(int(exponentBits)) == 1 {
		x.Neg(x)
	}
	return x
}

// rounded is the nearest number to x in a format.
func rounded(f Format, x *big.Float) *big.Float {
	precision, bias := f.shape()
	magnitude := new(big.Float).Abs(x)
	result := new(big.Float).SetPrec(precision).Set(magnitude)
	// Adding the least normal number rounds a subnormal one at the right digit.
	if normal := new(big.Float).SetMantExp(big.NewFloat(1), int(1-bias)); magnitude.Cmp(normal) < 0 {
		result.Add(magnitude, normal).Sub(result, normal)
	}
	if result.MantExp(nil) > int(bias)+1 {
		result.SetInf(false)
	}
	if x.Signbit() {
		result.Neg(result)
	}
	return result
}

func TestArithmeticIsCorrectlyRounded(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	for range 60000 {
		f := Format(r.IntN(3))
		centres := []uint64{0, 16300, 32700}
		a, b := random(r, f, centres[r.IntN(3)]), random(r, f, centres[r.IntN(3)])
		x, y := f.Load(unsafe.Pointer(&a)), f.Load(unsafe.Pointer(&b))
		bigX, bigY := decode(f, a), decode(f, b)
		check := func(what string, to Format, n Number, exact *big.Float) {
			var result encoding
			to.Store(unsafe.Pointer(&result), n)
			if got, want := decode(to, result), rounded(to, exact); got.Cmp(want) != 0 || got.Signbit() != want.Signbit() {
				t.Fatalf("format %d: %s of %x and %x is %x, want %x", f, what, bigX, bigY, got, want)
			}
		}
		check("sum", f, x.Add(y), new(big.Float).SetPrec(40000).Add(bigX, bigY))
		check("product", f, x.Mul(y), new(big.Float).SetPrec(256).Mul(bigX, bigY))
		check("conversion", Format(r.IntN(3)), x, bigX)
		if x.Less(y) != (bigX.Cmp(bigY) < 0) {
			t.Fatalf("format %d: %x < %x is %t", f, bigX, bigY, x.Less(y))
		}
	}
}

func TestInfinitiesAndNaNs(t *testing.T) {
	const zero, one, inf, minusInf, invalid, signalling, quiet = 0, 0x3c00, 0x7c00, 0xfc00, 0xfe00, 0x7c01, 0x7e01
	for _, c := range [][4]uint16{
		{inf, one, inf, inf}, {inf, minusInf, invalid, minusInf}, {zero, inf, inf, invalid}, {one, signalling, quiet, quiet},
	} {
		x, y := Half.Load(unsafe.Pointer(&c[0])), Half.Load(unsafe.Pointer(&c[1]))
		got := c
		Half.Store(unsafe.Pointer(&got[2]), x.Add(y))
		Half.Store(unsafe.Pointer(&got[3]), x.Mul(y))
		if got != c {
			t.Errorf("operands, sum and product are %x, want %x", got, c)
		}
	}
}
