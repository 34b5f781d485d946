package face

import (
	"errors"
	"fmt"
	"os"
	"sync"

	"github.com/weft/weft/internal/msg/comm"
	"github.com/weft/weft/internal/msg/pgas"
)

type allocateWords struct {
	head
	count, width, alignment, zeroed uintptr
}

var explainedNull sync.Once

// replyBlock turns a want of room into a null pointer, which PE 0 explains the first time.
func (h *head) replyBlock(addr uintptr, err error) error {
	if errors.Is(err, pgas.ErrNoRoom) {
		if pe.Me() == 0 {
			explainedNull.Do(func() { fmt.Fprintf(os.Stderr, "weft: %s returns a null pointer: %v\n", h.name(), err) })
		}
		err = nil
	}
	h.word = addr
	return err
}

func allocate(w *allocateWords) error {
	return w.replyBlock(pe.Allocate(pgas.Bytes(w.count, w.width), w.alignment, w.zeroed != 0))
}

type addressWords struct {
	head
	addr uintptr
	size uintptr // or a PE
}

func reallocate(w *addressWords) error { return w.replyBlock(pe.Reallocate(w.addr, w.size)) }

func free(w *addressWords) error { return pe.Free(w.addr) }

func tryPointer(w *addressWords) comm.Token {
	return w.answer(uint64(pe.Pointer(w.addr, int(w.size))), true)
}

func pointer(w *addressWords) error {
	tryPointer(w)
	return nil
}

func (h *head) replyTruth(truth bool) {
	if h.word = 0; truth {
		h.word = 1
	}
}

func accessible(w *addressWords) error {
	w.replyTruth(w.size < uintptr(pe.Count()) && pe.Readable(w.addr, 1))
	return nil
}

func tryLock(w *addressWords) comm.Token { return w.answer(0, pe.LockIfFree(w.addr)) }

func tryClearLock(w *addressWords) comm.Token { return finished(pe.UnlockIfUnwanted(w.addr)) }

func setLock(w *addressWords) error { return pe.Lock(w.addr) }

func clearLock(w *addressWords) error { return pe.Unlock(w.addr) }

func testLock(w *addressWords) error {
	taken, err := pe.TryLock(w.addr)
	w.replyTruth(!taken)
	return err
}
