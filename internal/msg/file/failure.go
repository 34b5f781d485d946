package file

import (
	"errors"
	"fmt"

	"golang.org/x/sys/unix"

	"github.com/weft/weft/internal/msg/errs"
)

// systemError is a failed system call. It is both its class and its errno to errors.Is.
type systemError struct {
	verb, name string
	errno      unix.Errno
}

// fail gives the error of a system call, if there is one, its class and its words.
func (d *disk) fail(verb string, err error) error {
	if err == nil {
		return nil
	}
	errno, ok := errors.AsType[unix.Errno](err)
	if !ok {
		errno = unix.EIO
	}
	return &systemError{verb, d.name, errno}
}

func (e *systemError) Error() string { return fmt.Sprintf("cannot %s %q: %v", e.verb, e.name, e.errno) }

func (e *systemError) Unwrap() []error { return []error{classOf(e.errno), e.errno} }

func classOf(errno unix.Errno) errs.Class {
	switch errno {
	case unix.ENOENT:
		return errs.NoSuchFile
	case unix.EEXIST:
		return errs.FileExists
	case unix.EACCES, unix.EPERM:
		return errs.Access
	case unix.EROFS:
		return errs.ReadOnly
	case unix.ENOSPC:
		return errs.NoSpace
	case unix.EDQUOT:
		return errs.Quota
	case unix.ENAMETOOLONG, unix.ENOTDIR, unix.EISDIR, unix.ELOOP:
		return errs.BadFile
	case unix.ETXTBSY, unix.EBUSY:
		return errs.FileInUse
	case unix.ENOMEM:
		return errs.NoMem
	case unix.EFAULT:
		return errs.Buffer
	default:
		return errs.IO
	}
}

// remoteError is another rank's failure in a collective call.
type remoteError struct {
	rank  int
	name  string
	class errs.Class
	errno unix.Errno // zero if no system call failed
}

func (e *remoteError) Error() string {
	var cause error = e.class
	if e.errno != 0 {
		cause = e.errno
	}
	return fmt.Sprintf("%q: %v, at rank %d of the file's group", e.name, cause, e.rank)
}

func (e *remoteError) Unwrap() []error {
	if e.errno == 0 {
		return []error{e.class}
	}
	return []error{e.class, e.errno}
}
