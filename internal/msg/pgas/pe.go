// Package pgas is OpenSHMEM below the faces: symmetric memory, access to it, teams and
// their collectives. It checks what the specification requires of arguments.
//
// A PE that shares memory with this one is reached by loads, stores and atomic
// instructions, and any other through a remote.Port. Every call is safe from any thread.
package pgas

import (
	"errors"
	"fmt"
	"os"
	"sync"
	"sync/atomic"
	"unsafe"

	"github.com/weft/weft/internal/msg/checker"
	"github.com/weft/weft/internal/msg/comm"
	"github.com/weft/weft/internal/msg/datatype"
	"github.com/weft/weft/internal/msg/engine"
	"github.com/weft/weft/internal/msg/reduce"
	"github.com/weft/weft/internal/msg/rma/remote"
	"github.com/weft/weft/internal/sys"
)

// PE is one processing element.
type PE struct {
	me, count int
	regions   [1 + MostSegments]region // the heap, and then the program's variables
	constants Range

	// How many operations have gone to the port, and how many of those are known to be complete.
	begun, ended atomic.Uint64

	// World has every PE, and Shared those that share memory with this one.
	World, Shared *Team

	engine *engine.Engine
	port   *remote.Port
	heap   heap
	dice   uint32 // for waits that may choose
	tests  uint32 // that have found nothing

	pinning pinning

	flush      func()
	adjourning sync.Once
	adjourned  chan struct{}

	setsLock sync.Mutex
	sets     map[ActiveSet]*Team

	checks *comm.Checks // nil unless the tunable check is on
	flying []*checker.Use
}

// Range is a stretch of this process's memory.
type Range struct{ Start, Size uintptr }

// holds reports whether some bytes lie in the range. Hot.
func (r *Range) holds(addr, size uintptr) bool {
	offset := addr - r.Start
	return offset < r.Size && size <= r.Size-offset
}

// MostSegments is how many segments of variables a program may have.
const MostSegments = 3

// Image is where a C program keeps its global and static variables.
type Image struct {
	Variables [MostSegments]Range // whole pages
	Constants Range               // the same at every PE
}

// Open makes PEs of the ranks of a communicator, which all call it and hand it over.
// If any will call Adjourn, flush must write out what the program has buffered.
func Open(c *comm.Comm, image Image, flush func()) (*PE, error) {
	p := &PE{me: c.Rank(), count: c.Size(), engine: c.Process().Engine(), constants: image.Constants, sets: map[ActiveSet]*Team{}}
	p.World, p.flush, p.adjourned = &Team{pe: p, comm: c}, flush, make(chan struct{})
	p.checks = c.Process().Checks()
	c.Fragile("OpenSHMEM")
	settings, err := readSettings()
	if err != nil {
		return nil, err
	}
	if err := p.locked(func() (err error) {
		p.port, err = remote.Open(p.engine, remote.Config{Context: c.Context(), Ranks: c.Group(), Rank: p.me, Hear: p.hearOfExit})
		return err
	}); err != nil {
		return nil, err
	}
	// The variable may not have reached every host.
	_, size, err := p.extremes(settings.heapSize)
	if err != nil {
		return nil, err
	}
	if err := p.openHeap(size); err != nil {
		return nil, err
	}
	for i, segment := range image.Variables {
		if err := p.shareVariables(&p.regions[1+i], segment); err != nil {
			return nil, fmt.Errorf("cannot share the program's global variables: %w", err)
		}
	}
	if p.Shared, err = p.World.subset(p.neighbours()); err != nil {
		return nil, err
	}
	settings.heapSize = size
	settings.announce(os.Stderr, p)
	return p, nil
}

// Close waits for all PEs, and frees the heap. It is not for a PE with an Image.
func (p *PE) Close() error {
	if err := p.World.Barrier(); err != nil {
		return err
	}
	p.engine.Lock()
	p.port.Close()
	for _, r := range p.pinning.all {
		p.engine.Unregister(r)
	}
	p.engine.Deallocate(p.regions[0].Start)
	p.regions[0].Size = 0
	p.engine.Unlock()
	return errors.Join(p.Shared.comm.Free(), p.World.comm.Free())
}

// Me is this PE's number. Hot.
func (p *PE) Me() int { return p.me }

// Count is the number of PEs. Hot.
func (p *PE) Count() int { return p.count }

// AllNear reports whether all PEs share memory. Hot.
func (p *PE) AllNear() bool { return len(p.Shared.members) == p.count }

func (p *PE) locked(fn func() error) error {
	p.engine.Lock()
	defer p.engine.Unlock()
	return fn()
}

func (p *PE) neighbours() (pes []int) {
	for pe, start := range p.regions[0].near {
		if start != 0 {
			pes = append(pes, pe)
		}
	}
	return pes
}

func buffer[T any](values []T, t *datatype.Type) comm.Buffer {
	return comm.GoBuffer(unsafe.Pointer(unsafe.SliceData(values)), int64(len(values))*int64(unsafe.Sizeof(values[0]))/t.Size(), t)
}

// maxima replaces each value by the largest that any PE has there. It is a barrier too.
func (p *PE) maxima(values []int64) error {
	b := buffer(values, datatype.Int64)
	return p.World.comm.RunSoon(&comm.Collective{Kind: comm.Allreduce, InPlace: true, Send: b, Recv: b, Op: reduce.Max})
}

// extremes returns the least and the most that any PE gives.
func (p *PE) extremes(value int64) (least, most int64, err error) {
	values := []int64{^value, value}
	err = p.maxima(values)
	return ^values[0], values[1], err
}

// gather returns what each member of a team gives.
func gather[T any](t *Team, mine T) ([]T, error) {
	all := make([]T, t.Size())
	all[t.Me()] = mine
	block := buffer(all[:1], datatype.Byte)
	return all, t.comm.Run(&comm.Collective{Kind: comm.Allgather, InPlace: true, Send: block, Recv: block})
}

// await waits until something that other PEs do to this one's memory makes ready true.
// It always takes the lock, whose release tells the helper of a twin that has given up waiting.
func (p *PE) await(ready func() bool) error {
	p.engine.Lock()
	defer p.engine.Unlock()
	err := p.release()
	for w := (engine.Waiter{}); err == nil && !ready(); {
		err = p.engine.Doze(&w)
	}
	return err
}

// glance is for a caller that has found nothing, and may well ask again at once.
func (p *PE) glance() error {
	p.engine.Lock()
	defer p.engine.Unlock()
	if err := p.release(); err != nil {
		return err
	}
	return p.engine.Glance()
}

// release sends off gathered operations, on which the awaited PE may depend.
func (p *PE) release() error {
	if p.settled() {
		return nil
	}
	return p.port.FlushAll(remote.Local)
}

// settled reports whether no operation is under way. Hot.
func (p *PE) settled() bool { return p.begun.Load() == p.ended.Load() }

// TryQuiet is Quiet if that needs no waiting. Hot.
func (p *PE) TryQuiet() bool {
	sys.Fence()
	return p.settled()
}

// TryFence is Fence if that needs no waiting. Hot.
func (p *PE) TryFence() bool {
	if !sys.StoresInOrder {
		sys.Fence()
	}
	return p.settled()
}

// Fence orders the updates so far before later ones.
func (p *PE) Fence() error {
	if p.TryFence() {
		return nil
	}
	return p.locked(func() error { return p.port.FlushAll(remote.Ordered) })
}

// Quiet completes every operation that this PE has begun.
func (p *PE) Quiet() error {
	if p.TryQuiet() {
		return nil
	}
	p.engine.Lock()
	defer p.engine.Unlock()
	p.land()
	begun := p.begun.Load()
	if err := p.port.FlushAll(remote.Complete); err != nil {
		return err
	}
	p.ended.Store(max(begun, p.ended.Load()))
	return nil
}
