package datatype

import "slices"

// Sizer gives the number of bytes that a predefined type, which is no pair, takes
// in some representation of data.
type Sizer func(scalar *Type) (int64, error)

// ExternalSizer is the Sizer of external32.
func ExternalSizer(scalar *Type) (int64, error) { return scalar.external, nil }

// Image maps types to what they are in a representation: types of bytes, made by
// the same constructors. So displacements that count elements scale, those that
// count bytes stay, and nothing is padded.
type Image struct {
	sizer  Sizer
	images map[*Type]*Type
}

// NewImage returns an Image that keeps each type it has been asked about.
func NewImage(sizer Sizer) *Image { return &Image{sizer, map[*Type]*Type{}} }

// Of returns the image of a type.
func (m *Image) Of(t *Type) (*Type, error) {
	for pending := []*Type{t}; len(pending) > 0; {
		next := pending[len(pending)-1]
		waiting := len(pending)
		for _, old := range next.recipe.types {
			if m.images[old] == nil {
				pending = append(pending, old)
			}
		}
		if len(pending) > waiting {
			continue
		}
		if pending = pending[:waiting-1]; m.images[next] == nil {
			image, err := m.remake(next)
			if err != nil {
				return nil, err
			}
			m.images[next] = image
		}
	}
	return m.images[t], nil
}

// remake repeats the call that made t, on the images of its parts.
func (m *Image) remake(t *Type) (*Type, error) {
	if t.Predefined() && len(t.recipe.types) == 0 {
		size, err := m.sizer(t)
		if err != nil {
			return nil, err
		}
		return opaque(size), nil
	}
	olds := slices.Clone(t.recipe.types)
	for i, old := range olds {
		olds[i] = m.images[old]
	}
	arg := func(i int) []int64 { return t.recipe.arguments[i].values }
	switch t.recipe.combiner {
	case CombinerDup:
		return olds[0], nil
	case CombinerResized:
		return Resized(olds[0], arg(0)[0], arg(0)[1])
	case CombinerContiguous:
		return Contiguous(arg(0)[0], olds[0])
	case CombinerVector:
		return Vector(arg(0)[0], arg(0)[1], arg(0)[2], olds[0])
	case CombinerHVector:
		return HVector(arg(0)[0], arg(0)[1], arg(1)[0], olds[0])
	case CombinerIndexed:
		return Indexed(arg(1), arg(2), olds[0])
	case CombinerHIndexed:
		return HIndexed(arg(1), arg(2), olds[0])
	case CombinerIndexedBlock:
		return IndexedBlock(arg(0)[1], arg(1), olds[0])
	case CombinerHIndexedBlock:
		return HIndexedBlock(arg(0)[1], arg(1), olds[0])
	case CombinerStruct:
		return Struct(arg(1), arg(2), olds)
	case CombinerSubarray:
		return Subarray(arg(1), arg(2), arg(3), Order(arg(4)[0]), olds[0])
	case CombinerDarray:
		return Darray(arg(0)[0], arg(0)[1], arg(1), arg(2), arg(3), arg(4), Order(arg(5)[0]), olds[0])
	default: // a pair
		return Struct([]int64{1, 1}, []int64{0, olds[0].size}, olds)
	}
}

// opaque returns one basic element of so many bytes.
func opaque(size int64) *Type {
	t := scalar("", ClassByte, U8)
	t.size, t.upper, t.trueUpper, t.external = size, size, size, size
	return t
}

// Scalars counts the whole basic elements in so many bytes of a stream of t's image,
// which Of has made.
func (m *Image) Scalars(t *Type, bytes int64) int64 {
	scalars, _ := m.images[t].Elements(bytes)
	return scalars
}

// ScalarCount is the number of basic elements in one element.
func (t *Type) ScalarCount() int64 { return t.scalars }
