package mpi

import (
	"fmt"
	"math"
	"reflect"
	"strings"
	"sync"
	"sync/atomic"
	"unsafe"

	"github.com/weft/weft/internal/msg/comm"
	"github.com/weft/weft/internal/msg/datatype"
	"github.com/weft/weft/internal/msg/errs"
	"github.com/weft/weft/internal/sys"
)

// element is what is known of a Go type.
type element struct {
	key      uintptr
	denseKey uintptr        // the same, if all of a value's bytes travel
	number   uint16         // its place in numbered
	datatype *datatype.Type // nil if the type cannot travel
	err      error          // and why
	goType   reflect.Type
	size     uintptr   // in memory, padding included
	pairs    sync.Pool // of *[2]T: heap memory for the Value forms
}

const recentBits = 9

var (
	elements sync.Map // by key
	learning sync.Mutex
	// numbered lets a request name an element in two bytes. The first has the number 1.
	numbered atomic.Pointer[[]*element]
	// recent spares nearly every call the map.
	recent [1 << recentBits]atomic.Pointer[element]
)

// keyOf identifies a type, as the first word of an interface does.
func keyOf[T any]() uintptr {
	var null any = (*T)(nil)
	return *(*uintptr)(unsafe.Pointer(&null))
}

func recentSlot(key uintptr) *atomic.Pointer[element] {
	return &recent[uint64(key)*0x9e3779b97f4a7c15>>(64-recentBits)]
}

// dense returns the element of a key if it is recent and has no gaps, and otherwise nil.
func dense(key uintptr) *element {
	if e := recentSlot(key).Load(); e != nil && e.denseKey == key {
		return e
	}
	return nil
}

func addressOf[T any](s []T) uintptr { return sys.HeapAddress(unsafe.Pointer(unsafe.SliceData(s))) }

func bytesOf[T any](s []T) int64 { return int64(len(s)) * int64(unsafe.Sizeof(s[0])) }

func elementOf[T any]() *element {
	key := keyOf[T]()
	slot := recentSlot(key)
	e := slot.Load()
	if e == nil || e.key != key {
		e = learn(key, reflect.TypeFor[T]())
		slot.Store(e)
	}
	return e
}

func learn(key uintptr, t reflect.Type) *element {
	if known, ok := elements.Load(key); ok {
		return known.(*element)
	}
	learning.Lock()
	defer learning.Unlock()
	all := []*element{nil}
	if earlier := numbered.Load(); earlier != nil {
		all = *earlier
	}
	e := &element{key: key, number: uint16(len(all)), goType: t, size: t.Size()}
	if len(all) > math.MaxUint16 {
		e.err = errs.New(errs.Type, "a program can use at most %d element types", math.MaxUint16)
	} else if e.datatype, e.err = derive(t, t, ""); e.err == nil {
		if e.datatype.Commit(); e.datatype.Size() == int64(e.size) && e.datatype.View(0, 2) == datatype.Bytes(0) {
			e.denseKey = key
		}
	}
	all = append(all, e)
	numbered.Store(&all)
	known, _ := elements.LoadOrStore(key, e)
	return known.(*element)
}

var scalars = [...]*datatype.Type{
	reflect.Bool: datatype.CBool, reflect.Uintptr: datatype.Uint64,
	reflect.Int: datatype.Int64, reflect.Int8: datatype.Int8, reflect.Int16: datatype.Int16, reflect.Int32: datatype.Int32, reflect.Int64: datatype.Int64,
	reflect.Uint: datatype.Uint64, reflect.Uint8: datatype.Uint8, reflect.Uint16: datatype.Uint16, reflect.Uint32: datatype.Uint32, reflect.Uint64: datatype.Uint64,
	reflect.Float32: datatype.Float32, reflect.Float64: datatype.Float64,
	reflect.Complex64: datatype.CFloatComplex, reflect.Complex128: datatype.CDoubleComplex,
}

// derive returns the datatype of t, which is found in whole by a path of fields.
func derive(t, whole reflect.Type, path string) (*datatype.Type, error) {
	switch kind := t.Kind(); {
	case int(kind) < len(scalars):
		return scalars[kind], nil
	case kind == reflect.Array:
		inner, err := derive(t.Elem(), whole, path)
		if err != nil {
			return nil, err
		}
		return datatype.Contiguous(int64(t.Len()), inner)
	case kind == reflect.Struct:
		return deriveStruct(t, whole, path)
	}
	where := ""
	if path != "" {
		where = fmt.Sprintf(" in its field %s (%v)", path[1:], t)
	}
	return nil, errs.New(errs.Type, "type %v holds a pointer%s, which means nothing to another rank; use a type without pointers, or SendObject", whole, where)
}

func deriveStruct(t, whole reflect.Type, path string) (*datatype.Type, error) {
	var lengths, offsets []int64
	var types []*datatype.Type
	for field := range t.Fields() {
		inner, err := derive(field.Type, whole, path+"."+field.Name)
		if err != nil {
			return nil, err
		}
		if field.Name != "_" {
			lengths, offsets, types = append(lengths, 1), append(offsets, int64(field.Offset)), append(types, inner)
		}
	}
	if t.PkgPath() == reflect.TypeFor[Located[int]]().PkgPath() && strings.HasPrefix(t.Name(), "Located[") {
		return datatype.ValueIndex(types[0], types[1]), nil
	}
	fields, err := datatype.Struct(lengths, offsets, types)
	if err != nil {
		return nil, err
	}
	return datatype.Resized(fields, 0, int64(t.Size()))
}

// memory is a slice whose type is a value, so that code below need not be generic.
type memory struct {
	first unsafe.Pointer
	count int
	*element
}

func memoryOf[T any](s []T) memory {
	return memory{unsafe.Pointer(unsafe.SliceData(s)), len(s), elementOf[T]()}
}

// denseMemory is memoryOf without a call. Its element is nil unless it is dense.
func denseMemory[T any](s []T) memory {
	return memory{unsafe.Pointer(unsafe.SliceData(s)), len(s), dense(keyOf[T]())}
}

// bytes describes dense memory.
func (m memory) bytes() comm.Bytes {
	return comm.Bytes{Addr: sys.HeapAddress(m.first), Size: int64(m.count) * int64(m.size)}
}

func (m memory) buffer() comm.Buffer { return comm.GoBuffer(m.first, int64(m.count), m.datatype) }

// is reports whether m is exactly the elements of other from an index on.
func (m memory) is(other memory, from int) bool {
	return uintptr(m.first) == uintptr(other.first)+uintptr(from)*m.size && m.count > 0 && m.size > 0
}

func (m memory) overlaps(other memory) bool {
	a, b := uintptr(m.first), uintptr(other.first)
	return max(a, b) < min(a+uintptr(m.count)*m.size, b+uintptr(other.count)*other.size)
}

// admit returns why a call on c with elements e cannot even begin.
func (c *Comm) admit(e *element) error {
	if c.absent() {
		return errNilComm
	}
	return e.err
}

// borrowPair returns two values on the heap, with any contents, to put back in e.pairs.
func borrowPair[T any]() (*[2]T, *element) {
	e := elementOf[T]()
	if pair, ok := e.pairs.Get().(*[2]T); ok {
		return pair, e
	}
	return new([2]T), e
}
