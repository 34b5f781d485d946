package mpi

import (
	"math"
	"math/bits"
	"runtime"
	"unsafe"

	"github.com/weft/weft/internal/msg/comm"
	"github.com/weft/weft/internal/msg/datatype"
	"github.com/weft/weft/internal/msg/errs"
	"github.com/weft/weft/internal/msg/rma"
	"github.com/weft/weft/internal/sys"
)

// The error classes of windows, for errors.Is.
var (
	ErrWindow error = errs.Win       // the window is nil or freed
	ErrRange  error = errs.RMARange  // the access is outside the target's memory
	ErrSync   error = errs.RMASync   // the call does not fit the epochs that are open
	ErrFlavor error = errs.RMAFlavor // the call is for another kind of window
	ErrAttach error = errs.RMAAttach // the memory is attached already
	ErrShared error = errs.RMAShared // the ranks share no memory
)

// A Window is a slice at each rank of a communicator, which the others read and
// write without that rank's taking part. A position in it is a rank and an index.
//
// An access needs an open epoch: see [Window.Fence], [Window.Lock] and [Window.Start].
// It may still be under way when its call returns, and until the end of the epoch or a
// flush completes it, its slices are the window's. They are kept alive.
//
// A window's errors go to the handler of the communicator that it was made from.
type Window[T any] struct {
	window
	local []T
}

// window is the part of a Window that need not be generic.
type window struct {
	core *rma.Window
	comm *Comm
	*element
	dynamic bool
	quick   bool // it is made, and no profile needs to see each access
	addend  bool // it is quick, and processors add the elements atomically
	perWord int  // if it is quick, how many elements make eight bytes
}

// AllocateWindow returns a window with n zero elements at this rank. Ranks of one host
// reach each other's with plain loads and stores, so this is the fastest kind. It is
// collective, like the other calls that make windows, and n may differ between ranks.
func AllocateWindow[T any](c *Comm, n int, hints ...Info) (*Window[T], error) {
	defer c.trail().Enter().Leave()
	return newWindow[T](c, "AllocateWindow", rma.Spec{Flavor: rma.Allocated, Zero: true}, n, hints)
}

// AllocateSharedWindow is [AllocateWindow] for ranks that share memory (see
// [Comm.SplitShared]), and so can all use [Window.Shared]. Each rank's elements follow
// those of the rank before, unless all give the hint "alloc_shared_noncontig": "true".
func AllocateSharedWindow[T any](c *Comm, n int, hints ...Info) (*Window[T], error) {
	defer c.trail().Enter().Leave()
	return newWindow[T](c, "AllocateSharedWindow", rma.Spec{Flavor: rma.Shared, Zero: true}, n, hints)
}

// NewWindow returns a window of the caller's own slice, which stays alive and in place
// until the window is freed.
func NewWindow[T any](c *Comm, memory []T, hints ...Info) (*Window[T], error) {
	defer c.trail().Enter().Leave()
	b := memoryOf(memory).buffer()
	return newWindow[T](c, "NewWindow", rma.Spec{Flavor: rma.Created, Part: rma.Part{Base: b.Addr}, Keep: b.Keep}, len(memory), hints)
}

// NewDynamicWindow returns a window that has no elements but those of [Window.Attach].
func NewDynamicWindow[T any](c *Comm, hints ...Info) (*Window[T], error) {
	defer c.trail().Enter().Leave()
	return newWindow[T](c, "NewDynamicWindow", rma.Spec{Flavor: rma.Dynamic}, 0, hints)
}

func newWindow[T any](c *Comm, call string, s rma.Spec, n int, hints []Info) (*Window[T], error) {
	w := &Window[T]{window: window{comm: c, element: elementOf[T](), dynamic: s.Flavor == rma.Dynamic}}
	if err := w.open(s, n, hints); err != nil {
		return nil, c.fail(call, err)
	}
	w.local = sys.Slice[T](w.core.Own().Base, n)
	return w, nil
}

func (w *window) open(s rma.Spec, n int, hints []Info) (err error) {
	if err = w.comm.admit(w.element); err != nil {
		return err
	}
	if w.size == 0 {
		return errs.New(errs.Type, "type %v has no bytes to put in a window", w.goType)
	}
	if s.Hints, err = hintsOf(hints...); err != nil {
		return err
	}
	if s.Size, s.Unit = int64(n), int64(w.size); n > 0 {
		s.Size = min(s.Size, math.MaxInt64/s.Unit) * s.Unit
	}
	if w.dynamic {
		s.Unit = 1
	}
	if w.core, err = rma.New(w.comm.core, s); err == nil && w.comm.calls.Meter() == nil {
		w.quick, w.addend, w.perWord = true, rma.Addend(w.datatype), -1
		if 8%w.size == 0 {
			w.perWord = int(8 / w.size)
		}
	}
	return err
}

var errNilWindow = errs.New(errs.Win, "the window is nil, or was never made")

// plain is &w.window, which is nil if w is.
func (w *Window[T]) plain() *window { return (*window)(unsafe.Pointer(w)) }

func (w *Window[T]) made() bool { return w.plain().made() }

func (w *Window[T]) untimed() bool { return w.plain().untimed() }

func (w *Window[T]) call(name string, do func(*rma.Window) error) error {
	return w.plain().call(name, do)
}

func (w *window) made() bool { return w != nil && w.core != nil }

func (w *window) untimed() bool { return w != nil && w.quick }

// call calls the core, and gives its error a context.
func (w *window) call(name string, do func(*rma.Window) error) error {
	if !w.made() {
		return (*Comm)(nil).fail(name, errNilWindow)
	}
	return w.comm.report(name, do(w.core))
}

// Local returns this rank's elements. If the window allocated them, they are not Go
// memory: neither the slice nor a pointer into it may be used after [Window.Free] or
// the end of the job.
func (w *Window[T]) Local() []T { return w.local }

// Shared returns a rank's elements, on the terms of [Window.Local], or nil if this rank
// cannot map them. That is never so in a window from [AllocateSharedWindow].
func (w *Window[T]) Shared(rank int) (elements []T, err error) {
	err = w.call("Window.Shared", func(core *rma.Window) error {
		part, err := core.Query(rank)
		if part.Size > 0 {
			elements = sys.Slice[T](part.Base, int(part.Size)/int(w.size))
		}
		return err
	})
	return elements, err
}

// Attach adds a slice to this rank's part of a dynamic window, and keeps it alive until
// [Window.Detach]. It returns the index by which other ranks reach the first element;
// the rest follow it.
func (w *Window[T]) Attach(memory []T) (index int, err error) {
	defer w.trail().Enter().Leave()
	err = w.call("Window.Attach", func(core *rma.Window) error {
		b := w.bytes(memoryOf(memory))
		index = int(b.Addr/w.size | b.Addr%w.size<<w.indexBits())
		return core.Attach(b)
	})
	return index, err
}

// indexBits is how many bits an address takes when counted in elements. An index of a
// dynamic window holds that count, and above it the bytes that are left over.
func (w *window) indexBits() int {
	const addressBits = 57
	return addressBits + 1 - bits.Len(uint(w.size))
}

// displacement is what the core calls an index.
func (w *window) displacement(index int) int64 {
	if !w.dynamic {
		return int64(index)
	}
	rest := index >> w.indexBits()
	if uint(rest) >= uint(w.size) {
		return math.MaxInt64 // no address
	}
	return int64(index&(1<<w.indexBits()-1)*int(w.size) + rest)
}

// bytes describes elements as plain bytes. Both sides lay them out alike, and that is
// faster than stepping round padding.
func (w *window) bytes(m memory) comm.Buffer {
	return comm.GoBuffer(m.first, int64(m.count)*int64(w.size), datatype.Byte)
}

// Detach undoes the [Window.Attach] of a slice with the same start.
func (w *Window[T]) Detach(memory []T) error {
	defer w.trail().Enter().Leave()
	return w.call("Window.Detach", func(core *rma.Window) error {
		defer runtime.KeepAlive(memory)
		return core.Detach(sys.HeapAddress(unsafe.Pointer(unsafe.SliceData(memory))))
	})
}

// Group returns the window's ranks.
func (w *Window[T]) Group() Group { return Group{w.core.Group()} }

// Info returns the hints that the window uses, with their defaults.
func (w *Window[T]) Info() Info { return infoOf(w.core.Hints()) }

// SetInfo gives the window hints. Those that it does not know are ignored.
func (w *Window[T]) SetInfo(hints Info) error {
	defer w.trail().Enter().Leave()
	return w.call("Window.SetInfo", func(core *rma.Window) error {
		converted, err := hintsOf(hints)
		core.SetHints(converted)
		return err
	})
}

// Free releases the window, once every rank has called it. No lock or epoch of
// [Window.Start] or [Window.Post] may be open, and no other call under way.
func (w *Window[T]) Free() error {
	defer w.trail().Enter().Leave()
	return w.call("Window.Free", func(core *rma.Window) error {
		freed, err := core.Free()
		if freed {
			w.local = nil
		}
		return err
	})
}
