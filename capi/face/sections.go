package face

import (
	"runtime"
	"sync"

	"github.com/weft/weft/internal/msg/comm"
	"github.com/weft/weft/internal/msg/datatype"
	"github.com/weft/weft/internal/msg/errs"
	"github.com/weft/weft/internal/msg/section"
	"github.com/weft/weft/internal/sys"
)

// What a buffer is to its call, which decides what becomes of an array section there.
const (
	roleNone        = '.'
	roleTyped       = 't' // a count and a datatype follow it
	rolePartitioned = 'p' // partitions, a count and a datatype follow it
	roleElement     = 'e' // one element is used
	roleMemory      = 'm' // the library takes it over
	roleRead        = 'r'
	roleWritten     = 'w'
)

// descriptor mirrors the struct array of fortran/glue/standard.h.
type descriptor struct {
	base       uintptr
	_, element int64
	_          int32
	rank       int8
	span       int64
	dimensions [section.MaxRank]struct{ stride, lower, upper int64 }
}

func (d *descriptor) shape() section.Shape {
	shape := section.Of(d.element)
	for i := range d.rank {
		along := &d.dimensions[i]
		shape.Repeat(along.upper-along.lower+1, along.stride*max(d.span, d.element))
	}
	return shape
}

// dispatchFortran is dispatch for a call whose buffers may be sections. Where one datatype
// describes a buffer, it gives way to one that describes the section. Any other is copied.
func (c *call) dispatchFortran() error {
	fortran := sys.At[fortranCall](c.notice.fortran)
	arrays := fortran.arrays[:]
	var copies section.Copies
	for i, role := range []byte(cString(fortran.roles)) {
		if role == roleNone {
			continue
		}
		array := sys.At[descriptor](arrays[0])
		shape, at := array.shape(), uintptr(i)
		if arrays = arrays[1:]; shape.Dense() {
			continue
		}
		switch role {
		case roleTyped:
			defer c.retype(at+1, sectionKey{shape: shape})()
		case rolePartitioned:
			defer c.retype(at+2, sectionKey{shape: shape, partitions: int64(c.word(at + 1))})()
		case roleMemory:
			reject(errs.Buffer, "the memory is an array section with gaps; it must be contiguous")
		case roleElement:
			c.requireWhole(shape)
		case roleRead, roleWritten:
			c.setWord(at, copies.Add(shape, array.base, role == roleWritten))
		}
	}
	if copies.Empty() {
		return c.dispatch()
	}
	defer runtime.KeepAlive(&copies)
	c.staging = &comm.Staging{Before: copies.Gather, After: copies.Scatter}
	copies.Gather()
	err := c.dispatch()
	if c.staging != nil {
		copies.Scatter()
	}
	return err
}

// staged hands the copies of a call's sections over to the collective that outlasts it.
func (c *call) staged(k *comm.Collective) *comm.Collective {
	k.Staging, c.staging = c.staging, nil
	return k
}

func (c *call) setWord(i, value uintptr) { *sys.At[uintptr](c.words + i*wordSize) = value }

// requireWhole is for the atomic calls, whose datatype follows their buffers.
func (c *call) requireWhole(shape section.Shape) {
	buffers := uintptr(0)
	for cString(sys.At[fortranCall](c.notice.fortran).roles)[buffers] == roleElement {
		buffers++
	}
	if t := types.get(handle(c.word(buffers))); t != nil && t.TrueExtent() > shape.Run() {
		reject(errs.Buffer, "the array section has a gap inside its first %v", t.Type)
	}
}

type sectionKey struct {
	shape             section.Shape
	partitions, count int64
	t                 *datatype.Type
}

// sectionTypes spares a loop that exchanges the same sections the making of their datatypes.
var sectionTypes struct {
	sync.Mutex
	recent map[sectionKey]*datatype.Type
}

func (key sectionKey) datatype() (t *datatype.Type, err error) {
	const most = 256
	sectionTypes.Lock()
	defer sectionTypes.Unlock()
	if t = sectionTypes.recent[key]; t != nil {
		return t, nil
	}
	if key.partitions > 1 {
		t, err = key.shape.Partition(key.partitions, key.count, key.t)
	} else {
		t, err = key.shape.Map(key.count, key.t)
	}
	if sectionTypes.recent == nil || len(sectionTypes.recent) == most {
		sectionTypes.recent = map[sectionKey]*datatype.Type{}
	}
	sectionTypes.recent[key] = t
	return t, err
}

// retype replaces the count at a word, and the datatype after it, until done is called.
// What is wrong with them it leaves for the call to report.
func (c *call) retype(at uintptr, key sectionKey) (done func()) {
	t := types.get(handle(c.word(at + 1)))
	if key.count = int64(c.word(at)); t == nil || !t.Committed() || key.count <= 0 {
		return func() {}
	}
	key.t = t.Type
	h, done := lendHandle(must(key.datatype()))
	c.setWord(at, 1)
	c.setWord(at+1, uintptr(h))
	return done
}
