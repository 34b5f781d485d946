package face

import (
	"sync"
	"unsafe"

	"github.com/weft/weft/internal/msg/attr"
	"github.com/weft/weft/internal/msg/comm"
	"github.com/weft/weft/internal/msg/errs"
	"github.com/weft/weft/internal/msg/group"
	"github.com/weft/weft/internal/msg/info"
	"github.com/weft/weft/internal/msg/rma"
	"github.com/weft/weft/internal/sys"
)

// window is a window as C knows it.
type window struct {
	*rma.Window
	handled
	label       label
	memoryKinds string
	// The values of the predefined attributes, which C reads in place.
	size                int64
	unit, flavor, model int32
}

var windows table[window]

// exposing has the windows that may have memory of the program's, as its keys.
var exposing sync.Map

func init() {
	whenLinked = append(whenLinked, func() { windows.handleKind = handleKind{"window", MPI_WIN_NULL, errs.Win} }, measureScalars)
}

func (w *window) attributes() *attr.Set { return w.Attrs() }

func newWindow(m *communicator, s rma.Spec) (*window, error) {
	core, err := rma.New(m.Comm, s)
	if err != nil {
		return nil, err
	}
	w := &window{Window: core, memoryKinds: m.memoryKinds(), size: s.Size, unit: narrow(s.Unit), flavor: int32(s.Flavor), model: MPI_WIN_UNIFIED}
	core.Attrs().Owner = w
	windows.share(w, &w.handle)
	if w.list(); s.Flavor == rma.Created || s.Flavor == rma.Dynamic {
		exposing.Store(w, nil)
	}
	return w, nil
}

func winCreate(base uintptr, size, unit int64, hints *info.Info, m *communicator) (handle, error) {
	w, err := newWindow(m, rma.Spec{Flavor: rma.Created, Part: rma.Part{Base: base, Size: size, Unit: unit}, Hints: hints})
	if err != nil {
		return MPI_WIN_NULL, err
	}
	return w.handle, nil
}

func winAllocate(flavor rma.Flavor, size, unit int64, hints *info.Info, m *communicator) (uintptr, handle, error) {
	w, err := newWindow(m, rma.Spec{Flavor: flavor, Part: rma.Part{Size: size, Unit: unit}, Hints: hints})
	if err != nil {
		return 0, MPI_WIN_NULL, err
	}
	return w.Own().Base, w.handle, nil
}

func winCreateDynamic(hints *info.Info, m *communicator) (handle, error) {
	_, h, err := winAllocate(rma.Dynamic, 0, 1, hints, m)
	return h, err
}

func winQuery(w *window, rank int) (size, unit int64, base uintptr, err error) {
	part, err := w.Query(rank)
	return part.Size, part.Unit, part.Base, err
}

func winAttach(w *window, base uintptr, size int64) error {
	return w.Attach(comm.Buffer{Addr: base, Count: size})
}

func winDetach(w *window, base uintptr) error {
	defer releaseLingering()
	return w.Detach(base)
}

func winFree(v variable[window]) error {
	w := v.object
	if err := runSteps([]func() error{w.CheckFree, w.Attrs().Clear}); err != nil {
		return err
	}
	freed, err := w.Free()
	if freed {
		w.unlist()
		exposing.Delete(w)
		releaseLingering()
		v.free()
	}
	return err
}

func winGroup(w *window) handle { return addGroup(w.Group()) }

func winInfo(w *window) handle {
	return infos.add(setFacts(w.Hints(), memoryKindsKey, w.memoryKinds))
}

func setWinInfo(w *window, hints *info.Info) { w.SetHints(hints) }

func winName(w *window, space textSpace) int {
	if w == nil {
		return new(label).write(space, MPI_WIN_NULL)
	}
	return w.label.write(space, w.handle)
}

func setWinName(w *window, name string) { w.label.set(name) }

func winAttr(c *call, w *window, number int, result *pointerCell) bool {
	switch number {
	case MPI_WIN_BASE:
		result.set(w.Own().Base)
	case MPI_WIN_SIZE:
		result.set(sys.HeapAddress(unsafe.Pointer(&w.size)))
	case MPI_WIN_DISP_UNIT:
		result.set(sys.HeapAddress(unsafe.Pointer(&w.unit)))
	case MPI_WIN_CREATE_FLAVOR:
		result.set(sys.HeapAddress(unsafe.Pointer(&w.flavor)))
	case MPI_WIN_MODEL:
		result.set(sys.HeapAddress(unsafe.Pointer(&w.model)))
	default:
		return getAttr(c, onWindows, w, number, result)
	}
	return true
}

func winFence(c *call, assert int, w *window) error {
	if c.token == comm.Unfinished {
		return w.ResumeFence()
	}
	return w.Fence(rma.Assert(assert))
}

func winPost(g *group.Group, assert int, w *window) error { return w.Post(g, rma.Assert(assert)) }

func winStart(g *group.Group, assert int, w *window) error { return w.Start(g, rma.Assert(assert)) }

func winComplete(w *window) error { return w.Complete() }

func winWait(w *window) error { return w.Wait() }

func winTest(w *window) (bool, error) { return w.Test() }

func winLock(kind, rank, assert int, w *window) error {
	return w.Lock(rma.LockType(kind), rank, rma.Assert(assert))
}

func winUnlock(c *call, rank int, w *window) error {
	if c.token == comm.Unfinished {
		return w.ResumeUnlock(rank)
	}
	return w.Unlock(rank)
}

func winLockAll(c *call, assert int, w *window) error {
	if c.token == comm.Unfinished {
		return w.ResumeLockAll()
	}
	return w.LockAll(rma.Assert(assert))
}

func winUnlockAll(w *window) error { return w.UnlockAll() }

func winFlush(rank int, w *window) error { return w.Flush(rank, rma.AtTarget) }

func winFlushLocal(rank int, w *window) error { return w.Flush(rank, rma.AtOrigin) }

func winFlushAll(w *window) error { return w.FlushAll(rma.AtTarget) }

func winFlushLocalAll(w *window) error { return w.FlushAll(rma.AtOrigin) }

func winSync(w *window) error { return w.Sync() }
