package face

import (
	"github.com/weft/weft/internal/msg/comm"
	"github.com/weft/weft/internal/sys"
)

// The twins of the calls on requests. All is hot.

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

func tryRequestFree(w *wordsRequestFree) token {
	if w.request == nil || !w.request.plausible() || !process.TryFree(comm.Request(*w.request)) {
		return declined
	}
	*w.request = MPI_REQUEST_NULL
	return finished
}

// tryComplete is Process.TryComplete on a call's array.
func tryComplete(count int, requests *handle, how comm.Completion) int {
	if requests == nil || count < 0 {
		return comm.Unusual
	}
	return process.TryComplete(requestWords(uintptr(sys.PtrTo(requests)), count), how)
}

func requestAt(requests *handle, i int) *handle {
	return sys.At[handle](uintptr(sys.PtrTo(requests)) + uintptr(i)*wordSize)
}

func tryTest(w *wordsTest) token {
	var index int32
	return tryAny(0, &wordsTestany{1, w.request, &index, w.flag, w.status})
}

func tryTestany(w *wordsTestany) token { return tryAny(0, w) }

func tryWaitany(w *wordsWaitany) token {
	var flag flagCell
	return tryAny(comm.Block, &wordsTestany{w.count, w.requests, w.indx, &flag, w.status})
}

func tryAny(how comm.Completion, w *wordsTestany) token {
	if w.indx == nil || w.flag == nil {
		return declined
	}
	i := tryComplete(w.count, w.requests, comm.Any|how)
	switch {
	case i == comm.Unusual || i >= 0 && tryWait(&wordsWait{requestAt(w.requests, i), w.status}) != finished:
		return declined
	case i == comm.NoneActive:
		w.status.empty()
	}
	if w.flag.set(i != comm.NotYet); i < 0 {
		i = MPI_UNDEFINED
	}
	*w.indx = int32(i)
	return finished
}

func tryTestall(w *wordsTestall) token {
	i := tryComplete(w.count, w.requests, comm.All)
	if i == comm.Unusual || w.flag == nil {
		return declined
	}
	if w.flag.set(i != comm.NotYet); i == comm.NotYet {
		return finished
	}
	return tryWaitall(&wordsWaitall{w.count, w.requests, w.statuses})
}

func tryWaitsome(w *wordsWaitsome) token { return trySome(comm.Block, w) }

func tryTestsome(w *wordsTestsome) token { return trySome(0, (*wordsWaitsome)(w)) }

func trySome(how comm.Completion, w *wordsWaitsome) token {
	if w.outcount == nil || w.indices == nil {
		return declined
	}
	i, done := tryComplete(w.count, w.requests, comm.Some|how), 0
	if i == comm.NoneActive {
		done = MPI_UNDEFINED
	}
	for next := i; next >= 0 && tryWait(&wordsWait{requestAt(w.requests, i), w.statuses.at(done)}) == finished; i += next + 1 {
		*sys.At[int32](uintptr(sys.PtrTo(w.indices)) + 4*uintptr(done)) = int32(i)
		done++
		next = process.TryNext(requestWords(uintptr(sys.PtrTo(requestAt(w.requests, i)))+wordSize, w.count-i-1))
	}
	if done == 0 && i != comm.NotYet {
		return declined
	}
	*w.outcount = int32(done)
	return finished
}
