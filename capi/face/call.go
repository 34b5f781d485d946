// Package face is the Go side of the C face. It resolves handles, converts
// arguments, and routes errors to their handlers; the packages below it do the work.
//
// A generated thunk decodes each call's arguments with the codecs, and calls a
// function of this package. A codec that meets a bad argument rejects the whole
// call, so the functions see only what could be decoded.
package face

import (
	"fmt"
	"runtime/debug"
	"sync"
	"unsafe"

	"github.com/weft/weft/internal/msg/comm"
	"github.com/weft/weft/internal/msg/errs"
	"github.com/weft/weft/internal/sys"
)

const wordSize = unsafe.Sizeof(uintptr(0))

// entry describes one exported function.
type entry struct {
	name        string
	large       bool // its counts have 64 bits
	anytime     bool // it works while MPI is not running
	keepsNoType bool
	tool        bool // it belongs to MPI_T, whose errors go to no handler
}

// token is a hot twin's answer, which the front passes on to the full path.
type token = comm.Token

const (
	finished = comm.Done
	declined = comm.Declined
)

// call is one call of an entry, on its way through the full path.
type call struct {
	number int
	words  uintptr // its arguments, each widened to a word
	token  token   // how far its hot twin got
	notice *notice
	target *handled // whose handler takes an error, if any's does
	spare  *scratch
	// staging fills and empties the copies of array sections, until a collective takes that over.
	staging *comm.Staging
}

// Call runs an entry of the front, and returns its error code.
func Call(number int, words uintptr, resume uint32, reply uintptr) (code int32) {
	switch number {
	case entryLink:
		if !linkFront(sys.At[[3]uintptr](words)) {
			return MPI_ERR_INTERN
		}
		return MPI_SUCCESS
	case entryShmem:
		callShmem(words)
		return MPI_SUCCESS
	case entryTrail:
		startTrail(words)
		return MPI_SUCCESS
	case entryAccount:
		account(words)
		return MPI_SUCCESS
	case entryNewThread:
		newThread()
		return MPI_SUCCESS
	}
	c := call{number: number, words: words, token: token(resume), notice: sys.At[notice](reply)}
	defer func() {
		if c.spare != nil {
			scratches.Put(c.spare)
		}
		if thrown := recover(); thrown != nil {
			code = c.caught(thrown)
		}
	}()
	if !entries[number].anytime {
		requireRunning()
	}
	if !entries[number].keepsNoType && !fullCallBegan.Load() {
		fullCallBegan.Store(true)
	}
	err := c.dispatchAny()
	if listening.Load() && !entries[number].anytime {
		deliverEvents()
	}
	if err != nil {
		return c.raise(err)
	}
	return MPI_SUCCESS
}

func (c *call) name() string { return entries[c.number].name }

func (c *call) large() bool { return entries[c.number].large }

func (c *call) word(i uintptr) uintptr { return *sys.At[uintptr](c.words + i*wordSize) }

// scratch is memory that calls with arrays reuse, so that they allocate nothing.
type scratch struct {
	requests             []comm.Request
	sendParts, recvParts parts
}

var scratches = sync.Pool{New: func() any { return new(scratch) }}

func (c *call) scratch() *scratch {
	if c.spare == nil {
		c.spare = scratches.Get().(*scratch)
	}
	return c.spare
}

// rejection is the panic that carries a bad argument's error to Call.
type rejection struct{ err error }

// reject ends the call with an error. Nothing may be half done at that point.
func reject(class errs.Class, format string, args ...any) {
	panic(rejection{errs.New(class, format, args...)})
}

// must rejects the call if a step that has changed nothing fails.
func must[T any](value T, err error) T {
	if err != nil {
		panic(rejection{err})
	}
	return value
}

// sound is must for a step that is hot.
func sound[T any](value T, flaw errs.Flaw) T { return must(value, flaw.Err()) }

// caught turns a panic into an error code. Any but a rejection may have left the
// engine locked or half changed, so it ends the job whatever the error handler.
func (c *call) caught(thrown any) int32 {
	switch thrown := thrown.(type) {
	case rejection:
		c.attend(thrown.err)
		return c.raise(thrown.err)
	case interface{ Addr() uintptr }:
		endJob(MPI_ERR_BUFFER, fmt.Sprintf("%s: no memory at address %#x; a buffer or pointer of this call or a pending one is wrong", c.name(), thrown.Addr()))
	default:
		endJob(MPI_ERR_INTERN, fmt.Sprintf("%s: %v\nUnless a buffer or pointer was wrong, this is a fault in Weft.\n%s", c.name(), thrown, debug.Stack()))
	}
	return MPI_ERR_INTERN
}
