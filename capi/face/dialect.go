package face

import (
	"runtime"
	"unsafe"

	"github.com/weft/weft/internal/sys"
)

// frontDialect is what the front of another ABI cannot translate by itself. It mirrors
// struct weft_dialect.
type frontDialect struct {
	name, _     uintptr
	readHandles uintptr // a C function
	// The room that programs have for strings.
	processorName, errorString, objectName, libraryVersion, portName, infoKey int32
	lastCode, spawnFailure                                                    int32
}

var dialect = frontDialect{
	processorName: MPI_MAX_PROCESSOR_NAME, errorString: MPI_MAX_ERROR_STRING, objectName: MPI_MAX_OBJECT_NAME,
	libraryVersion: MPI_MAX_LIBRARY_VERSION_STRING, portName: MPI_MAX_PORT_NAME, infoKey: MPI_MAX_INFO_KEY,
	lastCode: MPI_ERR_LASTCODE, spawnFailure: MPI_ERR_SPAWN,
}

func init() {
	whenLinked = append(whenLinked, func() {
		if front.dialect != 0 {
			dialect = *sys.At[frontDialect](front.dialect)
			errorCodes.lastUsed = dialect.lastCode
		}
	})
}

func abiName() string {
	if dialect.name == 0 {
		return "standard"
	}
	return cString(dialect.name)
}

// signature tells the front which of a callback's words to translate. It mirrors enum
// weft_signature.
type signature uintptr

const (
	returnsCode signature = iota + 1
	onAttribute
	operator
	query
	extentQuery
	conversion
)

// untranslatedHandles reads an array whose length the front could not know.
func untranslatedHandles(a array[handle], n int64) []handle {
	list := a.first(n)
	if dialect.readHandles == 0 || n == 0 {
		return list
	}
	list = make([]handle, n)
	defer runtime.KeepAlive(list)
	new(callback).call(dialect.readHandles, sys.HeapAddress(unsafe.Pointer(&list[0])), a.address, uintptr(n))
	return list
}

// fewHandles is untranslatedHandles for a twin, which brings the space. Hot.
func fewHandles(first *handle, space []handle) []handle {
	if dialect.readHandles == 0 {
		return sys.Slice[handle](uintptr(unsafe.Pointer(first)), len(space))
	}
	sys.CallC(0, dialect.readHandles, uintptr(unsafe.Pointer(unsafe.SliceData(space))), uintptr(unsafe.Pointer(first)), uintptr(len(space)), 0)
	return space
}
