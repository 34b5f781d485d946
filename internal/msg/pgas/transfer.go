package pgas

import (
	"fmt"
	"unsafe"

	"github.com/weft/weft/internal/msg/datatype"
	"github.com/weft/weft/internal/msg/rma/remote"
	"github.com/weft/weft/internal/sys"
)

// Transfer is a put or a get.
type Transfer struct {
	Get              bool
	Later            bool // it need not be done before the next Quiet
	PE               int
	Symmetric, Local uintptr
	Count, Width     uintptr
	Keep             unsafe.Pointer // into Local, if that is Go memory
	signalled        bool           // its signal tells the program when it is done
}

// Copy copies bytes. It moves a single number with one store, since somebody may be waiting
// for that number, to change it again. Hot.
func Copy(to, from, size uintptr) {
	switch size {
	case 8:
		*sys.At[uint64](to) = *sys.At[uint64](from)
	case 4:
		*sys.At[uint32](to) = *sys.At[uint32](from)
	case 2:
		*sys.At[uint16](to) = *sys.At[uint16](from)
	default:
		sys.Copy(to, from, int64(size))
	}
}

// Move does a transfer of adjacent elements.
func (p *PE) Move(t *Transfer) error {
	size := Bytes(t.Count, t.Width)
	if p.checks != nil && !t.signalled {
		return p.moveChecked(*t, size)
	}
	return p.move(t, size, size, 1, 0, 0)
}

// MoveStrided does a transfer of elements that lie so many elements apart on each side.
func (p *PE) MoveStrided(t *Transfer, symmetricStride, localStride int) error {
	if symmetricStride < 1 || localStride < 1 {
		return fmt.Errorf("a stride of %d at address %#x for PE %d is less than 1", min(symmetricStride, localStride), t.Symmetric, t.PE)
	}
	if t.Count <= 1 || symmetricStride == 1 && localStride == 1 {
		return p.Move(t)
	}
	return p.move(t, strideSpan(t.Count, t.Width, symmetricStride), t.Width, t.Count, uintptr(symmetricStride)*t.Width, uintptr(localStride)*t.Width)
}

// strideSpan is the bytes from the first of some spaced elements to the end of the last.
func strideSpan(count, width uintptr, stride int) uintptr {
	if count == 0 {
		return 0
	}
	return Bytes(Bytes(count-1, uintptr(stride))+1, width)
}

// move moves pieces of a size, which lie steps apart and within a span of symmetric memory.
func (p *PE) move(t *Transfer, span, size, pieces, step, localStep uintptr) error {
	at, near, err := p.locate(t.Symmetric, span, t.PE, !t.Get)
	if err == nil && span != 0 {
		p.Meter(t.PE, size*pieces, !t.Get, t.Get)
	}
	switch {
	case err != nil || span == 0:
		return err
	case t.Local == 0:
		return fmt.Errorf("the local buffer for address %#x of PE %d is a null pointer", t.Symmetric, t.PE)
	case near && t.Get:
		copyPieces(t.Local, at, size, pieces, localStep, step)
		return nil
	case near:
		copyPieces(at, t.Local, size, pieces, step, localStep)
		return nil
	}
	p.engine.Lock()
	defer p.engine.Unlock()
	if pieces == 1 {
		err = p.startDense(t, at, size)
	} else { // many small pieces go faster in one message
		for i := uintptr(0); i < pieces && err == nil; i++ {
			err = p.startPiece(t, at+i*step, t.Local+i*localStep, size, remote.Registered{})
		}
	}
	if err != nil || t.Later {
		return err
	}
	return p.port.Flush(t.PE, remote.Local)
}

// startDense starts a piece for each registration that some bytes lie in.
func (p *PE) startDense(t *Transfer, at, size uintptr) error {
	r := p.find(t.Symmetric, size)
	for done := uintptr(0); done < size; {
		way, n := r.route(t.PE, t.Symmetric-r.Start+done, size-done)
		if err := p.startPiece(t, at+done, t.Local+done, n, way); err != nil {
			return err
		}
		done += n
	}
	return nil
}

func (p *PE) startPiece(t *Transfer, at, local, size uintptr, way remote.Registered) error {
	o := remote.Op{Verb: remote.Put, Width: 1, Size: int64(size), Target: datatype.Bytes(at)}
	if t.Get {
		o.Verb, o.Fetch, o.Result = remote.Get, true, datatype.Bytes(local)
	} else {
		o.Origin = datatype.Bytes(local)
	}
	return p.start(t.PE, &o, &remote.Keep{Memory: [3]unsafe.Pointer{t.Keep}}, way)
}

func copyPieces(to, from, size, pieces, toStep, fromStep uintptr) {
	switch size {
	case 8:
		copyNumbers[uint64](to, from, pieces, toStep, fromStep)
	case 4:
		copyNumbers[uint32](to, from, pieces, toStep, fromStep)
	case 1:
		copyNumbers[byte](to, from, pieces, toStep, fromStep)
	default:
		for i := range pieces {
			Copy(to+i*toStep, from+i*fromStep, size)
		}
	}
}

func copyNumbers[T any](to, from, count, toStep, fromStep uintptr) {
	for ; count > 0; count, to, from = count-1, to+toStep, from+fromStep {
		*sys.At[T](to) = *sys.At[T](from)
	}
}

// start hands an operation to the port. It needs the engine's lock.
func (p *PE) start(pe int, o *remote.Op, keep *remote.Keep, way remote.Registered) error {
	err := p.port.StartInOrder(pe, o, keep, way)
	p.begun.Add(1)
	return err
}

// PutSignal does a put, and an update of a signal at the same PE, which takes effect after it.
func (p *PE) PutSignal(t *Transfer, signal *Atomic) error {
	_, near, err := p.locateWord(signal)
	if err != nil {
		return err
	}
	if t.Later, t.signalled = true, true; near {
		err = p.Move(t)
	} else if err = p.Move(t); err == nil && t.Count > 0 {
		err = p.locked(func() error { return p.port.OrderUpdates(t.PE) })
	}
	if err != nil {
		return err
	}
	return p.Update(signal)
}
