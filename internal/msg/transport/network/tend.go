package network

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/weft/weft/internal/msg/match"
	"github.com/weft/weft/internal/msg/transport"
	"github.com/weft/weft/internal/param"
)

const (
	// grace lets the launcher name a rank that has died, before its peers fail too.
	grace = 2 * time.Second
	// maxSilence is how many checks in a row can find a peer's host not answering.
	maxSilence = 4
)

// Tend does what hot code has left: it connects links, and judges those that have ended.
// All frames that have come must have been taken.
func (n *Network) Tend() {
	if p := n.port; p != nil && p.Troubled {
		p.Troubled = false
		if err := p.Err(); err != nil {
			n.owner.Fail(err)
		} else if n.self != nil && n.self.Failed() {
			n.owner.Fail(p.Failure(n.self))
		}
		for l, conn := range n.open {
			if conn != nil && conn.Failed() && l.state == open {
				n.end(l)
			}
		}
	}
	for n.needy.first != 0 {
		l := n.needy.first.Get()
		n.needy.first, l.inNeedy.linked = l.inNeedy.next, false
		switch l.state {
		case wanted:
			l.state = connecting
			go n.dial(l, l.peer)
		case ended:
			n.judge(l)
		}
	}
	if n.port != nil {
		n.retiring = slices.DeleteFunc(n.retiring, n.port.Disconnect)
	}
}

func (n *Network) judge(l *Link) {
	why := errors.New("its process has ended without MPI_Finalize")
	if _, errno := l.stream.Ended(); errno != 0 {
		why = errno
	}
	if conn := n.open[l]; conn != nil && conn.Failed() {
		why = n.port.Failure(conn)
	}
	if l.silence >= maxSilence {
		why = errors.New("its host has stopped answering")
	}
	if !n.excuse(l) {
		go func(peer int32) { n.lose(peer, l, fmt.Errorf("lost the connection to %s: %w", n.Describe(peer), why)) }(l.peer)
	}
}

// excuse reports whether a link has failed only because its peer left in good order.
func (n *Network) excuse(l *Link) bool {
	switch {
	case l.state == ended && l.mayLeave && l.silence < maxSilence:
		n.hangUp(l)
	case l.state == connecting && (l.parted || n.leaving()):
		l.state = gone
	}
	return l.state != ended && l.state != connecting
}

// lose stops the engine, unless the peer is forsaken, or there is a link and an excuse for
// it. It runs in a goroutine of its own.
func (n *Network) lose(peer int32, l *Link, why error) {
	excused := false
	excuse := func() { excused = n.forsaken(peer) || l != nil && n.excuse(l) || l == nil && n.leaving() }
	if n.owner.Borrow(excuse); excused {
		return
	}
	time.Sleep(grace)
	if n.config.Survives { // the launcher may take that long to give up on a host
		time.Sleep(2 * param.HostTimeout.Get(n.config.Params))
	}
	n.owner.Borrow(func() {
		if excuse(); !excused {
			n.owner.Fail(why)
		}
	})
}

// Forsake closes the link to a peer that has died, for good.
func (n *Network) Forsake(peer int32) {
	n.HangUp(peer)
	l := n.links[peer].Get()
	l.state, l.verbs, l.lost = gone, 0, true
	n.Kick() // so that Tend retires its queues
}

func (n *Network) forsaken(peer int32) bool {
	return int(peer) < len(n.links) && n.links[peer] != 0 && n.links[peer].Get().lost
}

// HangUp closes the connection with a peer, if there is one, after Delivered.
func (n *Network) HangUp(peer int32) {
	if l := n.links[peer].Get(); l != nil && (l.state == open || l.state == ended) {
		n.hangUp(l)
	}
}

func (n *Network) hangUp(l *Link) {
	if conn := n.open[l]; conn != nil {
		n.retiring = append(n.retiring, conn)
	} else {
		n.streams--
	}
	// A forked child would otherwise keep the socket in the set.
	n.alarms.watch(l, watchNoMore)
	l.stream.Close()
	l.state, l.verbs, l.stalled, l.mayLeave, l.parted = idle, 0, false, false, true
	delete(n.open, l)
	n.Disconnected(l.peer)
}

// Welcome lets a peer that has left be reached again.
func (n *Network) Welcome(peer int32) {
	if l := n.links[peer].Get(); l != nil {
		if l.parted = false; l.state == gone && !l.lost {
			l.state = idle
		}
	}
}

// leaving reports whether the rank needs no connection that it does not have.
func (n *Network) leaving() bool { return n.flags&transport.Leaving != 0 }

// SetLeaving says, with each frame from now on, whether this rank may end at any time.
func (n *Network) SetLeaving(leaving bool) {
	if n.flags = 0; leaving {
		n.flags = transport.Leaving
	}
	for l := range n.open {
		l.farewell = false
	}
}

// Delivered tells the peers that a filter accepts that their connection may end, and
// reports whether they have that and all before it.
func (n *Network) Delivered(filter func(peer int32) bool) bool {
	all := true
	for l, conn := range n.open {
		if l.state != open || !filter(l.peer) {
			continue
		}
		if !l.farewell {
			l.farewell = true // which marks the frame
			l.farewell = n.sendEmpty(l)
		}
		all = all && l.farewell && l.stream.Delivered() && (conn == nil || conn.Delivered())
	}
	return all
}

func (n *Network) sendEmpty(l *Link) bool {
	if n.Reserve(l, 0) == 0 {
		return false
	}
	n.Commit(l, 0, match.Key{}, 0)
	n.Flush(l)
	return true
}

// Check is called once a second while the rank is waiting. If nothing has come since,
// it asks each peer's host for a sign of life, and gives up on one that gives none.
func (n *Network) Check() {
	quiet := n.reader.frames == n.checkedFrames
	n.checkedFrames = n.reader.frames
	for l := range n.open {
		switch {
		case l.state != open:
		case !l.stream.Unanswered():
			if l.silence = 0; quiet && l.stream.Delivered() {
				n.sendEmpty(l)
			}
		default:
			if l.silence++; l.silence == maxSilence {
				n.end(l)
			}
		}
	}
}
