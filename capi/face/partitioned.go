package face

import (
	"github.com/weft/weft/internal/msg/comm"
	"github.com/weft/weft/internal/msg/errs"
	"github.com/weft/weft/internal/msg/info"
)

func psendInit(buf uintptr, partitions int, count int64, t *typeObject, dest, tag int, m *communicator, _ *info.Info) (handle, error) {
	return requestHandle(m.PsendInit(t.buffer(buf, count), partitions, dest, tag))
}

func precvInit(buf uintptr, partitions int, count int64, t *typeObject, source, tag int, m *communicator, _ *info.Info) (handle, error) {
	return requestHandle(m.PrecvInit(t.buffer(buf, count), partitions, source, tag))
}

func pready(partition int, request handle) error {
	return process.Pready(requests.required(request, "request"), partition)
}

func preadyRange(low, high int, request handle) error {
	if low > high || high-low >= comm.MaxPartitions {
		return process.Refuse(requests.required(request, "request"), errs.New(errs.Arg, "%d to %d is no range of partitions", low, high))
	}
	partitions := make([]int, high-low+1)
	for i := range partitions {
		partitions[i] = low + i
	}
	return process.Pready(requests.required(request, "request"), partitions...)
}

func preadyList(n int, partitions array[int32], request handle) error {
	id := requests.required(request, "request")
	list, err := atRoot(func() []int { return readInts(partitions, n, errs.Arg) })()
	if err != nil {
		return process.Refuse(id, err)
	}
	return process.Pready(id, list...)
}

func parrived(request handle, partition int) (bool, error) {
	if request == MPI_REQUEST_NULL {
		return true, nil
	}
	return process.Parrived(requests.required(request, "request"), partition)
}

func tryPready(w *wordsPready) token {
	if !w.request.plausible() || !process.TryPready(comm.Request(w.request), w.partition) {
		return declined
	}
	return finished
}
