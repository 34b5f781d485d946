package mpi_test

import (
	"bytes"
	"runtime"
	"slices"
	"testing"
	"weak"

	"github.com/weft/weft/mpi"
	"github.com/weft/weft/mpi/mpitest"
)

func countingBytes(n, from int) []byte {
	b := make([]byte, n)
	for i := range b {
		b[i] = byte(from + i + 1)
	}
	return b
}

func TestSmallMessagesOfEveryLengthWriteNothingElse(t *testing.T) {
	mpitest.Run(t, 2, func(t *testing.T, world *mpi.Comm) {
		other := 1 - world.Rank()
		for way, exchange := range []func(out, in []byte) (mpi.Status, error){
			func(out, in []byte) (mpi.Status, error) { return mpi.Sendrecv(world, out, other, 3, in, other, 3) },
			func(out, in []byte) (mpi.Status, error) {
				r := must(mpi.Irecv(world, in, other, 3))
				ok(t, mpi.WaitAll(t.Context(), []mpi.Request{must(mpi.Isend(world, out, other, 3))}))
				return r.Wait(t.Context())
			},
		} {
			for n := range 50 {
				for _, room := range []int{n + 1, n, max(n-1, 0)} {
					got, want := make([]byte, 64), make([]byte, 64)
					copy(want[1:1+room], countingBytes(n, other))
					status, err := exchange(countingBytes(n, world.Rank()), got[1:1+room])
					if room < n {
						fails(t, err, mpi.ErrTruncate)
					} else {
						same(t, "the status", must(status, err), mpi.Status{Source: other, Tag: 3, Count: n})
					}
					if !bytes.Equal(got, want) {
						t.Errorf("way %d, %d bytes into %d: %v", way, n, room, got)
					}
				}
			}
		}
	})
}

func TestSmallMessageDoesNotOvertakeOnesThatWaitForRoom(t *testing.T) {
	mpitest.Run(t, 2, func(t *testing.T, world *mpi.Comm) {
		lengths := slices.Repeat([]int{5000, 1, 5000, 2, 3}, 40)
		var requests []mpi.Request
		for i, n := range lengths {
			if got := make([]int, 5000); world.Rank() == 0 {
				requests = append(requests, must(mpi.Isend(world, ramp(n, i), 1, 0)))
			} else {
				same(t, "the message", got[:must(mpi.Recv(world, got, 0, 0)).Count], ramp(n, i))
			}
		}
		ok(t, mpi.WaitAll(t.Context(), requests))
	})
}

func TestPendingReceiveKeepsItsBufferAlive(t *testing.T) {
	mpitest.Run(t, 1, func(t *testing.T, world *mpi.Comm) {
		for range 3 { // the first makes the request that the others reuse
			buffer := new([4]int)
			alive := weak.Make(buffer)
			r := must(mpi.Irecv(world, buffer[:], 0, 0))
			runtime.GC()
			same(t, "whether the buffer is alive", alive.Value() != nil, true)
			ok(t, mpi.Send(world, []int{1}, 0, 0))
			must(r.Wait(t.Context()))
		}
	})
}
