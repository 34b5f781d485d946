package datatype

import "slices"

// Sizer gives the number of bytes that a predefined type, which is no pair, takes
// in some representation of data.
type Sizer func(scalar *Type) (int64, error)

// ExternalSizer is the Sizer of external32.
func ExternalSizer(scalar *Type) (int64, error) { return scalar.external, nil }

// Image maps types to what they are in a representation: types of plain bytes, made by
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
		for _, old := range next.Parts() {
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
	olds := slices.Clone(t.Parts())
	for i, old := range olds {
		olds[i] = m.images[old]
	}
	switch {
	case !t.Predefined():
		return New(&t.recipe, olds...)
	case len(olds) > 0:
		return Struct([]int64{1, 1}, []int64{0, olds[0].size}, olds)
	}
	size, err := m.sizer(t)
	return opaque(size), err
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
