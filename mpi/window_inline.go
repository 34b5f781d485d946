package mpi

import (
	"unsafe"

	"github.com/weft/weft/internal/msg/rma"
)

// On mapped memory, putting a word and flushing take less time than a call, so they are
// inlined into the program. The compiler's budget for that counts a call of a parameter as
// cheap, and still inlines what is passed. Hence the functions that end in With.
// A report names the outermost inlined function, so it still says Window.Put.

// putting is the arguments of a Put.
type putting struct {
	first              unsafe.Pointer
	count, rank, index int
}

func putWith(put func(*window, putting) error, w *window, p putting) error { return put(w, p) }

func putAny(w *window, p putting) error { return eitherWith(isWord, putWord, (*window).put, w, p) }

func eitherWith(suits func(*window, putting) bool, quick func(*window, putting), full func(*window, putting) error, w *window, p putting) error {
	if suits(w, p) {
		quick(w, p)
		return nil
	}
	return full(w, p)
}

func isWord(w *window, p putting) bool {
	return w.untimed() && p.count == w.perWord && w.core.HasWord(p.rank, p.index)
}

func putWord(w *window, p putting) { w.core.PutWord(*(*uint64)(p.first), p.rank, p.index) }

func flushWith(quick func(*window, int) bool, full func(*window, int, rma.Stage) error, w *window, rank int, stage rma.Stage) error {
	if quick(w, rank) {
		return nil
	}
	return full(w, rank, stage)
}

func isFlushed(w *window, rank int) bool { return w.made() && w.core.Flushed(rank) }
