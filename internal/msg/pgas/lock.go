package pgas

import (
	"fmt"

	"github.com/weft/weft/internal/sys"
)

// A lock is a queue in a symmetric word of 8 bytes, so it is granted in order and each PE
// waits on its own memory. At one PE, the first half holds the last in the queue, plus one.
// At every PE the second half holds its successor, plus one, below two flags.
const (
	queued  = 1 << 30 // a thread of this PE has the lock or waits for it
	granted = 1 << 31
)

type lock struct {
	tail Atomic // on the first half, with this PE as the value
	own  *uint32
}

func (p *PE) lockAt(addr uintptr) (lock, error) {
	if _, _, err := p.locateWord(&Atomic{Verb: Store, Addr: addr, Width: 8, PE: p.me}); err != nil {
		return lock{}, err
	}
	if own := sys.LoadAcquire(sys.At[uint32](addr + 4)); own != 0 && (own&queued == 0 || int(own%queued) > p.count) {
		return lock{}, errNotZero(addr, p.me)
	}
	home := p.homeOf(addr - p.find(addr, 8).Start)
	return lock{Atomic{Addr: addr, Width: 4, PE: home, Value: uint64(p.me + 1)}, sys.At[uint32](addr + 4)}, nil
}

// homeOf returns the PE that has the tail of the lock at an offset. Hot.
func (p *PE) homeOf(offset uintptr) int {
	word, count := int64(offset/8), int64(p.count)
	return int(word - sys.Divide(word, count)*count)
}

func errNotZero(addr uintptr, pe int) error {
	return fmt.Errorf("the lock at address %#x of PE %d did not start as zero", addr, pe)
}

// tell sets bits in another PE's second half.
func (p *PE) tell(l *lock, pe int, bits uint64) error {
	if err := p.Update(&Atomic{Verb: Or, Addr: l.tail.Addr + 4, Width: 4, PE: pe, Value: bits}); err != nil {
		return err
	}
	return p.locked(func() error {
		p.engine.Stir(p.World.comm.Peer(pe))
		return nil
	})
}

// Lock waits for the lock at an address, which started as zero at every PE.
func (p *PE) Lock(addr uintptr) error {
	if p.LockIfFree(addr) {
		return nil
	}
	l, err := p.lockAt(addr)
	if err != nil {
		return err
	}
	if err := p.await(func() bool { return sys.CompareAndSwap(l.own, 0, queued) }); err != nil {
		return err
	}
	l.tail.Verb = Store
	last, err := p.Fetch(&l.tail)
	if err != nil || last == 0 {
		return err
	}
	if last > uint64(p.count) {
		return errNotZero(addr, l.tail.PE)
	}
	if err := p.tell(&l, int(last-1), l.tail.Value); err != nil {
		return err
	}
	return p.await(func() bool { return sys.LoadAcquire(l.own)&granted != 0 })
}

// TryLock takes a lock if it is free.
func (p *PE) TryLock(addr uintptr) (bool, error) {
	l, err := p.lockAt(addr)
	if err != nil {
		return false, err
	}
	if sys.CompareAndSwap(l.own, 0, queued) {
		l.tail.Verb = CompareAndSwap
		if last, err := p.Fetch(&l.tail); err != nil || last == 0 {
			return err == nil, err
		} else if last > uint64(p.count) {
			return false, errNotZero(addr, l.tail.PE)
		}
		sys.StoreRelease(l.own, 0)
	}
	return false, p.glance()
}

// Unlock completes this PE's operations, and passes a lock on.
func (p *PE) Unlock(addr uintptr) error {
	if p.UnlockIfUnwanted(addr) {
		return nil
	}
	l, err := p.lockAt(addr)
	if err != nil {
		return err
	}
	if sys.LoadAcquire(l.own)&queued == 0 {
		return fmt.Errorf("PE %d does not hold the lock at address %#x", p.me, addr)
	}
	if err := p.Quiet(); err != nil {
		return err
	}
	defer sys.StoreRelease(l.own, 0)
	successor := func() int { return int(sys.LoadAcquire(l.own)%queued) - 1 }
	if successor() < 0 {
		l.tail.Verb, l.tail.Compare, l.tail.Value = CompareAndSwap, l.tail.Value, 0
		if last, err := p.Fetch(&l.tail); err != nil || last == l.tail.Compare {
			return err
		}
		if err := p.await(func() bool { return successor() >= 0 }); err != nil {
			return err
		}
	}
	return p.tell(&l, successor(), granted)
}
