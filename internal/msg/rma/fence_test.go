package rma

import (
	"bytes"
	"fmt"
	"testing"

	"github.com/weft/weft/internal/msg/comm"
	"github.com/weft/weft/internal/msg/datatype"
	"github.com/weft/weft/internal/msg/jobtest"
)

// Each rank puts to the next, and after the fence reads what a third has put to the one before.
func TestAFenceOrdersTheAccessesOfAllOrigins(t *testing.T) {
	sizes := []int64{8, 900, 5000, 40000, 300000}
	for _, ranks := range []int{2, 3, 5} {
		runJob(t, ranks, jobtest.Settings{CPUs: 2}, func(world *comm.Comm) {
			memory, me := make([]byte, 300000), world.Rank()
			w := must(New(world, over(memory)))
			if !w.handsOver() {
				panic("neighbours ask for answers")
			}
			access := func(kind Kind, data []byte, rank int) {
				b := bufferOf(data, int64(len(data)), datatype.Byte)
				check(w.Do(&Access{Kind: kind, Origin: b, Result: b, Rank: rank, Count: b.Count, Type: b.Type}))
			}
			check(w.Fence(0))
			for round := range 60 {
				size := sizes[round%len(sizes)]
				want, seen := bytes.Repeat([]byte{byte(round + 1)}, int(size)), make([]byte, size)
				access(Put, want, (me+1)%ranks)
				check(w.Fence(0))
				access(Get, seen, (me+ranks-1)%ranks)
				own := bytes.Equal(memory[:size], want)
				if check(w.Fence(0)); !own || !bytes.Equal(seen, want) {
					panic(fmt.Sprintf("a put of %d bytes was not complete after its fence", size))
				}
			}
			must(w.Free())
		})
	}
}
