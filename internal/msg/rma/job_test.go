package rma

import (
	"testing"
	"unsafe"

	"github.com/weft/weft/internal/msg/comm"
	"github.com/weft/weft/internal/msg/datatype"
	"github.com/weft/weft/internal/msg/jobtest"
)

func runJob(t *testing.T, size int, s jobtest.Settings, body func(world *comm.Comm)) {
	jobtest.Run(t, jobtest.New(t, comm.NewJobOn, size, s), func(p *comm.Process) error {
		body(p.World)
		return nil
	})
}

// check ends the job if there is an error.
func check(err error) {
	if err != nil {
		panic(err)
	}
}

func must[T any](value T, err error) T {
	check(err)
	return value
}

func bufferOf[T any](values []T, count int64, t *datatype.Type) comm.Buffer {
	return comm.GoBuffer(unsafe.Pointer(unsafe.SliceData(values)), count, t)
}

// over returns the Spec of a window on bytes.
func over(memory []byte) Spec {
	b := bufferOf(memory, 0, nil)
	return Spec{Flavor: Created, Part: Part{b.Addr, int64(len(memory)), 1}, Keep: b.Keep}
}
