package comm

import (
	"runtime"
	"unsafe"

	"github.com/weft/weft/internal/msg/coll"
	"github.com/weft/weft/internal/msg/datatype"
	"github.com/weft/weft/internal/msg/engine"
	"github.com/weft/weft/internal/sys"
)

// shares is a ReduceScatter whose blocks are not one for each peer and all alike.
type shares struct {
	input, output Buffer
	in, out       engine.Span
	before        int64 // elements of the ranks below this one
}

// shareOf is the count of a rank's block. Hot.
func (k *Collective) shareOf(rank int) int64 {
	if k.RecvParts == nil {
		return k.Recv.Count
	}
	return k.RecvParts.Counts.At(rank)
}

// findShares checks the input like that of an allreduce, and the output as one block. Hot.
func (c *Comm) findShares(k *Collective) (s shares, d defect) {
	if k.RecvParts != nil && k.RecvParts.Counts.First == nil {
		return s, defect{flaw: flawParts}
	}
	if s.input, s.output = k.Send, k.Recv; k.InPlace {
		s.input = k.Recv
	}
	s.input.Count = 0
	for rank := range c.Size() {
		count := k.shareOf(rank)
		if count < 0 || count > maxBlockCount {
			return s, defect{flaw: flawShare, part: rank}
		} else if rank == c.rank {
			s.before, s.output.Count = s.input.Count, count
		}
		s.input.Count += count
	}
	if d.flaw, d.ofSend = s.input.inspect(&s.in), true; d.flaw == sound {
		d.flaw, d.ofSend = s.output.inspect(&s.out), false
	}
	return s, d
}

// describeShares is describe for a ReduceScatter with counts, within one group. Hot.
func (c *Comm) describeShares(call *coll.Call, k *Collective, table []engine.Span) defect {
	s, d := c.findShares(k)
	if d.flaw != sound {
		return d
	} else if !c.usable {
		return defect{flaw: flawComm}
	}
	call.Kind, call.Root, call.InPlace, call.Varied = ReduceScatter, 0, s.input.Addr == s.output.Addr, true
	call.In = coll.Blocks{View: s.in.View, Limit: s.in.Size, Table: sys.PtrTo(unsafe.SliceData(table))}
	call.Out = coll.Blocks{View: s.out.View, Stride: s.out.Size, Limit: s.out.Size}
	var offset int64
	for rank := range c.Size() {
		size := k.shareOf(rank) * s.input.Type.Size()
		*sys.Index(table, rank) = engine.Span{View: s.in.View, Offset: offset, Size: size}
		offset, call.In.Stride = offset+size, max(call.In.Stride, size)
	}
	return defect{flaw: describeOperator(call, k)}
}

// prepareRemoteShares is prepare for a ReduceScatter between two groups. Neither knows the
// other's counts, so each rank gets the whole result and keeps its part.
func (c *Comm) prepareRemoteShares(r *runner, k *Collective) error {
	s, d := c.findShares(k)
	if d.flaw != sound {
		return c.explainCollective(d, k)
	}
	whole := Collective{Kind: Allreduce, Op: k.Op, InPlace: k.InPlace, Send: s.input, Recv: Buffer{Addr: lowestAddress, Count: s.input.Count, Type: s.input.Type}}
	if err := c.prepare(r, &whole); err != nil {
		return err
	}
	result := bufferOf(make([]byte, s.in.Size))
	r.run.Out.View = datatype.Bytes(result.Addr)
	r.after = func() {
		datatype.Copy(s.out.View, 0, datatype.Bytes(result.Addr), s.before*s.input.Type.Size(), s.out.Size)
		runtime.KeepAlive(result.Keep)
	}
	return nil
}
