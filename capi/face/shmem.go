package face

import (
	shmem "github.com/weft/weft/capi/shmem/face"
	"github.com/weft/weft/internal/msg/comm"
	"github.com/weft/weft/internal/sys"
)

// entryShmem is the entry through which all of OpenSHMEM's pass. To MPI, OpenSHMEM is
// one more session, so the two may start and end in any order.
const entryShmem = 1 << 20

func init() {
	shmem.Host.EndJob, shmem.Host.FailCall = endJob, endJobInCall
	shmem.Host.CallC = func(function uintptr) { new(callback).call(function) }
	shmem.Host.Leave = func() error { return leave(false) }
	shmem.Host.Enter = func() (*comm.Process, error) {
		lifetime.Lock()
		defer lifetime.Unlock()
		err := enter(comm.Threads)
		return process, err
	}
}

func callShmem(request uintptr) { shmem.Call(sys.At[shmem.Request](request)) }
