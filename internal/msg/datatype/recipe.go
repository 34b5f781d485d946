package datatype

import (
	"math"
	"runtime"
	"slices"

	"github.com/weft/weft/internal/msg/errs"
	"github.com/weft/weft/internal/sys"
)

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

// Recipe is a constructor's call, but for its datatypes. Values and Lists each have their
// arguments in the standard's order.
type Recipe struct {
	Combiner Combiner
	Large    bool  // it is the large-count form, such as MPI_Type_vector_c
	Length   int64 // of every list
	Values   [3]int64
	Lists    [4]List
}

// List is an array of integers, with 64 bits each or else 32.
type List struct {
	Addr uintptr
	Wide bool
}

// at returns the ith number. Hot.
func (l List) at(i int64) int64 {
	if l.Wide {
		return *sys.At[int64](l.Addr + uintptr(8*i))
	}
	return int64(*sys.At[int32](l.Addr + uintptr(4*i)))
}

// bytes is the size of n numbers. Hot.
func (l List) bytes(n int64) int64 {
	if l.Wide {
		return 8 * n
	}
	return 4 * n
}

// form is a constructor's parameters: a letter for each, and the names of its lists.
//
// The letters i, c and a are values: an int, a count and an address. I, C and A are lists of
// those. The length of the lists is a count, n, or an int, d.
type form struct {
	letters string
	lists   []string
}

var forms = [...]form{
	CombinerContiguous - CombinerNamed:    {"c", nil},
	CombinerVector - CombinerNamed:        {"ccc", nil},
	CombinerHVector - CombinerNamed:       {"cca", nil},
	CombinerIndexed - CombinerNamed:       {"nCC", []string{"blocklengths", "displacements"}},
	CombinerHIndexed - CombinerNamed:      {"nCA", []string{"blocklengths", "displacements"}},
	CombinerIndexedBlock - CombinerNamed:  {"ncC", []string{"displacements"}},
	CombinerHIndexedBlock - CombinerNamed: {"ncA", []string{"displacements"}},
	CombinerStruct - CombinerNamed:        {"nCA", []string{"blocklengths", "displacements"}},
	CombinerSubarray - CombinerNamed:      {"dCCCi", []string{"sizes", "subsizes", "starts"}},
	CombinerDarray - CombinerNamed:        {"iidCIIIi", []string{"gsizes", "distribs", "dargs", "psizes"}},
	CombinerF90Real - CombinerNamed:       {"ii", nil},
	CombinerF90Complex - CombinerNamed:    {"ii", nil},
	CombinerF90Integer - CombinerNamed:    {"i", nil},
	CombinerResized - CombinerNamed:       {"aa", nil},
	CombinerValueIndex - CombinerNamed:    {},
}

// form is that of the recipe's constructor. Hot.
func (r *Recipe) form() *form { return sys.Index(forms[:], int(r.Combiner-CombinerNamed)) }

var (
	noDimensions    = errs.NewFlaw(errs.Arg, "ndims %d is not positive")
	excessiveLength = errs.NewFlaw(errs.Count, "count %d is above the limit of 2147483647 for an array's length")
	nullList        = errs.NewFlaw(errs.Arg, "%s is NULL")
)

// Check reports a list that cannot be read. Hot.
func (r *Recipe) Check() errs.Flaw {
	switch {
	case r.Length <= 0 && (r.Combiner == CombinerSubarray || r.Combiner == CombinerDarray):
		return noDimensions.With(r.Length)
	case r.Length == 0:
		return errs.Flaw{}
	case r.Length < 0:
		return negativeCount.With(r.Length)
	case r.Length > math.MaxInt32:
		return excessiveLength.With(r.Length)
	}
	for i, name := range r.form().lists {
		if r.Lists[i&3].Addr == 0 {
			return nullList.About(name)
		}
	}
	return errs.Flaw{}
}

// The arrays in which MPI_Type_get_contents returns numbers.
const (
	integers = iota
	addresses
	largeCounts
)

// destination returns the array for a parameter, and how many numbers it has. Hot.
func (r *Recipe) destination(letter byte) (array uint, numbers int64) {
	if numbers = 1; letter < 'a' {
		numbers, letter = r.Length, letter+'a'-'A'
	}
	switch {
	case letter == 'i' || letter == 'd':
		return integers, numbers
	case r.Large:
		return largeCounts, numbers
	case letter == 'a':
		return addresses, numbers
	}
	return integers, numbers
}

// Contents is a constructor's call, arranged as MPI_Type_get_contents returns it.
type Contents struct {
	Combiner                         Combiner
	Integers, Addresses, LargeCounts []int64
	Types                            []*Type
}

// Combiner names the constructor that made t. Hot.
func (t *Type) Combiner() Combiner { return t.recipe.Combiner }

// Large reports whether the large-count form of a constructor made t. Hot.
func (t *Type) Large() bool { return t.recipe.Large }

// Envelope returns the lengths of the arrays of t's contents. Hot.
func (t *Type) Envelope() (integerCount, addressCount, largeCount, typeCount int64) {
	if t.Combiner() == CombinerNamed {
		return 0, 0, 0, 0
	}
	letters := t.recipe.form().letters
	for i := range len(letters) {
		switch array, numbers := t.recipe.destination(letters[i]); array {
		case integers:
			integerCount += numbers
		case addresses:
			addressCount += numbers
		default:
			largeCount += numbers
		}
	}
	return integerCount, addressCount, largeCount, int64(t.partCount)
}

// Contents returns the call that made t.
func (t *Type) Contents() Contents {
	defer runtime.KeepAlive(t)
	r := &t.recipe
	if r.Combiner == CombinerNamed {
		return Contents{Combiner: CombinerNamed}
	}
	var arrays [3][]int64
	values, lists := r.Values[:], r.Lists[:]
	for _, letter := range []byte(r.form().letters) {
		switch array, numbers := r.destination(letter); letter {
		case 'n', 'd':
			arrays[array] = append(arrays[array], r.Length)
		case 'i', 'c', 'a':
			arrays[array], values = append(arrays[array], values[0]), values[1:]
		default:
			for i := range numbers {
				arrays[array] = append(arrays[array], lists[0].at(i))
			}
			lists = lists[1:]
		}
	}
	return Contents{r.Combiner, arrays[integers], arrays[addresses], arrays[largeCounts], slices.Clone(t.Parts())}
}
