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
	classes     classSet // on which a predefined operator is defined
	commutative bool
	name        string
	user        func(in, inout uintptr, count int64, t *datatype.Type)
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
	Sum     = &Op{sum, numbers, true, "MPI_SUM", nil}
	Prod    = &Op{prod, numbers, true, "MPI_PROD", nil}
	Min     = &Op{minimum, ordered, true, "MPI_MIN", nil}
	Max     = &Op{maximum, ordered, true, "MPI_MAX", nil}
	BAnd    = &Op{bitAnd, bitwise, true, "MPI_BAND", nil}
	BOr     = &Op{bitOr, bitwise, true, "MPI_BOR", nil}
	BXor    = &Op{bitXor, bitwise, true, "MPI_BXOR", nil}
	LAnd    = &Op{logicalAnd, truths, true, "MPI_LAND", nil}
	LOr     = &Op{logicalOr, truths, true, "MPI_LOR", nil}
	LXor    = &Op{logicalXor, truths, true, "MPI_LXOR", nil}
	MinLoc  = &Op{minLoc, pairs, true, "MPI_MINLOC", nil}
	MaxLoc  = &Op{maxLoc, pairs, true, "MPI_MAXLOC", nil}
	Replace = &Op{name: "MPI_REPLACE"}
	NoOp    = &Op{name: "MPI_NO_OP"}
)

// Named lists every predefined operator.
func Named() []*Op {
	return []*Op{Sum, Prod, Min, Max, BAnd, BOr, BXor, LAnd, LOr, LXor, MinLoc, MaxLoc, Replace, NoOp}
}

// NewUser returns the operator of a function that sets inout = in op inout, for
// count elements laid out in memory as t says.
func NewUser(fn func(in, inout uintptr, count int64, t *datatype.Type), commutative bool) *Op {
	return &Op{commutative: commutative, user: fn}
}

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
