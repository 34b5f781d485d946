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
		return m.Resume()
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

func reduceScatter(out, in uintptr, counts numbers, t *typeObject, op *reduce.Op, m *communicator) comm.Collective {
	k := reduction(comm.ReduceScatter, out, in, 0, t, op, m)
	k.Counts = counts.read(int64(m.Size()))
	return k
}

// parts describes n buffers, reusing a slice. Displacements count extents of t, or
// bytes if there is no t.
func parts(reuse *[]comm.Buffer, n int, base uintptr, counts, displacements numbers, t *typeObject) []comm.Buffer {
	unit := int64(1)
	if t != nil {
		unit = t.Extent()
	}
	*reuse = (*reuse)[:0]
	for i := range n {
		*reuse = append(*reuse, t.buffer(base+uintptr(displacements.at(i)*unit), counts.at(i)))
	}
	return *reuse
}

// typedParts is parts with a datatype for each. Programs leave that of an
// empty part null.
func typedParts(reuse *[]comm.Buffer, n int, base uintptr, counts, displacements numbers, handles array[handle]) []comm.Buffer {
	parts := parts(reuse, n, base, counts, displacements, nil)
	for i, h := range untranslatedHandles(handles, int64(len(parts))) {
		if t := types.get(h); t != nil {
			parts[i].Type = t.Type
		} else if parts[i].Count == 0 {
			parts[i].Type = datatype.Byte
		}
	}
	return parts
}

func (m *communicator) isRoot(root int) bool {
	return root == MPI_ROOT && commIsInter(m) || root == m.Rank() && !commIsInter(m)
}

func gatherv(c *call, out uintptr, outCount int64, outType *typeObject, in uintptr, counts, displacements numbers, inType *typeObject, root int, m *communicator) comm.Collective {
	k := rooted(comm.Gather, out, outCount, outType, in, 0, inType, root, m)
	if k.RecvParts = noParts; m.isRoot(root) {
		k.RecvParts = parts(&c.scratch().recvParts, m.Peers(), in, counts, displacements, inType)
	}
	return k
}

func scatterv(c *call, out uintptr, counts, displacements numbers, outType *typeObject, in uintptr, inCount int64, inType *typeObject, root int, m *communicator) comm.Collective {
	k := rooted(comm.Scatter, out, 0, outType, in, inCount, inType, root, m)
	if k.SendParts = noParts; m.isRoot(root) {
		k.SendParts = parts(&c.scratch().sendParts, m.Peers(), out, counts, displacements, outType)
	}
	return k
}

// noParts marks the "v" form at a rank whose parts do not count.
var noParts = []comm.Buffer{}

func allgatherv(c *call, kind comm.Kind, out uintptr, outCount int64, outType *typeObject, in uintptr, counts, displacements numbers, inType *typeObject, m *communicator) comm.Collective {
	_, receives := m.Blocks(kind)
	k := rootless(kind, out, outCount, outType, in, 0, inType, m)
	k.RecvParts = parts(&c.scratch().recvParts, receives, in, counts, displacements, inType)
	return k
}

func alltoallv(c *call, kind comm.Kind, out uintptr, outCounts, outDisplacements numbers, outType *typeObject, in uintptr, inCounts, inDisplacements numbers, inType *typeObject, m *communicator) comm.Collective {
	sends, receives := m.Blocks(kind)
	k := rootless(kind, out, 0, outType, in, 0, inType, m)
	if !k.InPlace {
		k.SendParts = parts(&c.scratch().sendParts, sends, out, outCounts, outDisplacements, outType)
	}
	k.RecvParts = parts(&c.scratch().recvParts, receives, in, inCounts, inDisplacements, inType)
	return k
}

func alltoallw(c *call, kind comm.Kind, out uintptr, outCounts, outDisplacements numbers, outTypes array[handle], in uintptr, inCounts, inDisplacements numbers, inTypes array[handle], m *communicator) comm.Collective {
	sends, receives := m.Blocks(kind)
	k := rootless(kind, out, 0, nil, in, 0, nil, m)
	if !k.InPlace {
		k.SendParts = typedParts(&c.scratch().sendParts, sends, out, outCounts, outDisplacements, outTypes)
	}
	k.RecvParts = typedParts(&c.scratch().recvParts, receives, in, inCounts, inDisplacements, inTypes)
	return k
}
