package datatype

import (
	"fmt"
	"math/rand/v2"
	"slices"
)

// model is a type as the standard defines it: a list of scalars and bound markers.
type model struct {
	t            *Type
	text         string
	entries      []entry
	lower, upper []int64 // markers
	padded       int64   // what struct adds to the upper bound
	ends         []int64 // upper bounds of the parts, padding included
}

type entry struct {
	at     int64
	scalar *Type
}

func (m *model) trueBounds() (lower, upper int64) {
	for i, e := range m.entries {
		if i == 0 {
			lower, upper = e.at, e.at
		}
		lower, upper = min(lower, e.at), max(upper, e.at+e.scalar.size)
	}
	return lower, upper
}

func (m *model) bounds() (lower, extent int64) {
	if m.lower != nil {
		return slices.Min(m.lower), slices.Max(m.upper) - slices.Min(m.lower)
	}
	if m.entries == nil {
		return 0, 0
	}
	lower, _ = m.trueBounds()
	return lower, slices.Max(m.ends) + m.padded - lower
}

func (m *model) extent() int64 {
	_, extent := m.bounds()
	return extent
}

// place appends length consecutive copies of old.
func (m *model) place(at, length int64, old *model) {
	lower, extent := old.bounds()
	for i := range length {
		shift := at + i*extent
		for _, e := range old.entries {
			m.entries = append(m.entries, entry{e.at + shift, e.scalar})
		}
		if old.lower != nil {
			m.lower, m.upper = append(m.lower, lower+shift), append(m.upper, lower+extent+shift)
		} else if old.entries != nil {
			m.ends = append(m.ends, lower+extent+shift)
		}
	}
}

func (m *model) pad() {
	alignment := int64(1)
	for _, e := range m.entries {
		alignment = max(alignment, e.scalar.alignment)
	}
	m.padded = (alignment - m.extent()%alignment) % alignment
}

func (m *model) resize(lower, extent int64) {
	m.lower, m.upper = []int64{lower}, []int64{lower + extent}
}

// addresses lists where each byte of the stream of count elements lies.
func (m *model) addresses(count int64) (list []int64) {
	extent := m.extent()
	for i := range count {
		for _, e := range m.entries {
			for b := range e.scalar.size {
				list = append(list, i*extent+e.at+b)
			}
		}
	}
	return list
}

func must(t *Type, err error) *Type {
	if err != nil {
		panic(err)
	}
	return t.Commit()
}

type generator struct{ *rand.Rand }

func (g generator) between(low, high int64) int64 { return low + g.Int64N(high-low+1) }

// count is mostly small, and sometimes past the limits of unrolling and tiling.
func (g generator) count(old *model) int64 {
	if len(old.entries) < 30 && g.IntN(3) == 0 {
		return g.between(0, 40)
	}
	return g.between(0, 3)
}

func (g generator) leaf() *model {
	choices := []*Type{Byte, Char, Short, Int, Float64, Float64, Long, LongDouble, CFloatComplex, ShortInt, DoubleInt, TwoInt}
	t := choices[g.IntN(len(choices))]
	m := &model{t: t, text: t.name, entries: []entry{{0, t}}, ends: []int64{t.size}}
	if value, index := t.Pair(); value != nil {
		at := max(value.size, 4)
		m.entries, m.ends = []entry{{0, value}, {at, index}}, []int64{2 * at}
	}
	return m
}

func (g generator) model(depth int) *model {
	if depth == 0 {
		return g.leaf()
	}
	old := g.model(depth - 1)
	if len(old.entries) > 500 {
		return old
	}
	m := new(model)
	switch g.IntN(9) {
	case 0:
		count := g.count(old)
		m.t = must(Contiguous(count, old.t))
		m.place(0, count, old)
	case 1, 2:
		g.vector(m, old)
	case 3, 4:
		g.indexed(m, old)
	case 5:
		g.structure(m, old, depth)
	case 6:
		lower, extent := g.between(-20, 20), old.extent()+g.between(0, 24)
		if g.IntN(3) == 0 {
			extent = g.between(-70, 70)
		}
		m.t = must(Resized(old.t, lower, extent))
		m.place(0, 1, old)
		m.resize(lower, extent)
	case 7:
		g.array(m, old)
	default:
		m.t = Dup(old.t)
		m.place(0, 1, old)
	}
	m.text += fmt.Sprintf("%v of (%s)", m.t.Contents(), old.text)
	m.text = fmt.Sprint(m.t.Combiner(), " ", m.text)
	return m
}

func (g generator) vector(m, old *model) {
	count, length, stride := g.count(old), g.between(0, 5), g.between(-8, 8)
	if g.IntN(2) == 0 {
		m.t = must(Vector(count, length, stride, old.t))
		stride *= old.extent()
	} else {
		stride += length * old.extent()
		m.t = must(HVector(count, length, stride, old.t))
	}
	for i := range count {
		m.place(i*stride, length, old)
	}
}

func (g generator) indexed(m, old *model) {
	var lengths, displacements []int64
	inBytes, uniform, ascending := g.IntN(2) == 0, g.IntN(2) == 0, g.IntN(3) > 0
	length, next, gaps := g.between(0, 5), g.between(-3, 3), g.between(0, 3)
	for range g.count(old) {
		if !uniform {
			length = g.between(0, 9)
		}
		at := next
		if next += length + g.between(gaps/2, gaps); !ascending {
			at = g.between(-60, 60)
		}
		bytes := at * old.extent()
		if inBytes {
			bytes++
			at = bytes
		}
		lengths, displacements = append(lengths, length), append(displacements, at)
		m.place(bytes, length, old)
	}
	switch {
	case uniform && inBytes:
		m.t = must(HIndexedBlock(length, displacements, old.t))
	case uniform:
		m.t = must(IndexedBlock(length, displacements, old.t))
	case inBytes:
		m.t = must(HIndexed(lengths, displacements, old.t))
	default:
		m.t = must(Indexed(lengths, displacements, old.t))
	}
}

func (g generator) structure(m, old *model, depth int) {
	members := []*model{old}
	for range g.IntN(4) {
		members = append(members, g.model(g.IntN(depth)))
		m.text += "(" + members[len(members)-1].text + ") after "
	}
	var lengths, displacements []int64
	var types []*Type
	at := g.between(-9, 9)
	for _, member := range members {
		length := g.between(0, 3)
		lengths, displacements, types = append(lengths, length), append(displacements, at), append(types, member.t)
		m.place(at, length, member)
		at += length*member.extent() + g.between(0, 2)*g.between(0, 4)
	}
	m.t = must(Struct(lengths, displacements, types))
	m.pad()
}

// array makes a subarray or a darray, by asking of every cell whether it belongs.
func (g generator) array(m, old *model) {
	n := 1 + g.IntN(3)
	sizes, a, b, c := make([]int64, n), make([]int64, n), make([]int64, n), make([]int64, n)
	order := []Order{OrderC, OrderFortran}[g.IntN(2)]
	belongs := make([]func(int64) bool, n)
	cells, processes, rank := int64(1), int64(1), int64(0)
	distributed := g.IntN(2) == 0
	for i := range n {
		sizes[i] = g.between(1, int64(12/n))
		cells *= sizes[i]
		if !distributed {
			a[i] = g.between(1, sizes[i])
			b[i] = g.between(0, sizes[i]-a[i])
			belongs[i] = func(x int64) bool { return x >= b[i] && x < b[i]+a[i] }
			continue
		}
		a[i], b[i], c[i] = g.between(DistributeNone, DistributeCyclic), DefaultDarg, g.between(1, 3)
		block := int64(1)
		switch a[i] {
		case DistributeNone:
			c[i] = 1
		case DistributeBlock:
			block = (sizes[i] + c[i] - 1) / c[i]
		}
		if g.IntN(2) == 0 {
			block += g.between(0, 2)
			b[i] = block
		}
		coordinate := g.Int64N(c[i])
		processes, rank = processes*c[i], rank*c[i]+coordinate
		belongs[i] = func(x int64) bool { return x/block%c[i] == coordinate }
	}
	if distributed {
		m.t = must(Darray(processes, rank, sizes, a, b, c, order, old.t))
	} else {
		m.t = must(Subarray(sizes, a, b, order, old.t))
	}
	for cell := range cells {
		in, rest := true, cell
		for i := range n {
			if order == OrderC {
				i = n - 1 - i
			}
			in, rest = in && belongs[i](rest%sizes[i]), rest/sizes[i]
		}
		if in {
			m.place(cell*old.extent(), 1, old)
		}
	}
	m.resize(0, cells*old.extent())
}
