package comm

import (
	"github.com/weft/weft/internal/msg/datatype"
	"github.com/weft/weft/internal/msg/exact"
	"github.com/weft/weft/internal/msg/reduce"
)

// ExactSum adds the values of all ranks, or of an intercommunicator's remote ones, without rounding.
func ExactSum[T exact.Float](c *Comm, values []T) (*exact.Sum, error) {
	var own, all exact.Sum
	exact.Add(&own, values)
	k := Collective{Kind: Allreduce, Send: bufferOf(own[:]), Recv: bufferOf(all[:]), Op: reduce.Sum}
	k.Send.Count, k.Send.Type = int64(len(own)), datatype.Int64
	k.Recv.Count, k.Recv.Type = int64(len(all)), datatype.Int64
	return &all, c.Run(&k)
}
