package face

import (
	"sync/atomic"
	"syscall"

	"github.com/weft/weft/internal/msg/comm"
	"github.com/weft/weft/internal/msg/datatype"
	"github.com/weft/weft/internal/msg/errs"
	"github.com/weft/weft/internal/msg/file"
	"github.com/weft/weft/internal/msg/info"
)

// openFile is a file as C knows it.
type openFile struct {
	*file.File
	handled
	viewTypes atomic.Pointer[[2]*typeObject] // etype and filetype
}

var (
	files       table[openFile]
	filesOrNull fileOrNullCodec
)

func init() {
	whenLinked = append(whenLinked, func() { files.handleKind = handleKind{"file", MPI_FILE_NULL, errs.File} })
}

// fileOrNullCodec is for the calls on error handlers, which MPI_FILE_NULL has too.
type fileOrNullCodec struct{}

type handlerOwner struct{ *handled }

func (fileOrNullCodec) in(word uintptr, name string) handlerOwner {
	if word == MPI_FILE_NULL {
		return handlerOwner{&nullFile}
	}
	return handlerOwner{&files.in(word, name).handled}
}

func fileOpen(c *call, m *communicator, name string, mode int, hints *info.Info) (h handle, err error) {
	c.target = &nullFile
	f := new(openFile)
	if f.File, err = file.Open(m.Comm, name, file.Mode(mode), hints, f); err != nil {
		return 0, err
	}
	f.handler.Store(nullFile.handler.Load())
	f.viewTypes.Store(&[2]*typeObject{types.get(MPI_BYTE), types.get(MPI_BYTE)})
	return files.share(f, &f.handle), nil
}

func fileClose(v variable[openFile]) error {
	defer v.free()
	return v.object.Close()
}

func fileDelete(name string, _ *info.Info) error { return file.Delete(name) }

func fileSize(f *openFile) (int64, error) { return f.Size() }

func setFileSize(f *openFile, size int64) error { return f.SetSize(size) }

func filePreallocate(f *openFile, size int64) error { return f.Preallocate(size) }

func fileGroup(f *openFile) handle { return addGroup(f.Group()) }

func fileMode(f *openFile) int { return int(f.Mode()) }

func fileInfo(f *openFile) handle {
	return infos.add(setFacts(f.Hints(), "mpi_memory_alloc_kinds", memoryKinds))
}

func setFileInfo(f *openFile, hints *info.Info) error { return f.SetHints(hints) }

func fileAtomicity(f *openFile) bool { return f.Atomic() }

func setFileAtomicity(f *openFile, on bool) error { return f.SetAtomic(on) }

func fileSync(f *openFile) error { return f.Sync() }

func setFileView(f *openFile, displacement int64, etype, filetype *typeObject, datarep string, hints *info.Info) error {
	view := file.View{Displacement: displacement, Representation: representationNamed(datarep)}
	view.Etype, view.Filetype = etype.buffer(0, 0).Type, filetype.buffer(0, 0).Type
	err := f.SetView(view, hints)
	if err == nil {
		f.viewTypes.Store(&[2]*typeObject{etype, filetype})
	}
	return err
}

func fileView(f *openFile, datarep textSpace) (displacement int64, etype, filetype handle) {
	view, objects := f.View(), f.viewTypes.Load()
	datarep.write(view.Representation.Name, MPI_MAX_DATAREP_STRING)
	return view.Displacement, objects[0].handOut(), objects[1].handOut()
}

// handOut returns a predefined type's handle, and for any other that of a new duplicate.
func (t *typeObject) handOut() handle {
	if t.Predefined() {
		return t.handle
	}
	return newTypeObject(datatype.Dup(t.Type)).share()
}

func fileByteOffset(f *openFile, offset int64) (int64, error) { return f.ByteOffset(offset) }

func fileTypeExtent(f *openFile, t *typeObject) (int64, error) { return f.Extent(t.Type) }

func fileSeek(f *openFile, offset int64, whence int) error {
	return f.SeekIndividual(offset, file.Whence(whence))
}

func fileSeekShared(f *openFile, offset int64, whence int) error {
	return f.SeekShared(offset, file.Whence(whence))
}

func filePosition(f *openFile) (int64, error) { return f.Position() }

func fileSharedPosition(f *openFile) (int64, error) { return f.SharedPosition() }

// accessForm is a file.Kind that the table can write as a constant.
type accessForm uint8

const (
	atOffset        = accessForm(file.Explicit)
	atOwnPointer    = accessForm(file.Individual)
	atSharedPointer = accessForm(file.Shared)

	reading      accessForm = 0
	writing      accessForm = 1 << 4
	collectively accessForm = 1 << 5
)

func (a accessForm) kind() file.Kind {
	return file.Kind{Write: a&writing != 0, Collective: a&collectively != 0, Place: file.Place(a % writing)}
}

func (a accessForm) of(offset int64, buf uintptr, count int64, t *typeObject) *file.Access {
	return &file.Access{Kind: a.kind(), Offset: offset, Buffer: t.buffer(buf, count)}
}

func fileAccessAt(c *call, a accessForm, f *openFile, offset int64, buf uintptr, count int64, t *typeObject, s *status) error {
	switch {
	case c.token <= declined:
		return s.report(f.Do(a.of(offset, buf, count, t)))
	case a&collectively != 0:
		return s.report(f.ResumePooled(c.token))
	}
	return s.report(f.Failure(a.kind(), syscall.Errno(c.token-declined))) // see tryShared
}

func fileAccess(c *call, a accessForm, f *openFile, buf uintptr, count int64, t *typeObject, s *status) error {
	return fileAccessAt(c, a, f, 0, buf, count, t, s)
}

func fileStartAt(c *call, a accessForm, f *openFile, offset int64, buf uintptr, count int64, t *typeObject) (handle, error) {
	if c.token == comm.Unfinished {
		return requestHandle(f.Completed(count * t.Size()))
	}
	return requestHandle(f.Start(a.of(offset, buf, count, t)))
}

func fileStart(c *call, a accessForm, f *openFile, buf uintptr, count int64, t *typeObject) (handle, error) {
	return fileStartAt(c, a, f, 0, buf, count, t)
}

func fileBeginAt(a accessForm, f *openFile, offset int64, buf uintptr, count int64, t *typeObject) error {
	return f.Begin(a.of(offset, buf, count, t))
}

func fileBegin(a accessForm, f *openFile, buf uintptr, count int64, t *typeObject) error {
	return fileBeginAt(a, f, 0, buf, count, t)
}

func fileEnd(a accessForm, f *openFile, _ uintptr, s *status) error { return s.report(f.End(a.kind())) }
