package mpi

import (
	"fmt"

	"github.com/weft/weft/internal/msg/errs"
)

// The standard's error classes, for errors.Is.
var (
	ErrArg      error = errs.Arg         // an argument of no other class is wrong
	ErrBuffer   error = errs.Buffer      // buffers overlap
	ErrComm     error = errs.Comm        // the communicator is nil, freed, busy or of the wrong kind
	ErrCount    error = errs.Count       // a length does not fit the call
	ErrGroup    error = errs.Group       // the group does not fit the communicator
	ErrInfo     error = errs.Info        // a key or value is empty or too long
	ErrOp       error = errs.Op          // the operator is the zero Op
	ErrRank     error = errs.Rank        // there is no such rank
	ErrRequest  error = errs.Request     // the request is stale, or in the wrong state
	ErrRoot     error = errs.Root        // there is no such root
	ErrTag      error = errs.Tag         // the tag is negative or above MaxTag
	ErrTruncate error = errs.Truncate    // the message is longer than the buffer
	ErrType     error = errs.Type        // the type cannot travel, or the message holds another
	ErrNoMem    error = errs.NoMem       // memory or requests have run out
	ErrAborted  error = errs.ProcAborted // another rank has failed
	ErrOther    error = errs.Other       // for example, the job has ended
)

// Error is the type of every error that a call on a communicator or request returns.
type Error struct {
	Rank int    // of the caller, in the world; Undefined if the call had no communicator
	Call string // such as "Send"
	Err  error  // the cause, which names the argument
}

// Error names the rank, the call and the cause.
func (e *Error) Error() string {
	if e.Rank == Undefined {
		return fmt.Sprintf("mpi.%s: %v", e.Call, e.Err)
	}
	return fmt.Sprintf("rank %d: mpi.%s: %v", e.Rank, e.Call, e.Err)
}

// Unwrap returns the cause.
func (e *Error) Unwrap() error { return e.Err }

// An ErrorHandler sees each error on a communicator, before the call returns it.
// It does not see the end of a context.
type ErrorHandler func(c *Comm, err error)

// AbortOnError is the handler that ends the job, as C programs do by default.
func AbortOnError(c *Comm, err error) { c.Abort(1, err) }

// SetErrorHandler gives c, and the communicators made from it later, a handler.
// With nil, which is the default, errors are only returned.
func (c *Comm) SetErrorHandler(handler ErrorHandler) { c.handler.Store(&handler) }

var errNilComm = errs.New(errs.Comm, "the communicator is nil, or a zero Comm")

// report gives a call's error, if it has one, its context and its handler.
func (c *Comm) report(call string, err error) error {
	if err == nil {
		return nil
	}
	return c.fail(call, err)
}

func (c *Comm) fail(call string, cause error) error {
	err := c.describe(call, cause)
	if !c.absent() {
		if handler := c.handler.Load(); handler != nil && *handler != nil {
			(*handler)(c, err)
		}
	}
	return err
}

func (c *Comm) describe(call string, cause error) error {
	if c.absent() {
		return &Error{Undefined, call, cause}
	}
	return &Error{c.process.World.Rank(), call, cause}
}
