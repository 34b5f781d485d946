package comm

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"unsafe"

	"github.com/weft/weft/internal/msg/datatype"
	"github.com/weft/weft/internal/msg/engine"
	"github.com/weft/weft/internal/msg/errs"
)

// The memos of Checks, by their tag.
const (
	messageMemo = verdictCall + 1 + iota // a note on a send
	firmMemo                             // its label, once it can no longer be cancelled
	blockMemo                            // a note on a block of a collective
)

// note describes some data, and the call that sends or receives it.
type note struct {
	noteHead
	spelling, call string
}

type noteHead struct {
	Size        int64
	Fingerprint uint64
	Label       uint32
	Firm        bool
	Block       blockName
}

type noteKey struct {
	peer  int32
	label uint32
}

func (k *Checks) noteOn(t *datatype.Type, size int64, call string) *note {
	return &note{noteHead{Size: size, Fingerprint: t.Fingerprint(size)}, t.Spell(size), call}
}

func (k *Checks) send(to, tag int32, n *note) {
	payload, _ := binary.Append(nil, binary.LittleEndian, &n.noteHead) // its size is fixed
	payload = append(payload, n.spelling+"\x00"+n.call...)
	k.process.engine.Notice(to, tag, payload[:min(len(payload), engine.MaxCall)], false)
}

func (k *Checks) hear(from, tag int32, payload []byte) {
	n := new(note)
	size, err := binary.Decode(payload, binary.LittleEndian, &n.noteHead)
	if err != nil {
		return
	}
	spelling, call, _ := bytes.Cut(payload[size:], []byte{0})
	n.spelling, n.call = string(spelling), string(call)
	switch key := (noteKey{from, n.Label}); {
	case tag == blockMemo:
		k.pair(from, n, outward)
	case tag == messageMemo:
		k.notes[key] = n
	case k.notes[key] != nil:
		k.notes[key].Firm = true
	}
}

// announce labels a send that is about to start, and sends its note.
func (k *Checks) announce(o *operation, r *engine.Request) {
	k.labels = max(k.labels+1, 1)
	n := k.noteOn(o.buffer.Type, o.transfer.Size, k.calls.Describe(o.call))
	o.label, n.Label, n.Firm = k.labels, k.labels, o.firm
	r.SetLabel(o.label)
	k.send(o.transfer.Peer, messageMemo, n)
}

// commit says that the program has let go of a send, or waits for it, and so will not cancel it.
func (k *Checks) commit(r *engine.Request) {
	if o := k.operations[r.ID()]; o != nil && o.label != 0 && !o.firm && r.Pending() && !r.Withdrawing() {
		o.firm = true
		k.send(o.transfer.Peer, firmMemo, &note{noteHead: noteHead{Label: o.label}})
	}
}

func (k *Checks) commitAll(ids []Request) {
	for _, id := range ids {
		if r := k.process.engine.Lookup(id); r != nil {
			k.commit(r)
		}
	}
}

// checkSignature compares a completed receive with its message's note.
func (k *Checks) checkSignature(o *operation, r *engine.Request) {
	if r.Label() == 0 || r.Failed() || r.Result().Cancelled {
		return
	}
	k.process.engine.ServeCalls()
	key := noteKey{r.Sender(), r.Label()}
	sent := k.notes[key]
	if delete(k.notes, key); sent == nil || r.Truncated() {
		return
	}
	received := &note{noteHead{Size: sent.Size, Fingerprint: o.buffer.Type.Fingerprint(sent.Size)}, o.buffer.Type.Spell(o.transfer.Size), ""}
	if received.differs(sent) {
		received.call = k.calls.Describe(o.call)
		k.mismatch(key.peer, sent, received)
	}
}

func (n *note) differs(other *note) bool {
	return n.Size == other.Size && n.Fingerprint != other.Fingerprint && n.Fingerprint != 0 && other.Fingerprint != 0
}

func (k *Checks) mismatch(sender int32, sent, received *note) {
	p, verb := k.process, "receives"
	if sent.Block.Kind >= Reduce {
		verb = "combines that with"
	}
	k.found(errs.Type, "datatypes do not match: %s sends %s by %s, and %s %s %s by %s",
		p.rankName(sender), sent.spelling, sent.call, p.rankName(int32(p.site.Rank)), verb, received.spelling, received.call)
}

// unreceived reports the program's messages that wait here, unless all, only those that will
// not be cancelled. It is for a rank that will post no more receives.
func (k *Checks) unreceived(all bool) {
	e, count := k.process.engine, 0
	var first engine.Unreceived
	for m := range e.Unreceived {
		if n := k.notes[noteKey{m.Peer, m.Label}]; n != nil && (all || n.Firm) && m.Context&laneMask == 0 && !e.Barred(m.Context+collectiveLane) {
			if count++; count == 1 {
				first = m
			}
		}
	}
	if count == 0 {
		return
	}
	n, others := k.notes[noteKey{first.Peer, first.Label}], ""
	if count > 1 {
		others = "; it is not the only one"
	}
	k.found(errs.Other, "a message was never received: %s finalizes without the %s with tag %d that %s sends by %s%s",
		k.process.rankName(int32(k.process.site.Rank)), n.spelling, first.Tag, k.process.rankName(first.Peer), n.call, others)
}

// lookout is the Task that looks for unreceived messages while a rank finalizes. Their
// senders wait, and would never get as far.
type lookout struct {
	checks *Checks
	over   bool
}

func (*lookout) Start() error { return nil }

func (l *lookout) Advance(bool) (engine.Advance, error) {
	if l.over {
		return engine.Finished, nil
	}
	l.checks.unreceived(false)
	return engine.Stalled, nil
}

func (*lookout) Result() Status { return emptyStatus }

// leave does a rank's last checks around its wait for the others. It takes the lock.
func (k *Checks) leave(together bool, wait func() error) error {
	p, e := k.process, k.process.engine
	if together {
		l := &lookout{checks: k}
		id, err := p.launch(selfContext, l, false)
		if err == nil {
			err = wait()
		}
		e.Lock()
		if l.over = true; err == nil {
			e.ServeCalls()
			k.unreceived(true)
		}
		e.Unlock()
		if _, stopped := p.Finish(id); err != nil || stopped != nil {
			return cmp.Or(err, stopped)
		}
	} else if err := wait(); err != nil {
		return err
	}
	e.Lock()
	defer e.Unlock()
	k.listLeaks()
	return e.Err()
}

// bytes is the memory of what bufferOf returned.
func (b *Buffer) bytes() []byte { return unsafe.Slice((*byte)(b.Keep), b.Count) }
