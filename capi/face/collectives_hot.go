package face

import (
	"unsafe"

	"github.com/weft/weft/internal/msg/comm"
)

// The twins of the collectives. All is hot.
//
// The words of a nonblocking form are those of the blocking one, and then the request. So
// the two share a function, which is also given the form.

type form struct {
	nonblocking bool
	request     *handle
}

// prefix returns the first words of a call.
func prefix[Fewer, Words any](w *Words) *Fewer { return (*Fewer)(unsafe.Pointer(w)) }

func (f form) try(h handle, k *comm.Collective) token {
	switch m := comms.get(h); {
	case m == nil:
	case !f.nonblocking:
		return m.TryRun(k)
	case f.request != nil:
		return started(m.TryIrun(k), f.request)
	}
	return declined
}

func (f form) bcast(w *wordsBcast) token {
	return f.try(w.comm, &comm.Collective{Kind: comm.Bcast, Root: w.root, Recv: types.get(w.datatype).buffer(w.buffer, w.count)})
}

func (f form) move(kind comm.Kind, w *wordsGather, send, recv *comm.Parts) token {
	return f.try(w.comm, &comm.Collective{
		Kind: kind, InPlace: inPlace(kind, w.sendbuf, w.recvbuf), Root: w.root,
		Send: types.get(w.sendtype).buffer(w.sendbuf, w.sendcount), SendParts: send,
		Recv: types.get(w.recvtype).buffer(w.recvbuf, w.recvcount), RecvParts: recv,
	})
}

func (f form) moveAll(kind comm.Kind, w *wordsAllgather) token {
	return f.move(kind, &wordsGather{w.sendbuf, w.sendcount, w.sendtype, w.recvbuf, w.recvcount, w.recvtype, 0, w.comm}, nil, nil)
}

func narrowParts(counts, displacements *int32) *comm.Parts {
	return &comm.Parts{Counts: comm.Numbers{First: unsafe.Pointer(counts)}, Displacements: comm.Numbers{First: unsafe.Pointer(displacements)}}
}

func (f form) gatherv(kind comm.Kind, w *wordsGatherv) token {
	return f.move(kind, &wordsGather{w.sendbuf, w.sendcount, w.sendtype, w.recvbuf, 0, w.recvtype, w.root, w.comm}, nil, narrowParts(w.recvcounts, w.rdispls))
}

func (f form) allgatherv(kind comm.Kind, w *wordsAllgatherv) token {
	return f.gatherv(kind, &wordsGatherv{w.sendbuf, w.sendcount, w.sendtype, w.recvbuf, w.recvcounts, w.rdispls, w.recvtype, 0, w.comm})
}

func (f form) scatterv(w *wordsScatterv) token {
	return f.move(comm.Scatter, &wordsGather{w.sendbuf, 0, w.sendtype, w.recvbuf, w.recvcount, w.recvtype, w.root, w.comm}, narrowParts(w.sendcounts, w.sdispls), nil)
}

func (f form) alltoallv(kind comm.Kind, w *wordsAlltoallv) token {
	return f.move(kind, &wordsGather{w.sendbuf, 0, w.sendtype, w.recvbuf, 0, w.recvtype, 0, w.comm}, narrowParts(w.sendcounts, w.sdispls), narrowParts(w.recvcounts, w.rdispls))
}

// fewParts is as many as a twin takes on each side of a "w" form. Beside more, the full path costs little.
const fewParts = 8

// alltoallw has displacements of 64 bits if it is among neighbours.
func (f form) alltoallw(kind comm.Kind, w *wordsAlltoallw) token {
	m := comms.get(w.comm)
	if m == nil || w.sendbuf == MPI_IN_PLACE || w.sendcounts == nil || w.sdispls == nil || w.sendtypes == nil ||
		w.recvcounts == nil || w.rdispls == nil || w.recvtypes == nil {
		return declined
	}
	sends, receives := m.Blocks(kind)
	if uint(sends) > fewParts || uint(receives) > fewParts {
		return declined
	}
	var out, in [fewParts]comm.Buffer
	var outSpace, inSpace [fewParts]handle
	send, recv := narrowParts(w.sendcounts, w.sdispls), narrowParts(w.recvcounts, w.rdispls)
	send.Displacements.Wide, recv.Displacements.Wide = kind != comm.Alltoall, kind != comm.Alltoall
	for i, h := range fewHandles(w.sendtypes, outSpace[:sends]) {
		out[i%fewParts] = typedPart(h, w.sendbuf+uintptr(send.Displacements.At(i)), send.Counts.At(i))
	}
	for i, h := range fewHandles(w.recvtypes, inSpace[:receives]) {
		in[i%fewParts] = typedPart(h, w.recvbuf+uintptr(recv.Displacements.At(i)), recv.Counts.At(i))
	}
	return f.try(w.comm, &comm.Collective{
		Kind: kind, Send: comm.Buffer{Addr: w.sendbuf}, Recv: comm.Buffer{Addr: w.recvbuf},
		SendParts: &comm.Parts{List: out[:sends]}, RecvParts: &comm.Parts{List: in[:receives]},
	})
}

func (f form) combine(kind comm.Kind, root int, w *wordsAllreduce, shares *comm.Parts) token {
	t, op := types.get(w.datatype), ops.get(w.op)
	answer := f.try(w.comm, &comm.Collective{
		Kind: kind, InPlace: w.sendbuf == MPI_IN_PLACE, Root: root, Op: op,
		Send: t.buffer(w.sendbuf, w.count), Recv: t.buffer(w.recvbuf, w.count), RecvParts: shares,
	})
	if answer == comm.Operate {
		return tryOperate(comms.get(w.comm), op, t, w.datatype)
	}
	return answer
}

func (f form) reduce(w *wordsReduce) token {
	return f.combine(comm.Reduce, w.root, &wordsAllreduce{w.sendbuf, w.recvbuf, w.count, w.datatype, w.op, w.comm}, nil)
}

func (f form) reduceScatter(w *wordsReduceScatter) token {
	return f.combine(comm.ReduceScatter, 0, &wordsAllreduce{w.sendbuf, w.recvbuf, 0, w.datatype, w.op, w.comm}, narrowParts(w.recvcounts, nil))
}

func tryBarrier(w *wordsBarrier) token {
	return form{}.try(w.comm, &comm.Collective{Kind: comm.Barrier})
}

func tryIbarrier(w *wordsIbarrier) token {
	return form{true, w.request}.try(w.comm, &comm.Collective{Kind: comm.Barrier})
}

func tryBcast(w *wordsBcast) token {
	return form{}.bcast(w)
}

func tryIbcast(w *wordsIbcast) token {
	return form{true, w.request}.bcast(prefix[wordsBcast](w))
}

func tryGather(w *wordsGather) token {
	return form{}.move(comm.Gather, w, nil, nil)
}

func tryIgather(w *wordsIgather) token {
	return form{true, w.request}.move(comm.Gather, prefix[wordsGather](w), nil, nil)
}

func tryGatherv(w *wordsGatherv) token {
	return form{}.gatherv(comm.Gather, w)
}

func tryIgatherv(w *wordsIgatherv) token {
	return form{true, w.request}.gatherv(comm.Gather, prefix[wordsGatherv](w))
}

func tryScatter(w *wordsScatter) token {
	return form{}.move(comm.Scatter, prefix[wordsGather](w), nil, nil)
}

func tryIscatter(w *wordsIscatter) token {
	return form{true, w.request}.move(comm.Scatter, prefix[wordsGather](w), nil, nil)
}

func tryScatterv(w *wordsScatterv) token {
	return form{}.scatterv(w)
}

func tryIscatterv(w *wordsIscatterv) token {
	return form{true, w.request}.scatterv(prefix[wordsScatterv](w))
}

func tryAllgather(w *wordsAllgather) token {
	return form{}.moveAll(comm.Allgather, w)
}

func tryIallgather(w *wordsIallgather) token {
	return form{true, w.request}.moveAll(comm.Allgather, prefix[wordsAllgather](w))
}

func tryAllgatherv(w *wordsAllgatherv) token {
	return form{}.allgatherv(comm.Allgather, w)
}

func tryIallgatherv(w *wordsIallgatherv) token {
	return form{true, w.request}.allgatherv(comm.Allgather, prefix[wordsAllgatherv](w))
}

func tryAlltoall(w *wordsAlltoall) token {
	return form{}.moveAll(comm.Alltoall, prefix[wordsAllgather](w))
}

func tryIalltoall(w *wordsIalltoall) token {
	return form{true, w.request}.moveAll(comm.Alltoall, prefix[wordsAllgather](w))
}

func tryAlltoallv(w *wordsAlltoallv) token {
	return form{}.alltoallv(comm.Alltoall, w)
}

func tryIalltoallv(w *wordsIalltoallv) token {
	return form{true, w.request}.alltoallv(comm.Alltoall, prefix[wordsAlltoallv](w))
}

func tryAlltoallw(w *wordsAlltoallw) token {
	return form{}.alltoallw(comm.Alltoall, w)
}

func tryIalltoallw(w *wordsIalltoallw) token {
	return form{true, w.request}.alltoallw(comm.Alltoall, prefix[wordsAlltoallw](w))
}

func tryNeighborAlltoallw(w *wordsNeighborAlltoallw) token {
	return form{}.alltoallw(comm.NeighborAlltoall, prefix[wordsAlltoallw](w))
}

func tryIneighborAlltoallw(w *wordsIneighborAlltoallw) token {
	return form{true, w.request}.alltoallw(comm.NeighborAlltoall, prefix[wordsAlltoallw](w))
}

func tryNeighborAllgather(w *wordsNeighborAllgather) token {
	return form{}.moveAll(comm.NeighborAllgather, prefix[wordsAllgather](w))
}

func tryIneighborAllgather(w *wordsIneighborAllgather) token {
	return form{true, w.request}.moveAll(comm.NeighborAllgather, prefix[wordsAllgather](w))
}

func tryNeighborAllgatherv(w *wordsNeighborAllgatherv) token {
	return form{}.allgatherv(comm.NeighborAllgather, prefix[wordsAllgatherv](w))
}

func tryIneighborAllgatherv(w *wordsIneighborAllgatherv) token {
	return form{true, w.request}.allgatherv(comm.NeighborAllgather, prefix[wordsAllgatherv](w))
}

func tryNeighborAlltoall(w *wordsNeighborAlltoall) token {
	return form{}.moveAll(comm.NeighborAlltoall, prefix[wordsAllgather](w))
}

func tryIneighborAlltoall(w *wordsIneighborAlltoall) token {
	return form{true, w.request}.moveAll(comm.NeighborAlltoall, prefix[wordsAllgather](w))
}

func tryNeighborAlltoallv(w *wordsNeighborAlltoallv) token {
	return form{}.alltoallv(comm.NeighborAlltoall, prefix[wordsAlltoallv](w))
}

func tryIneighborAlltoallv(w *wordsIneighborAlltoallv) token {
	return form{true, w.request}.alltoallv(comm.NeighborAlltoall, prefix[wordsAlltoallv](w))
}

func tryReduce(w *wordsReduce) token {
	return form{}.reduce(w)
}

func tryIreduce(w *wordsIreduce) token {
	return form{true, w.request}.reduce(prefix[wordsReduce](w))
}

func tryAllreduce(w *wordsAllreduce) token {
	return form{}.combine(comm.Allreduce, 0, w, nil)
}

func tryIallreduce(w *wordsIallreduce) token {
	return form{true, w.request}.combine(comm.Allreduce, 0, prefix[wordsAllreduce](w), nil)
}

func tryScan(w *wordsScan) token {
	return form{}.combine(comm.Scan, 0, prefix[wordsAllreduce](w), nil)
}

func tryIscan(w *wordsIscan) token {
	return form{true, w.request}.combine(comm.Scan, 0, prefix[wordsAllreduce](w), nil)
}

func tryExscan(w *wordsExscan) token {
	return form{}.combine(comm.Exscan, 0, prefix[wordsAllreduce](w), nil)
}

func tryIexscan(w *wordsIexscan) token {
	return form{true, w.request}.combine(comm.Exscan, 0, prefix[wordsAllreduce](w), nil)
}

func tryReduceScatterBlock(w *wordsReduceScatterBlock) token {
	return form{}.combine(comm.ReduceScatter, 0, prefix[wordsAllreduce](w), nil)
}

func tryIreduceScatterBlock(w *wordsIreduceScatterBlock) token {
	return form{true, w.request}.combine(comm.ReduceScatter, 0, prefix[wordsAllreduce](w), nil)
}

func tryReduceScatter(w *wordsReduceScatter) token {
	return form{}.reduceScatter(w)
}

func tryIreduceScatter(w *wordsIreduceScatter) token {
	return form{true, w.request}.reduceScatter(prefix[wordsReduceScatter](w))
}
