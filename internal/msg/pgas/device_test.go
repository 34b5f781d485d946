package pgas

import (
	"bytes"
	"errors"
	"flag"
	"math/rand/v2"
	"testing"
	"unsafe"

	"github.com/weft/weft/internal/msg/comm"
	"github.com/weft/weft/internal/sys"
)

var haveVerbs = flag.Bool("verbs", false, "run the tests that need an RDMA device")

// The target holds its engine's lock throughout, so nothing of it can serve a call.
func TestRDMANeedsNothingOfItsTarget(t *testing.T) {
	if !*haveVerbs {
		t.Skip("test/cluster runs it with -verbs, in a guest that has a device")
	}
	const size = 3 * growth
	held, done := make(chan bool), make(chan bool)
	runOnHosts(t, []int{0, 1}, func(rank *comm.Process) error {
		own, err := rank.World.Dup()
		if err != nil {
			return err
		}
		p, err := Open(own, Image{}, nil)
		if err != nil {
			return err
		}
		var block uintptr
		for bytes := uintptr(growth); bytes <= size && err == nil; bytes += growth { // a registration each
			block, err = p.Reallocate(block, bytes)
		}
		model, random := make([]byte, size), rand.NewChaCha8([32]byte{})
		move := func(get bool, offset int, data []byte) {
			first := unsafe.Pointer(&data[0])
			transfer := Transfer{Get: get, PE: 1, Symmetric: block + uintptr(offset), Local: sys.HeapAddress(first), Keep: first, Count: uintptr(len(data)), Width: 1}
			err = errors.Join(err, p.Move(&transfer), p.Fence())
		}
		move(true, 0, make([]byte, 1)) // which connects
		if err = errors.Join(err, p.World.Barrier()); p.me == 1 {
			p.engine.Lock()
			close(held)
			<-done
			p.engine.Unlock()
			return errors.Join(err, p.Close())
		}
		<-held
		for _, part := range [][2]int{{5, size - 9}, {growth - 3, 8}, {2*growth - 5000, 20000}, {size - 1, 1}} {
			data := make([]byte, part[1])
			_, _ = random.Read(data)
			copy(model[part[0]:], data)
			move(false, part[0], data)
		}
		seen := make([]byte, size)
		if move(true, 0, seen); !bytes.Equal(seen, model) {
			t.Error("the heap differs from its model")
		}
		err = errors.Join(err, p.Quiet())
		close(done)
		return errors.Join(err, p.Close())
	})
}
