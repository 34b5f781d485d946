package coll

import (
	"github.com/weft/weft/internal/msg/datatype"
	"github.com/weft/weft/internal/msg/engine"
	"github.com/weft/weft/internal/sys"
)

// sharePatience is how often a shared send is tried before it gives up on sharing,
// so that a rank which holds the pool and computes cannot stall the others for long.
const sharePatience = 128

// aim is locate for a message.
func (r *Run) aim(t *engine.Transfer, p *place) (there bool) {
	there, t.Continued = r.locate(&t.Span, p)
	return there && (t.Size > 0 || !r.plan.Get().sparse)
}

func (r *Run) address(p *place) (uintptr, int64) {
	var s engine.Span
	r.locate(&s, p)
	return s.View.Base + uintptr(s.Offset), s.Size
}

func (r *Run) operands(s *step) (dst, a, b uintptr, bytes int64) {
	a, _ = r.address(&s.a)
	b, _ = r.address(&s.b)
	dst, bytes = r.address(&s.dst)
	return dst, a, b, bytes
}

// approach prepares the messages of the steps that s leads.
func (r *Run) approach(e *engine.Engine, s *step) {
	for i := range int(s.leads) {
		if next := sys.Index(r.plan.Get().steps, r.next+i); next.action.isMessage() {
			e.Approach(next.peer, next.action.sends())
		}
	}
}

// take does a step, or its next part, and reports whether it is done.
func (r *Run) take(e *engine.Engine, s *step) bool {
	switch s.action {
	case send, sendFirst, sendAgain:
		return r.send(e, s)
	case combine:
		if dst, a, b, bytes := r.operands(s); bytes > 0 {
			r.Kernel.Apply(dst, a, b, bytes)
		}
		return true
	case duplicate:
		r.duplicate(s)
		return true
	case sift, unsift, mirror, unlist:
		r.rearrange(s)
		return true
	default:
		return r.receive == 0 && !r.post(e, s) || r.collect(e, s)
	}
}

func (r *Run) send(e *engine.Engine, s *step) bool {
	t := engine.Transfer{Key: r.key, Peer: s.peer}
	if !r.aim(&t, &s.a) {
		return true
	}
	var sent bool
	if s.action == send {
		sent = e.SendNow(&t, r.mode)
	} else {
		if s.action == sendFirst {
			r.shared = 0
		}
		var retry bool
		sent, retry = e.SendShared(&t, &r.shared)
		if r.retries++; retry && r.retries < sharePatience {
			return false
		}
		r.retries = 0
	}
	if sent {
		return true
	}
	writable := s.a.slot != inSlot || r.InPlace || r.In.View.Base == r.Out.View.Base
	overwrites := r.plan.Get().overwrites && writable || r.InPlace && r.Kind == Alltoall
	request := e.NewSend(&t, r.mode)
	if request == nil || overwrites && !e.Snapshot(request) {
		r.failure.refused = true
		return true
	}
	request.Detach(&r.sending)
	e.Start(request)
	return true
}

// post starts a step's receive, and reports whether there is a request to wait for.
func (r *Run) post(e *engine.Engine, s *step) bool {
	t := engine.Transfer{Key: r.key, Peer: s.peer} // what comes at once must have this rank's stamp
	if !r.aim(&t, &s.dst) {
		return false
	}
	t.Meets = r.plan.Get().meets && r.extent <= smallBlock // with more, others have work meanwhile
	var merge *engine.Merge
	if s.action != receive {
		other, _ := r.address(&s.a)
		merge = &engine.Merge{Kernel: r.Kernel, Other: other, Second: s.action == mergeSecond}
	}
	var result engine.Result
	if e.ReceiveNow(&t, merge, &result) {
		r.compare(s.peer, piece{result.Bytes, t.Continued}, piece{t.Size, t.Continued})
		return false
	}
	t.Key.Source = s.peer
	request := e.NewReceive(&t)
	if request == nil {
		r.failure.refused = true
		return false
	}
	if merge != nil {
		request.MergeWith(merge)
	}
	r.receive, r.expected = sys.PtrTo(request), piece{t.Size, t.Continued}
	e.Start(request)
	return true
}

func (r *Run) collect(e *engine.Engine, s *step) bool {
	request := r.receive.Get()
	if request.Pending() || r.doubts(request) {
		return false
	}
	sent, _ := request.Sizes()
	if request.Failed() {
		// Unless the context is shut, the ranks after this one must still get something; see comm.agreement.
		r.failure.refused = e.Barred(r.key.Context)
	} else {
		r.compare(s.peer, piece{sent, request.Continued()}, r.expected)
	}
	e.Retire(request)
	r.receive = 0
	return true
}

// piece is the size of one segment of a block, and whether more follow. Two ranks
// whose blocks differ in size disagree on some piece.
type piece struct {
	size      int64
	continued bool
}

// compare notes pieces that differ. Open MPI lets a block be shorter than its room,
// and programs rely on that, so unless the call is Exact it passes where the block goes whole.
func (r *Run) compare(peer int32, sent, room piece) {
	if sent == room || r.failure.mismatched {
		return
	}
	whole := r.start == 0 && !sent.continued && !room.continued
	if !whole || sent.size > room.size || r.Kind >= Reduce || r.Exact || r.plan.Get().layout != aligned {
		more := sent.continued && !room.continued || sent.continued == room.continued && sent.size > room.size
		r.failure = failure{mismatched: true, more: more, whole: whole, peer: peer, sent: sent.size, room: room.size}
	}
}

func (r *Run) duplicate(s *step) {
	var dst, src engine.Span
	_, roomLeft := r.locate(&dst, &s.dst)
	_, dataLeft := r.locate(&src, &s.a)
	r.compare(r.process, piece{src.Size, dataLeft}, piece{dst.Size, roomLeft})
	if dst.View != src.View || dst.Offset != src.Offset {
		datatype.Copy(dst.View, dst.Offset, src.View, src.Offset, min(src.Size, dst.Size))
	}
}
