package datatype

import (
	"bytes"
	"encoding/hex"
	"errors"
	"math"
	"math/rand/v2"
	"reflect"
	"runtime"
	"slices"
	"strings"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/weft/weft/internal/msg/errs"
)

type list = []int64

func TestNamedTypes(t *testing.T) {
	names := map[string]bool{}
	for _, named := range Named() {
		names[named.Name()] = true
		if !named.Predefined() || !named.Committed() || named.Combiner() != CombinerNamed || named.Contents().Types != nil {
			t.Errorf("%v is not a committed named type", named)
		}
	}
	if len(names) != 70 {
		t.Errorf("%d distinct names, want the ABI's 70", len(names))
	}
	for pair, want := range map[*Type][3]int64{
		FloatInt: {8, 8, 8}, DoubleInt: {12, 16, 12}, LongInt: {12, 16, 12}, ShortInt: {6, 8, 8}, LongDoubleInt: {20, 32, 20},
	} {
		if got := [3]int64{pair.Size(), pair.Extent(), pair.TrueExtent()}; got != want {
			t.Errorf("%v has size, extent and true extent %v, want %v", pair, got, want)
		}
	}
}

func TestLookups(t *testing.T) {
	if must(MatchSize(TypeClassReal, 8)) != Real8 || must(MatchSize(TypeClassComplex, 32)) != Complex32 {
		t.Error("MatchSize gave the wrong type")
	}
	for got, want := range map[*Type]Format{
		must(F90Integer(9)): I32, must(F90Integer(10)): I64, must(F90Real(6, Undefined)): F32,
		must(F90Real(Undefined, 38)): F64, must(F90Complex(30, 0)): F128,
	} {
		if got.Scalar().Format != want || !got.Predefined() {
			t.Errorf("%+v has format %d, want %d", got.Contents(), got.Scalar().Format, want)
		}
	}
	if ValueIndex(Float64, Int) != DoubleInt || ValueIndex(CBool, Int) != nil || ValueIndex(Int, Float32) != nil {
		t.Error("ValueIndex gave the wrong named type")
	}
	if p := ValueIndex(Float32, Int64); p.Combiner() != CombinerValueIndex || p.Extent() != 16 || p.Size() != 12 {
		t.Errorf("float and int64 pair up as %+v", p.bounds)
	}
}

func TestContents(t *testing.T) {
	for _, c := range []struct {
		t                                       *Type
		integers, addresses, largeInts, largeCs list
	}{
		{must(Contiguous(3, Int)), list{3}, nil, nil, list{3}},
		{must(Vector(1, 2, 3, Int)), list{1, 2, 3}, nil, nil, list{1, 2, 3}},
		{must(HVector(1, 2, 3, Int)), list{1, 2}, list{3}, nil, list{1, 2, 3}},
		{must(Indexed(list{3, 4}, list{5, 6}, Int)), list{2, 3, 4, 5, 6}, nil, nil, list{2, 3, 4, 5, 6}},
		{must(HIndexed(list{3, 4}, list{5, 6}, Int)), list{2, 3, 4}, list{5, 6}, nil, list{2, 3, 4, 5, 6}},
		{must(IndexedBlock(3, list{5, 6}, Int)), list{2, 3, 5, 6}, nil, nil, list{2, 3, 5, 6}},
		{must(HIndexedBlock(3, list{5, 6}, Int)), list{2, 3}, list{5, 6}, nil, list{2, 3, 5, 6}},
		{must(Struct(list{3}, list{8}, []*Type{Int})), list{1, 3}, list{8}, nil, list{1, 3, 8}},
		{must(Resized(Int, -1, 9)), nil, list{-1, 9}, nil, list{-1, 9}},
		{must(Subarray(list{9}, list{4}, list{2}, OrderC, Int)), list{1, 9, 4, 2, 12}, nil, list{1, 12}, list{9, 4, 2}},
		{must(Darray(2, 0, list{9}, list{18}, list{3}, list{2}, OrderC, Int)), list{2, 0, 1, 9, 18, 3, 2, 12}, nil, list{2, 0, 1, 18, 3, 2, 12}, list{9}},
		{Dup(Int), nil, nil, nil, nil},
	} {
		recipe := c.t.recipe
		recipe.Large = true
		large := must(New(&recipe, Int))
		want := [2]Contents{
			{c.t.Combiner(), c.integers, c.addresses, nil, []*Type{Int}},
			{c.t.Combiner(), c.largeInts, nil, c.largeCs, []*Type{Int}},
		}
		if got := [2]Contents{c.t.Contents(), large.Contents()}; !reflect.DeepEqual(got, want) {
			t.Errorf("contents are %v, want %v", got, want)
		}
		for i, made := range []*Type{c.t, large} {
			integers, addresses, counts, types := made.Envelope()
			if w := want[i]; !slices.Equal([]int{int(integers), int(addresses), int(counts), int(types)}, []int{len(w.Integers), len(w.Addresses), len(w.LargeCounts), 1}) {
				t.Errorf("the envelope of %v is %d, %d, %d and %d", w, integers, addresses, counts, types)
			}
		}
	}
}

func TestBadArguments(t *testing.T) {
	failure := func(_ any, err error) error { return err }
	flawed := func(_ int64, flaw errs.Flaw) error { return flaw.Err() }
	huge := must(Contiguous(1<<60, Int))
	uncommitted, _ := Contiguous(2, Int)
	for _, c := range []struct {
		err     error
		class   errs.Class
		mention string
	}{
		{failure(Contiguous(-1, Int)), errs.Count, "count -1"},
		{failure(Vector(1, -2, 1, Int)), errs.Arg, "blocklength -2"},
		{failure(Indexed(list{1, -1}, list{0, 1}, Int)), errs.Arg, "array_of_blocklengths[1]"},
		{failure(Contiguous(2, huge)), errs.Arg, "64 bits"},
		{failure(Vector(2, 1, math.MaxInt64/2, Int)), errs.Arg, "64 bits"},
		{failure(HIndexed(list{1, 1}, list{math.MinInt64, 1 << 62}, Int)), errs.Arg, "64 bits"},
		{failure(Resized(Int, math.MaxInt64, 1)), errs.Arg, "64 bits"},
		{failure(Subarray(list{1 << 40, 1 << 40}, list{1, 1}, list{0, 0}, OrderC, Int)), errs.Arg, "64 bits"},
		{failure(Subarray(list{4}, list{3}, list{2}, OrderC, Int)), errs.Arg, "array_of_starts[0]"},
		{failure(Subarray(list{4}, list{3}, list{0}, 0, Int)), errs.Arg, "order 0"},
		{failure(Darray(4, 0, list{9}, list{DistributeBlock}, list{DefaultDarg}, list{2}, OrderC, Int)), errs.Arg, "array_of_psizes"},
		{failure(Darray(2, 0, list{9}, list{DistributeBlock}, list{4}, list{2}, OrderC, Int)), errs.Arg, "do not cover"},
		{failure(MatchSize(TypeClassInteger, 3)), errs.Arg, "size 3"},
		{failure(F90Real(40, 0)), errs.Arg, "precision 40"},
		{flawed(huge.PackedSize(2)), errs.Count, "64 bits"},
		{failure(Int.ElementBytes(1 << 62)), errs.Count, "64 bits"},
		{flawed(Int.Pack(0, 3, 8, 12, 4)), errs.Truncate, "takes 12 bytes"},
		{flawed(Int.Unpack(0, 1, 8, 12, 13)), errs.Arg, "position 13"},
		{flawed(Long.UnpackExternal(0, 2, 8, 7, 0)), errs.Truncate, "takes 8 bytes"},
		{flawed(uncommitted.Pack(0, 1, 8, 8, 0)), errs.Type, "not committed"},
	} {
		if !errors.Is(c.err, c.class) || !strings.Contains(c.err.Error(), c.mention) {
			t.Errorf("got %v, want %s that mentions %q", c.err, c.class.Name(), c.mention)
		}
	}
}

func TestExternalValuesSurvive(t *testing.T) {
	minusOneAndAHalf := "00000000000000c0ffbf000000000000"
	if LongDouble.Scalar().Format == F128 {
		minusOneAndAHalf = "0000000000000000000000000080ffbf"
	}
	for _, c := range []struct {
		t                *Type
		native, external string
	}{
		{Long, "feffffffffffffff", "fffffffe"},
		{UnsignedLong, "feffffff00000000", "fffffffe"},
		{WChar, "ac200000", "20ac"},
		{CFloatComplex, "0000803f00000040", "3f80000040000000"},
		{ShortInt, "0102000003040506", "020106050403"},
		{LongDouble, minusOneAndAHalf, "bfff8000000000000000000000000000"},
	} {
		const count = 5000 // several batches
		native, _ := hex.DecodeString(strings.Repeat(c.native, count))
		size, _ := c.t.ExternalSize(count)
		external, back := make([]byte, size), make([]byte, len(native))
		_, packErr := c.t.PackExternal(address(native), count, address(external), size, 0)
		_, unpackErr := c.t.UnpackExternal(address(back), count, address(external), size, 0)
		if packErr.Found() || unpackErr.Found() || hex.EncodeToString(external) != strings.Repeat(c.external, count) || !bytes.Equal(back, native) {
			t.Errorf("%v becomes %x and then %x (%v, %v)", c.t, external[:size/count], back[:c.t.Extent()], packErr.Err(), unpackErr.Err())
		}
	}
}

func TestDeepNesting(t *testing.T) {
	const depth = 20000
	nested := Byte
	for i := range int64(depth) {
		nested = must(Struct(list{1, 1}, list{0, 2 * (i + 1)}, []*Type{nested, []*Type{Char, Byte}[i%2]}))
	}
	memory := generator{rand.New(rand.NewPCG(1, 1))}.noise(2*depth + 1)
	packed, external := make([]byte, depth+1), make([]byte, depth+1)
	nested.View(address(memory), 1).Pack(address(packed), 0, depth+1)
	if _, flaw := nested.PackExternal(address(memory), 1, address(external), depth+1, 0); flaw.Found() {
		t.Fatal(flaw.Err())
	}
	for i, b := range packed {
		if b != memory[2*i] || b != external[i] {
			t.Fatalf("byte %d is wrong", i)
		}
	}
	if elements, _ := nested.Elements(7); elements != 7 {
		t.Errorf("7 bytes hold %d elements", elements)
	}
}

func TestHugeTypesAreSmallAndSeekable(t *testing.T) {
	var huge *Type
	allocations := testing.AllocsPerRun(1, func() {
		huge = must(Vector(1<<25, 3, 5, must(Vector(1<<25, 1, 2, Int))))
	})
	if allocations > 100 {
		t.Errorf("%v allocations", allocations)
	}
	memory, got := []int32{1, 0, 2}, make([]int32, 2)
	huge.View(address(memory)+12-uintptr(huge.TrueExtent()), 1).Pack(address(got), huge.Size()-8, 8)
	runtime.KeepAlive(memory)
	if got[0] != 1 || got[1] != 2 {
		t.Errorf("the stream ends with %v", got)
	}
}

func TestNothingBeyondTheBuffersIsRead(t *testing.T) {
	page := unix.Getpagesize()
	region, err := unix.Mmap(-1, 0, 4*page, unix.PROT_READ|unix.PROT_WRITE, unix.MAP_PRIVATE|unix.MAP_ANON)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = unix.Munmap(region) })
	if err := errors.Join(unix.Mprotect(region[page:2*page], unix.PROT_NONE), unix.Mprotect(region[3*page:], unix.PROT_NONE)); err != nil {
		t.Fatal(err)
	}
	for _, shape := range []*Type{ShortInt, particle(), must(Vector(16, 1, 2, Byte)), must(Indexed(list{1, 9, 2}, list{0, 3, 70}, Byte))} {
		const count = 32
		_, length := shape.Span(count)
		size := count * shape.Size()
		view, packed := shape.View(address(region[page:])-uintptr(length), count), address(region[3*page:])-uintptr(size)
		region[page-1], region[3*page-1] = 7, 0
		view.Pack(packed, 0, size)
		region[page-1] = 0
		view.Unpack(packed, 0, size)
		if region[page-1] != 7 {
			t.Errorf("the last byte of %v was lost", shape)
		}
	}
}

func TestCopySurvivesAMovingStack(t *testing.T) {
	shape := must(Vector(5000, 1, 2, Int64))
	source, got := make([]int64, 10000), make([]int64, 10000)
	var descend func(levels int)
	descend = func(levels int) {
		if levels > 0 {
			descend(levels - 1)
			return
		}
		Copy(shape.View(address(got), 1), 0, shape.View(address(source), 1), 0, shape.Size())
	}
	for levels := range 400 {
		source[0], source[9998] = int64(levels), int64(levels)
		done := make(chan struct{})
		go func() { descend(levels); close(done) }()
		<-done
		if got[0] != int64(levels) || got[9998] != int64(levels) {
			t.Fatalf("data was lost %d calls deep", levels)
		}
	}
}
