package rma

import (
	"fmt"
	"testing"

	"github.com/weft/weft/internal/msg/comm"
	"github.com/weft/weft/internal/msg/datatype"
	"github.com/weft/weft/internal/msg/jobtest"
	"github.com/weft/weft/internal/msg/reduce"
	"github.com/weft/weft/internal/sys"
	"github.com/weft/weft/internal/sys/systest"
)

// Rank 0's own part is direct, and rank 1's is served.
func TestCountsPast31Bits(t *testing.T) {
	if sys.RaceDetector {
		t.Skip("the detector takes minutes over so many bytes")
	}
	const count = 1<<31 + 9
	parts, origin := [][]byte{systest.Hollow(t, count+1), systest.Hollow(t, count+1)}, systest.Hollow(t, count+1)
	all := bufferOf(origin, count, datatype.Uint8)
	runJob(t, 2, jobtest.Settings{}, func(world *comm.Comm) {
		w := must(New(world, over(parts[world.Rank()])))
		for rank := 0; rank < 2 && world.Rank() == 0; rank++ {
			check(w.Lock(Exclusive, rank, 0))
			copy(origin[count-3:], "\x01\x02\x03\x04")
			for _, kind := range []Kind{Put, Accumulate, Get} {
				check(w.Do(&Access{Kind: kind, Origin: all, Result: all, Op: reduce.Sum, Rank: rank, Count: count, Type: datatype.Uint8}))
				check(w.Flush(rank, AtTarget))
			}
			tail := make([]byte, 4)
			check(w.Do(&Access{Kind: Get, Result: bufferOf(tail, 4, datatype.Byte), Rank: rank, Disp: count - 3, Count: 4, Type: datatype.Byte}))
			if check(w.Unlock(rank)); string(origin[count-3:]) != "\x02\x04\x06\x04" || string(tail) != "\x02\x04\x06\x00" {
				panic(fmt.Sprintf("rank %d's part ends in %v, and the origin in %v", rank, tail, origin[count-3:]))
			}
		}
		must(w.Free())
	})
}
