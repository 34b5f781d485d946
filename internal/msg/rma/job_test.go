package rma

import (
	"errors"
	"sync"
	"testing"
	"time"
	"unsafe"

	"github.com/weft/weft/internal/job/pmi/layout"
	"github.com/weft/weft/internal/msg/comm"
	"github.com/weft/weft/internal/msg/datatype"
	"github.com/weft/weft/internal/param"
)

// runJob runs ranks as goroutines, with tunables given as names and values in turn.
func runJob(t *testing.T, size int, tunables []string, body func(world *comm.Comm)) {
	runJobOn(t, layout.Single(size), tunables, body)
}

func runJobOn(t *testing.T, hosts layout.Map, tunables []string, body func(world *comm.Comm)) {
	params := param.Defaults()
	for i := 0; i < len(tunables); i += 2 {
		check(params.Assign(tunables[i], tunables[i+1], "test"))
	}
	ranks := must(comm.NewJobOn(hosts, 1, params))
	stop := func(reason error) {
		for _, p := range ranks {
			p.Stop(reason)
		}
	}
	watchdog := time.AfterFunc(2*time.Minute, func() { stop(errors.New("the job hung")) })
	defer watchdog.Stop()
	errAnother := errors.New("another rank failed")
	var all sync.WaitGroup
	for rank, p := range ranks {
		all.Go(func() {
			defer func() {
				if failure := recover(); failure != nil {
					if err, _ := failure.(error); !errors.Is(err, errAnother) {
						t.Errorf("rank %d: %v", rank, failure)
					}
					stop(errAnother)
				}
			}()
			body(p.World)
			check(p.Finalize())
		})
	}
	all.Wait()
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
