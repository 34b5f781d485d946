package face

import "github.com/weft/weft/internal/msg/comm"

// The twins of point-to-point calls. All is hot, and all errors are left to the
// full path. Package comm's own twins decline a buffer without a datatype.

// bytesOf is the size of count elements of a predefined type without gaps, or negative.
func bytesOf(datatype handle, count int64) int64 {
	if datatype.predefined() && uint64(count) < 1<<48 {
		if size := scalars[datatype].size; size != 0 {
			return int64(size) * count
		}
	}
	return -1
}

func trySend(w *wordsSend) token {
	if m, size := comms.get(w.comm), bytesOf(w.datatype, w.count); m != nil && size >= 0 && m.SendShort(comm.Serial, w.buf, size, w.dest, w.tag) {
		return finished
	}
	return trySendIn(comm.Standard, w)
}

func tryRsend(w *wordsRsend) token { return trySendIn(comm.Standard, (*wordsSend)(w)) }

func trySsend(w *wordsSsend) token { return trySendIn(comm.Synchronous, (*wordsSend)(w)) }

func trySendIn(mode comm.Mode, w *wordsSend) token {
	m := comms.get(w.comm)
	if m == nil {
		return declined
	}
	b := types.get(w.datatype).buffer(w.buf, w.count)
	return m.TrySend(&b, w.dest, w.tag, mode)
}

func tryBsend(w *wordsBsend) token {
	m, b := comms.get(w.comm), types.get(w.datatype).buffer(w.buf, w.count)
	if m == nil || !m.TryBsend(&b, w.dest, w.tag) {
		return declined
	}
	return finished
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
	var result comm.Status
	out, in := comm.Bytes{Addr: w.sendbuf, Size: bytesOf(w.sendtype, w.sendcount)}, comm.Bytes{Addr: w.recvbuf, Size: bytesOf(w.recvtype, w.recvcount)}
	if out.Size|in.Size >= 0 {
		if answer := m.SendrecvShort(comm.Serial, out, w.dest, w.sendtag, in, w.source, w.recvtag, w.status.wanted(&result)); answer != declined {
			return w.status.settle(answer, &result)
		}
	}
	x := comm.Exchange{
		Send: types.get(w.sendtype).buffer(w.sendbuf, w.sendcount), Dest: w.dest, SendTag: w.sendtag,
		Recv: types.get(w.recvtype).buffer(w.recvbuf, w.recvcount), Source: w.source, RecvTag: w.recvtag,
	}
	return w.status.settle(m.TrySendrecv(&x, w.status.wanted(&result)), &result)
}

// trySendrecvReplace needs no copy, since the twin sends at once or not at all.
func trySendrecvReplace(w *wordsSendrecvReplace) token {
	return trySendrecv(&wordsSendrecv{w.buf, w.count, w.datatype, w.dest, w.sendtag, w.buf, w.count, w.datatype, w.source, w.recvtag, w.comm, w.status})
}

// settle fills the status if the call has finished.
func (s *status) settle(answer token, result *comm.Status) token {
	if answer == finished {
		s.fill(result)
	}
	return answer
}

func tryIsend(w *wordsIsend) token {
	if m, size := comms.get(w.comm), bytesOf(w.datatype, w.count); m != nil && size >= 0 && w.request != nil {
		if request := m.IsendShort(comm.Serial, w.buf, size, w.dest, w.tag); request != 0 {
			return started(request, w.request)
		}
	}
	return tryIsendIn(comm.Standard, w)
}

func tryIrsend(w *wordsIrsend) token { return tryIsendIn(comm.Standard, (*wordsIsend)(w)) }

func tryIssend(w *wordsIssend) token { return tryIsendIn(comm.Synchronous, (*wordsIsend)(w)) }

func tryIsendIn(mode comm.Mode, w *wordsIsend) token {
	m := comms.get(w.comm)
	if m == nil || w.request == nil {
		return declined
	}
	b := types.get(w.datatype).buffer(w.buf, w.count)
	return started(m.TryIsend(&b, w.dest, w.tag, mode), w.request)
}

func tryIrecv(w *wordsIrecv) token {
	m := comms.get(w.comm)
	if m == nil || w.request == nil {
		return declined
	}
	if size := bytesOf(w.datatype, w.count); size >= 0 {
		if request := m.IrecvShort(w.buf, size, w.source, w.tag); request != 0 {
			return started(request, w.request)
		}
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

func tryProbe(w *wordsProbe) token {
	return tryLook(comm.UntilFound, &wordsImprobe{w.source, w.tag, w.comm, new(flagCell), new(handle), w.status})
}

func tryIprobe(w *wordsIprobe) token {
	return tryLook(0, &wordsImprobe{w.source, w.tag, w.comm, w.flag, new(handle), w.status})
}

func tryMprobe(w *wordsMprobe) token {
	return tryLook(comm.UntilFound|comm.Claim, &wordsImprobe{w.source, w.tag, w.comm, new(flagCell), w.message, w.status})
}

func tryImprobe(w *wordsImprobe) token { return tryLook(comm.Claim, w) }

func tryLook(how comm.Probing, w *wordsImprobe) token {
	m := comms.get(w.comm)
	if m == nil || w.flag == nil || w.message == nil {
		return declined
	}
	var result comm.Status
	message, found, ok := m.TryProbe(w.source, w.tag, how, &result)
	if !ok {
		return declined
	}
	if w.flag.set(found); found {
		w.status.fill(&result)
	}
	*w.message = messageHandle(message)
	return finished
}

func tryImrecv(w *wordsImrecv) token {
	if w.message == nil || w.request == nil || !w.message.plausible() {
		return declined
	}
	b := types.get(w.datatype).buffer(w.buf, w.count)
	answer := started(process.TryImrecv(&b, comm.Message(*w.message)), w.request)
	if answer == finished {
		*w.message = MPI_MESSAGE_NULL
	}
	return answer
}

func tryMrecv(w *wordsMrecv) token {
	var request handle
	if tryImrecv(&wordsImrecv{w.buf, w.count, w.datatype, w.message, &request}) != finished {
		return declined
	}
	var result comm.Status
	return w.status.settle(process.TryFinish(comm.Request(request), w.status.wanted(&result)), &result)
}
