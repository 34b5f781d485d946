package section

import (
	"bytes"
	"math/rand/v2"
	"runtime"
	"testing"

	"github.com/weft/weft/internal/msg/datatype"
	"github.com/weft/weft/internal/msg/errs"
)

// sample is a section of memory, with the index of each of its bytes.
type sample struct {
	Shape
	memory []byte
	places []int64
}

const middle = 1 << 15

func randomSample(r *rand.Rand) sample {
	element := int64(1) << r.IntN(4)
	s := sample{Shape: Of(element), memory: make([]byte, 2*middle)}
	for i := range s.memory {
		s.memory[i] = byte(r.Uint32())
	}
	for i := range element {
		s.places = append(s.places, middle+i)
	}
	for range 1 + r.IntN(3) {
		count, step, inner := 1+r.Int64N(5), element*[]int64{1, 1, 2, -1, -2}[r.IntN(5)], s.places
		for i := int64(1); i < count; i++ {
			for _, place := range inner {
				s.places = append(s.places, place+i*step)
			}
		}
		s.Repeat(count, step)
		element = max(step, -step) * count
	}
	return s
}

func (s *sample) base() uintptr { return address(s.memory) + middle }

func (s *sample) sideBySide() []byte {
	dense := make([]byte, len(s.places))
	for i, place := range s.places {
		dense[i] = s.memory[place]
	}
	return dense
}

func packed(t *datatype.Type, at uintptr, count int64) []byte {
	stream := make([]byte, count*t.Size())
	t.View(at, count).Pack(address(stream), 0, int64(len(stream)))
	return stream
}

func TestMappedTypesSeeWhatACopyWouldShow(t *testing.T) {
	triple, _ := datatype.Contiguous(3, datatype.Integer2)
	vector, _ := datatype.Vector(2, 1, 3, datatype.Integer)
	padded, _ := datatype.Resized(datatype.Integer2, 0, 8)
	mixed, _ := datatype.Struct([]int64{1, 2}, []int64{4, 0}, []*datatype.Type{datatype.Real, datatype.Integer1})
	nested, _ := datatype.Struct([]int64{2, 1}, []int64{0, 16}, []*datatype.Type{mixed, triple})
	r, compared := rand.New(rand.NewPCG(1, 2)), 0
	for range 400 {
		s := randomSample(r)
		for _, each := range []*datatype.Type{datatype.Byte, datatype.Integer, datatype.Real8, triple, vector, padded, mixed, nested} {
			count := 1 + r.Int64N(s.size/each.Extent()+1)
			if s.Dense() {
				continue
			}
			mapped, err := s.Map(count, each)
			if _, length := each.Span(count); length > s.size {
				if errs.ClassOf(err) != errs.Buffer {
					t.Fatalf("%d of %v in %+v: %v", count, each, s.Shape, err)
				}
				continue
			}
			dense := s.sideBySide()
			if compared++; err != nil || !bytes.Equal(packed(mapped, s.base(), 1), packed(each, address(dense), count)) {
				t.Fatalf("%d of %v in %+v: wrong bytes, or %v", count, each, s.Shape, err)
			}
			runtime.KeepAlive(dense)
		}
		runtime.KeepAlive(s.memory)
	}
	if compared < 1000 {
		t.Errorf("compared only %d", compared)
	}
}

func TestCopiesWriteBackOnlyWhatTheCallChanged(t *testing.T) {
	r := rand.New(rand.NewPCG(3, 4))
	for range 200 {
		s := randomSample(r)
		if s.Dense() {
			continue
		}
		var c Copies
		c.Add(s.Shape, s.base(), true)
		c.Gather()
		if !bytes.Equal(c.list[0].data, s.sideBySide()) {
			t.Fatalf("%+v: wrong copy", s.Shape)
		}
		want := bytes.Clone(s.memory)
		for i, place := range s.places {
			switch r.IntN(3) {
			case 0:
				c.list[0].data[i]++
				want[place]++
			case 1: // the program's own
				s.memory[place]--
				want[place]--
			}
		}
		if c.Scatter(); !bytes.Equal(s.memory, want) {
			t.Fatalf("%+v: wrong memory", s.Shape)
		}
	}
}
