package shmem

import (
	"errors"
	"fmt"
	"reflect"

	"github.com/weft/weft/internal/msg/comm"
	"github.com/weft/weft/internal/msg/datatype"
	"github.com/weft/weft/internal/msg/pgas"
	"github.com/weft/weft/internal/msg/reduce"
	"github.com/weft/weft/internal/msg/trail"
)

// A Team is an ordered set of PEs, which run collectives together. A split gives nil to
// the PEs that it leaves out, on which Me, Size and Translate return -1 and Destroy does nothing.
type Team struct {
	owner     *PE
	team      *pgas.Team
	destroyed bool
}

func (t *Team) wrap(team *pgas.Team) *Team {
	if team == nil {
		return nil
	}
	return &Team{owner: t.owner, team: team}
}

// Me is this PE's number in the team.
func (t *Team) Me() int {
	if t == nil {
		return -1
	}
	return t.team.Me()
}

// Size is the number of members.
func (t *Team) Size() int {
	if t == nil {
		return -1
	}
	return t.team.Size()
}

// Translate returns a member's number in another team, or -1 if it has none.
func (t *Team) Translate(member int, other *Team) int {
	if t == nil || other == nil {
		return -1
	}
	return t.team.Translate(member, other.team)
}

// core is for collectives, which only members can call.
func (t *Team) core(call string) *pgas.Team {
	if t == nil {
		panic(&Error{-1, call, errors.New("the team is nil, so this PE is not a member")})
	} else if t.destroyed {
		t.owner.must(call, errors.New("the team has been destroyed"))
	}
	return t.team
}

func (t *Team) trail() *trail.Trail {
	if t == nil {
		return nil
	}
	return t.owner.calls
}

// finish completes what a collective's hot twin has begun, and reports whether it began anything.
func (t *Team) finish(call string, token comm.Token) bool {
	if token == comm.Unfinished {
		t.owner.must(call, t.team.Resume())
	}
	return token != comm.Declined
}

// Sync waits for all members.
func (t *Team) Sync() {
	defer t.trail().Enter().Leave()
	if team := t.core("Sync"); !t.finish("Sync", team.TrySync()) {
		t.owner.must("Sync", team.Sync())
	}
}

// Barrier is Quiet and then Sync.
func (t *Team) Barrier() {
	defer t.trail().Enter().Leave()
	if team := t.core("Barrier"); !t.finish("Barrier", team.TryBarrier()) {
		t.owner.must("Barrier", team.Barrier())
	}
}

// Split returns the team of the members start, start+stride and so on, or nil outside it.
// All members call it.
func (t *Team) Split(start, stride, size int) (*Team, error) {
	defer t.trail().Enter().Leave()
	team, err := t.core("Split").Split(start, stride, size)
	return t.wrap(team), t.owner.report("Split", err)
}

// Split2D lays the members out in rows of a width, and returns this PE's row and column.
func (t *Team) Split2D(width int) (row, column *Team, err error) {
	defer t.trail().Enter().Leave()
	x, y, err := t.core("Split2D").Split2D(width)
	return t.wrap(x), t.wrap(y), t.owner.report("Split2D", err)
}

// Destroy frees a team that a split returned. All members call it.
func (t *Team) Destroy() {
	if t != nil {
		defer t.trail().Enter().Leave()
		t.owner.must("Destroy", t.core("Destroy").Destroy())
		t.destroyed = true
	}
}

// ends checks the team and that dest has room for source, and returns their addresses.
func ends[T any](t *Team, call string, dest, source *Array[T]) (to, from uintptr) {
	me := t.core(call).InWorld(t.team.Me())
	if dest.direct(me, source.length-1) != 0 && source.direct(me, 0) != 0 {
		return dest.addr, source.addr
	}
	return dest.span(call, dest.pe.Me(), 0, source.length), source.span(call, source.pe.Me(), 0, 0)
}

// Broadcast copies the source of the member root to every member's dest.
func Broadcast[T any](t *Team, dest, source *Array[T], root int) {
	defer t.trail().Enter().Leave()
	to, from := ends(t, "Broadcast", dest, source)
	if !t.finish("Broadcast", t.team.TryBroadcast(to, from, source.bytes(), root, true)) {
		t.owner.must("Broadcast", t.team.Broadcast(to, from, source.bytes(), root, true))
	}
}

// Collect joins the members' sources, whose lengths may differ, in every dest. It returns
// the part of this PE's dest that they fill.
func Collect[T any](t *Team, dest, source *Array[T]) []T {
	defer t.trail().Enter().Leave()
	to, from := ends(t, "Collect", dest, source)
	total, err := t.team.Collect(to, dest.bytes(), from, source.bytes())
	t.owner.must("Collect", err)
	return dest.Local()[:total/max(dest.width(), 1)]
}

// AllToAll cuts each source into a block for each member, and sends block j of member i
// to block i of member j's dest.
func AllToAll[T any](t *Team, dest, source *Array[T]) {
	defer t.trail().Enter().Leave()
	to, from := ends(t, "AllToAll", dest, source)
	if source.length%t.Size() != 0 {
		t.owner.must("AllToAll", fmt.Errorf("%d elements do not make %d equal blocks", source.length, t.Size()))
	}
	x := pgas.Exchange{Dest: to, Source: from, Count: uintptr(source.length / t.Size()), Width: source.width(), DestStride: 1, SourceStride: 1}
	if !t.finish("AllToAll", t.team.TryAllToAll(to, from, x.Count*x.Width)) {
		t.owner.must("AllToAll", t.team.AllToAll(&x))
	}
}

// Number is the types that can be reduced.
type Number interface {
	Word | ~int8 | ~int16 | ~uint8 | ~uint16 | ~complex64 | ~complex128
}

// An Op is how Reduce combines elements.
type Op uint8

// The operators. Min and Max are not for complex numbers, and the bitwise ones only for integers.
const (
	Sum Op = iota
	Product
	Min
	Max
	BitAnd
	BitOr
	BitXor
)

var (
	operators = [256]*reduce.Op{Sum: reduce.Sum, Product: reduce.Prod, Min: reduce.Min, Max: reduce.Max, BitAnd: reduce.BAnd, BitOr: reduce.BOr, BitXor: reduce.BXor}
	scalars   = [...]*datatype.Type{
		reflect.Int: datatype.Int64, reflect.Int8: datatype.Int8, reflect.Int16: datatype.Int16, reflect.Int32: datatype.Int32, reflect.Int64: datatype.Int64,
		reflect.Uint: datatype.Uint64, reflect.Uint8: datatype.Uint8, reflect.Uint16: datatype.Uint16, reflect.Uint32: datatype.Uint32, reflect.Uint64: datatype.Uint64,
		reflect.Float32: datatype.Float32, reflect.Float64: datatype.Float64,
		reflect.Complex64: datatype.CFloatComplex, reflect.Complex128: datatype.CDoubleComplex,
	}
)

// Reduce combines the members' sources element by element, in every dest. The two may be one array.
func Reduce[T Number](t *Team, dest, source *Array[T], op Op) {
	defer t.trail().Enter().Leave()
	to, from := ends(t, "Reduce", dest, source)
	count, element, operator := uintptr(source.length), scalars[reflect.TypeFor[T]().Kind()], operators[op]
	if t.finish("Reduce", t.team.TryReduce(to, from, count, element, operator)) {
		return
	}
	if operator == nil || operator.Kernel(element) == 0 {
		t.owner.must("Reduce", fmt.Errorf("the operator is not one for %v", reflect.TypeFor[T]()))
	}
	t.owner.must("Reduce", t.team.Reduce(to, from, count, element, operator))
}
