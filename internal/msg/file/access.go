package file

import (
	"cmp"
	"runtime"

	"github.com/weft/weft/internal/msg/comm"
	"github.com/weft/weft/internal/msg/datatype"
	"github.com/weft/weft/internal/msg/engine"
	"github.com/weft/weft/internal/msg/errs"
)

// Place says where an access starts.
type Place uint8

// The places.
const (
	Explicit   Place = iota // at Offset etypes
	Individual              // at this rank's pointer
	Shared                  // at the shared pointer; collectively, in the order of ranks
	// Raw is at Offset bytes of the view, whatever its etype and representation.
	Raw
)

// Kind is what tells the standard's many calls for reading and writing apart.
type Kind struct {
	Write, Collective bool
	Place             Place
}

// Access is a read or a write.
type Access struct {
	Kind
	Offset int64
	Buffer comm.Buffer
}

// transfer is an access under way.
type transfer struct {
	Access
	file   *File
	view   *view
	tuning *tuning
	atomic bool

	memory  datatype.View // the bytes as the file holds them
	staging *staging

	start, size int64 // the stretch of the view's stream
	low, high   int64 // the range of the file that it lies in
	ascends     bool
	moved       int64
	lengthened  bool
	// refusal is what was wrong with this rank's arguments. In a collective access
	// the rank still takes part, with no data.
	refusal error
}

// Do makes an access, and returns the bytes of memory that it moved. A read moves
// fewer than asked at the end of the file.
func (f *File) Do(a *Access) (comm.Status, error) {
	f.use.RLock()
	defer f.use.RUnlock()
	if moved := f.doPlain(a); moved > 0 {
		return statusOf(moved), nil
	}
	if moved, ok, err := f.doShared(a); ok {
		return statusOf(moved), err
	}
	t := transfer{Access: *a}
	if err := f.prepare(&t, true); err != nil {
		return statusOf(0), err
	}
	err := t.run(direct{f})
	if short := (t.size - t.moved) / t.view.unit * t.view.unit; short > 0 && t.Place == Individual {
		f.position.CompareAndSwap(t.start+t.size, t.start+t.size-short)
	}
	status, err := t.finish(err)
	f.engine.Lock()
	t.note()
	f.engine.Unlock()
	return status, err
}

// prepare checks an access and moves its pointer. After an error there is nothing to run.
func (f *File) prepare(t *transfer, blocking bool) error {
	if f.closed.Load() {
		return errClosed
	}
	t.file, t.view, t.tuning = f, f.view.Load(), f.tuning.Load()
	t.atomic = f.atomic.Load() && !f.mode.has(ReadOnly)
	ordered := t.Collective && t.Place == Shared
	if t.Collective && (blocking || ordered) {
		if err := f.drain(collective); err != nil {
			return err
		}
	}
	if t.refusal = t.measure(); t.refusal != nil {
		t.size = 0
	}
	var err error
	switch {
	case ordered:
		t.start, err = f.inRankOrder(t.size)
	case t.size == 0:
	case t.Place == Shared:
		t.start, err = f.shared.add(f, t.size)
	case t.Place == Individual:
		t.start = f.position.Add(t.size) - t.size
	}
	if t.size > 0 && err == nil {
		if t.low, t.high, t.ascends, t.refusal = t.view.bounds(t.start, t.size); t.refusal != nil {
			if t.Place == Individual {
				f.position.Add(-t.size)
			}
			t.size = 0
		}
	}
	if !t.Collective {
		err = cmp.Or(err, t.refusal)
	}
	if err != nil && t.staging != nil {
		t.staging.release()
	}
	return err
}

// measure checks what it can before a pointer moves, and finds the access's size.
func (t *transfer) measure() (err error) {
	b, v := &t.Buffer, t.view
	if err := cmp.Or(b.Check(), t.file.mayAccess(t.Write)); err != nil {
		return err
	}
	if t.Place != Shared {
		if err := t.file.maySeek(); err != nil {
			return err
		}
	}
	t.memory, t.size = b.Type.View(b.Addr, b.Count), b.Count*b.Type.Size()
	switch t.Place {
	case Raw:
		if t.start = t.Offset; t.start < 0 {
			return errs.New(errs.Arg, "the offset %d is negative", t.Offset)
		}
		return nil
	case Explicit:
		if t.start, err = v.bytes(t.Offset); err != nil {
			return err
		}
	}
	if v.Representation.Size != nil && t.size > 0 {
		if err := t.stage(); err != nil {
			return err
		}
	}
	if v.unit > 1 && t.size%v.unit != 0 {
		return errs.New(errs.Type, "%d bytes of %v are not whole etypes of the view, which have %d", t.size, b.Type, v.unit)
	}
	return nil
}

// run moves the data. It uses the engine only through the courier.
func (t *transfer) run(post courier) error {
	if t.Collective && t.file.comm.Size() > 1 {
		return t.together(post)
	}
	return t.alone()
}

// finish ends a transfer that has run. It may call the program's conversion functions.
func (t *transfer) finish(err error) (comm.Status, error) {
	n := t.moved
	if t.staging != nil {
		var failure error
		n, failure = t.unstage()
		err = cmp.Or(err, failure)
	}
	runtime.KeepAlive(t)
	return statusOf(n), cmp.Or(t.refusal, err)
}

// note tells tools of the transfer. It needs the lock.
func (t *transfer) note() {
	what := engine.FileRead
	if t.Write {
		what = engine.FileWrote
	}
	t.file.engine.Note(what, -1, nil, t.moved)
}

func statusOf(bytes int64) comm.Status {
	return comm.Status{Source: comm.AnySource, Tag: comm.AnyTag, Bytes: bytes}
}

// split is a collective access between its begin and its end.
type split struct {
	kind    Kind
	request comm.Request
}

// Begin starts a split collective access.
func (f *File) Begin(a *Access) error {
	if f.split.Load() != nil {
		return errs.New(errs.IO, "a split collective access has begun on the file and not ended")
	}
	request, err := f.Start(a)
	if err == nil {
		f.split.Store(&split{a.Kind, request})
	}
	return err
}

// End completes the access that Begin started.
func (f *File) End(kind Kind) (comm.Status, error) {
	if s := f.split.Load(); s == nil || s.kind != kind {
		return statusOf(0), errs.New(errs.IO, "no split collective access of this kind has begun on the file")
	}
	return f.endSplit()
}

func (f *File) endSplit() (comm.Status, error) {
	if s := f.split.Swap(nil); s != nil {
		return f.comm.Process().Wait(&s.request)
	}
	return statusOf(0), nil
}
