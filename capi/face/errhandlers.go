package face

import (
	"errors"
	"fmt"
	"os"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/weft/weft/internal/msg/comm"
	"github.com/weft/weft/internal/msg/errs"
	"github.com/weft/weft/internal/msg/trail"
	"github.com/weft/weft/internal/param"
)

// errhandler is a predefined error handler, or a function of the program's.
type errhandler struct {
	handle   handle
	function uintptr
	kind     objectKind // what the function is for
}

// handled is the part of a communicator, window, file or session that takes its errors.
type handled struct {
	handle  handle
	handler atomic.Pointer[errhandler] // nil, which is fatal, until one is chosen
}

// hasHandler is an object that embeds handled.
type hasHandler interface{ handling() *handled }

func (o *handled) handling() *handled { return o }

func (o *handled) ownHandle() handle { return o.handle }

// nullFile takes the errors of calls on no open file, and gives new files their handler.
var nullFile = handled{handle: MPI_FILE_NULL}

var errhandlers table[errhandler]

func predefineErrhandlers() {
	errhandlers.handleKind = handleKind{"error handler", MPI_ERRHANDLER_NULL, errs.Errhandler}
	for _, h := range []handle{MPI_ERRORS_ARE_FATAL, MPI_ERRORS_ABORT, MPI_ERRORS_RETURN} {
		errhandlers.predefined[h] = &errhandler{handle: h}
	}
	nullFile.handler.Store(errhandlers.predefined[MPI_ERRORS_RETURN])
}

// programsCode is an error code that one of the program's own functions returned.
type programsCode int32

func (c programsCode) Error() string {
	return fmt.Sprintf("a function of the program's returned the error code %d", int32(c))
}

// toolError is one of the MPI_T_ERR_ codes.
type toolError int32

func (e toolError) Error() string { return fmt.Sprintf("the tool interface's error %d", int32(e)) }

func codeOf(err error) int32 {
	if own, ok := errors.AsType[programsCode](err); ok {
		return int32(own)
	}
	return int32(errs.ClassOf(err))
}

// raise hands an error to its handler, and returns its code.
func (c *call) raise(err error) int32 {
	if entries[c.number].tool {
		if code, ok := errors.AsType[toolError](err); ok {
			return int32(code)
		}
		return MPI_T_ERR_INVALID
	}
	code := codeOf(err)
	if failed, ok := errors.AsType[*comm.RequestError](err); ok && failed.Comm != nil {
		if owner, ok := failed.Comm.Attrs.Owner.(hasHandler); ok {
			c.target = owner.handling()
		}
	}
	message := fmt.Sprintf("%s: %v", c.name(), err)
	errorCodes.remember(code, withRank(message))
	c.notify(code, message)
	return code
}

// notify ends the job, or has the front call the program's handler, or does nothing.
func (c *call) notify(code int32, message string) {
	target := c.target
	if target == nil {
		target = defaultErrorTarget()
	}
	switch handler := target.errhandler(); {
	case handler.function != 0:
		*c.notice = notice{handler: handler.function, owner: target.handle, code: code}
	case handler.handle != MPI_ERRORS_RETURN:
		class, _ := errorCodes.class(code)
		if class <= MPI_SUCCESS || class > int32(errs.Last) {
			class = MPI_ERR_OTHER
		}
		endJobInCall(int(class), fmt.Sprintf("%s (%s)", message, errs.Class(class).Name()))
	}
}

// defaultErrorTarget is the communicator for errors that belong to none. That is
// MPI_COMM_SELF, but was MPI_COMM_WORLD until MPI 4.0, so programs that choose no
// handler for the one get the other's.
func defaultErrorTarget() *handled {
	if self != nil && self.handler.Load() != nil {
		return &self.handled
	}
	if world != nil {
		return &world.handled
	}
	return &handled{handle: MPI_COMM_NULL}
}

// initialErrhandler applies until the program chooses another.
func initialErrhandler() *errhandler {
	if process != nil {
		return startedErrhandler()
	}
	return configuredErrhandler()
}

var startedErrhandler = sync.OnceValue(configuredErrhandler)

func configuredErrhandler() *errhandler {
	return errhandlers.predefined[handleNamed(strings.ToUpper(param.InitialErrhandler.Get(currentParams())))]
}

// currentParams returns the tunables, also before the rank has started.
func currentParams() *param.Set {
	if process != nil {
		return process.Params()
	}
	if params, err := param.Load(); err == nil {
		return params
	}
	return param.Defaults() // the start will report what is wrong
}

func withRank(message string) string {
	if process == nil {
		return message
	}
	return fmt.Sprintf("rank %d: %s", front.rank, message)
}

// endJobInCall is endJob for a message of one line, which it gives the place of the program's
// call unless it names places already. Only a job's launcher turns that into a source line.
func endJobInCall(status int, message string) {
	if t := trail.Process(); process != nil && t.Current() != 0 && !strings.Contains(message, "{/") && !strings.Contains(message, "\n") {
		message += ", at " + t.Where(t.Current())
	}
	endJob(status, message)
}

// endJob writes out what the program has printed, and ends every rank.
func endJob(status int, message string) {
	new(callback).call(front.flush)
	if process != nil {
		process.Abort(status, message)
	}
	fmt.Fprintln(os.Stderr, "weft:", withRank(message))
	os.Exit(status)
}

func errhandlerCreate(kind objectKind, function uintptr) handle {
	handler := &errhandler{function: function, kind: kind}
	return errhandlers.share(handler, &handler.handle)
}

func errhandlerFree(v variable[errhandler]) { v.free() }

func (o *handled) errhandler() *errhandler {
	if handler := o.handler.Load(); handler != nil {
		return handler
	}
	if o.handle.predefined() {
		return initialErrhandler()
	}
	return errhandlers.predefined[MPI_ERRORS_ARE_FATAL]
}

func getErrhandler(object hasHandler) handle {
	handler := object.handling().errhandler()
	return errhandlers.share(handler, &handler.handle)
}

func setErrhandler(kind objectKind, object hasHandler, handler *errhandler) {
	if handler.function != 0 && handler.kind != kind {
		reject(errs.Errhandler, "errhandler is for %s, not %s", handler.kind, kind)
	}
	o := object.handling()
	if o.handler.Store(handler); o.handle == MPI_COMM_WORLD {
		var returns flagCell
		returns.set(handler.handle == MPI_ERRORS_RETURN)
		front.errorsReturn.Store(int32(returns))
	}
}

// unborn takes the errors of a call that is to make an object with a handler. It is nil
// if the handler is for another kind.
func unborn(kind *handleKind, handler *errhandler) *handled {
	if handler.function != 0 && handler.kind.String() != kind.noun+"s" {
		return nil
	}
	o := &handled{handle: kind.null}
	o.handler.Store(handler)
	return o
}

func callErrhandler(c *call, _ hasHandler, code int) {
	text, _ := errorCodes.text(int32(code))
	c.notify(int32(code), fmt.Sprintf("%s: the program raised the error code %d %q", c.name(), code, text))
}
