package face

import (
	"hash/fnv"

	"github.com/weft/weft/internal/msg/comm"
	"github.com/weft/weft/internal/msg/errs"
	"github.com/weft/weft/internal/msg/group"
	"github.com/weft/weft/internal/msg/info"
)

func commDup(m *communicator) (handle, error) { return commDupWithInfo(m, nil) }

func commDupWithInfo(m *communicator, hints *info.Info) (handle, error) {
	h, err := m.begets(m.Dup())
	if err == nil {
		if err = comms.get(h).takeAfter(m, hints); err != nil {
			_ = comms.get(h).free() // the first error is the one to report
		}
	}
	return h, err
}

func commIdup(m *communicator) (duplicate, request handle, err error) {
	return commIdupWithInfo(m, nil)
}

func commIdupWithInfo(m *communicator, hints *info.Info) (duplicate, request handle, err error) {
	c, r, err := m.Idup()
	if duplicate, err = m.begets(c, err); err != nil {
		return 0, 0, err
	}
	if err = comms.get(duplicate).takeAfter(m, hints); err != nil {
		// The other ranks are under way, so finish with them, and report the first error.
		_, _ = process.Wait(&r)
		_ = comms.get(duplicate).free()
	}
	return duplicate, handle(r), err
}

func (m *communicator) takeAfter(original *communicator, hints *info.Info) error {
	withHints(m.handle, hints)
	return original.Attrs.Copy(&m.Attrs)
}

func commCreate(m *communicator, g *group.Group) (handle, error) { return m.begets(m.Create(g)) }

func commCreateGroup(m *communicator, g *group.Group, tag int) (handle, error) {
	return m.begets(m.CreateGroup(g, tag))
}

func commSplit(m *communicator, color, key int) (handle, error) { return m.begets(m.Split(color, key)) }

// commSplitType knows one resource, shared memory. For any other the standard has
// it give MPI_COMM_NULL.
func commSplitType(m *communicator, kind, key int, hints *info.Info) (handle, error) {
	resource, _ := hints.Get("mpi_hw_resource_type")
	var takePart bool
	switch kind {
	case MPI_COMM_TYPE_SHARED:
		takePart = true
	case MPI_COMM_TYPE_HW_GUIDED, MPI_COMM_TYPE_RESOURCE_GUIDED:
		takePart = resource == "mpi_shared_memory"
	case MPI_COMM_TYPE_HW_UNGUIDED, MPI_UNDEFINED:
	default:
		return 0, errs.New(errs.Arg, "split_type %d is none of the MPI_COMM_TYPE_ values", kind)
	}
	h, err := m.begets(m.SplitShared(takePart, key))
	return withHints(h, hints), err
}

func intercommCreate(m *communicator, leader int, peer *communicator, remoteLeader, tag int) (handle, error) {
	var bridge *comm.Comm
	if peer != nil {
		bridge = peer.Comm
	}
	return m.begets(m.CreateInter(leader, bridge, remoteLeader, tag))
}

func intercommMerge(m *communicator, high bool) (handle, error) { return m.begets(m.Merge(high)) }

// standIn is the parent of a communicator that is made from groups alone:
// its ranks meet in the world, and it and the call get the given error handler.
func (c *call) standIn(handler *errhandler) *communicator {
	m := &communicator{Comm: process.World, handled: handled{handle: MPI_COMM_NULL}}
	m.handler.Store(handler)
	c.target = &m.handled
	return m
}

// numberTag turns a string tag into one that keeps concurrent constructions apart.
func numberTag(tag string) int {
	if len(tag) >= MPI_MAX_STRINGTAG_LEN {
		reject(errs.Arg, "stringtag has %d bytes; the limit is %d", len(tag), MPI_MAX_STRINGTAG_LEN-1)
	}
	sum := fnv.New32a()
	sum.Write([]byte(tag))
	return int(sum.Sum32() & comm.MaxTag)
}

func commFromGroup(c *call, g *group.Group, tag string, hints *info.Info, handler *errhandler) (handle, error) {
	world := c.standIn(handler)
	h, err := commCreateGroup(world, g, numberTag(tag))
	return withHints(h, hints), err
}

func intercommFromGroups(c *call, local *group.Group, leader int, remote *group.Group, remoteLeader int, tag string, hints *info.Info, handler *errhandler) (handle, error) {
	world := c.standIn(handler)
	if remote != nil && remote.Size() == 0 {
		return MPI_COMM_NULL, nil
	}
	side, err := world.CreateGroup(local, numberTag(tag))
	if side == nil {
		return MPI_COMM_NULL, err
	}
	defer func() { _ = side.Free() }() // it cannot fail for a communicator just made
	// The remote group counts only at the leader, which tells the others if it is bad.
	if remote != nil && remoteLeader >= 0 && remoteLeader < remote.Size() {
		remoteLeader = int(remote.At(remoteLeader))
	} else {
		remoteLeader = MPI_UNDEFINED
	}
	h, err := world.begets(side.CreateInter(leader, world.Comm, remoteLeader, numberTag(tag)))
	return withHints(h, hints), err
}

func withHints(h handle, hints *info.Info) handle {
	if m := comms.get(h); m != nil && hints != nil {
		m.SetHints(hints)
	}
	return h
}
