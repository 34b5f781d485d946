package face

import (
	"github.com/weft/weft/internal/msg/comm"
	"github.com/weft/weft/internal/msg/file"
)

// Everything in this file is hot.

func tryOnFile(how accessForm, fh handle, offset int64, buf uintptr, count int64, datatype handle, s *status) token {
	f := files.get(fh)
	if f == nil {
		return declined
	}
	a := file.Access{Kind: how.kind(), Offset: offset, Buffer: types.get(datatype).buffer(buf, count)}
	result := comm.Status{Source: MPI_ANY_SOURCE, Tag: MPI_ANY_TAG, Bytes: f.TryDo(&a)}
	if result.Bytes == 0 {
		return declined
	}
	s.fill(&result)
	return finished
}

func tryFileRead(w *wordsFileRead) token {
	return tryOnFile(reading|atOwnPointer, w.fh, 0, w.buf, w.count, w.datatype, w.status)
}

func tryFileReadAll(w *wordsFileReadAll) token {
	return tryOnFile(reading|atOwnPointer|collectively, w.fh, 0, w.buf, w.count, w.datatype, w.status)
}

func tryFileReadAt(w *wordsFileReadAt) token {
	return tryOnFile(reading|atOffset, w.fh, w.offset, w.buf, w.count, w.datatype, w.status)
}

func tryFileReadAtAll(w *wordsFileReadAtAll) token {
	return tryOnFile(reading|atOffset|collectively, w.fh, w.offset, w.buf, w.count, w.datatype, w.status)
}

func tryFileWrite(w *wordsFileWrite) token {
	return tryOnFile(writing|atOwnPointer, w.fh, 0, w.buf, w.count, w.datatype, w.status)
}

func tryFileWriteAt(w *wordsFileWriteAt) token {
	return tryOnFile(writing|atOffset, w.fh, w.offset, w.buf, w.count, w.datatype, w.status)
}

func tryPooled(how accessForm, fh handle, offset int64, buf uintptr, count int64, datatype handle, s *status) token {
	f := files.get(fh)
	if f == nil {
		return declined
	}
	moved, answer := f.TryPooled(&file.Access{Kind: how.kind(), Offset: offset, Buffer: types.get(datatype).buffer(buf, count)})
	if answer == finished {
		s.fill(&comm.Status{Source: MPI_ANY_SOURCE, Tag: MPI_ANY_TAG, Bytes: moved})
	}
	return answer
}

func tryFileWriteAll(w *wordsFileWriteAll) token {
	return tryPooled(writing|atOwnPointer, w.fh, 0, w.buf, w.count, w.datatype, w.status)
}

func tryFileWriteAtAll(w *wordsFileWriteAtAll) token {
	return tryPooled(writing|atOffset, w.fh, w.offset, w.buf, w.count, w.datatype, w.status)
}

// tryShared adds to declined the errno with which it has failed.
func tryShared(how accessForm, fh handle, buf uintptr, count int64, datatype handle, s *status) token {
	f := files.get(fh)
	if f == nil {
		return declined
	}
	moved, failure, ok := f.TryShared(&file.Access{Kind: how.kind(), Buffer: types.get(datatype).buffer(buf, count)})
	switch {
	case !ok:
		return declined
	case failure != 0:
		return declined + token(failure)
	}
	s.fill(&comm.Status{Source: MPI_ANY_SOURCE, Tag: MPI_ANY_TAG, Bytes: moved})
	return finished
}

func tryFileReadShared(w *wordsFileReadShared) token {
	return tryShared(reading|atSharedPointer, w.fh, w.buf, w.count, w.datatype, w.status)
}

func tryFileWriteShared(w *wordsFileWriteShared) token {
	return tryShared(writing|atSharedPointer, w.fh, w.buf, w.count, w.datatype, w.status)
}

func tryStartOnFile(how accessForm, fh handle, offset int64, buf uintptr, count int64, datatype handle, cell *handle) token {
	f := files.get(fh)
	if f == nil || cell == nil {
		return declined
	}
	request, answer := f.TryStart(&file.Access{Kind: how.kind(), Offset: offset, Buffer: types.get(datatype).buffer(buf, count)})
	if answer != finished {
		return answer
	}
	return started(request, cell)
}

func tryFileIread(w *wordsFileIread) token {
	return tryStartOnFile(reading|atOwnPointer, w.fh, 0, w.buf, w.count, w.datatype, w.request)
}

func tryFileIreadAll(w *wordsFileIreadAll) token {
	return tryStartOnFile(reading|atOwnPointer|collectively, w.fh, 0, w.buf, w.count, w.datatype, w.request)
}

func tryFileIreadAt(w *wordsFileIreadAt) token {
	return tryStartOnFile(reading|atOffset, w.fh, w.offset, w.buf, w.count, w.datatype, w.request)
}

func tryFileIreadAtAll(w *wordsFileIreadAtAll) token {
	return tryStartOnFile(reading|atOffset|collectively, w.fh, w.offset, w.buf, w.count, w.datatype, w.request)
}

func tryFileIwrite(w *wordsFileIwrite) token {
	return tryStartOnFile(writing|atOwnPointer, w.fh, 0, w.buf, w.count, w.datatype, w.request)
}

func tryFileIwriteAt(w *wordsFileIwriteAt) token {
	return tryStartOnFile(writing|atOffset, w.fh, w.offset, w.buf, w.count, w.datatype, w.request)
}
