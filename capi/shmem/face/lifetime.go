package face

import (
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"github.com/weft/weft/capi/trampoline"
	"github.com/weft/weft/internal/job/pmi/wire"
	"github.com/weft/weft/internal/msg/pgas"
	"github.com/weft/weft/internal/msg/trail"
	"github.com/weft/weft/internal/param"
	"github.com/weft/weft/internal/sys"
)

// link mirrors the structure of front/front.h.
type link struct {
	trampoline         atomic.Uintptr
	direct, quiet      uintptr
	flush              uintptr
	pe                 atomic.Uintptr // while those two may be called
	me, count, threads atomic.Int32
	depth              atomic.Int32 // initializations that are not finalized
	image              pgas.Image
	twins              [64]uintptr
	names              uintptr
	allNear, _         uint32
}

// Nothing is torn down at the end, so a late call or a late access finds all in place.
var (
	pe      *pgas.PE
	front   *link
	running atomic.Bool
	// threaded says that the program asked for SHMEM_THREAD_MULTIPLE.
	threaded     bool
	noTrampoline uintptr
	lifetime     sync.Mutex
)

// The thread levels.
const (
	threadSingle   = 0
	threadMultiple = 3
)

type initWords struct {
	_         head
	link      sys.Ptr[link]
	requested int
}

func initialize(w *initWords) error {
	lifetime.Lock()
	defer lifetime.Unlock()
	if w.requested < threadSingle || w.requested > threadMultiple {
		return fmt.Errorf("%d is none of the SHMEM_THREAD_ levels", w.requested)
	}
	if running.Load() {
		front.depth.Add(1)
		setThreadLevel(max(w.requested, int(front.threads.Load())))
		return nil
	}
	process, err := Host.Enter()
	if err != nil {
		return err
	}
	if pe == nil {
		front = w.link.Get()
		process.Trail().SetNames(trail.SHMEM, front.names)
		world, err := process.FromGroup(process.World.Group(), "weft://shmem")
		if err != nil {
			return err
		}
		if pe, err = pgas.Open(world, front.image, func() { Host.CallC(front.flush) }); err != nil {
			return err
		}
		noTrampoline = front.trampoline.Load()
		if predefineHandles(); pe.AllNear() {
			front.allNear = 1
		}
		for i, e := range Entries {
			if front.twins[i] = e.Twin; process.Trail().Meter() != nil {
				front.twins[i] = e.meteredTwin()
			}
		}
	}
	pe.EmptyHeap()
	setThreadLevel(w.requested)
	front.me.Store(int32(pe.Me()))
	front.count.Store(int32(pe.Count()))
	front.depth.Store(1)
	running.Store(true)
	if enter := trampoline.Address(); enter != 0 && process.Trail().Meter() == nil && param.FastCalls.Get(process.Params()) && process.Checks() == nil {
		front.direct, front.quiet = pgas.Shortcuts()
		front.pe.Store(uintptr(sys.PtrTo(pe)))
		front.trampoline.Store(enter)
	}
	return pe.World.Barrier()
}

func setThreadLevel(level int) {
	threaded = level == threadMultiple
	front.threads.Store(int32(level))
}

func finalize(*head) error {
	lifetime.Lock()
	defer lifetime.Unlock()
	if !running.Load() {
		return nil
	}
	if err := pe.World.Barrier(); err != nil || front.depth.Add(-1) > 0 {
		return err
	}
	front.pe.Store(0)
	front.trampoline.Store(noTrampoline)
	running.Store(false)
	return Host.Leave()
}

type exitWords struct {
	_      head
	status int
}

// adjourn begins a global exit. The program's exit handlers come next, and may wait for ever.
func adjourn(w *exitWords) error {
	if running.Load() {
		pe.Adjourn()
	}
	status := w.status
	time.AfterFunc(pgas.ExitPatience, func() { Host.EndJob(status, wire.GlobalExit) })
	return nil
}

func exit(w *exitWords) error {
	Host.EndJob(w.status, wire.GlobalExit)
	return nil
}
