package rma

import (
	"slices"

	"github.com/weft/weft/internal/msg/rma/remote"
)

// register lets the ranks that share no memory with this one reach its part by RDMA, if
// there are any and it has a device. It needs the lock.
func (w *Window) register(mine *card) {
	for rank := range w.targets {
		if w.flavor != Shared && w.flavor != Dynamic && !w.engine.SharesMemory(w.comm.Peer(rank)) {
			// Even an empty part must show that its rank has a device.
			addr, size := mine.Base, mine.Size
			if size == 0 {
				addr, size = uintptr(w.own().control), 1
			}
			w.registration = w.engine.Register(addr, size)
			break
		}
	}
	r := &w.registration
	mine.key, mine.registered, mine.intrinsic = r.Key, r.Valid, w.intrinsic && r.Valid && r.Atomics
}

// reachByDevice notes the others' registrations, once their parts are mapped as far as can be.
func (w *Window) reachByDevice(cards []card) {
	w.engine.Lock()
	defer w.engine.Unlock()
	w.intrinsic = !slices.ContainsFunc(cards, func(c card) bool { return !c.intrinsic })
	for rank := range cards {
		if c := &cards[rank]; c.registered {
			w.port.SetRegistered(rank, remote.Registered{Valid: true, Key: c.key, Shift: c.Base - w.targets[rank].base})
		}
	}
}
