// Package reduce applies reduction operators.
//
// Operands are packed streams with any alignment, and the result may replace
// either of them exactly. Every variant of a kernel gives the same bits. Min and
// Max follow IEEE 754's minimum and maximum: a NaN wins, and -0 is less than +0.
package reduce

import (
	"github.com/weft/weft/internal/msg/datatype"
	"github.com/weft/weft/internal/msg/errs"
)

// Op is a reduction operator. It never changes.
type Op struct {
	code        code
	commutative bool
	name        string
	user        func(in, inout uintptr, count int64, t *datatype.Type)
	function    uintptr
	kernels     kernelTable
}

type code uint8

const (
	noCode code = iota
	sum
	prod
	minimum
	maximum
	bitAnd
	bitOr
	bitXor
	logicalAnd
	logicalOr
	logicalXor
	minLoc
	maxLoc
	complexProd
)

type classSet uint16

const (
	integers = 1<<datatype.ClassCInteger | 1<<datatype.ClassFortranInteger | 1<<datatype.ClassAddress
	ordered  = integers | 1<<datatype.ClassReal
	numbers  = ordered | 1<<datatype.ClassComplex
	bitwise  = integers | 1<<datatype.ClassByte
	// The standard has only C's integers here; MPICH takes the others too.
	truths = integers | 1<<datatype.ClassLogical
	pairs  = 1 << datatype.NoClass
)

// The predefined operators.
var (
	Sum     = predefined(sum, numbers, "MPI_SUM")
	Prod    = predefined(prod, numbers, "MPI_PROD")
	Min     = predefined(minimum, ordered, "MPI_MIN")
	Max     = predefined(maximum, ordered, "MPI_MAX")
	BAnd    = predefined(bitAnd, bitwise, "MPI_BAND")
	BOr     = predefined(bitOr, bitwise, "MPI_BOR")
	BXor    = predefined(bitXor, bitwise, "MPI_BXOR")
	LAnd    = predefined(logicalAnd, truths, "MPI_LAND")
	LOr     = predefined(logicalOr, truths, "MPI_LOR")
	LXor    = predefined(logicalXor, truths, "MPI_LXOR")
	MinLoc  = predefined(minLoc, pairs, "MPI_MINLOC")
	MaxLoc  = predefined(maxLoc, pairs, "MPI_MAXLOC")
	Replace = &Op{name: "MPI_REPLACE"}
	NoOp    = &Op{name: "MPI_NO_OP"}
)

func predefined(c code, classes classSet, name string) *Op {
	return &Op{code: c, kernels: kernelsOf(c, classes), commutative: true, name: name}
}

// Named lists every predefined operator.
func Named() []*Op {
	return []*Op{Sum, Prod, Min, Max, BAnd, BOr, BXor, LAnd, LOr, LXor, MinLoc, MaxLoc, Replace, NoOp}
}

// NewUser returns the operator of a function that sets inout = in op inout, for
// count elements laid out in memory as t says.
func NewUser(fn func(in, inout uintptr, count int64, t *datatype.Type), commutative bool) *Op {
	return &Op{commutative: commutative, user: fn}
}

// NewForeign is NewUser for a function that calls the C function at an address.
func NewForeign(function uintptr, fn func(in, inout uintptr, count int64, t *datatype.Type), commutative bool) *Op {
	return &Op{commutative: commutative, user: fn, function: function}
}

// Function is the address that NewForeign was given, or 0. Hot.
func (o *Op) Function() uintptr { return o.function }

// Name is a predefined operator's name in C, such as MPI_SUM, and otherwise empty.
func (o *Op) Name() string { return o.name }

// Commutative reports whether the operands may change places. Hot.
func (o *Op) Commutative() bool { return o.commutative }

// Check returns an error if a collective cannot apply o to t.
func (o *Op) Check(t *datatype.Type) error {
	switch {
	case o.user != nil:
		return nil
	case o.code == noCode:
		return errs.New(errs.Op, "%s is only for one-sided operations", o.name)
	case o.Kernel(t) == 0 && t.Size() > 0:
		return errs.New(errs.Op, "%s is not defined on %v", o.name, t)
	}
	return nil
}

// Apply sets dst = a op b for any operator that Check accepts. A user's operator
// needs whole elements of t. It changes a and b only if they are dst.
func (o *Op) Apply(t *datatype.Type, dst, a, b uintptr, bytes int64) {
	switch {
	case bytes == 0:
	case o.user != nil:
		o.applyUser(t, dst, a, b, bytes)
	default:
		o.Kernel(t).Apply(dst, a, b, bytes)
	}
}
