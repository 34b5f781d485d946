package main

import (
	"slices"
	"strings"

	"github.com/weft/weft/capi/shmem/face"
	"github.com/weft/weft/internal/msg/datatype"
)

// scalar is a C type, or just a size.
type scalar struct {
	name, c string
	same    string // the type of which it is another name, on 64-bit Linux
	data    *datatype.Type
}

var scalars = []scalar{
	{"char", "char", "", datatype.Char}, {"schar", "signed char", "", datatype.Int8},
	{"short", "short", "", datatype.Int16}, {"int", "int", "", datatype.Int32},
	{"long", "long", "", datatype.Int64}, {"longlong", "long long", "", datatype.Int64},
	{"uchar", "unsigned char", "", datatype.Uint8}, {"ushort", "unsigned short", "", datatype.Uint16},
	{"uint", "unsigned int", "", datatype.Uint32}, {"ulong", "unsigned long", "", datatype.Uint64},
	{"ulonglong", "unsigned long long", "", datatype.Uint64},
	{"int8", "int8_t", "schar", datatype.Int8}, {"int16", "int16_t", "short", datatype.Int16},
	{"int32", "int32_t", "int", datatype.Int32}, {"int64", "int64_t", "long", datatype.Int64},
	{"uint8", "uint8_t", "uchar", datatype.Uint8}, {"uint16", "uint16_t", "ushort", datatype.Uint16},
	{"uint32", "uint32_t", "uint", datatype.Uint32}, {"uint64", "uint64_t", "ulong", datatype.Uint64},
	{"size", "size_t", "ulong", datatype.Uint64}, {"ptrdiff", "ptrdiff_t", "long", datatype.Int64},
	{"float", "float", "", datatype.Float32}, {"double", "double", "", datatype.Float64},
	{"longdouble", "long double", "", datatype.LongDouble},
	{"complexf", "float _Complex", "", datatype.CFloatComplex}, {"complexd", "double _Complex", "", datatype.CDoubleComplex},
}

// The specification's tables of types.
var (
	integers      = scalars[:21]
	standard      = scalars[:24]
	atomics       = pick("int long longlong uint ulong ulonglong int32 int64 uint32 uint64 size ptrdiff")
	extended      = slices.Concat(atomics, pick("float double"))
	bitwise       = pick("int long longlong uint ulong ulonglong int32 int64 uint32 uint64") // the first three are Open MPI's
	watchable     = slices.Concat(pick("short ushort"), atomics)
	olderAtomics  = pick("int long longlong")
	olderExtended = pick("int long longlong float double")
)

func pick(names string) (picked []scalar) {
	for name := range strings.FieldsSeq(names) {
		picked = append(picked, scalars[slices.IndexFunc(scalars, func(s scalar) bool { return s.name == name })])
	}
	return picked
}

// sizes are the untyped forms: a number of bits, or "mem" for bytes.
func sizes(names string) (sized []scalar) {
	for name := range strings.FieldsSeq(names) {
		sized = append(sized, scalar{name: name, c: "void"})
	}
	return sized
}

// width is the size of an element, in C.
func (s scalar) width() string {
	switch {
	case s.data != nil:
		return "sizeof(" + s.c + ")"
	case s.name == "mem":
		return "1"
	}
	return s.name + " / 8"
}

func (s scalar) signed() bool { return s.name != "size" && !strings.HasPrefix(s.name, "u") }

func (s scalar) place() int { return slices.Index(face.Scalars[:], s.data) }
