package remote

import (
	"cmp"
	"slices"

	"github.com/weft/weft/internal/sys"
)

// Stage is how far an operation has got.
type Stage uint8

// The stages, in order.
const (
	Local    Stage = iota // it has left, its Origin may be reused, and its Result is there
	Ordered               // nothing from a later StartInOrder can overtake it
	Complete              // it has taken effect at its target
)

// Flush waits until the operations started on a rank have reached a stage. It returns
// an error if the rank has refused any since the last one.
func (p *Port) Flush(rank int, stage Stage) error {
	l := p.links[rank]
	if p.TryFlush(rank, stage) {
		return nil
	}
	if err := cmp.Or(p.endStreams(l, stage), p.awaitDevice(l, stage)); err != nil {
		return err
	}
	sent, confirmed := l.started, l.goal(stage)
	err := p.until(func() bool {
		p.ask(l, confirmed)
		return l.sent >= sent && p.linger(l, confirmed)
	})
	if err == nil && l.batch.bytes > 0 {
		err = p.dispatch(l, false)
	}
	if err != nil {
		return err
	}
	return l.takeRefusal()
}

// goal is the operation that must be confirmed for those started so far to reach a stage. Hot.
func (l *link) goal(stage Stage) uint64 {
	if stage == Complete {
		return l.started
	}
	return l.lastFetch
}

// ask has an operation confirmed, once it is sent, unless that is in hand.
func (p *Port) ask(l *link, number uint64) {
	if l.asked < number && l.sent >= number {
		p.fail(p.dispatch(l, true))
	}
}

// FlushAll is Flush for every rank at once. It returns the first error.
func (p *Port) FlushAll(stage Stage) (first error) {
	if p.TryFlushAll(stage) {
		return nil
	}
	links := make([]*link, 0, 16) // other threads change the list while this one waits
	for _, rank := range p.busyRanks() {
		links = append(links, p.links[rank])
	}
	for _, l := range links {
		p.ask(l, l.goal(stage))
	}
	for _, l := range links {
		if l.streams.len() > 0 || l.needsPing {
			p.fail(p.endStreams(l, stage))
			p.ask(l, l.goal(stage))
		}
	}
	for _, l := range links {
		if err := p.Flush(l.rank, stage); first == nil {
			first = err
		}
		l.device.reap()
	}
	p.dropIdle()
	return first
}

// Hand is FlushAll for targets that share memory with this rank, and that promise to call the
// engine's ServeArrived before anybody starts another operation on them. It waits for no answer
// but to fetches.
func (p *Port) Hand() error {
	err := cmp.Or(p.FlushAll(Local), p.until(func() bool {
		return !slices.ContainsFunc(p.busyRanks(), func(rank int32) bool { return p.engine.Backlog(p.links[rank].peer) })
	}))
	for _, rank := range p.busyRanks() {
		if l := p.links[rank]; l.awaited.len() == 0 {
			l.answered, l.confirmed, l.asked, l.needsPing = l.calls, l.sent, l.sent, false
		}
	}
	p.dropIdle()
	return err
}

// busyRanks are those with operations that are not known to be complete. Hot.
func (p *Port) busyRanks() []int32 {
	return sys.Slice[int32](uintptr(sys.PtrTo(sys.Index(p.busy, 0))), p.busyCount)
}

func (p *Port) enlist(l *link) {
	if !l.isBusy {
		l.isBusy, *sys.Index(p.busy, p.busyCount) = true, int32(l.rank)
		p.busyCount++
	}
}

// dropIdle undoes enlist where it can. Hot.
func (p *Port) dropIdle() {
	ranks := p.busyRanks()
	p.busyCount = 0
	for _, rank := range ranks {
		l := *sys.Index(p.links, int(rank))
		if l.isBusy = false; !l.served() || l.refusal != nil || l.device.pending.len() > 0 {
			p.enlist(l)
		}
	}
}
