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
	stocking
	label label
	attrs attr.Set
}

var (
	types table[typeObject]
	// unnamedTypes has the library's types without a name, by the arguments that ask for them.
	unnamedTypes struct {
		sync.Mutex
		objects map[any]*typeObject
	}
)

func predefineTypes() {
	types.handleKind = handleKind{"datatype", MPI_DATATYPE_NULL, errs.Type}
	types.publishIn(typeSheet, typeFacts)
	unnamedTypes.objects = map[any]*typeObject{}
	for _, t := range datatype.Named() {
		object := newTypeObject(t)
		object.handle = handleNamed(t.Name())
		types.predefine(object.handle, object)
	}
}

// newTypeObject takes a datatype that nobody else knows yet.
func newTypeObject(t *datatype.Type) *typeObject {
	object := &typeObject{Type: t, stocking: stocking{users: 1}}
	t.Owner, object.attrs.Owner = object, object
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
func (t *typeObject) share() handle { return types.share(t, &t.handle) }

func (t *typeObject) release() { types.release(t.handle) }

// objectOf returns the object of a datatype, whose handle may have been freed. It is nil for one
// that C has never seen. Hot.
func objectOf(t *datatype.Type) *typeObject {
	object, _ := t.Owner.(*typeObject)
	return object
}

// shareType is share for any datatype.
func shareType(t *datatype.Type) handle {
	if object := objectOf(t); object != nil {
		return object.share()
	}
	return newTypeObject(datatype.Dup(t)).share()
}

// lendHandle returns a datatype's handle for a callback, valid until done is called. The
// program may have freed its own while the operation was pending.
func lendHandle(t *datatype.Type) (h handle, done func()) {
	if object := objectOf(t); object != nil && types.get(object.handle) == object {
		return object.handle, func() {}
	}
	h = shareType(t)
	return h, func() { types.release(h) }
}

// libraryType returns the lasting handle of a predefined type. One without a name
// gets the same handle whenever it is asked for with the same key.
func libraryType(key any, t *datatype.Type) handle {
	if t.Name() != "" {
		return objectOf(t).handle
	}
	unnamedTypes.Lock()
	defer unnamedTypes.Unlock()
	if unnamedTypes.objects[key] == nil {
		unnamedTypes.objects[key] = newTypeObject(t)
		unnamedTypes.objects[key].share()
	}
	return unnamedTypes.objects[key].handle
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

func tryTypeCommit(w *wordsTypeCommit) token {
	if w.datatype == nil || types.get(*w.datatype) == nil {
		return declined
	}
	types.get(*w.datatype).Commit()
	return finished
}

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
	t.unstock()
	v.free()
	return nil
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
