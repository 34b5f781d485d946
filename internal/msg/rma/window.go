// Package rma is one-sided communication: windows, their epochs, and the checks that
// the standard requires. Package remote moves the data.
//
// A rank's part of a window is direct for the ranks that can map it. They use loads,
// stores and atomic instructions, and are done at once. All others go through a
// remote.Port, whose calls the target's engine serves.
//
// Every call is safe from any thread. One whose name starts with Try is a hot twin,
// which finishes or does nothing, and leaves every error to the full path.
package rma

import (
	"github.com/weft/weft/internal/msg/attr"
	"github.com/weft/weft/internal/msg/checker"
	"github.com/weft/weft/internal/msg/comm"
	"github.com/weft/weft/internal/msg/engine"
	"github.com/weft/weft/internal/msg/errs"
	"github.com/weft/weft/internal/msg/group"
	"github.com/weft/weft/internal/msg/info"
	"github.com/weft/weft/internal/msg/rma/remote"
	"github.com/weft/weft/internal/sys"
)

// Flavor is how a window got its memory, numbered as in the standard ABI.
type Flavor int32

// The flavors.
const (
	Created Flavor = 311 + iota
	Allocated
	Dynamic
	Shared
)

// Window is this rank's view of a window.
type Window struct {
	targets      []target
	size         uint32 // how many targets there are; 0 once the window is freed
	fenced       uint32 // a fence has opened an epoch on every rank
	quick        uint32 // size if every part is direct for every rank, and otherwise 0
	near         uint32 // 1 if every rank has mapped all controls, and all parts that any has
	ticks        uint32 // see tick
	tickSize     uint32
	pulse        sys.Ptr[uint32] // see remote.Port.Introduce
	updates      sys.Ptr[uint32] // how updates are kept atomic, one of the regimes
	engine       *engine.Engine
	port         *remote.Port
	comm         *comm.Comm // a duplicate of the window's own
	flavor       Flavor
	registration engine.Registration
	intrinsic    bool      // updates of 8-byte elements use the devices' atomics
	mapped       []int     // the ranks whose parts are direct
	owned        []uintptr // blocks of the shared heap

	// The engine's lock guards the rest.
	passive          uint32   // locks that are held or asked for, or allRanks; hot code reads it without
	access, exposure partners // of Start, and of Post
	completions      uint32   // what the control's count must reach for Wait
	fences           uint32   // how many have handed calls over
	starting         bool     // a Start waits for posts
	proxies          []proxy
	hints            info.Info
	alignment        int64

	checks *comm.Checks           // nil unless the tunable check is on
	flying map[int][]*checker.Use // by target
}

// target is what this rank knows of one rank's part.
type target struct {
	base     uintptr // here if the part is direct, and otherwise in its owner's process
	size     int64
	unit     int64
	epoch    uint32
	open     uint32 // it is direct, and in an epoch
	words    uint32 // while it is open, capacity, and otherwise 0
	capacity uint32 // at how many displacements eight bytes fit; 0 under checks, which must see each access
	direct   bool
	control  sys.Ptr[control] // 0 if it is not mapped here
	posts    uint32           // how many of its posts Start has used
	fences   uint32           // that it is known to have caught up with
}

var errFreed = errs.New(errs.Win, "the window has been freed")

// has reports whether a rank has a part. Hot.
func (w *Window) has(rank int) bool { return uint(rank) < uint(sys.LoadAcquire(&w.size)) }

// at returns a rank's part, or nil. Hot.
func (w *Window) at(rank int) *target {
	if !w.has(rank) {
		return nil
	}
	return sys.Index(w.targets, rank)
}

func (w *Window) own() *target { return sys.Index(w.targets, w.comm.Rank()) }

// errRank says why at returned nil.
func (w *Window) errRank(rank int) error {
	if w.freed() {
		return errFreed
	}
	return errs.New(errs.Rank, "target %d is not a rank of the window, whose ranks are 0 to %d", rank, len(w.targets)-1)
}

func (w *Window) freed() bool { return sys.LoadAcquire(&w.size) == 0 }

// locked calls fn with the engine's lock, unless the window has been freed.
func (w *Window) locked(fn func() error) error {
	w.engine.Lock()
	defer w.engine.Unlock()
	if w.freed() {
		return errFreed
	}
	return fn()
}

// until makes progress until ready. It needs the lock.
func (w *Window) until(ready func() bool) error {
	waiter := engine.Waiter{Subject: w}
	for !ready() {
		if err := w.engine.Idle(&waiter); err != nil {
			return err
		}
	}
	return nil
}

// Attrs are the window's attributes. Their Owner is the face's object, whose handler
// also hears of the errors of requests. The face clears them before Free.
func (w *Window) Attrs() *attr.Set { return &w.comm.Attrs }

// Group returns the window's ranks.
func (w *Window) Group() *group.Group { return w.comm.Group() }

// Flavor says how the window got its memory.
func (w *Window) Flavor() Flavor { return w.flavor }

// Part is the memory that one rank has in a window.
type Part struct {
	Base       uintptr
	Size, Unit int64
}

// Own returns this rank's part.
func (w *Window) Own() Part {
	t := w.own()
	return Part{t.base, t.size, t.unit}
}

// Query returns a rank's part for loads and stores, with no address or size if it is
// not mapped here. For comm.ProcNull it is the first such part that is not empty.
func (w *Window) Query(rank int) (Part, error) {
	if rank == comm.ProcNull {
		rank = 0
		for i := range w.targets {
			if t := &w.targets[i]; t.direct && t.size > 0 {
				rank = i
				break
			}
		}
	}
	switch t := w.at(rank); {
	case t == nil:
		return Part{}, w.errRank(rank)
	case w.flavor == Dynamic:
		return Part{}, errs.New(errs.RMAFlavor, "the memory of a dynamic window cannot be shared")
	case !t.direct:
		return Part{Unit: t.unit}, nil
	default:
		return Part{t.base, t.size, t.unit}, nil
	}
}

// Attach adds memory to a dynamic window. Its Count is in bytes.
func (w *Window) Attach(memory comm.Buffer) error {
	return w.locked(func() error {
		if err := w.checkDynamic(); err != nil {
			return err
		}
		if err := checkMemory(memory.Addr, memory.Count); err != nil {
			return err
		}
		if !w.port.Exposed.Add(memory.Addr, memory.Count, memory.Keep) {
			return errs.New(errs.RMAAttach, "the %d bytes at %#x overlap memory that is attached already", memory.Count, memory.Addr)
		}
		return nil
	})
}

// Detach undoes Attach. Once it returns, no access touches the memory.
func (w *Window) Detach(base uintptr) error {
	return w.locked(func() error {
		if err := w.checkDynamic(); err != nil {
			return err
		}
		if !w.port.Exposed.Remove(base) {
			return errs.New(errs.Base, "no memory that starts at %#x is attached", base)
		}
		return w.port.Settle()
	})
}

func (w *Window) checkDynamic() error {
	if w.flavor != Dynamic {
		return errs.New(errs.RMAFlavor, "only a dynamic window can have memory attached")
	}
	return nil
}

// CheckFree reports why the window cannot be freed now.
func (w *Window) CheckFree() error { return w.locked(w.checkQuiet) }

// Free releases the window, once every rank has called it. It reports whether it did,
// which it may have done in spite of an error in an earlier operation.
func (w *Window) Free() (freed bool, err error) {
	if err := w.CheckFree(); err != nil {
		return false, err
	}
	refused := w.locked(func() error {
		w.land(everyRank)
		return w.port.FlushAll(remote.Complete)
	})
	if err := w.comm.Barrier(); err != nil {
		return false, err
	}
	w.release()
	return true, refused
}

// release gives back all that the window holds. No other rank may be using it.
func (w *Window) release() {
	w.engine.Lock()
	sys.StoreRelease(&w.size, 0)
	sys.StoreRelease(&w.quick, 0)
	sys.StoreRelease(&w.near, 0)
	for _, rank := range w.mapped {
		sys.StoreRelease(&w.targets[rank].words, 0)
	}
	if w.port != nil {
		w.port.Close()
	}
	w.engine.Unregister(w.registration)
	for _, block := range w.owned {
		w.engine.Deallocate(block)
	}
	w.owned = nil
	w.engine.Unlock()
	_ = w.comm.Free() // it is ours alone, and has no send buffer to drain
}
