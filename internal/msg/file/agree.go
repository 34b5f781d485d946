package file

import (
	"errors"
	"unsafe"

	"golang.org/x/sys/unix"

	"github.com/weft/weft/internal/msg/comm"
	"github.com/weft/weft/internal/msg/datatype"
	"github.com/weft/weft/internal/msg/errs"
	"github.com/weft/weft/internal/msg/reduce"
)

func words(values []int64) comm.Buffer {
	return comm.GoBuffer(unsafe.Pointer(unsafe.SliceData(values)), int64(len(values)), datatype.Int64)
}

// bytesOf describes a value without pointers.
func bytesOf[T any](value *T) comm.Buffer {
	return comm.GoBuffer(unsafe.Pointer(value), int64(unsafe.Sizeof(*value)), datatype.Byte)
}

func broadcast[T any](f *File, value *T, root int) error {
	return f.comm.RunSoon(&comm.Collective{Kind: comm.Bcast, Root: root, Recv: bytesOf(value)})
}

// ballot finds the greatest of each value among the ranks. If any has a failure it
// fails at all of them: with a rank's own, or else with that of the lowest rank.
type ballot struct {
	file    *File
	failure error
	all     []int64 // a code for the failure, and the values
	call    comm.Collective
}

func (f *File) newBallot(failure error, values ...int64) *ballot {
	return new(ballot).fill(f, failure, values)
}

func (b *ballot) fill(f *File, failure error, values []int64) *ballot {
	b.file, b.failure, b.all = f, failure, append(append(b.all[:0], f.codeOf(failure)), values...)
	return b
}

// codeOf is 0 for no failure, and otherwise greater the lower this rank is.
func (f *File) codeOf(failure error) int64 {
	if failure == nil {
		return 0
	}
	errno, _ := errors.AsType[unix.Errno](failure)
	return int64(f.comm.Size()-f.comm.Rank())<<32 | int64(errs.ClassOf(failure))<<16 | int64(errno)
}

func (b *ballot) collective() *comm.Collective {
	b.call = comm.Collective{Kind: comm.Allreduce, InPlace: true, Recv: words(b.all), Op: reduce.Max}
	return &b.call
}

func (b *ballot) values() []int64 { return b.all[1:] }

// result takes the error of the collective.
func (b *ballot) result(err error) error { return b.file.outcome(b.failure, err, b.all[0]) }

// outcome takes this rank's failure, the error of a vote, and the greatest code.
func (f *File) outcome(failure, err error, code int64) error {
	switch {
	case failure != nil:
		return failure
	case err == nil && code != 0:
		return &remoteError{f.comm.Size() - int(code>>32), f.disk.name, errs.Class(uint16(code >> 16)), unix.Errno(uint16(code))}
	}
	return err
}

// greatest holds a ballot, and replaces the values by its own.
func (f *File) greatest(post courier, failure error, values []int64) error {
	b := f.ballot.fill(f, failure, values)
	err := b.result(post.collective(b.collective()))
	copy(values, b.values())
	return err
}

// agree returns once every rank has called it, and fails if any has a failure.
func (f *File) agree(failure error) error { return f.greatest(direct{f}, failure, nil) }

// same is agree, and also fails unless all ranks give the same values.
func (f *File) same(failure error, what string, values ...int64) error {
	both := make([]int64, 0, 2*len(values))
	for _, value := range values {
		both = append(both, value, ^value)
	}
	if err := f.greatest(direct{f}, failure, both); err != nil {
		return err
	}
	for i := range values {
		if both[2*i] != ^both[2*i+1] {
			return errNotSame(what)
		}
	}
	return nil
}

func errNotSame(what string) error {
	return errs.New(errs.NotSame, "%s is not the same at all ranks", what)
}
