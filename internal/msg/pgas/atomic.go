package pgas

import (
	"fmt"
	"sync/atomic"
	"unsafe"

	"github.com/weft/weft/internal/msg/datatype"
	"github.com/weft/weft/internal/msg/reduce"
	"github.com/weft/weft/internal/msg/rma/remote"
	"github.com/weft/weft/internal/sys"
)

// Verb is what an atomic operation does.
type Verb uintptr

// The verbs.
const (
	Load Verb = iota
	Store
	CompareAndSwap
	Add
	And
	Or
	Xor
)

// Atomic is an operation on a word of 4 or 8 bytes. Only so many bytes of its values count.
//
// A PE serves those that come through the port with the instructions that its neighbours
// use, so all are atomic with respect to each other.
type Atomic struct {
	Verb           Verb
	Addr, Width    uintptr
	PE             int
	Value, Compare uint64
}

// Apply does the operation on a word of this process, and returns what that was. Hot.
func (a *Atomic) Apply(at uintptr) uint64 {
	long, short := sys.At[uint64](at), sys.At[uint32](at)
	switch {
	case a.Verb == Add:
		return remote.AddWord(at, int64(a.Width), a.Value)
	case a.Verb == Store && a.Width == 8:
		return atomic.SwapUint64(long, a.Value)
	case a.Verb == Store:
		return uint64(atomic.SwapUint32(short, uint32(a.Value)))
	}
	for {
		old, value := load(at, a.Width), a.Value
		switch a.Verb {
		case Load:
			return old
		case CompareAndSwap:
			if (old^a.Compare)<<((64-8*a.Width)&63) != 0 {
				return old
			}
		case And:
			value &= old
		case Or:
			value |= old
		default:
			value ^= old
		}
		if a.Width == 8 && atomic.CompareAndSwapUint64(long, old, value) || a.Width == 4 && atomic.CompareAndSwapUint32(short, uint32(old), uint32(value)) {
			return old
		}
	}
}

// load reads an aligned number of 2, 4 or 8 bytes, before any later load. Hot.
func load(addr, width uintptr) uint64 {
	if width == 8 {
		return atomic.LoadUint64(sys.At[uint64](addr))
	}
	word := atomic.LoadUint32(sys.At[uint32](addr &^ 3))
	if width == 2 {
		return uint64(uint16(word >> (addr & 2 * 8)))
	}
	return uint64(word)
}

// DirectWord is Direct for the word of an operation, which must be aligned. Hot.
func (p *PE) DirectWord(a *Atomic) uintptr {
	if a.Addr&(a.Width-1) != 0 {
		return 0
	}
	return p.Direct(a.Addr, a.Width, a.PE)
}

func errUnaligned(addr, width uintptr, pe int) error {
	return fmt.Errorf("address %#x for PE %d is not aligned to its %d bytes", addr, pe, width)
}

func (p *PE) locateWord(a *Atomic) (at uintptr, near bool, err error) {
	if at, near, err = p.locate(a.Addr, a.Width, a.PE, a.Verb != Load); err == nil && a.Addr&(a.Width-1) != 0 {
		err = errUnaligned(a.Addr, a.Width, a.PE)
	}
	return at, near, err
}

// Update starts an operation whose result nobody wants.
func (p *PE) Update(a *Atomic) error { return p.operate(a, 0, nil, false) }

// Fetch does an operation, and returns what the word was.
func (p *PE) Fetch(a *Atomic) (uint64, error) {
	if at := p.DirectWord(a); at != 0 {
		p.Meter(a.PE, a.Width, a.Verb != Load, true)
		return a.Apply(at), nil
	}
	old := unsafe.Pointer(new(uint64))
	err := p.operate(a, sys.HeapAddress(old), old, false)
	return *(*uint64)(old), err
}

// FetchLater starts an operation whose result is at an address after the next Quiet.
func (p *PE) FetchLater(a *Atomic, result uintptr) error {
	if result == 0 {
		return fmt.Errorf("the result for address %#x of PE %d is a null pointer", a.Addr, a.PE)
	}
	return p.operate(a, result, nil, true)
}

func (p *PE) operate(a *Atomic, result uintptr, keepResult unsafe.Pointer, later bool) error {
	at, near, err := p.locateWord(a)
	if err != nil {
		return err
	}
	p.Meter(a.PE, a.Width, a.Verb != Load, result != 0)
	if near {
		if old := a.Apply(at); result != 0 {
			remote.StoreWord(result, int64(a.Width), old)
		}
		return nil
	}
	operands := unsafe.Pointer(&[2]uint64{a.Value, a.Compare})
	o := remote.Op{
		Fetch: result != 0, Width: int64(a.Width), Size: int64(a.Width), Compare: sys.HeapAddress(operands) + 8,
		Target: datatype.Bytes(at), Origin: datatype.Bytes(sys.HeapAddress(operands)), Result: datatype.Bytes(result),
	}
	o.Verb, o.Kernel = a.onWire()
	p.engine.Lock()
	defer p.engine.Unlock()
	if err := p.start(a.PE, &o, &remote.Keep{Memory: [3]unsafe.Pointer{operands, keepResult}}, remote.Registered{}); err != nil || later {
		return err
	}
	return p.port.Flush(a.PE, remote.Local)
}

func (a *Atomic) onWire() (remote.Verb, reduce.Kernel) {
	if a.Verb < Add {
		return [...]remote.Verb{Load: remote.Read, Store: remote.Replace, CompareAndSwap: remote.Swap}[a.Verb], 0
	}
	word := datatype.Uint64
	if a.Width == 4 {
		word = datatype.Uint32
	}
	return remote.Combine, [...]*reduce.Op{Add: reduce.Sum, And: reduce.BAnd, Or: reduce.BOr, Xor: reduce.BXor}[a.Verb].Kernel(word)
}
