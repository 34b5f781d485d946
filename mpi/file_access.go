package mpi

import (
	"cmp"
	"io"

	"github.com/weft/weft/internal/msg/file"
)

// A Position is where in a file's view an access starts.
type Position struct {
	place  file.Place
	offset int64
}

// At is the position after so many elements of the view.
func At(offset int64) Position { return Position{file.Explicit, offset} }

// OwnPointer is where this rank's last access at it ended; see [File.Seek].
func OwnPointer() Position { return Position{place: file.Individual} }

// SharedPointer is where any rank's last access at it ended, so that no two such
// accesses overlap. In a collective access the ranks' elements follow in their order.
func SharedPointer() Position { return Position{place: file.Shared} }

// The ways to access a file.
var (
	reading    = file.Kind{}
	writing    = file.Kind{Write: true}
	readingAll = file.Kind{Collective: true}
	writingAll = file.Kind{Write: true, Collective: true}
)

// access describes an access. A rank whose view is wrong must still take part in a
// collective one, so the access goes ahead, to be refused.
func (v View[T]) access(kind file.Kind, at Position) (file.Access, error) {
	b, refusal := v.buffer()
	kind.Place = at.place
	return file.Access{Kind: kind, Offset: at.offset, Buffer: b}, refusal
}

func (v View[T]) move(call string, f *File, kind file.Kind, at Position) (n int, err error) {
	if f == nil || f.core == nil {
		return 0, (*Comm)(nil).fail(call, errNilFile)
	}
	a, refusal := v.access(kind, at)
	status, err := f.core.Do(&a)
	if status.Bytes > 0 {
		n = int(status.Bytes / elementOf[T]().datatype.Size())
	}
	err = f.comm.report(call, cmp.Or(refusal, err))
	if err == nil && n < v.Len() && elementOf[T]().datatype.Size() > 0 {
		err = io.EOF
	}
	return n, err
}

func (v View[T]) start(call string, f *File, kind file.Kind, at Position) (r Request, err error) {
	err = f.call(call, func(core *file.File) error {
		a, refusal := v.access(kind, at)
		id, err := core.Start(&a)
		if r = (Request{comm: f.comm, state: state{id: id}}); refusal == nil {
			r.element = elementOf[T]().number
		} else if err == nil { // the request brings nothing but the refusal
			r, err = Request{}, f.comm.process.FreeRequest(id)
		}
		return cmp.Or(refusal, err)
	})
	return r, err
}

// ReadAt reads from a position in the view that counts bytes, whatever the view's
// elements and encoding. If it reads fewer than len(p), it returns why: at the end of
// the file, [io.EOF].
func (f *File) ReadAt(p []byte, offset int64) (int, error) {
	defer f.trail().Enter().Leave()
	return Whole(p).move("File.ReadAt", f, reading, Position{file.Raw, offset})
}

// WriteAt is the reverse of [File.ReadAt].
func (f *File) WriteAt(p []byte, offset int64) (int, error) {
	defer f.trail().Enter().Leave()
	return Whole(p).move("File.WriteAt", f, writing, Position{file.Raw, offset})
}

// Read fills buf from the file, and returns how many elements it read. If the file ends
// before buf does, the error is [io.EOF].
func Read[T any](f *File, buf []T, at Position) (int, error) {
	defer f.trail().Enter().Leave()
	return Whole(buf).move("Read", f, reading, at)
}

// Write writes buf to the file.
func Write[T any](f *File, buf []T, at Position) error {
	defer f.trail().Enter().Leave()
	_, err := Whole(buf).move("Write", f, writing, at)
	return err
}

// ReadAll is a [Read] that all of the file's ranks call, each with a buf of any length.
// Where their views interleave, it is much faster.
func ReadAll[T any](f *File, buf []T, at Position) (int, error) {
	defer f.trail().Enter().Leave()
	return Whole(buf).move("ReadAll", f, readingAll, at)
}

// WriteAll is to [Write] what [ReadAll] is to Read. If any rank's data cannot be
// written, it fails at all of them.
func WriteAll[T any](f *File, buf []T, at Position) error {
	defer f.trail().Enter().Leave()
	_, err := Whole(buf).move("WriteAll", f, writingAll, at)
	return err
}

// Iread starts a [Read]. The request's status counts the elements, and the end of the
// file is no error.
func Iread[T any](f *File, buf []T, at Position) (Request, error) {
	defer f.trail().Enter().Leave()
	return Whole(buf).start("Iread", f, reading, at)
}

// Iwrite starts a [Write].
func Iwrite[T any](f *File, buf []T, at Position) (Request, error) {
	defer f.trail().Enter().Leave()
	return Whole(buf).start("Iwrite", f, writing, at)
}

// IreadAll starts a [ReadAll]. At the shared pointer it first waits for all ranks.
func IreadAll[T any](f *File, buf []T, at Position) (Request, error) {
	defer f.trail().Enter().Leave()
	return Whole(buf).start("IreadAll", f, readingAll, at)
}

// IwriteAll starts a [WriteAll]. At the shared pointer it first waits for all ranks.
func IwriteAll[T any](f *File, buf []T, at Position) (Request, error) {
	defer f.trail().Enter().Leave()
	return Whole(buf).start("IwriteAll", f, writingAll, at)
}

// Read is [Read] for a view.
func (v View[T]) Read(f *File, at Position) (int, error) {
	defer f.trail().Enter().Leave()
	return v.move("View.Read", f, reading, at)
}

// Write is [Write] for a view.
func (v View[T]) Write(f *File, at Position) error {
	defer f.trail().Enter().Leave()
	_, err := v.move("View.Write", f, writing, at)
	return err
}

// ReadAll is [ReadAll] for a view.
func (v View[T]) ReadAll(f *File, at Position) (int, error) {
	defer f.trail().Enter().Leave()
	return v.move("View.ReadAll", f, readingAll, at)
}

// WriteAll is [WriteAll] for a view.
func (v View[T]) WriteAll(f *File, at Position) error {
	defer f.trail().Enter().Leave()
	_, err := v.move("View.WriteAll", f, writingAll, at)
	return err
}

// Iread is [Iread] for a view.
func (v View[T]) Iread(f *File, at Position) (Request, error) {
	defer f.trail().Enter().Leave()
	return v.start("View.Iread", f, reading, at)
}

// Iwrite is [Iwrite] for a view.
func (v View[T]) Iwrite(f *File, at Position) (Request, error) {
	defer f.trail().Enter().Leave()
	return v.start("View.Iwrite", f, writing, at)
}

// IreadAll is [IreadAll] for a view.
func (v View[T]) IreadAll(f *File, at Position) (Request, error) {
	defer f.trail().Enter().Leave()
	return v.start("View.IreadAll", f, readingAll, at)
}

// IwriteAll is [IwriteAll] for a view.
func (v View[T]) IwriteAll(f *File, at Position) (Request, error) {
	defer f.trail().Enter().Leave()
	return v.start("View.IwriteAll", f, writingAll, at)
}
