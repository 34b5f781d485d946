package face

import "github.com/weft/weft/internal/msg/comm"

// The twins of the blocking collectives with one count for all ranks. All is hot.

func tryRun(h handle, k *comm.Collective) token {
	m := comms.get(h)
	if m == nil {
		return declined
	}
	return m.TryRun(k)
}

func tryBarrier(w *wordsBarrier) token { return tryRun(w.comm, &comm.Collective{Kind: comm.Barrier}) }

func tryBcast(w *wordsBcast) token {
	return tryRun(w.comm, &comm.Collective{Kind: comm.Bcast, Root: w.root, Recv: types.get(w.datatype).buffer(w.buffer, w.count)})
}

func tryGather(w *wordsGather) token { return tryMove(comm.Gather, w) }

func tryScatter(w *wordsScatter) token { return tryMove(comm.Scatter, (*wordsGather)(w)) }

func tryAllgather(w *wordsAllgather) token { return tryMoveAll(comm.Allgather, w) }

func tryAlltoall(w *wordsAlltoall) token { return tryMoveAll(comm.Alltoall, (*wordsAllgather)(w)) }

func tryNeighborAllgather(w *wordsNeighborAllgather) token {
	return tryMoveAll(comm.NeighborAllgather, (*wordsAllgather)(w))
}

func tryNeighborAlltoall(w *wordsNeighborAlltoall) token {
	return tryMoveAll(comm.NeighborAlltoall, (*wordsAllgather)(w))
}

func tryMoveAll(kind comm.Kind, w *wordsAllgather) token {
	return tryMove(kind, &wordsGather{w.sendbuf, w.sendcount, w.sendtype, w.recvbuf, w.recvcount, w.recvtype, 0, w.comm})
}

func tryMove(kind comm.Kind, w *wordsGather) token {
	return tryRun(w.comm, &comm.Collective{
		Kind: kind, InPlace: inPlace(kind, w.sendbuf, w.recvbuf), Root: w.root,
		Send: types.get(w.sendtype).buffer(w.sendbuf, w.sendcount),
		Recv: types.get(w.recvtype).buffer(w.recvbuf, w.recvcount),
	})
}

func tryReduce(w *wordsReduce) token {
	return tryCombine(comm.Reduce, w.root, &wordsAllreduce{w.sendbuf, w.recvbuf, w.count, w.datatype, w.op, w.comm})
}

func tryAllreduce(w *wordsAllreduce) token { return tryCombine(comm.Allreduce, 0, w) }

func tryScan(w *wordsScan) token { return tryCombine(comm.Scan, 0, (*wordsAllreduce)(w)) }

func tryExscan(w *wordsExscan) token { return tryCombine(comm.Exscan, 0, (*wordsAllreduce)(w)) }

func tryReduceScatterBlock(w *wordsReduceScatterBlock) token {
	return tryCombine(comm.ReduceScatter, 0, &wordsAllreduce{w.sendbuf, w.recvbuf, w.recvcount, w.datatype, w.op, w.comm})
}

func tryCombine(kind comm.Kind, root int, w *wordsAllreduce) token {
	t := types.get(w.datatype)
	return tryRun(w.comm, &comm.Collective{
		Kind: kind, InPlace: w.sendbuf == MPI_IN_PLACE, Root: root, Op: ops.get(w.op),
		Send: t.buffer(w.sendbuf, w.count), Recv: t.buffer(w.recvbuf, w.count),
	})
}
