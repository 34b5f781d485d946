package face

import (
	"github.com/weft/weft/internal/msg/comm"
	"github.com/weft/weft/internal/sys"
)

// The twins of point-to-point calls. All is hot, and all errors are left to the
// full path. Package comm's own twins decline a buffer without a datatype.

func trySend(w *wordsSend) token {
	m := comms.get(w.comm)
	if m == nil {
		return declined
	}
	b := types.get(w.datatype).buffer(w.buf, w.count)
	return m.TrySend(&b, w.dest, w.tag, comm.Standard)
}

func tryRecv(w *wordsRecv) token {
	m := comms.get(w.comm)
	if m == nil {
		return declined
	}
	b := types.get(w.datatype).buffer(w.buf, w.count)
	var result comm.Status
	return w.status.settle(m.TryRecv(&b, w.source, w.tag, w.status.wanted(&result)), &result)
}

func trySendrecv(w *wordsSendrecv) token {
	m := comms.get(w.comm)
	if m == nil {
		return declined
	}
	x := comm.Exchange{
		Send: types.get(w.sendtype).buffer(w.sendbuf, w.sendcount), Dest: w.dest, SendTag: w.sendtag,
		Recv: types.get(w.recvtype).buffer(w.recvbuf, w.recvcount), Source: w.source, RecvTag: w.recvtag,
	}
	var result comm.Status
	return w.status.settle(m.TrySendrecv(&x, w.status.wanted(&result)), &result)
}

// settle fills the status if the call has finished.
func (s *status) settle(answer token, result *comm.Status) token {
	if answer == finished {
		s.fill(result)
	}
	return answer
}

func tryIsend(w *wordsIsend) token {
	m := comms.get(w.comm)
	if m == nil || w.request == nil {
		return declined
	}
	b := types.get(w.datatype).buffer(w.buf, w.count)
	return started(m.TryIsend(&b, w.dest, w.tag, comm.Standard), w.request)
}

func tryIrecv(w *wordsIrecv) token {
	m := comms.get(w.comm)
	if m == nil || w.request == nil {
		return declined
	}
	b := types.get(w.datatype).buffer(w.buf, w.count)
	return started(m.TryIrecv(&b, w.source, w.tag), w.request)
}

func started(request comm.Request, cell *handle) token {
	if request == 0 {
		return declined
	}
	*cell = handle(request)
	return finished
}

func tryStart(w *wordsStart) token { return tryStartall(&wordsStartall{1, w.request}) }

// tryStartall, like tryWaitall, adds to declined how many requests it has dealt with.
func tryStartall(w *wordsStartall) token {
	if w.requests == nil || w.count < 0 {
		return declined
	}
	for i, h := range sys.Slice[handle](uintptr(sys.PtrTo(w.requests)), w.count) {
		if !h.plausible() || !process.TryStart(comm.Request(h)) {
			return declined + token(i)
		}
	}
	return finished
}

func tryWait(w *wordsWait) token { return tryWaitall(&wordsWaitall{1, w.request, w.status}) }

func tryWaitall(w *wordsWaitall) token {
	if w.requests == nil || w.count < 0 {
		return declined
	}
	first, done := uintptr(sys.PtrTo(w.requests)), 0
	if w.statuses == nil {
		done = process.TryWaitAll(requestWords(first, w.count), nil)
	} else {
		var result [1]comm.Status
		for ; done < w.count; done++ {
			if at := first + uintptr(done)*wordSize; *sys.At[handle](at) == MPI_REQUEST_NULL {
				w.statuses.at(done).empty()
			} else if process.TryWaitAll(requestWords(at, 1), result[:]) == 1 {
				w.statuses.at(done).fill(&result[0])
			} else {
				break
			}
		}
	}
	if done < w.count {
		return declined + token(done)
	}
	return finished
}

func requestWords(first uintptr, count int) comm.Handles {
	return comm.Handles{Words: sys.Slice[uintptr](first, count), Null: uintptr(MPI_REQUEST_NULL)}
}

func tryTest(w *wordsTest) token {
	if w.request == nil || w.flag == nil || !w.request.plausible() {
		return declined
	}
	done, ok := process.TryTest(comm.Request(*w.request))
	if !ok || done && tryWaitall(&wordsWaitall{1, w.request, w.status}) != finished {
		return declined
	}
	w.flag.set(done)
	return finished
}
