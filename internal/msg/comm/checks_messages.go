package comm

import (
	"bytes"
	"runtime"

	"github.com/weft/weft/internal/msg/checker"
	"github.com/weft/weft/internal/msg/datatype"
	"github.com/weft/weft/internal/msg/engine"
	"github.com/weft/weft/internal/msg/trail"
)

// Under the tunable check every send is synchronous, so that a program which depends on
// buffering deadlocks. A note goes ahead of it, with a label that its offer has too.

// operation is what Checks knows of a request.
type operation struct {
	call   trail.Call
	uses   []*checker.Use
	active bool // its uses are in flight
	listed bool // as a leak

	// Of a send or a receive:
	plain     bool
	direction direction
	buffer    Buffer
	transfer  engine.Transfer
	label     uint32
	firm      bool // it will not be cancelled
	// A small receive goes to its shadow, so that the buffer can be seen to stay as it was before.
	shadow, before Buffer
}

// Shadows take at most so much for one receive, and for all.
const (
	largestShadow = 1 << 20
	allShadows    = 32 << 20
)

// manner is how the program makes a send or a receive.
type manner uint8

const (
	atOnce manner = iota // by a blocking call
	byRequest
	persistently
)

func (k *Checks) track(id Request) *operation {
	if k.operations[id] == nil {
		k.operations[id] = &operation{call: k.calls.Current()}
	}
	return k.operations[id]
}

// open returns a send or a receive, which has started unless it is persistent, or nil (see Refusal).
func (k *Checks) open(d direction, b Buffer, t engine.Transfer, how manner) *engine.Request {
	e := k.process.engine
	if !e.CanRequest() {
		return nil
	}
	o := k.newOperation(d, &b, &t)
	o.firm = how == atOnce
	var r *engine.Request
	if d == outward {
		r = e.NewSend(&t, engine.Synchronous)
	} else {
		if how != atOnce && t.Peer != ProcNull && t.Size <= min(largestShadow, allShadows-k.shadowed) {
			o.shadow, k.shadowed = bufferOf(make([]byte, t.Size)), k.shadowed+t.Size
			t.View, t.Offset = datatype.Bytes(o.shadow.Addr), 0
		}
		r = e.NewReceive(&t)
	}
	// A request that is freed while it is pending outlasts its operation.
	b.hold(e, r, &o.transfer.Span)
	if k.operations[r.ID()] = o; how == persistently {
		r.Persist()
	} else {
		k.begin(r)
		e.Start(r)
	}
	return r
}

func (k *Checks) newOperation(d direction, b *Buffer, t *engine.Transfer) *operation {
	o := &operation{call: k.calls.Current(), plain: true, direction: d, buffer: *b, transfer: *t}
	if t.Peer != ProcNull {
		o.uses = append(o.uses, k.NewUse(map[direction]string{outward: "send buffer", inward: "receive buffer"}[d], d == inward, *b, t.Span))
	}
	return o
}

// begin comes just before each start of a request.
func (k *Checks) begin(r *engine.Request) {
	o := k.operations[r.ID()]
	if o == nil {
		return
	}
	o.active = true
	switch k.Depart(o.uses...); {
	case !o.plain || o.transfer.Peer == ProcNull:
	case o.direction == outward:
		o.firm = o.firm && !r.Persistent()
		k.announce(o, r)
	default:
		if r.SetLabel(0); o.shadow.Type != nil {
			o.before = snapshot(&o.transfer.Span)
		}
	}
}

// snapshot is packedCopy, or nothing if a receive's count reaches past its memory. No message
// need ever go there.
func snapshot(s *engine.Span) (b Buffer) {
	defer func() { _ = recover() }()
	return packedCopy(s)
}

// start is open that takes the lock, and gives an error.
func (k *Checks) start(d direction, b Buffer, t engine.Transfer, how manner) (Request, error) {
	e := k.process.engine
	e.Lock()
	defer e.Unlock()
	if r := k.open(d, b, t, how); r != nil {
		return r.ID(), nil
	}
	return 0, e.Refusal()
}

// complete is a blocking send or receive. It takes the lock.
func (k *Checks) complete(d direction, b Buffer, t engine.Transfer) (Status, error) {
	id, err := k.start(d, b, t, atOnce)
	if err != nil {
		return Status{}, err
	}
	return k.process.Finish(id)
}

// sendCopy starts the send of a buffered message's copy, or returns nil (see Refusal).
func (k *Checks) sendCopy(b Buffer, t engine.Transfer) *engine.Request {
	o, e := k.newOperation(outward, &b, &t), k.process.engine
	k.Admit(o.uses...)
	r := e.NewSend(&t, engine.Synchronous)
	if r != nil && !e.Snapshot(r) {
		return nil
	}
	if o.firm = true; r != nil {
		k.announce(o, r)
		e.Start(r)
	}
	return r
}

// claimed comes just before a claimed message is received.
func (k *Checks) claimed(r *engine.Request, b Buffer, t engine.Transfer) {
	k.operations[r.ID()] = k.newOperation(inward, &b, &t)
	k.begin(r)
}

// conclude comes when the program learns that a request is no longer pending.
func (k *Checks) conclude(r *engine.Request) {
	o := k.operations[r.ID()]
	if o == nil {
		return
	}
	if o.active && o.plain && o.direction == inward && !r.Inactive() {
		k.checkSignature(o, r)
		k.unshadow(o, r.Result().Bytes)
	}
	if o.active {
		k.Land(o.uses...)
	}
	if o.active = false; !r.Persistent() {
		k.forget(r.ID(), o)
	}
}

// unshadow brings a received message to its buffer.
func (k *Checks) unshadow(o *operation, size int64) {
	if o.shadow.Type == nil || size == 0 {
		return
	}
	span := o.transfer.Span
	if span.Size = size; o.before.Type != nil {
		now := packedCopy(&span)
		if !bytes.Equal(now.bytes(), o.before.bytes()[:size]) {
			k.modified(o.uses[0])
		}
	}
	datatype.Copy(span.View, span.Offset, datatype.Bytes(o.shadow.Addr), 0, size)
	runtime.KeepAlive(o)
}

func (k *Checks) forget(id Request, o *operation) {
	k.shadowed -= o.shadow.Count
	delete(k.operations, id)
}

// release comes before the program frees a request. It may learn in other ways that the
// operation has completed, so its memory is no longer watched.
func (k *Checks) release(r *engine.Request) error {
	o := k.operations[r.ID()]
	if o == nil {
		return nil
	}
	k.commit(r)
	if o.shadow.Type != nil && r.Pending() && !r.Redirect(&o.transfer.Span) {
		if err := k.process.engine.Await(r); err != nil { // its data is on its way
			return err
		}
	}
	for _, u := range o.uses {
		k.flights.Remove(u)
	}
	if o.before = (Buffer{}); !r.Pending() && o.active && o.direction == inward {
		k.checkSignature(o, r)
		k.unshadow(o, r.Result().Bytes)
	}
	k.forget(r.ID(), o)
	return nil
}
