package comm

import (
	"runtime"

	"github.com/weft/weft/internal/msg/coll"
	"github.com/weft/weft/internal/msg/datatype"
	"github.com/weft/weft/internal/msg/engine"
	"github.com/weft/weft/internal/msg/errs"
	"github.com/weft/weft/internal/sys"
)

// prepareReduceScatter handles the forms whose blocks are not one for each peer and all alike.
func (c *Comm) prepareReduceScatter(r *runner, k *Collective) error {
	counts := k.Counts
	if counts != nil && len(counts) != c.Size() {
		return errs.New(errs.Arg, "there are %d counts for %d ranks", len(counts), c.Size())
	}
	starts := make([]int64, c.Size()+1)
	for rank := range c.Size() {
		count := k.Recv.Count
		if counts != nil {
			count = counts[rank]
		}
		if count < 0 || count > maxBlockCount {
			return errs.New(errs.Count, "count %d for rank %d is negative or too large", count, rank)
		}
		starts[rank+1] = starts[rank] + count
	}

	// The input is checked like that of an allreduce, and the output as one block.
	input, output := k.Send, k.Recv
	if k.InPlace {
		input = k.Recv
	}
	input.Count, output.Count = starts[c.Size()], starts[c.rank+1]-starts[c.rank]
	var in, out engine.Span
	if f := input.inspect(&in); f != sound {
		return input.explain(f, "send ")
	}
	if f := output.inspect(&out); f != sound {
		return output.explain(f, "receive ")
	}
	whole := Collective{Kind: Allreduce, Op: k.Op, Recv: input, InPlace: true}
	if c.remote != nil {
		whole.InPlace, whole.Send, whole.Recv = k.InPlace, input, Buffer{Addr: lowestAddress, Count: input.Count, Type: input.Type}
	}
	if err := c.prepare(r, &whole); err != nil {
		return err
	}
	call, size := &r.run.Call, input.Type.Size()

	if c.remote != nil {
		// Neither group knows the other's counts, so each rank gets the whole result and keeps its part.
		result := bufferOf(make([]byte, in.Size))
		call.Out.View = datatype.Bytes(result.Addr)
		start := starts[c.rank] * size
		r.after = func() {
			datatype.Copy(out.View, 0, datatype.Bytes(result.Addr), start, out.Size)
			runtime.KeepAlive(result.Keep)
		}
		return nil
	}
	r.spans = make([]engine.Span, c.Size())
	call.Kind, call.InPlace, call.Varied = ReduceScatter, input.Addr == output.Addr, true
	call.In = coll.Blocks{View: in.View, Table: sys.PtrTo(&r.spans[0])}
	call.Out = coll.Blocks{View: out.View, Stride: out.Size, Limit: out.Size}
	for rank := range r.spans {
		r.spans[rank] = engine.Span{View: in.View, Offset: starts[rank] * size, Size: (starts[rank+1] - starts[rank]) * size}
		call.In.Stride = max(call.In.Stride, r.spans[rank].Size)
	}
	return nil
}
