package pgas

import (
	"slices"
	"sort"

	"golang.org/x/sys/unix"

	"github.com/weft/weft/internal/msg/engine"
	"github.com/weft/weft/internal/msg/rma/remote"
)

// Puts and gets reach other hosts by RDMA where the memory is registered. Atomics never do,
// since a device's do not exclude the processor's.

// stretch is a part of a region that all PEs have tried to register. It starts where the last ends.
type stretch struct {
	end uintptr // an offset
	at  []remote.Registered
}

// pinning is what this PE has registered.
type pinning struct {
	wanted bool // some PE has a device, or may have. All PEs agree on it.
	bytes  uint64
	all    []engine.Registration
}

// registered is how much of a region has stretches.
func (r *region) registered() uintptr {
	if len(r.stretches) == 0 {
		return 0
	}
	return r.stretches[len(r.stretches)-1].end
}

// route returns how to reach a PE's bytes from an offset on, and for how many of them that
// holds. It needs the engine's lock.
func (r *region) route(pe int, offset, size uintptr) (remote.Registered, uintptr) {
	i := sort.Search(len(r.stretches), func(i int) bool { return r.stretches[i].end > offset })
	if i == len(r.stretches) {
		return remote.Registered{}, size
	}
	return r.stretches[i].at[pe], min(size, r.stretches[i].end-offset)
}

// registerHeap follows the heap's growth. It keeps a quarter ahead, so that there are few stretches.
func (p *PE) registerHeap() error {
	r := &p.regions[0]
	if !p.pinning.wanted || r.Size <= r.registered() {
		return nil
	}
	end := p.heap.extent(max(r.Size, r.registered()+r.registered()/4))
	return p.register(r, r.Start, end, func() error { return p.reserve(end) })
}

// register adds a stretch to a region whose pages are also at block. All PEs call it.
func (p *PE) register(r *region, block, end uintptr, reserve func() error) error {
	from, pins := r.registered(), &p.pinning
	var mine engine.Registration
	var limit unix.Rlimit
	// Connections and messages need locked memory more.
	if unix.Getrlimit(unix.RLIMIT_MEMLOCK, &limit) == nil && pins.bytes+uint64(end-from) <= limit.Cur/2 && reserve() == nil {
		p.engine.Lock()
		mine = p.engine.Register(block+from, int64(end-from))
		p.engine.Unlock()
	}
	if mine.Valid {
		pins.all, pins.bytes = append(pins.all, mine), pins.bytes+uint64(end-from)
	}
	at, err := gather(p.World, remote.Registered{Valid: mine.Valid, Key: mine.Key, Shift: block - r.Start})
	if err != nil {
		return err
	}
	if r == &p.regions[0] && from == 0 {
		pins.wanted = slices.ContainsFunc(at, func(r remote.Registered) bool { return r.Valid })
	}
	p.engine.Lock()
	defer p.engine.Unlock()
	r.stretches = append(r.stretches, stretch{end, at})
	return nil
}
