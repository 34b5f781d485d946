package face

import (
	"fmt"

	"github.com/weft/weft/internal/msg/comm"
	"github.com/weft/weft/internal/msg/pgas"
	"github.com/weft/weft/internal/msg/rma/remote"
)

type transferWords struct {
	_ head
	target
	symmetric, local, count, width uintptr
}

// direct returns where the transfer's symmetric memory is mapped, or 0, and its size. Hot.
func (w *transferWords) direct() (at, size uintptr) {
	if size = pgas.Bytes(w.count, w.width); w.local == 0 {
		return 0, 0
	}
	return pe.Direct(w.symmetric, size, w.inWorld()), size
}

func tryPut(w *transferWords) comm.Token {
	at, size := w.direct()
	if at == 0 {
		return comm.Declined
	}
	pgas.Copy(at, w.local, size)
	return comm.Done
}

func tryGet(w *transferWords) comm.Token {
	at, size := w.direct()
	if at == 0 {
		return comm.Declined
	}
	pgas.Copy(w.local, at, size)
	return comm.Done
}

func (w *transferWords) decode(get, later bool) (t pgas.Transfer, err error) {
	t = pgas.Transfer{Get: get, Later: later, Symmetric: w.symmetric, Local: w.local, Count: w.count, Width: w.width}
	t.PE, err = w.resolve(w.symmetric)
	return t, err
}

func (w *transferWords) move(get, later bool) error {
	t, err := w.decode(get, later)
	if err != nil {
		return err
	}
	return pe.Move(&t)
}

func put(w *transferWords) error      { return w.move(false, false) }
func get(w *transferWords) error      { return w.move(true, false) }
func putLater(w *transferWords) error { return w.move(false, true) }
func getLater(w *transferWords) error { return w.move(true, true) }

type spacedWords struct {
	transferWords
	symmetricStride, localStride int
}

func (w *spacedWords) moveStrided(get bool) error {
	t, err := w.decode(get, false)
	if err != nil {
		return err
	}
	return pe.MoveStrided(&t, w.symmetricStride, w.localStride)
}

// finished is a twin's answer. Hot.
func finished(done bool) comm.Token {
	if done {
		return comm.Done
	}
	return comm.Declined
}

func (w *spacedWords) tryMove(get bool) comm.Token {
	t := pgas.Transfer{Get: get, PE: w.inWorld(), Symmetric: w.symmetric, Local: w.local, Count: w.count, Width: w.width}
	return finished(pe.TryMoveStrided(&t, w.symmetricStride, w.localStride))
}

func tryPutStrided(w *spacedWords) comm.Token { return w.tryMove(false) }
func tryGetStrided(w *spacedWords) comm.Token { return w.tryMove(true) }

func putStrided(w *spacedWords) error { return w.moveStrided(false) }
func getStrided(w *spacedWords) error { return w.moveStrided(true) }

type signalWords struct {
	transferWords
	addr  uintptr
	value uint64
	verb  pgas.Verb
}

// signal is the update that follows the data. Hot.
func (w *signalWords) signal() (a pgas.Atomic, valid bool) {
	return pgas.Atomic{Verb: w.verb, Addr: w.addr, Width: 8, PE: w.inWorld(), Value: w.value}, w.verb == pgas.Store || w.verb == pgas.Add
}

func tryPutSignal(w *signalWords) comm.Token {
	a, valid := w.signal()
	at := pe.DirectWord(&a)
	if !valid || at == 0 || tryPut(&w.transferWords) != comm.Done {
		return comm.Declined
	}
	a.Apply(at)
	return comm.Done
}

func putSignal(w *signalWords) error {
	t, err := w.decode(false, false)
	if err != nil {
		return err
	}
	a, valid := w.signal()
	if !valid {
		return fmt.Errorf("%d is neither SHMEM_SIGNAL_SET nor SHMEM_SIGNAL_ADD", int(w.verb))
	}
	return pe.PutSignal(&t, &a)
}

type atomicWords struct {
	head
	context handle
	pgas.Atomic
}

func tryAtomic(w *atomicWords) comm.Token {
	to := target{w.context, w.PE}
	at := pe.Direct(w.Addr, w.Width, to.inWorld())
	if at == 0 || at&(w.Width-1) != 0 {
		return comm.Declined
	}
	w.word = uintptr(w.Apply(at))
	return comm.Done
}

// toWorld renumbers the operation's PE.
func (w *atomicWords) toWorld() (err error) {
	w.PE, err = (&target{w.context, w.PE}).resolve(w.Addr)
	return err
}

func fetch(w *atomicWords) error {
	if err := w.toWorld(); err != nil {
		return err
	}
	old, err := pe.Fetch(&w.Atomic)
	w.word = uintptr(old)
	return err
}

func update(w *atomicWords) error {
	if err := w.toWorld(); err != nil {
		return err
	}
	return pe.Update(&w.Atomic)
}

type laterWords struct {
	atomicWords
	result uintptr
}

func tryFetchLater(w *laterWords) comm.Token {
	if w.result == 0 || tryAtomic(&w.atomicWords) != comm.Done {
		return comm.Declined
	}
	remote.StoreWord(w.result, int64(w.Width), uint64(w.word))
	return comm.Done
}

func fetchLater(w *laterWords) error {
	if err := w.toWorld(); err != nil {
		return err
	}
	return pe.FetchLater(&w.Atomic, w.result)
}

type orderWords struct {
	_       head
	context handle
}

// usable is true for SHMEM_CTX_INVALID too, on which there is nothing to complete. Hot.
func (w *orderWords) usable() bool { return w.context <= defaultContext || w.context.find(true) != nil }

func tryQuiet(w *orderWords) comm.Token { return finished(w.usable() && pe.TryQuiet()) }
func tryFence(w *orderWords) comm.Token { return finished(w.usable() && pe.TryFence()) }

func (w *orderWords) order(how func() error) error {
	if !w.usable() {
		_, err := w.context.asContext()
		return err
	}
	return how()
}

func quiet(w *orderWords) error { return w.order(pe.Quiet) }
func fence(w *orderWords) error { return w.order(pe.Fence) }

type watchWords struct {
	head
	pgas.Watch
}

// answer leaves the routine's name for the full path, unless the twin is done. Hot.
func (h *head) answer(result uint64, done bool) comm.Token {
	if done {
		h.word = uintptr(result)
	}
	return finished(done)
}

func tryWait(w *watchWords) comm.Token { return w.answer(pe.TryWait(&w.Watch)) }
func tryTest(w *watchWords) comm.Token { return w.answer(pe.TryTest(&w.Watch)) }

func wait(w *watchWords) error {
	result, err := pe.Wait(&w.Watch)
	w.word = uintptr(result)
	return err
}

func test(w *watchWords) error {
	result, err := pe.Test(&w.Watch)
	w.word = uintptr(result)
	return err
}
