// Package errs gives every messaging error one of the standard's classes.
//
// The layers below the faces say which argument was wrong and why. The face adds
// the rank and the name of the call.
package errs

import (
	"errors"
	"fmt"
)

type detailed struct {
	class  Class
	detail string
}

// New returns an error of a class, with a message that names the cause.
func New(class Class, format string, args ...any) error {
	return &detailed{class, fmt.Sprintf(format, args...)}
}

func (e *detailed) Error() string { return e.detail }

func (e *detailed) Unwrap() error { return e.class }

// ClassOf returns err's class: Success for nil, and Other if it has none.
func ClassOf(err error) Class {
	if err == nil {
		return Success
	}
	if class, ok := errors.AsType[Class](err); ok {
		return class
	}
	return Other
}
