package face

import (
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
		shape.Repeat(d.along(i))
	}
	return shape
}

// dispatchFortran is dispatch for a call whose buffers may be sections. Where one datatype
// describes a buffer, it gives way to one that describes the section. Any other is copied.
func (c *call) dispatchFortran() error {
	fortran := sys.At[fortranCall](c.notice.fortran)
	var copies *section.Copies
	var lent [len(fortran.arrays)]*typeObject
	defer func() {
		for _, t := range lent {
			if t != nil {
				t.release()
			}
		}
	}()
	for at, n := uintptr(0), 0; fortran.role(at) != 0; at++ {
		role := fortran.role(at)
		if role == roleNone {
			continue
		}
		array := sys.At[descriptor](fortran.arrays[n])
		key := sectionKey{shape: array.shape()}
		switch {
		case key.shape.Dense():
		case role == roleTyped:
			lent[n] = c.retype(at+1, &key, array)
		case role == rolePartitioned:
			key.partitions = int64(c.word(at + 1))
			lent[n] = c.retype(at+2, &key, array)
		case role == roleMemory:
			reject(errs.Buffer, "the memory is an array section with gaps; it must be contiguous")
		case role == roleElement:
			c.requireWhole(fortran, &key.shape)
		case role == roleRead, role == roleWritten:
			if copies == nil {
				copies = new(section.Copies)
			}
			c.setWord(at, copies.Add(key.shape, array.base, role == roleWritten))
		}
		n++
	}
	if copies == nil {
		return c.dispatch()
	}
	c.staging = &comm.Staging{Before: copies.Gather, After: copies.Scatter}
	copies.Gather()
	err := c.dispatch()
	if c.staging != nil {
		copies.Scatter()
	}
	return err
}

// role is that of the ith argument, or 0 after the last. Hot.
func (f *fortranCall) role(i uintptr) byte {
	if f.roles == 0 {
		return 0
	}
	return *sys.At[byte](f.roles + i)
}

// staged hands the copies of a call's sections over to the collective that outlasts it.
func (c *call) staged(k *comm.Collective) *comm.Collective {
	k.Staging, c.staging = c.staging, nil
	return k
}

func (c *call) setWord(i, value uintptr) { *sys.At[uintptr](c.words + i*wordSize) = value }

// requireWhole is for the atomic calls, whose datatype follows their buffers.
func (c *call) requireWhole(fortran *fortranCall, shape *section.Shape) {
	buffers := uintptr(0)
	for fortran.role(buffers) == roleElement {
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
	recent map[sectionKey]*typeObject
}

func (key *sectionKey) datatype(array *descriptor) *typeObject {
	const most = 256
	sectionTypes.Lock()
	defer sectionTypes.Unlock()
	object := sectionTypes.recent[*key]
	if object != nil {
		if key.partitions == 0 {
			learnSection(array, key.count, key.t, object)
		}
		return object
	}
	if key.partitions > 1 {
		object = newTypeObject(must(key.shape.Partition(key.partitions, key.count, key.t)))
	} else {
		object = newTypeObject(must(key.shape.Map(key.count, key.t)))
	}
	if sectionTypes.recent == nil || len(sectionTypes.recent) == most {
		sectionTypes.recent = map[sectionKey]*typeObject{}
	}
	sectionTypes.recent[*key] = object
	return object
}

// retype replaces the count at a word, and the datatype after it by one that the caller must
// release. If they are wrong, for the call to report, or come to nothing, it returns nil.
func (c *call) retype(at uintptr, key *sectionKey, array *descriptor) *typeObject {
	t := types.get(handle(c.word(at + 1)))
	if key.count = int64(c.word(at)); t == nil || !t.Committed() || key.count <= 0 || t.Size() == 0 {
		return nil
	}
	key.t = t.Type
	mapped := key.datatype(array)
	c.setWord(at, 1)
	c.setWord(at+1, uintptr(mapped.share()))
	return mapped
}
