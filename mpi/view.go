package mpi

import (
	"cmp"

	"github.com/weft/weft/internal/msg/comm"
	"github.com/weft/weft/internal/msg/datatype"
	"github.com/weft/weft/internal/msg/errs"
	"github.com/weft/weft/internal/msg/rma"
)

// A Layout picks some elements out of a slice, a window or a file, in an order. The
// zero Layout picks consecutive elements, as many as there are.
//
// Making one takes time, and using it does not, so keep it. If its arguments were
// wrong, the calls that use it say why, and so does [Layout.Err].
type Layout[T any] struct {
	datatype *datatype.Type
	count    int // elements that it picks
	reach    int // past the highest index of them
	err      error
}

func newLayout[T any](count, reach int, construct func(element *datatype.Type) (*datatype.Type, error)) Layout[T] {
	e := elementOf[T]()
	if e.err != nil {
		return Layout[T]{err: e.err}
	}
	t, err := construct(e.datatype)
	if err != nil {
		return Layout[T]{err: err}
	}
	if count == 0 {
		reach = 0
	}
	return Layout[T]{t.Commit(), count, reach, nil}
}

// Strided picks count blocks of length elements, which start stride elements apart.
// A column of a matrix is Strided(rows, 1, columns) of the slice from its top on.
func Strided[T any](count, length, stride int) Layout[T] {
	return newLayout[T](count*length, (count-1)*stride+length, func(element *datatype.Type) (*datatype.Type, error) {
		if count < 0 || length < 0 || stride < length {
			return nil, errs.New(errs.Arg, "Strided(%d, %d, %d): none can be negative, nor the stride less than the length", count, length, stride)
		}
		return datatype.Subarray([]int64{int64(max(count, 1)), int64(max(stride, 1))}, []int64{int64(count), int64(length)}, []int64{0, 0}, datatype.OrderC, element)
	})
}

// Subarray picks a box out of an array whose last index varies fastest. In each
// dimension the array has a size, and the box a start and a shape.
func Subarray[T any](sizes, shape, starts []int) Layout[T] {
	count, last := 1, 0
	for i := range min(len(sizes), len(shape), len(starts)) {
		count, last = count*shape[i], last*sizes[i]+starts[i]+shape[i]-1
	}
	return newLayout[T](count, last+1, func(element *datatype.Type) (*datatype.Type, error) {
		t, err := datatype.Subarray(sizes, shape, starts, datatype.OrderC, element)
		if err != nil {
			return nil, errs.New(errs.Arg, "Subarray(%v, %v, %v): %v", sizes, shape, starts, err)
		}
		return t, nil
	})
}

// Indexed picks the elements at some indexes. For a file they must ascend.
func Indexed[T any](indexes []int) Layout[T] {
	lowest, highest, runs, next := 0, 0, 0, -1
	for _, index := range indexes {
		lowest, highest, runs, next = min(lowest, index), max(highest, index), runs+differs(index, next), index+1
	}
	return newLayout[T](len(indexes), highest+1, func(element *datatype.Type) (t *datatype.Type, err error) {
		switch {
		case lowest < 0:
			return nil, errs.New(errs.Arg, "Indexed: index %d is negative", lowest)
		case runs > len(indexes)/3:
			t, err = datatype.IndexedBlock(1, indexes, element)
		default:
			lengths, starts := runsOf(indexes, runs)
			t, err = datatype.Indexed(lengths, starts, element)
		}
		if err != nil {
			return nil, err
		}
		return reaching(t, highest+1, element)
	})
}

// Blocks picks, for each i, lengths[i] elements from starts[i] on. For a file they must ascend.
func Blocks[T any](starts, lengths []int) Layout[T] {
	count, lowest, reach := 0, 0, 0
	for i, length := range lengths[:min(len(starts), len(lengths))] {
		if count, lowest = count+length, min(lowest, starts[i], length, starts[i]+length); length > 0 {
			reach = max(reach, starts[i]+length)
		}
	}
	return newLayout[T](count, reach, func(element *datatype.Type) (*datatype.Type, error) {
		if len(starts) != len(lengths) {
			return nil, errs.New(errs.Arg, "Blocks: there are %d starts for %d lengths", len(starts), len(lengths))
		} else if lowest < 0 {
			return nil, errs.New(errs.Arg, "Blocks: a start or a length is negative, or their sum overflows")
		}
		t, err := datatype.Indexed(lengths, starts, element)
		if err != nil {
			return nil, err
		}
		return reaching(t, reach, element)
	})
}

// reaching gives a type the bounds of an array of so many elements.
func reaching(t *datatype.Type, reach int, element *datatype.Type) (*datatype.Type, error) {
	if extent := int64(reach) * element.Extent(); t.LowerBound() != 0 || t.Extent() != extent {
		return datatype.Resized(t, 0, extent)
	}
	return t, nil
}

// runsOf describes indexes, of which none is negative, as so many runs of consecutive ones.
func runsOf(indexes []int, runs int) (lengths, starts []int) {
	both := make([]int, 2*runs)
	lengths, starts = both[:runs], both[runs:]
	run, next := -1, -1
	for i, index := range indexes {
		run, next = run+differs(index, next), index+1
		lengths[run], starts[run] = i+1, next // for now, both are ends
	}
	for ; run >= 0; run-- {
		if run > 0 {
			lengths[run] -= lengths[run-1]
		}
		starts[run] -= lengths[run]
	}
	return lengths, starts
}

// differs is 1 or 0, and compiles to no branch.
func differs(a, b int) int {
	if a != b {
		return 1
	}
	return 0
}

// Len is the number of elements that the layout picks.
func (l Layout[T]) Len() int { return l.count }

// Err reports what was wrong with the arguments that made the layout.
func (l Layout[T]) Err() error { return l.err }

// Of returns the view of the elements of s that the layout picks.
func (l Layout[T]) Of(s []T) View[T] { return View[T]{l, s} }

// A View is some elements of a slice, which travel as if they were a slice of their
// own and with no copy in between. The other end of a message can be any view or slice
// of the same elements. The calls of a View are those of slices by the same names.
type View[T any] struct {
	layout Layout[T]
	slice  []T
}

// Whole is the view of all of s.
func Whole[T any](s []T) View[T] { return View[T]{slice: s} }

// Len is the number of elements in the view.
func (v View[T]) Len() int {
	if v.layout.datatype == nil {
		return len(v.slice)
	}
	return v.layout.count
}

// buffer has no datatype if there is an error, so that every call refuses it.
func (v View[T]) buffer() (comm.Buffer, error) {
	m, l := memoryOf(v.slice), &v.layout
	switch {
	case l.err != nil || m.err != nil:
		return comm.Buffer{}, cmp.Or(l.err, m.err)
	case l.datatype == nil:
		return m.buffer(), nil
	case l.reach > m.count:
		return comm.Buffer{}, errs.New(errs.Count, "the layout reaches index %d of a slice of %d elements", l.reach-1, m.count)
	}
	return comm.GoBuffer(m.first, 1, l.datatype), nil
}

// on is buffer for a call on c.
func (v View[T]) on(c *Comm) (comm.Buffer, error) {
	b, err := v.buffer()
	return b, cmp.Or(c.admit(elementOf[T]()), err)
}

func (v View[T]) outward(c *Comm, modes []Mode) (comm.Buffer, comm.Mode, error) {
	b, err := v.buffer()
	mode, refusal := c.admitSend(elementOf[T](), modes)
	return b, mode, cmp.Or(refusal, err)
}

// Send is [Send] for a view.
func (v View[T]) Send(c *Comm, dest, tag int, mode ...Mode) error {
	defer c.trail().Enter().Leave()
	b, how, err := v.outward(c, mode)
	if err == nil {
		err = c.core.Send(b, dest, tag, how)
	}
	return c.report("View.Send", err)
}

// Isend is [Isend] for a view.
func (v View[T]) Isend(c *Comm, dest, tag int, mode ...Mode) (Request, error) {
	defer c.trail().Enter().Leave()
	return v.startSend("View.Isend", (*comm.Comm).Isend, c, dest, tag, mode)
}

// SendInit is [SendInit] for a view.
func (v View[T]) SendInit(c *Comm, dest, tag int, mode ...Mode) (Request, error) {
	defer c.trail().Enter().Leave()
	return v.startSend("View.SendInit", (*comm.Comm).SendInit, c, dest, tag, mode)
}

func (v View[T]) startSend(call string, start func(*comm.Comm, comm.Buffer, int, int, comm.Mode) (comm.Request, error), c *Comm, dest, tag int, modes []Mode) (Request, error) {
	var id comm.Request
	b, how, err := v.outward(c, modes)
	if err == nil {
		id, err = start(c.core, b, dest, tag, how)
	}
	return c.started(call, 0, id, err)
}

// Recv is [Recv] for a view.
func (v View[T]) Recv(c *Comm, source, tag int) (status Status, err error) {
	defer c.trail().Enter().Leave()
	b, err := v.on(c)
	if err == nil {
		status, err = elementOf[T]().received(c.core.Recv(b, source, tag))
	}
	return status, c.report("View.Recv", err)
}

// Irecv is [Irecv] for a view.
func (v View[T]) Irecv(c *Comm, source, tag int) (Request, error) {
	defer c.trail().Enter().Leave()
	return v.startRecv("View.Irecv", (*comm.Comm).Irecv, c, source, tag)
}

// RecvInit is [RecvInit] for a view.
func (v View[T]) RecvInit(c *Comm, source, tag int) (Request, error) {
	defer c.trail().Enter().Leave()
	return v.startRecv("View.RecvInit", (*comm.Comm).RecvInit, c, source, tag)
}

func (v View[T]) startRecv(call string, start func(*comm.Comm, comm.Buffer, int, int) (comm.Request, error), c *Comm, source, tag int) (Request, error) {
	var id comm.Request
	b, err := v.on(c)
	if err == nil {
		id, err = start(c.core, b, source, tag)
	}
	return c.started(call, elementOf[T]().number, id, err)
}

// Sendrecv is [Sendrecv] for two views. They may be of the same slice, but must have
// no element in common.
func (v View[T]) Sendrecv(c *Comm, dest, sendTag int, recv View[T], source, recvTag int) (status Status, err error) {
	defer c.trail().Enter().Leave()
	out, err := v.on(c)
	in, refusal := recv.buffer()
	if err = cmp.Or(err, refusal); err == nil {
		x := comm.Exchange{Send: out, Dest: dest, SendTag: sendTag, Recv: in, Source: source, RecvTag: recvTag}
		status, err = elementOf[T]().received(c.core.Sendrecv(&x))
	}
	return status, c.report("View.Sendrecv", err)
}

// Bcast is [Bcast] for a view.
func (v View[T]) Bcast(c *Comm, root int) error {
	defer c.trail().Enter().Leave()
	b, err := v.on(c)
	if err == nil {
		err = c.core.Run(&comm.Collective{Kind: comm.Bcast, Root: root, Recv: b})
	}
	return c.report("View.Bcast", err)
}

// Put is [Window.Put] for a view, to the elements that a layout picks from an index on.
func (v View[T]) Put(w *Window[T], rank, index int, target Layout[T]) error {
	defer w.trail().Enter().Leave()
	return v.reach("View.Put", w, rma.Access{Kind: rma.Put}, rank, index, target)
}

// Get is [Window.Get] for a view, from the elements that a layout picks from an index on.
func (v View[T]) Get(w *Window[T], rank, index int, target Layout[T]) error {
	defer w.trail().Enter().Leave()
	return v.reach("View.Get", w, rma.Access{Kind: rma.Get}, rank, index, target)
}

// Accumulate is [Window.Accumulate] for a view, into the elements that a layout picks
// from an index on.
func (v View[T]) Accumulate(w *Window[T], rank, index int, target Layout[T], op Op[T]) error {
	defer w.trail().Enter().Leave()
	return v.reach("View.Accumulate", w, rma.Access{Kind: rma.Accumulate, Op: op.core}, rank, index, target)
}

func (v View[T]) reach(call string, w *Window[T], a rma.Access, rank, index int, target Layout[T]) error {
	return w.call(call, func(core *rma.Window) error {
		b, err := v.buffer()
		if err := cmp.Or(err, target.err); err != nil {
			return err
		}
		count, t := int64(1), target.datatype
		if t == nil {
			count, t = int64(v.Len()), w.datatype
		} else if target.count != v.Len() {
			return errs.New(errs.Count, "the view has %d elements, and the target's layout %d", v.Len(), target.count)
		}
		if a.Kind == rma.Get {
			a.Result = b
		} else {
			a.Origin = b
		}
		if err := w.aim(&a, rank, index, count, t); err != nil {
			return err
		}
		return core.Do(&a)
	})
}
