package face

import (
	"sync/atomic"
	"unsafe"

	"github.com/weft/weft/internal/msg/attr"
	"github.com/weft/weft/internal/msg/errs"
	"github.com/weft/weft/internal/sys"
)

// attributed is an object with attributes. It must be their Owner.
type attributed interface {
	ownHandle() handle
	attributes() *attr.Set
}

// keyval is an attribute's key. Its number stays valid, even if the program frees
// it, until its last attribute is deleted: each of them holds a copy of the handle.
type keyval struct {
	attr.Key
	kind   objectKind
	handle handle
	freed  atomic.Bool

	copyFunction, deleteFunction, state uintptr
	fortran                             *fortranState // nil if the functions are C's
}

var keyvals table[keyval]

func predefineKeyvals() { keyvals.handleKind = handleKind{"keyval", MPI_KEYVAL_INVALID, errs.Keyval} }

func keyvalCreate(c *call, kind objectKind, copyFunction, deleteFunction, state uintptr) int {
	k := &keyval{kind: kind, copyFunction: copyFunction, deleteFunction: deleteFunction, state: state}
	k.Key = attr.Key{Copy: k.copy, Delete: k.delete}
	if c.fromFortran() {
		k.speakFortran()
	}
	return int(keyvals.share(k, &k.handle))
}

func keyvalFree(kind objectKind, number *intCell) {
	if k := kind.find(int(*number)); !k.freed.Swap(true) {
		keyvals.release(k.handle)
	}
	number.set(MPI_KEYVAL_INVALID)
}

func (kind objectKind) find(number int) *keyval {
	if predefinedAttribute(number) != nil || number >= MPI_WIN_BASE && number <= MPI_WIN_MODEL {
		reject(errs.Keyval, "keyval %d is predefined, and can only be read from the kind of object that it describes", number)
	}
	k := keyvals.in(uintptr(number), "keyval")
	if k.kind != kind {
		reject(errs.Keyval, "keyval %#x is for %s, not %s", number, k.kind, kind)
	}
	return k
}

// handleOf returns the handle of an attr.Set's Owner.
func handleOf(owner any) uintptr { return uintptr(owner.(attributed).ownHandle()) }

func (k *keyval) copy(owner, value any) (any, bool, error) {
	switch k.copyFunction {
	case MPI_COMM_NULL_COPY_FN:
		return nil, false, nil
	case MPI_COMM_DUP_FN:
	default:
		b := callbackOf(onAttribute)
		if code := b.call(k.copyFunction, handleOf(owner), uintptr(k.handle), k.state, attributeWord(value, k.fortran != nil), b.cell(0), b.cell(1)); code != MPI_SUCCESS {
			return nil, false, programsCode(code)
		}
		if b.cells[1] == 0 {
			return nil, false, nil
		}
		value = storedAttribute(b.cells[0], k.fortran != nil)
	}
	keyvals.share(k, &k.handle)
	return value, true, nil
}

func (k *keyval) delete(owner, value any) error {
	if k.deleteFunction != MPI_COMM_NULL_DELETE_FN {
		if code := callbackOf(onAttribute).call(k.deleteFunction, handleOf(owner), uintptr(k.handle), attributeWord(value, k.fortran != nil), k.state); code != MPI_SUCCESS {
			return programsCode(code)
		}
	}
	keyvals.release(k.handle)
	return nil
}

func (k *keyval) put(set *attr.Set, value any) error {
	keyvals.share(k, &k.handle)
	err := set.Put(&k.Key, value)
	if err != nil {
		keyvals.release(k.handle)
	}
	return err
}

func (k *keyval) get(set *attr.Set, result *pointerCell, forFortran bool) bool {
	value, found := set.Get(&k.Key)
	if found {
		result.set(attributeWord(value, forFortran))
	}
	return found
}

// jobAttributes are the values of the predefined attributes, which C reads in place.
var jobAttributes struct{ tagBound, io, host, globalClock, appNum, universeSize int32 }

func predefinedAttribute(number int) *int32 {
	switch number {
	case MPI_TAG_UB:
		return &jobAttributes.tagBound
	case MPI_IO:
		return &jobAttributes.io
	case MPI_HOST:
		return &jobAttributes.host
	case MPI_WTIME_IS_GLOBAL:
		return &jobAttributes.globalClock
	case MPI_APPNUM:
		return &jobAttributes.appNum
	case MPI_UNIVERSE_SIZE:
		return &jobAttributes.universeSize
	case MPI_LASTUSEDCODE:
		return &errorCodes.lastUsed
	}
	return nil
}

func commAttr(c *call, m *communicator, number int, result *pointerCell) bool {
	// The standard puts these on MPI_COMM_WORLD, but libraries ask what they are handed.
	if value := predefinedAttribute(number); value != nil {
		result.set(sys.HeapAddress(unsafe.Pointer(value)))
		return true
	}
	return getAttr(c, onComms, m, number, result)
}

func getAttr(c *call, kind objectKind, owner attributed, number int, result *pointerCell) bool {
	return kind.find(number).get(owner.attributes(), result, c.fromFortran())
}

func setAttr(c *call, kind objectKind, owner attributed, number int, value uintptr) error {
	return kind.find(number).put(owner.attributes(), storedAttribute(value, c.fromFortran()))
}

func deleteAttr(kind objectKind, owner attributed, number int) error {
	return owner.attributes().Delete(&kind.find(number).Key)
}
