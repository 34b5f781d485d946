package face

import (
	"errors"
	"fmt"
	"os"

	"github.com/weft/weft/internal/msg/comm"
	"github.com/weft/weft/internal/msg/errs"
)

// errhandler is a predefined error handler, or a function of the program's.
type errhandler struct {
	handle   handle
	function uintptr
}

var errhandlers table[errhandler]

func predefineErrhandlers() {
	errhandlers.handleKind = handleKind{"error handler", MPI_ERRHANDLER_NULL, errs.Errhandler}
	for _, h := range []handle{MPI_ERRORS_ARE_FATAL, MPI_ERRORS_ABORT, MPI_ERRORS_RETURN} {
		errhandlers.predefined[h] = &errhandler{handle: h}
	}
}

// programsCode is an error code that one of the program's own functions returned.
type programsCode int32

func (c programsCode) Error() string {
	return fmt.Sprintf("a function of the program's returned the error code %d", int32(c))
}

// raise hands an error to its handler, and returns its code.
func (c *call) raise(err error) int32 {
	code := int32(errs.ClassOf(err))
	if own, ok := errors.AsType[programsCode](err); ok {
		code = int32(own)
	}
	if failed, ok := errors.AsType[*comm.RequestError](err); ok && failed.Comm != nil {
		c.comm, _ = failed.Comm.Attrs.Owner.(*communicator)
	}
	message := fmt.Sprintf("%s: %v", c.name(), err)
	errorCodes.remember(code, withRank(message))
	c.notify(code, message)
	return code
}

// notify ends the job, or has the front call the program's handler, or does nothing.
func (c *call) notify(code int32, message string) {
	target := c.comm
	if target == nil {
		target = defaultErrorTarget()
	}
	handler := errhandlers.predefined[MPI_ERRORS_ARE_FATAL]
	if target != nil {
		handler = target.errhandler()
	}
	switch {
	case handler.function != 0:
		*c.notice = notice{handler.function, target.handle, code}
	case handler.handle != MPI_ERRORS_RETURN:
		class, _ := errorCodes.class(code)
		if class <= MPI_SUCCESS || class > int32(errs.Last) {
			class = MPI_ERR_OTHER
		}
		endJob(int(class), fmt.Sprintf("%s (%s)", message, errs.Class(class).Name()))
	}
}

// defaultErrorTarget is the communicator for errors that belong to none. That is
// MPI_COMM_SELF, but was MPI_COMM_WORLD until MPI 4.0, so programs that choose no
// handler for the one get the other's.
func defaultErrorTarget() *communicator {
	if self := comms.get(MPI_COMM_SELF); self != nil && self.handler.Load() != nil {
		return self
	}
	return comms.get(MPI_COMM_WORLD)
}

func withRank(message string) string {
	if front.initialized.Load() == 0 {
		return message
	}
	return fmt.Sprintf("rank %d: %s", front.rank, message)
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

func errhandlerCreate(function uintptr) handle {
	handler := &errhandler{function: function}
	return errhandlers.share(handler, &handler.handle)
}

func errhandlerFree(v variable[errhandler]) { v.free() }

func (m *communicator) errhandler() *errhandler {
	if handler := m.handler.Load(); handler != nil {
		return handler
	}
	return errhandlers.predefined[MPI_ERRORS_ARE_FATAL]
}

func commErrhandler(m *communicator) handle {
	handler := m.errhandler()
	return errhandlers.share(handler, &handler.handle)
}

func setCommErrhandler(m *communicator, handler *errhandler) {
	m.handler.Store(handler)
	if m.handle == MPI_COMM_WORLD {
		var returns flagCell
		returns.set(handler.handle == MPI_ERRORS_RETURN)
		front.errorsReturn.Store(int32(returns))
	}
}

func callErrhandler(c *call, _ *communicator, code int) {
	text, _ := errorCodes.text(int32(code))
	c.notify(int32(code), fmt.Sprintf("%s: the program raised the error code %d %q", c.name(), code, text))
}
