package datatype

import (
	"bytes"
	"math"
	"math/big"
	"math/rand/v2"
	"reflect"
	"runtime"
	"slices"
	"testing"
	"unsafe"

	"github.com/weft/weft/internal/sys"
)

const guard = 80

func address[T any](s []T) uintptr { return sys.HeapAddress(unsafe.Pointer(unsafe.SliceData(s))) }

// noise repeats a prime number of random bytes, which is quick and lines up with no stride.
func (g generator) noise(n int64) []byte {
	period := make([]byte, min(n, 509))
	for i := range period {
		period[i] = byte(g.Uint32())
	}
	return bytes.Repeat(period, int(n/509+1))[:n]
}

// inPieces calls fn on pieces that cover [0, n), in any order.
func (g generator) inPieces(n int64, fn func(offset, n int64)) {
	cuts := []int64{0, n}
	for range g.IntN(3) * g.IntN(6) {
		cuts = append(cuts, g.between(0, n))
	}
	slices.Sort(cuts)
	for _, i := range g.Perm(len(cuts) - 1) {
		fn(cuts[i], cuts[i+1]-cuts[i])
	}
}

// withEachKernel runs fn with and without the processor's masked moves.
func withEachKernel(t *testing.T, fn func(t *testing.T)) {
	if hasMaskedMoves {
		t.Run("masked", fn)
		hasMaskedMoves = false
		defer func() { hasMaskedMoves = true }()
	}
	t.Run("plain", fn)
}

func TestRandomTypesAgreeWithTheirTypeMaps(t *testing.T) {
	withEachKernel(t, func(t *testing.T) {
		for seed := range uint64(2500) {
			checkSeed(t, seed)
		}
	})
}

func TestPiecesThatEndWithAPage(t *testing.T) {
	memory, pages := generator{rand.New(rand.NewPCG(1, 2))}.noise(1000), make([]byte, 3*pageSize)
	end := 2*pageSize - int64(address(pages)%pageSize)
	shape := particle()
	view, want := shape.View(address(memory), 20), make([]byte, 200)
	for n := range int64(len(want)) {
		for i := range n {
			view.Pack(address(want)+uintptr(i), 7+i, 1)
		}
		clear(pages)
		view.Pack(address(pages)+uintptr(end-n), 7, n)
		if !bytes.Equal(pages[end-n-1:end+1], slices.Concat([]byte{0}, want[:n], []byte{0})) {
			t.Fatalf("a piece of %d bytes is wrong", n)
		}
	}
	runtime.KeepAlive(memory)
	runtime.KeepAlive(shape)
}

// Long arrays of short rows are copied through a sieve if their parts ascend.
func TestArraysOfShortStructs(t *testing.T) {
	for seed := range uint64(600) {
		g := generator{rand.New(rand.NewPCG(seed, 2))}
		var lengths, places list
		extent, cell := g.between(2, 66), &model{t: Byte, entries: []entry{{0, Byte}}, ends: []int64{1}}
		for at := g.between(0, 3); at < extent; at += lengths[len(lengths)-1] + g.between(1, 9) {
			lengths, places = append(lengths, g.between(1, min(extent-at, 30))), append(places, at)
		}
		if len(lengths) == 0 {
			continue
		}
		if seed%8 == 0 {
			slices.Reverse(lengths)
			slices.Reverse(places)
		}
		m := &model{t: must(Resized(must(Indexed(lengths, places, Byte)), 0, extent))}
		for i := range lengths {
			m.place(places[i], lengths[i], cell)
		}
		m.resize(0, extent)
		checkMoves(t, g, m, g.between(1, 6000)/m.t.Size()+1)
	}
}

func TestTranspositions(t *testing.T) {
	for seed := range uint64(200) {
		g := generator{rand.New(rand.NewPCG(seed, 1))}
		cell, rows, width := g.leaf(), g.between(17, 40), g.between(16, 70)
		m := &model{t: must(Resized(must(Vector(rows, 1, width, cell.t)), 0, cell.extent()))}
		for row := range rows {
			m.place(row*width*cell.extent(), 1, cell)
		}
		m.resize(0, cell.extent())
		checkMoves(t, g, m, g.between(1, width))
	}
}

func FuzzTypeMaps(f *testing.F) {
	f.Add(uint64(1 << 40))
	f.Fuzz(checkSeed)
}

func checkSeed(t *testing.T, seed uint64) {
	g := generator{rand.New(rand.NewPCG(seed, 0))}
	m := g.model(1 + g.IntN(5))
	count := g.count(m)
	if _, length := m.t.Span(count); length > 1<<18 {
		return
	}
	checkBounds(t, m)
	checkElements(t, g, m)
	checkMoves(t, g, m, count)
	checkRuns(t, g, m, count)
	checkImage(t, m)
	if t.Failed() {
		t.Fatalf("seed %d: %d of %s", seed, count, m.text)
	}
}

func checkBounds(t *testing.T, m *model) {
	lower, extent := m.bounds()
	trueLower, trueUpper := m.trueBounds()
	want := [...]int64{int64(len(m.addresses(1))), lower, extent, trueLower, trueUpper - trueLower}
	got := [...]int64{m.t.Size(), m.t.LowerBound(), m.t.Extent(), m.t.TrueLowerBound(), m.t.TrueExtent()}
	if got != want {
		t.Errorf("size, bound, extent, true bound and true extent are %v, want %v", got, want)
	}
}

func checkElements(t *testing.T, g generator, m *model) {
	if m.entries == nil {
		return
	}
	elements := g.between(0, 3*int64(len(m.entries)))
	var length int64
	for i := range int(elements) {
		length += m.entries[i%len(m.entries)].scalar.size
	}
	if got, whole := m.t.Elements(length); got != elements || !whole {
		t.Errorf("Elements(%d) = %d, %t, want %d", length, got, whole, elements)
	}
	if got, err := m.t.ElementBytes(elements); got != length || err != nil {
		t.Errorf("ElementBytes(%d) = %d, %v, want %d", elements, got, err, length)
	}
	if _, whole := m.t.Elements(length + 1); whole != (m.entries[int(elements)%len(m.entries)].scalar.size == 1) {
		t.Errorf("Elements(%d) says whole is %t", length+1, whole)
	}
}

func checkMoves(t *testing.T, g generator, m *model, count int64) {
	list := m.addresses(count)
	size := int64(len(list))
	start, length := m.t.Span(count)
	origin := guard + g.between(0, 63) - start
	source := g.noise(origin + start + length + guard)
	view := func(memory []byte) View { return m.t.View(address(memory)+uintptr(origin), count) }
	stream, dense := make([]byte, size), true
	for i, at := range list {
		stream[i], dense = source[origin+at], dense && at == list[0]+int64(i)
	}
	if size > 0 && view(source).Dense() != dense {
		t.Errorf("Dense() = %t, want %t", !dense, dense)
	}
	g.inPieces(size, func(offset, n int64) {
		got := g.noise(n + 2*guard)
		want := slices.Concat(got[:guard], stream[offset:offset+n], got[guard+n:])
		view(source).Pack(address(got)+guard, offset, n)
		if !bytes.Equal(got, want) {
			t.Errorf("Pack of %d bytes from %d is wrong", n, offset)
		}
	})
	// Where the map overlaps itself, the stream holds the same byte each time.
	for _, copying := range []bool{false, true} {
		got := g.noise(int64(len(source)))
		want := slices.Clone(got)
		g.inPieces(size, func(offset, n int64) {
			if copying {
				Copy(view(got), offset, view(source), offset, n)
			} else {
				piece := slices.Concat(g.noise(guard), stream[offset:offset+n], g.noise(guard))
				view(got).Unpack(address(piece)+guard, offset, n)
				runtime.KeepAlive(piece)
			}
			for _, at := range list[offset : offset+n] {
				want[origin+at] = source[origin+at]
			}
			if !bytes.Equal(got, want) {
				t.Errorf("writing %d bytes from %d is wrong (by Copy: %t)", n, offset, copying)
			}
		})
	}
	checkExternal(t, m, count, source, origin)
	runtime.KeepAlive(source)
	runtime.KeepAlive(m)
}

func checkExternal(t *testing.T, m *model, count int64, source []byte, origin int64) {
	var want []byte
	extent := m.extent()
	for i := range count {
		for _, e := range m.entries {
			if e.scalar == LongDouble {
				return
			}
			value := source[origin+i*extent+e.at:][:e.scalar.external]
			for number := range slices.Chunk(slices.Clone(value), int(e.scalar.alignment)) {
				slices.Reverse(number)
				want = append(want, number...)
			}
		}
	}
	got := make([]byte, len(want))
	end, flaw := m.t.PackExternal(address(source)+uintptr(origin), count, address(got), int64(len(got)), 0)
	if err := flaw.Err(); err != nil || end != int64(len(want)) || !bytes.Equal(got, want) {
		t.Errorf("PackExternal ends at %d of %d with %v, or is wrong", end, len(want), err)
	}
}

// Whatever a room held, and however small it is, a type made in it is right or is refused.
func TestRemakingInUsedRooms(t *testing.T) {
	for seed := range uint64(600) {
		g := generator{rand.New(rand.NewPCG(seed, 2))}
		m := g.model(1 + g.IntN(3))
		first := m.t
		if _, length := first.Span(2); length > 1<<16 {
			continue
		}
		// Narrow lists are what C's ints give.
		recipe, narrow := first.recipe, make([]int32, 4*first.recipe.Length+1)
		for i := range recipe.form().lists {
			if g.IntN(2) == 0 {
				list := narrow[int64(i)*recipe.Length:]
				for k := range recipe.Length {
					list[k] = int32(recipe.Lists[i].at(k))
				}
				recipe.Lists[i] = List{address(list), false}
			}
		}
		for words := 1; m.t == first; words += 1 + words/4 {
			room := slices.Repeat([]uint64{g.Uint64()}, words+1)
			fence := room[words]
			used := &Type{room: room[:words], parts: make([]*Type, 4)}
			if !used.SetParts(first.Parts()) {
				t.Fatalf("seed %d: no space for %d parts", seed, len(first.Parts()))
			}
			if flaw := used.Remake(&recipe); room[words] != fence || flaw.Found() && flaw != NoRoom {
				t.Fatalf("seed %d: in %d words it wrote past the room, or failed: %v", seed, words, flaw.Err())
			} else if !flaw.Found() {
				m.t = used.Commit()
			}
		}
		checkBounds(t, m)
		checkElements(t, g, m)
		checkMoves(t, g, m, 2)
		if t.Failed() || !reflect.DeepEqual(m.t.Contents(), first.Contents()) {
			t.Fatalf("seed %d: %s", seed, m.text)
		}
		runtime.KeepAlive(narrow)
	}
}

func TestCheckedProducts(t *testing.T) {
	g := generator{rand.New(rand.NewPCG(3, 3))}
	for range 20000 {
		var c checked
		a, b := int64(g.Uint64())>>g.IntN(64), int64(g.Uint64())>>g.IntN(64)
		if g.IntN(9) == 0 {
			a = math.MinInt64
		}
		if want := new(big.Int).Mul(big.NewInt(a), big.NewInt(b)); c.mul(a, b) != a*b || c.overflowed == want.IsInt64() {
			t.Fatalf("%d × %d overflows: %t", a, b, c.overflowed)
		}
	}
}
