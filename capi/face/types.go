package face

import (
	"fmt"
	"sync"

	"github.com/weft/weft/internal/msg/attr"
	"github.com/weft/weft/internal/msg/comm"
	"github.com/weft/weft/internal/msg/datatype"
	"github.com/weft/weft/internal/msg/errs"
)

// typeObject is a datatype as C knows it.
type typeObject struct {
	*datatype.Type
	handle handle
	large  bool          // a _c constructor made it
	parts  []*typeObject // what it was made from, in the constructor's order
	label  label
	attrs  attr.Set
}

var (
	types table[typeObject]
	// typeIndex finds the object of each datatype that has a handle.
	typeIndex struct {
		sync.Mutex
		objects map[*datatype.Type]*typeObject
		// The library's unnamed types, by the arguments that ask for them.
		unnamed map[any]*typeObject
	}
)

func predefineTypes() {
	types.handleKind = handleKind{"datatype", MPI_DATATYPE_NULL, errs.Type}
	typeIndex.objects, typeIndex.unnamed = map[*datatype.Type]*typeObject{}, map[any]*typeObject{}
	for _, t := range datatype.Named() {
		object := newTypeObject(t)
		object.handle = handleNamed(t.Name())
		types.predefined[object.handle], typeIndex.objects[t] = object, object
	}
}

func newTypeObject(t *datatype.Type, parts ...*typeObject) *typeObject {
	object := &typeObject{Type: t, parts: parts}
	object.attrs.Owner = object
	return object
}

func (t *typeObject) ownHandle() handle { return t.handle }

func (t *typeObject) attributes() *attr.Set { return &t.attrs }

// buffer describes count elements at an address. If the handle named nothing, so
// that t is nil, package comm refuses the buffer wherever it matters. Hot.
func (t *typeObject) buffer(address uintptr, count int64) comm.Buffer {
	b := comm.Buffer{Addr: address, Count: count}
	if t != nil {
		b.Type = t.Type
	}
	return b
}

// share returns a handle that the program must free.
func (t *typeObject) share() handle {
	typeIndex.Lock()
	defer typeIndex.Unlock()
	typeIndex.objects[t.Type] = t
	return types.share(t, &t.handle)
}

func (t *typeObject) release() {
	typeIndex.Lock()
	defer typeIndex.Unlock()
	if types.release(t.handle); types.get(t.handle) == nil {
		delete(typeIndex.objects, t.Type)
	}
}

// objectOf returns the object of a datatype, or nil if it has no handle now.
func objectOf(t *datatype.Type) *typeObject {
	typeIndex.Lock()
	defer typeIndex.Unlock()
	return typeIndex.objects[t]
}

// lendHandle returns a datatype's handle for a callback, valid until done is called. The
// program may have freed its own while the operation was pending.
func lendHandle(t *datatype.Type) (h handle, done func()) {
	if object := objectOf(t); object != nil {
		return object.handle, func() {}
	}
	object := newTypeObject(t)
	return object.share(), object.release
}

// libraryType returns the lasting handle of a predefined type. One without a name
// gets the same handle whenever it is asked for with the same key.
func libraryType(key any, t *datatype.Type, parts ...*typeObject) handle {
	if t.Name() != "" {
		return objectOf(t).handle
	}
	typeIndex.Lock()
	defer typeIndex.Unlock()
	if typeIndex.unnamed[key] == nil {
		object := newTypeObject(t, parts...)
		types.share(object, &object.handle)
		typeIndex.unnamed[key], typeIndex.objects[t] = object, object
	}
	return typeIndex.unnamed[key].handle
}

// typesAt resolves the first n handles of an array.
func typesAt(handles array[handle], n int64) []*typeObject {
	list := handles.first(n)
	objects := make([]*typeObject, len(list))
	for i, h := range list {
		if objects[i] = types.get(h); objects[i] == nil {
			types.reject(h, fmt.Sprintf("%s[%d]", handles.name, i))
		}
	}
	return objects
}

func typeCommit(v variable[typeObject]) { v.object.Commit() }

func typeFree(v variable[typeObject]) error {
	t := v.object
	if t.Predefined() {
		return errs.New(errs.Type, "%v is predefined, and cannot be freed", t.Type)
	}
	if types.lastCopy(v.handle) {
		if err := t.attrs.Clear(); err != nil {
			return err
		}
	}
	if process != nil {
		process.Outlive(t.Type)
	}
	t.release()
	*v.cell = MPI_DATATYPE_NULL
	return nil
}

func typeDup(old *typeObject) (handle, error) {
	t := newTypeObject(datatype.Dup(old.Type), old)
	h := t.share()
	err := old.attrs.Copy(&t.attrs)
	if err != nil {
		_ = t.attrs.Clear() // the first error is the one to report
		t.release()
	}
	return h, err
}

func typeSize(t *typeObject) int64 { return t.Size() }

func typeExtent(t *typeObject) (lower, extent int64) { return t.LowerBound(), t.Extent() }

func typeTrueExtent(t *typeObject) (lower, extent int64) { return t.TrueLowerBound(), t.TrueExtent() }

func typeName(t *typeObject, space textSpace) int {
	if t == nil {
		return new(label).write(space, MPI_DATATYPE_NULL)
	}
	return t.label.write(space, t.handle)
}

func setTypeName(t *typeObject, name string) { t.label.set(name) }
