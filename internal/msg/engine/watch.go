package engine

import (
	"time"

	"github.com/weft/weft/internal/msg/transport/network"
	"github.com/weft/weft/internal/sys"
)

// The watcher is the helper for far peers, which cannot nudge. While the program computes
// or sleeps, it wakes at any traffic. While the program polls the network itself, that
// would be at every message, so it then only looks now and then whether that is still so.

const (
	soonestLook = 250 * time.Microsecond
	latestLook  = 4 * time.Millisecond
)

func (e *Engine) watch(n *network.Network, done chan<- struct{}) {
	defer close(done)
	var look time.Duration // or 0 to wake at traffic
	polls, checkedPolls, checked := uint32(0), uint32(0), time.Now()
	for {
		timeout := look
		if look == 0 {
			timeout = time.Second
		}
		alarm := n.Await(look == 0, timeout)
		if sys.LoadAcquire(&e.closing) != 0 {
			return
		}
		before := polls
		polls = sys.LoadAcquire(&e.far.polls)
		attended := (polls != before || e.lock.taken()) && sys.LoadAcquire(&e.far.asleep) == 0
		check := time.Since(checked) >= time.Second
		if check {
			check, checkedPolls, checked = polls != checkedPolls, polls, time.Now()
		}
		needed := check || alarm&network.Kicked != 0 || alarm&network.Due != 0 && sys.LoadAcquire(&e.far.held) != 0
		if (needed || !attended && (alarm != 0 || look != 0)) && !e.borrow(func() { e.tend(check) }) {
			return
		}
		if look = min(max(2*look, soonestLook), latestLook); !attended {
			look = 0
		}
	}
}

func (e *Engine) tend(check bool) {
	e.net.Arm()
	progress := e.Poll()
	e.net.Poll(nil)
	e.net.PollSockets()
	if e.takeFrames() || progress {
		e.shm.Wake()
	}
	if check {
		e.net.Check()
		e.endWithdrawals()
	}
	e.net.Tend()
}

// leaveToWatcher says whether a caller sleeps, whom only the watcher can wake for a frame.
func (e *Engine) leaveToWatcher(asleep bool) {
	switch {
	case e.net == nil:
	case asleep:
		sys.StoreRelease(&e.far.asleep, 1)
		e.net.Kick()
	default:
		sys.StoreRelease(&e.far.asleep, 0)
	}
}
