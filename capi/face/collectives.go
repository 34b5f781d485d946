package face

import (
	"github.com/weft/weft/internal/msg/comm"
	"github.com/weft/weft/internal/msg/datatype"
	"github.com/weft/weft/internal/msg/info"
	"github.com/weft/weft/internal/msg/reduce"
)

// The three forms of every collective. The functions below them only describe one.

func (c *call) runCollective(m *communicator, k comm.Collective) error {
	if c.token == comm.Unfinished {
		return m.Resume(&k)
	}
	return m.Run(&k)
}

func (c *call) startCollective(m *communicator, k comm.Collective) (handle, error) {
	return requestHandle(m.Irun(c.staged(&k)))
}

// initCollective takes hints, none of which Weft has a use for.
func (c *call) initCollective(m *communicator, k comm.Collective, _ *info.Info) (handle, error) {
	return requestHandle(m.RunInit(c.staged(&k)))
}

func barrier(*communicator) comm.Collective { return comm.Collective{Kind: comm.Barrier} }

func bcast(buf uintptr, count int64, t *typeObject, root int, _ *communicator) comm.Collective {
	return comm.Collective{Kind: comm.Bcast, Root: root, Recv: t.buffer(buf, count)}
}

func rooted(kind comm.Kind, out uintptr, outCount int64, outType *typeObject, in uintptr, inCount int64, inType *typeObject, root int, _ *communicator) comm.Collective {
	return comm.Collective{Kind: kind, InPlace: inPlace(kind, out, in), Root: root, Send: outType.buffer(out, outCount), Recv: inType.buffer(in, inCount)}
}

// inPlace reports whether the buffer that may be MPI_IN_PLACE is. Hot.
func inPlace(kind comm.Kind, out, in uintptr) bool {
	if kind == comm.Scatter {
		return in == MPI_IN_PLACE
	}
	return out == MPI_IN_PLACE
}

func rootless(kind comm.Kind, out uintptr, outCount int64, outType *typeObject, in uintptr, inCount int64, inType *typeObject, m *communicator) comm.Collective {
	return rooted(kind, out, outCount, outType, in, inCount, inType, 0, m)
}

func reduction(kind comm.Kind, out, in uintptr, count int64, t *typeObject, op *reduce.Op, m *communicator) comm.Collective {
	k := rootless(kind, out, count, t, in, count, t, m)
	k.Op = op
	return k
}

func reduceTo(out, in uintptr, count int64, t *typeObject, op *reduce.Op, root int, m *communicator) comm.Collective {
	k := reduction(comm.Reduce, out, in, count, t, op, m)
	k.Root = root
	return k
}

func reduceScatter(c *call, out, in uintptr, counts numbers, t *typeObject, op *reduce.Op, m *communicator) comm.Collective {
	k := reduction(comm.ReduceScatter, out, in, 0, t, op, m)
	k.RecvParts = c.scratch().recvParts.set(m.Size(), counts, counts)
	return k
}

// parts is one side of a "v" or "w" form.
type parts struct {
	comm.Parts
	reused []comm.Buffer
}

// set describes n blocks of one datatype.
func (p *parts) set(n int, counts, displacements numbers) *comm.Parts {
	p.Parts = comm.Parts{Counts: counts.first(n), Displacements: displacements.first(n)}
	return &p.Parts
}

// setTyped describes n blocks with a datatype each, and displacements in bytes.
func (p *parts) setTyped(n int, base uintptr, counts, displacements numbers, handles array[handle]) *comm.Parts {
	p.set(n, counts, displacements)
	p.reused = p.reused[:0]
	for i, h := range untranslatedHandles(handles, int64(n)) {
		p.reused = append(p.reused, typedPart(h, base+uintptr(p.Displacements.At(i)), p.Counts.At(i)))
	}
	p.List = p.reused
	return &p.Parts
}

// typedPart lets programs leave the datatype of an empty block null. Hot.
func typedPart(h handle, address uintptr, count int64) comm.Buffer {
	b := types.get(h).buffer(address, count)
	if b.Type == nil && count == 0 {
		b.Type = datatype.Byte
	}
	return b
}

func (m *communicator) isRoot(root int) bool {
	return root == MPI_ROOT && commIsInter(m) || root == m.Rank() && !commIsInter(m)
}

func gatherv(c *call, out uintptr, outCount int64, outType *typeObject, in uintptr, counts, displacements numbers, inType *typeObject, root int, m *communicator) comm.Collective {
	k := rooted(comm.Gather, out, outCount, outType, in, 0, inType, root, m)
	if k.RecvParts = comm.NoParts; m.isRoot(root) {
		k.RecvParts = c.scratch().recvParts.set(m.Peers(), counts, displacements)
	}
	return k
}

func scatterv(c *call, out uintptr, counts, displacements numbers, outType *typeObject, in uintptr, inCount int64, inType *typeObject, root int, m *communicator) comm.Collective {
	k := rooted(comm.Scatter, out, 0, outType, in, inCount, inType, root, m)
	if k.SendParts = comm.NoParts; m.isRoot(root) {
		k.SendParts = c.scratch().sendParts.set(m.Peers(), counts, displacements)
	}
	return k
}

func allgatherv(c *call, kind comm.Kind, out uintptr, outCount int64, outType *typeObject, in uintptr, counts, displacements numbers, inType *typeObject, m *communicator) comm.Collective {
	_, receives := m.Blocks(kind)
	k := rootless(kind, out, outCount, outType, in, 0, inType, m)
	k.RecvParts = c.scratch().recvParts.set(receives, counts, displacements)
	return k
}

func alltoallv(c *call, kind comm.Kind, out uintptr, outCounts, outDisplacements numbers, outType *typeObject, in uintptr, inCounts, inDisplacements numbers, inType *typeObject, m *communicator) comm.Collective {
	sends, receives := m.Blocks(kind)
	k := rootless(kind, out, 0, outType, in, 0, inType, m)
	if !k.InPlace {
		k.SendParts = c.scratch().sendParts.set(sends, outCounts, outDisplacements)
	}
	k.RecvParts = c.scratch().recvParts.set(receives, inCounts, inDisplacements)
	return k
}

func alltoallw(c *call, kind comm.Kind, out uintptr, outCounts, outDisplacements numbers, outTypes array[handle], in uintptr, inCounts, inDisplacements numbers, inTypes array[handle], m *communicator) comm.Collective {
	sends, receives := m.Blocks(kind)
	k := rootless(kind, out, 0, nil, in, 0, nil, m)
	if !k.InPlace {
		k.SendParts = c.scratch().sendParts.setTyped(sends, out, outCounts, outDisplacements, outTypes)
	}
	k.RecvParts = c.scratch().recvParts.setTyped(receives, in, inCounts, inDisplacements, inTypes)
	return k
}
