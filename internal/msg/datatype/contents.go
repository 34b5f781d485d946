package datatype

import "slices"

// Combiner names the constructor that made a type, numbered as in the standard ABI.
type Combiner int32

// The combiners.
const (
	CombinerNamed Combiner = 101 + iota
	CombinerDup
	CombinerContiguous
	CombinerVector
	CombinerHVector
	CombinerIndexed
	CombinerHIndexed
	CombinerIndexedBlock
	CombinerHIndexedBlock
	CombinerStruct
	CombinerSubarray
	CombinerDarray
	CombinerF90Real
	CombinerF90Complex
	CombinerF90Integer
	CombinerResized
	CombinerValueIndex
)

// recipe is a constructor's call, kept for Contents.
type recipe struct {
	combiner  Combiner
	arguments []argument
	types     []*Type
}

type argument struct {
	role   role
	values []int64
}

// role decides in which of Contents' arrays an argument comes back.
type role uint8

const (
	asInteger role = iota // an int in every form of the constructor
	asCount               // an int, or a large count
	asAddress             // an address, or a large count
)

func integers(values ...int64) argument  { return argument{asInteger, slices.Clone(values)} }
func counts(values ...int64) argument    { return argument{asCount, slices.Clone(values)} }
func addresses(values ...int64) argument { return argument{asAddress, slices.Clone(values)} }

// Contents is a constructor's call, arranged as MPI_Type_get_contents returns it.
// The lengths of the arrays are the type's envelope.
type Contents struct {
	Combiner                         Combiner
	Integers, Addresses, LargeCounts []int64
	Types                            []*Type
}

// Combiner names the constructor that made t.
func (t *Type) Combiner() Combiner { return t.recipe.combiner }

// Contents returns the call that made t. Set large if the program used the
// large-count form of the constructor, such as MPI_Type_vector_c.
func (t *Type) Contents(large bool) Contents {
	c := Contents{Combiner: t.recipe.combiner}
	if c.Combiner == CombinerNamed {
		return c
	}
	c.Types = slices.Clone(t.recipe.types)
	for _, a := range t.recipe.arguments {
		switch {
		case large && a.role != asInteger:
			c.LargeCounts = append(c.LargeCounts, a.values...)
		case a.role == asAddress:
			c.Addresses = append(c.Addresses, a.values...)
		default:
			c.Integers = append(c.Integers, a.values...)
		}
	}
	return c
}
