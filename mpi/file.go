package mpi

import (
	"cmp"
	"io"

	"github.com/weft/weft/internal/msg/datatype"
	"github.com/weft/weft/internal/msg/errs"
	"github.com/weft/weft/internal/msg/file"
)

// The error classes of files, for errors.Is. An error of the system matches its errno
// too, and so [io/fs.ErrNotExist] and the like.
var (
	ErrFile        error = errs.File                 // the file is nil or closed
	ErrFileMode    error = errs.Amode                // the flags do not go together
	ErrFileName    error = errs.BadFile              // the name cannot be that of a file
	ErrNoSuchFile  error = errs.NoSuchFile           // some rank does not find the file
	ErrFileExists  error = errs.FileExists           // with Exclusive
	ErrAccess      error = errs.Access               // permission is denied, or the file is write-only
	ErrReadOnly    error = errs.ReadOnly             // the file or its file system is read-only
	ErrNoSpace     error = errs.NoSpace              // the disk is full
	ErrQuota       error = errs.Quota                // the user's quota is used up
	ErrIO          error = errs.IO                   // reading or writing failed otherwise
	ErrNotSame     error = errs.NotSame              // the ranks gave a collective call different arguments
	ErrConversion  error = errs.Conversion           // the elements do not fit the file's encoding
	ErrUnsupported error = errs.UnsupportedOperation // the call cannot work here
)

// A FileMode says how a file is opened: just one of the first three flags, with any of the rest.
type FileMode int

// The flags.
const (
	ReadOnly  = FileMode(file.ReadOnly)
	WriteOnly = FileMode(file.WriteOnly)
	ReadWrite = FileMode(file.ReadWrite)

	Create        = FileMode(file.Create)        // if there is no such file; one that is there keeps its contents
	Exclusive     = FileMode(file.Exclusive)     // with Create, fail if there is
	Append        = FileMode(file.Append)        // start the pointers at the end
	DeleteOnClose = FileMode(file.DeleteOnClose) // for scratch files, which are not forced to disk
	UniqueOpen    = FileMode(file.UniqueOpen)    // nothing else has the file open
	Sequential    = FileMode(file.Sequential)    // access it only at the shared pointer
)

// A File is a file that the ranks of a communicator have opened together. Each rank
// sees it through a view of its own, which at first is all its bytes; see [SetView].
//
// It is an [io.ReaderAt], an [io.WriterAt], an [io.Seeker] and an [io.Closer]. For slices
// of other elements, and for collective access, see [Write] and [WriteAll].
//
// What one rank wrote, another is sure to read once both have called [File.Sync].
// Errors go to the handler of the communicator that opened the file.
type File struct {
	core *file.File
	comm *Comm
}

// OpenFile opens a file at all of c's ranks, or at none. It is collective.
func OpenFile(c *Comm, name string, mode FileMode, hints ...Info) (*File, error) {
	defer c.trail().Enter().Leave()
	if c.absent() {
		return nil, c.fail("OpenFile", errNilComm)
	}
	merged, err := hintsOf(hints...)
	f := &File{comm: c}
	if err == nil {
		f.core, err = file.Open(c.core, name, file.Mode(mode), merged, c)
	}
	if err != nil {
		return nil, c.fail("OpenFile", err)
	}
	return f, nil
}

// DeleteFile removes a file. One rank calls it.
func DeleteFile(c *Comm, name string) error {
	defer c.trail().Enter().Leave()
	return c.report("DeleteFile", file.Delete(name))
}

var errNilFile = errs.New(errs.File, "the file is nil")

func (f *File) call(name string, do func(*file.File) error) error {
	if f == nil || f.core == nil {
		return (*Comm)(nil).fail(name, errNilFile)
	}
	return f.comm.report(name, do(f.core))
}

func (f *File) ask(name string, ask func(*file.File) (int64, error)) (n int64, err error) {
	err = f.call(name, func(core *file.File) (err error) {
		n, err = ask(core)
		return err
	})
	return n, err
}

// Close waits for the file's requests, forces its data to disk and closes it. It is collective.
func (f *File) Close() error {
	defer f.trail().Enter().Leave()
	return f.call("File.Close", (*file.File).Close)
}

// Sync forces what any rank has written to disk. It is collective.
func (f *File) Sync() error {
	defer f.trail().Enter().Leave()
	return f.call("File.Sync", (*file.File).Sync)
}

// Name returns the name that the file was opened by.
func (f *File) Name() string { return f.core.Name() }

// Mode returns the flags that the file was opened with.
func (f *File) Mode() FileMode { return FileMode(f.core.Mode()) }

// Size returns the size of the whole file in bytes.
func (f *File) Size() (int64, error) { return f.ask("File.Size", (*file.File).Size) }

// Truncate gives the file a size in bytes. It is collective.
func (f *File) Truncate(size int64) error {
	defer f.trail().Enter().Leave()
	return f.call("File.Truncate", func(core *file.File) error { return core.SetSize(size) })
}

// Preallocate makes sure of the space for the file's first size bytes. It is collective.
func (f *File) Preallocate(size int64) error {
	defer f.trail().Enter().Leave()
	return f.call("File.Preallocate", func(core *file.File) error { return core.Preallocate(size) })
}

// SetAtomic says whether accesses that overlap take effect one after the other, and
// each is seen by all ranks once it has completed. It is collective.
func (f *File) SetAtomic(on bool) error {
	defer f.trail().Enter().Leave()
	return f.call("File.SetAtomic", func(core *file.File) error { return core.SetAtomic(on) })
}

// Atomic returns what SetAtomic gave.
func (f *File) Atomic() bool { return f.core.Atomic() }

// Info returns the hints that the file uses, with their defaults.
func (f *File) Info() Info { return infoOf(f.core.Hints()) }

// SetInfo gives the file hints. It is collective.
func (f *File) SetInfo(hints Info) error {
	defer f.trail().Enter().Leave()
	return f.call("File.SetInfo", func(core *file.File) error {
		converted, err := hintsOf(hints)
		return cmp.Or(core.SetHints(converted), err)
	})
}

func whenceOf(whence int) file.Whence {
	switch whence {
	case io.SeekStart:
		return file.FromStart
	case io.SeekCurrent:
		return file.FromCurrent
	case io.SeekEnd:
		return file.FromEnd
	}
	return -1
}

// Seek moves this rank's own pointer, and returns where it is. Offsets count the
// elements of the view.
func (f *File) Seek(offset int64, whence int) (int64, error) {
	defer f.trail().Enter().Leave()
	return f.ask("File.Seek", func(core *file.File) (int64, error) {
		if err := core.SeekIndividual(offset, whenceOf(whence)); err != nil {
			return 0, err
		}
		return core.Position()
	})
}

// SeekShared moves the pointer that all ranks share. It is collective.
func (f *File) SeekShared(offset int64, whence int) error {
	defer f.trail().Enter().Leave()
	return f.call("File.SeekShared", func(core *file.File) error { return core.SeekShared(offset, whenceOf(whence)) })
}

// SharedOffset returns where the pointer is that all ranks share.
func (f *File) SharedOffset() (int64, error) {
	defer f.trail().Enter().Leave()
	return f.ask("File.SharedOffset", (*file.File).SharedPosition)
}

// ByteOffset returns where in the whole file an element of the view is.
func (f *File) ByteOffset(offset int64) (int64, error) {
	return f.ask("File.ByteOffset", func(core *file.File) (int64, error) { return core.ByteOffset(offset) })
}

// SetView makes this rank see, from a displacement in bytes on, the elements that a
// layout picks, and again from each further array of the layout's whole size. It sets
// both pointers to zero, and is collective; all ranks give the same T and encoding.
//
// Without an encoding, the elements are as in memory. The view of a [Sequential] file
// starts at its shared pointer, whatever the displacement.
func SetView[T any](f *File, displacement int64, layout Layout[T], encoding ...Encoding) error {
	defer f.trail().Enter().Leave()
	return f.call("SetView", func(core *file.File) error {
		e := elementOf[T]()
		view := file.View{Displacement: displacement, Representation: file.Native}
		refusal := cmp.Or(layout.err, e.err)
		if len(encoding) > 1 {
			refusal = errs.New(errs.Arg, "there are %d encodings", len(encoding))
		} else if len(encoding) == 1 {
			view.Representation, refusal = cmp.Or(encoding[0].core, file.Native), cmp.Or(refusal, encoding[0].err)
		}
		// Without datatypes the call fails at all ranks.
		if refusal == nil {
			view.Etype, view.Filetype = e.datatype, cmp.Or[*datatype.Type](layout.datatype, e.datatype)
		}
		if f.Mode()&Sequential != 0 {
			view.Displacement = file.AtSharedPointer
		}
		return cmp.Or(refusal, core.SetView(view, nil))
	})
}
