package rma

import (
	"cmp"
	"math"
	"slices"
	"unsafe"

	"github.com/weft/weft/internal/msg/accord"
	"github.com/weft/weft/internal/msg/comm"
	"github.com/weft/weft/internal/msg/datatype"
	"github.com/weft/weft/internal/msg/errs"
	"github.com/weft/weft/internal/msg/info"
	"github.com/weft/weft/internal/msg/reduce"
	"github.com/weft/weft/internal/msg/rma/remote"
	"github.com/weft/weft/internal/msg/transport/shm"
	"github.com/weft/weft/internal/param"
	"github.com/weft/weft/internal/sys"
)

// Spec is what a rank brings to a new window.
type Spec struct {
	Flavor  Flavor
	Part                   // Base counts only if the flavor is Created
	Keep    unsafe.Pointer // points into the part if it is Go memory; see comm.GoBuffer
	Zero    bool           // allocated memory starts as zeros
	Hints   *info.Info
	Refusal error // why the caller cannot take the window, which then fails at all ranks
}

// card is what a rank tells the others of its part.
type card struct {
	Part
	place, control        shm.Place
	room                  int64 // the free memory of its host, if its part is large
	identity              remote.Identity
	key                   uint32 // of the part, if it is registered
	registered, intrinsic bool   // the second: its updates are to use its device
	failure               errs.Class
	apart                 bool // a Shared part need not follow the one before
}

// New returns a window of all of c's ranks. If it fails at one rank it does at all.
func New(c *comm.Comm, s Spec) (*Window, error) {
	if c.RemoteGroup() != nil {
		return nil, errs.New(errs.Comm, "a window needs an intracommunicator")
	}
	dup, err := c.DupFor(accord.Window)
	if err != nil {
		return nil, err
	}
	dup.Fragile("a window")
	w := &Window{comm: dup, engine: c.Process().Engine(), flavor: s.Flavor, targets: make([]target, c.Size()), checks: c.Process().Checks()}
	dup.Let(w)
	if err := w.build(&s); err != nil {
		w.release()
		return nil, err
	}
	sys.StoreRelease(&w.size, uint32(len(w.targets)))
	return w, nil
}

func (w *Window) build(s *Spec) error {
	w.SetHints(s.Hints)
	intrinsic, _ := s.Hints.Get("acc_single_intrinsic")
	w.intrinsic = intrinsic == "true"
	noncontiguous, _ := w.hints.Get("alloc_shared_noncontig")
	mine := card{Part: s.Part, apart: s.Flavor != Shared || noncontiguous == "true"}
	failure := cmp.Or(s.Refusal, w.check(s))
	var block card // of all parts together, if they follow each other
	if s.Flavor == Allocated || s.Flavor == Shared {
		if s.Size >= largePart {
			mine.room = sys.FreeMemory()
		}
		cards, err := w.exchange(mine, failure)
		if err != nil {
			return err
		}
		// The hint counts only if every rank gives it.
		mine.apart = !slices.ContainsFunc(cards, func(c card) bool { return !c.apart })
		if block.Size, failure = w.weigh(cards); !mine.apart {
			if err := w.allocateTogether(&block, s.Zero, failure); err != nil {
				return err
			}
			mine.Base = block.Base
			for _, before := range cards[:w.comm.Rank()] {
				mine.Base += uintptr(before.Size)
			}
		}
	}
	if failure == nil {
		failure = w.prepare(s, &mine)
	}
	cards, err := w.exchange(mine, failure)
	if err != nil {
		return err
	}
	w.reach(cards, block.Base)
	w.reachByDevice(cards)
	return w.agree(cards)
}

func (w *Window) check(s *Spec) (err error) {
	if w.alignment, err = Alignment(s.Hints); err != nil {
		return err
	}
	switch {
	case s.Unit <= 0:
		return errs.New(errs.Disp, "disp_unit %d is not positive", s.Unit)
	case s.Flavor == Created || s.Size < 0:
		return checkMemory(s.Base, s.Size)
	case s.Flavor == Shared:
		w.engine.Lock()
		defer w.engine.Unlock()
		for rank := range w.targets {
			if !w.engine.OnHost(w.comm.Peer(rank)) {
				return errs.New(errs.RMAShared, "rank %d of the communicator shares no memory with this one; split it by MPI_COMM_TYPE_SHARED first", rank)
			}
		}
	}
	return nil
}

func checkMemory(base uintptr, size int64) error {
	const lowest, highest = 1 << 12, 1 << 57 // addresses that a process can have
	switch {
	case size < 0:
		return errs.New(errs.Size, "size %d is negative", size)
	case size > 0 && base < lowest:
		return errs.New(errs.Base, "base is a null pointer, with a size of %d", size)
	case size > 0 && (base > highest || size > highest-int64(base)):
		return errs.New(errs.Size, "size %d at %#x is more than memory can hold", size, base)
	}
	return nil
}

// exchange gives every rank's card, or the error of the first rank that has failed.
func (w *Window) exchange(mine card, failure error) ([]card, error) {
	mine.failure = errs.ClassOf(failure)
	cards := make([]card, len(w.targets))
	cards[w.comm.Rank()] = mine
	all := comm.GoBuffer(unsafe.Pointer(&cards[0]), int64(unsafe.Sizeof(mine)), datatype.Byte)
	if err := cmp.Or(w.comm.RunSoon(&comm.Collective{Kind: comm.Allgather, InPlace: true, Recv: all}), failure); err != nil {
		return nil, err
	}
	for rank := range cards {
		if class := cards[rank].failure; class != errs.Success {
			return nil, errs.New(class, "rank %d of the communicator could not make its part of the window: %v", rank, class)
		}
	}
	return cards, nil
}

// allocate returns memory of the shared heap that lasts as long as the window. It
// needs the lock.
func (w *Window) allocate(size, alignment int64, zero bool) (uintptr, error) {
	block, err := w.engine.Allocate(size, alignment)
	if err != nil {
		return 0, err
	}
	if w.owned = append(w.owned, block); zero {
		clear(sys.Slice[byte](block, int(size)))
	}
	return block, nil
}

// largePart is the size from which a rank looks how much memory is free.
const largePart = 8 << 20

// weigh returns the size of all parts on this host, if they fit it. Each may fit by
// itself, and ranks that reserved theirs at once would then be killed for want of memory.
func (w *Window) weigh(cards []card) (total int64, err error) {
	w.engine.Lock()
	defer w.engine.Unlock()
	var room int64
	for rank := range cards {
		if c := &cards[rank]; w.engine.OnHost(w.comm.Peer(rank)) {
			total, room = total+min(c.Size, math.MaxInt64-total), max(room, c.room)
		}
	}
	if room > 0 && total > room {
		return 0, errs.New(errs.NoMem, "no memory for a window of %d MiB on this host, where %d MiB are free", total>>20, room>>20)
	}
	return total, nil
}

// allocateTogether has rank 0 allocate every part, and sets where they start here.
func (w *Window) allocateTogether(block *card, zero bool, failure error) error {
	e, size := w.engine, max(block.Size, 1)
	if w.comm.Rank() == 0 && failure == nil {
		e.Lock()
		block.Base, failure = w.allocate(size, w.alignment, zero)
		block.place = e.Locate(block.Base, size)
		e.Unlock()
	}
	cards, err := w.exchange(*block, failure)
	if err == nil && w.comm.Rank() != 0 {
		e.Lock()
		block.Base = e.Reach(w.comm.Peer(0), cards[0].place, size)
		e.Unlock()
	}
	return err
}

// prepare gets this rank's part ready for others, and fills in its card.
func (w *Window) prepare(s *Spec, mine *card) (err error) {
	e := w.engine
	e.Lock()
	defer e.Unlock()
	if s.Size > 0 && (s.Flavor == Allocated || s.Flavor == Shared && mine.apart) {
		if mine.Base, err = w.allocate(s.Size, w.alignment, s.Zero); err != nil {
			return err
		}
	}
	if s.Size > 0 {
		mine.place = e.Locate(mine.Base, s.Size)
	}
	block, err := w.allocate(controlSize(len(w.targets)), 2*sys.CacheLine, true)
	if err != nil {
		return err
	}
	mine.control = e.Locate(block, controlSize(len(w.targets)))
	own := w.own()
	own.base, own.control = mine.Base, sys.Ptr[control](block)
	w.pulse = sys.PtrTo(&own.control.Get().pulse)
	w.port, err = remote.Open(e, remote.Config{
		Context: w.comm.Context(), Ranks: w.comm.Group(), Rank: w.comm.Rank(), Guard: &own.control.Get().guard, Hear: w.hear,
	})
	if w.register(mine); err == nil && s.Size > 0 {
		w.port.Exposed.Add(mine.Base, s.Size, s.Keep)
		if param.WindowsAcross.Get(w.comm.Process().Params()) {
			mine.identity = w.port.Identity()
		}
	}
	return err
}

// reach maps what it can of the others' parts. If they follow each other, together
// is where they start.
func (w *Window) reach(cards []card, together uintptr) {
	e := w.engine
	e.Lock()
	defer e.Unlock()
	for rank := range cards {
		c, t, peer := &cards[rank], &w.targets[rank], w.comm.Peer(rank)
		if t.size, t.unit = c.Size, c.Unit; c.Size >= 8 && w.checks == nil {
			t.capacity = uint32(min((c.Size-8)/c.Unit+1, math.MaxUint32))
		}
		own, here := rank == w.comm.Rank(), uintptr(0)
		if !own && (e.SharesMemory(peer) || w.flavor == Shared) {
			t.control = sys.Ptr[control](e.Reach(peer, c.control, controlSize(len(cards))))
		}
		switch {
		case together != 0:
			here, together = together, together+uintptr(c.Size)
		case own:
			here = t.base
		case t.control != 0 && c.place != 0:
			here = e.Reach(peer, c.place, c.Size)
		}
		t.direct = w.flavor != Dynamic && t.control != 0 && (here != 0 || c.Size == 0) && (c.apart || together != 0)
		if t.direct {
			t.base, w.mapped = here, append(w.mapped, rank)
		} else if t.base = c.Base; t.control != 0 && c.Size > 0 {
			w.port.Introduce(rank, c.identity, &t.control.Get().guard, &t.control.Get().pulse)
		}
	}
}

// agree settles how updates are kept atomic. Past it, every rank is ready to serve.
func (w *Window) agree(cards []card) error {
	near := w.checks == nil
	for rank := range cards {
		t := &w.targets[rank]
		near = near && t.control != 0 && (t.direct || cards[rank].place == 0)
	}
	everywhere := []bool{len(w.mapped) == len(w.targets), near}
	flag := comm.GoBuffer(unsafe.Pointer(&everywhere[0]), 2, datatype.CBool)
	if err := w.comm.RunSoon(&comm.Collective{Kind: comm.Allreduce, InPlace: true, Send: flag, Recv: flag, Op: reduce.LAnd}); err != nil {
		return err
	}
	if everywhere[1] {
		w.near = 1
	}
	if everywhere[0] {
		w.quick = uint32(len(w.targets))
		w.updates, w.tickSize = sys.PtrTo(&w.targets[0].control.Get().regime), directTick
		return nil
	}
	if w.flavor == Shared {
		return errs.New(errs.RMAShared, "a rank cannot map the memory of the others (see ulimit -v)")
	}
	w.updates, w.tickSize = sys.PtrTo(&w.own().control.Get().regime), servedTick
	sys.StoreRelease(w.updates.Get(), guarded)
	return nil
}
