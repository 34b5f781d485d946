package rma

import "github.com/weft/weft/internal/sys"

// Awaited says what a caller that waits in the window is waiting for; see comm.Tenant.
func (w *Window) Awaited() (what string, ranks []int, lock bool) {
	if w.freed() {
		return "an access", nil, false
	}
	if ranks = w.ranksIn(asking, asking); ranks != nil {
		return "", ranks, true
	}
	for _, rank := range w.access.ranks {
		if !w.access.open && sys.LoadAcquire(w.own().control.Get().posts(rank)) == w.targets[rank].posts {
			ranks = append(ranks, rank)
		}
	}
	switch {
	case w.starting:
		return "%r to post", ranks, false
	case w.exposure.open && len(w.exposure.ranks) == 1:
		return "%r to complete its accesses", w.exposure.ranks, false
	case w.exposure.open:
		return "the ranks that it has posted to, to complete their accesses", nil, false
	}
	return "an access", nil, false
}

// Locked returns the ranks on which this one holds a lock.
func (w *Window) Locked() []int { return w.ranksIn(heldShared, heldAlone) }

func (w *Window) ranksIn(first, last uint32) (ranks []int) {
	for rank := range int(sys.LoadAcquire(&w.size)) {
		if epoch := w.targets[rank].epoch; first <= epoch && epoch <= last {
			ranks = append(ranks, rank)
		}
	}
	return ranks
}
