package coll

import "github.com/weft/weft/internal/msg/engine"

// Ranks that agree on a collective sign its messages with the same stamp. A run that meets
// another stamp goes no further, until its owner calls Trust or Abandon. So no rank gets
// through a synchronising collective while two of them differ.

// Sign gives a bound run a positive stamp. Without one it doubts nothing, and is not doubted. Hot.
func (r *Run) Sign(stamp int32) { r.key.Source = stamp }

// Signed reports whether the run has a stamp.
func (r *Run) Signed() bool { return r.key.Source != 0 }

// Tag is the tag of the run's messages.
func (r *Run) Tag() int32 { return r.key.Tag }

// doubts reports whether a completed receive holds up the run. Hot.
func (r *Run) doubts(receive *engine.Request) bool {
	stamp := receive.Result().Source
	return stamp != r.key.Source && stamp != r.trusted && stamp != 0 && r.key.Source != 0 && !receive.Failed()
}

// Doubt is a message with another stamp.
type Doubt struct {
	Peer, Stamp int32
	// Size is that of the peer's block, if the message shows it, and otherwise negative.
	Size int64
}

// Doubts reports whether a message holds up the run. Hot.
func (r *Run) Doubts() bool {
	return r.receive != 0 && !r.receive.Get().Pending() && r.doubts(r.receive.Get())
}

// Doubt returns what holds up the run, if a message does.
func (r *Run) Doubt() (d Doubt, doubted bool) {
	if !r.Doubts() {
		return d, false
	}
	receive := r.receive.Get()
	d = Doubt{r.plan.Get().steps[r.next].peer, receive.Result().Source, -1}
	if sent, room := receive.Sizes(); r.start == 0 && !receive.Continued() && room == r.extent && !r.expected.continued {
		d.Size = sent
	}
	return d, true
}

// Trust lets the run take messages with a stamp.
func (r *Run) Trust(stamp int32) { r.trusted = stamp }

// Abandon makes the run take no more steps, and withdraws what it has offered. Advance
// finishes it, as Failed, once nothing refers to its memory. Err does not say why.
func (r *Run) Abandon(e *engine.Engine) {
	if r.failure.abandoned {
		return
	}
	r.failure.abandoned, r.failure.refused = true, true
	if r.receive != 0 {
		e.Cancel(r.receive.Get())
	}
	if r.sending > 0 {
		e.CancelDetached(&r.sending)
	}
}

// dropReceive reports whether a run that takes no more steps is rid of its receive. Hot.
func (r *Run) dropReceive(e *engine.Engine) bool {
	if r.receive.Get().Pending() {
		return false
	}
	e.Retire(r.receive.Get())
	r.receive = 0
	return true
}
