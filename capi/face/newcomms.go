package face

import (
	"github.com/weft/weft/internal/msg/comm"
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

func intercommCreate(m *communicator, leader int, peer *communicator, remoteLeader, tag int) (handle, error) {
	var bridge *comm.Comm
	if peer != nil {
		bridge = peer.Comm
	}
	return m.begets(m.CreateInter(leader, bridge, remoteLeader, tag))
}

func intercommMerge(m *communicator, high bool) (handle, error) { return m.begets(m.Merge(high)) }

// standIn is the parent of a communicator that is made from a group alone.
func standIn(g *group.Group, handler *errhandler) *communicator {
	m := &communicator{handled: handled{handle: MPI_COMM_NULL}, session: sessionOf(g)}
	setErrhandler(onComms, m, handler)
	return m
}

func commFromGroup(g *group.Group, tag string, hints *info.Info, handler *errhandler) (handle, error) {
	parent := standIn(g, handler)
	h, err := parent.begets(process.FromGroup(g, tag))
	return withHints(h, hints), err
}

func intercommFromGroups(local *group.Group, leader int, remote *group.Group, remoteLeader int, tag string, hints *info.Info, handler *errhandler) (handle, error) {
	parent := standIn(local, handler)
	h, err := parent.begets(process.InterFromGroups(local, leader, remote, remoteLeader, tag))
	return withHints(h, hints), err
}

func withHints(h handle, hints *info.Info) handle {
	if m := comms.get(h); m != nil && hints != nil {
		m.SetHints(hints)
	}
	return h
}
