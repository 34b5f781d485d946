package engine

import (
	"runtime"
	"sync"
	"unsafe"

	"github.com/weft/weft/internal/sys"
)

// lock guards an engine, and is biased to the caller that uses it most.
//
// The favoured caller enters with two plain stores: it marks its seat, and checks
// that it is still favoured. Anyone else takes the mutex, withdraws the favour,
// forces a fence on all threads, and waits for the seat to empty. The helper
// thread then hands the favour back. Another caller does not, so that with several
// callers this is an ordinary lock, until one of them has had it alone for long.
//
// A seat is never given to a second caller, because its first may still write to
// it after losing the favour.
type lock struct {
	favoured uint32 // a seat, or 0, which is nobody's
	mutex    uint32
	held     sys.Ptr[uint32] // the word that unlock clears
	callers  Callers
	wanted   uint32 // set by a caller that found the mutex taken

	streakOwner     uintptr
	streak, promote uint32
	seated          uint32
	seats           [seatCount]seat
	fences          sync.Once
}

type seat struct {
	caller uintptr
	inside uint32
}

const (
	seatCount      = 64
	firstPromotion = 1 << 10
	neverPromote   = 1 << 31
)

func (l *lock) init(callers Callers) {
	l.callers = callers
	if !sys.CanFenceOthers() {
		l.promote = neverPromote
	}
}

func (l *lock) caller() uintptr {
	if l.callers == SerialThreads {
		return uintptr(Serial)
	}
	return sys.Caller(l.callers == Threads)
}

// sit marks a caller's seat, and reports whether it has the favour and so the lock.
func (l *lock) sit(caller uintptr) bool {
	favoured := sys.LoadAcquire(&l.favoured)
	s := &l.seats[favoured%seatCount]
	if s.caller != caller {
		return false
	}
	sys.StoreRelease(&s.inside, 1)
	if sys.LoadAcquire(&l.favoured) != favoured {
		sys.StoreRelease(&s.inside, 0)
		return false
	}
	l.held = sys.Ptr[uint32](unsafe.Pointer(&s.inside))
	return true
}

// try takes the lock if that needs no waiting. Hot.
func (l *lock) try() bool {
	caller := l.caller()
	return l.sit(caller) || l.tryMutex(caller)
}

func (l *lock) tryMutex(caller uintptr) bool {
	if !l.takeMutex() {
		return false
	}
	if sys.LoadAcquire(&l.favoured) != 0 {
		sys.StoreRelease(&l.mutex, 0)
		return false
	}
	l.held = sys.PtrTo(&l.mutex)
	if l.streakOwner != caller {
		l.streakOwner, l.streak = caller, 0
	}
	if l.streak++; l.streak > l.promote && l.promote != neverPromote {
		l.favour(caller)
	}
	return true
}

func (l *lock) takeMutex() bool {
	return sys.LoadAcquire(&l.mutex) == 0 && sys.CompareAndSwap(&l.mutex, 0, 1)
}

// favour moves the holder of the mutex to its seat, if it has or can get one.
func (l *lock) favour(caller uintptr) {
	l.streak = 0
	for i := uint32(FirstSeat); i < seatCount; i++ {
		s := &l.seats[i]
		if i > l.seated {
			l.seated, s.caller = i, caller
		}
		if s.caller == caller {
			sys.StoreRelease(&s.inside, 1)
			l.held = sys.PtrTo(&s.inside)
			sys.StoreRelease(&l.favoured, i)
			sys.StoreRelease(&l.mutex, 0)
			return
		}
	}
}

// shared reports whether the lock, which the caller holds, has several users. Hot.
func (l *lock) shared() bool { return l.held == sys.PtrTo(&l.mutex) }

// unlock releases the lock, however it was taken. Hot.
func (l *lock) unlock() { sys.StoreRelease(l.held.Get(), 0) }

func (l *lock) lock() {
	for tries := 0; !l.try(); tries++ {
		favoured := sys.LoadAcquire(&l.favoured)
		if favoured != 0 && l.seats[favoured].caller != l.caller() {
			l.seize()
			// Each withdrawal costs a fence on every core, so make the next rarer.
			l.promote, l.streak = min(max(2*l.promote, firstPromotion), neverPromote/2), 0
			return
		}
		sys.StoreRelease(&l.wanted, 1)
		l.backOff(tries)
	}
}

// seize takes the lock from whoever is favoured, and returns that seat.
func (l *lock) seize() uint32 {
	l.fences.Do(sys.EnableFenceOthers)
	for tries := 0; !l.takeMutex(); tries++ {
		l.backOff(tries)
	}
	favoured := sys.LoadAcquire(&l.favoured)
	if favoured != 0 {
		sys.StoreRelease(&l.favoured, 0)
		sys.FenceOthers()
		for tries := 0; sys.LoadAcquire(&l.seats[favoured].inside) != 0; tries++ {
			l.backOff(tries)
		}
	}
	l.held = sys.PtrTo(&l.mutex)
	return favoured
}

// taken reports whether somebody has the lock at this moment. It needs none.
func (l *lock) taken() bool {
	return sys.LoadAcquire(&l.mutex)|sys.LoadAcquire(&l.seats[sys.LoadAcquire(&l.favoured)%seatCount].inside) != 0
}

// handBack undoes seize.
func (l *lock) handBack(favoured uint32) {
	sys.StoreRelease(&l.favoured, favoured)
	sys.StoreRelease(&l.mutex, 0) // held is the favoured caller's again
}

func (l *lock) backOff(tries int) {
	if tries < 64 {
		sys.Relax()
		return
	}
	// The holder may be a goroutine or a thread that is waiting for this core.
	runtime.Gosched()
	sys.Yield()
}

// TryLock takes the lock, unless that would mean waiting. Hot.
func (e *Engine) TryLock() bool { return e.lock.try() }

// Lock takes the lock.
func (e *Engine) Lock() {
	if !e.lock.sit(e.lock.caller()) {
		e.lock.lock()
	}
}

// Unlock releases the lock on the way back to the program. Hot.
func (e *Engine) Unlock() {
	e.shm.SetUnattended(e.requests.active, e.calls.serving != 0)
	e.lock.unlock()
}

// AdmitThreads lets the threads of a C program, which have called one at a time,
// call at any time from now on. It is called without the lock.
func (e *Engine) AdmitThreads() {
	e.lock.seize()
	e.lock.callers, e.config.Callers = Threads, Threads
	e.lock.unlock()
}
