package face

import (
	"github.com/weft/weft/internal/msg/attr"
	"github.com/weft/weft/internal/msg/comm"
	"github.com/weft/weft/internal/msg/errs"
	"github.com/weft/weft/internal/msg/group"
	"github.com/weft/weft/internal/msg/info"
)

// communicator is a communicator as C knows it.
type communicator struct {
	*comm.Comm
	handled
	label   label
	session *session // nil if it derives from the world
}

var comms table[communicator]

func (m *communicator) attributes() *attr.Set { return &m.Attrs }

func predefineComms() {
	comms.handleKind = handleKind{"communicator", MPI_COMM_NULL, errs.Comm}
	comms.publishIn(commSheet, commFacts)
}

func predefineComm(h handle, c *comm.Comm) *communicator {
	m := &communicator{Comm: c, handled: handled{handle: h}}
	c.Attrs.Owner = m
	comms.predefine(h, m)
	return m
}

// begets gives a handle to a communicator that was made from m, if one was.
func (m *communicator) begets(c *comm.Comm, err error) (handle, error) {
	if c == nil || err != nil {
		return MPI_COMM_NULL, err
	}
	child := &communicator{Comm: c, session: m.session}
	if m.session != nil {
		c.ShareSendBuffer(m.session.sendBuffer)
	}
	c.Attrs.Owner = child
	child.handler.Store(m.errhandler())
	comms.share(child, &child.handle)
	return child.handle, nil
}

func (m *communicator) free() error { return m.end(m.Free) }

func (m *communicator) end(release func() error) error {
	if err := m.Attrs.Clear(); err != nil {
		return err
	}
	if err := release(); err != nil {
		return err
	}
	comms.release(m.handle)
	return nil
}

func commFree(v variable[communicator]) error {
	v.refusePredefined()
	err := v.object.free()
	if err == nil {
		*v.cell = MPI_COMM_NULL
	}
	return err
}

func commRank(m *communicator) int { return m.Rank() }

func commSize(m *communicator) int { return m.Size() }

func commGroup(m *communicator) handle { return m.session.addGroup(m.Group()) }

func tryCommGroup(w *wordsCommGroup) token {
	m := comms.get(w.comm)
	if m == nil || w.group == nil || crowded.Load() || !groups.hasVacancy() {
		return declined
	}
	*w.group = groups.tryAdd(m.Group(), groupFacts(m.Group()))
	return finished
}

func commCompare(a, b *communicator) int { return int(a.Compare(b.Comm)) }

func (m *communicator) memoryKinds() string {
	if m.session != nil {
		return m.session.memoryKinds
	}
	return worldsMemoryKinds()
}

func commInfo(m *communicator) handle {
	return infos.add(setFacts(m.Hints(), memoryKindsKey, m.memoryKinds()))
}

func setCommInfo(m *communicator, hints *info.Info) { m.SetHints(hints) }

func commName(m *communicator, space textSpace) int {
	if m == nil {
		return new(label).write(space, MPI_COMM_NULL)
	}
	return m.label.write(space, m.handle)
}

func setCommName(m *communicator, name string) { m.label.set(name) }

func commIsInter(m *communicator) bool { return m.RemoteGroup() != nil }

var notInter = errs.NewFlaw(errs.Comm, "comm is no intercommunicator")

func (m *communicator) remote() (*group.Group, errs.Flaw) {
	if !commIsInter(m) {
		return nil, notInter
	}
	return m.RemoteGroup(), errs.Flaw{}
}

func commRemoteSize(m *communicator) (int, errs.Flaw) {
	_, flaw := m.remote()
	return m.Peers(), flaw
}

func commRemoteGroup(m *communicator) handle { return m.session.addGroup(sound(m.remote())) }
