package face

import (
	"sync"
	"sync/atomic"
	"unsafe"

	"github.com/weft/weft/internal/msg/comm"
	"github.com/weft/weft/internal/msg/errs"
	"github.com/weft/weft/internal/msg/group"
	"github.com/weft/weft/internal/msg/info"
	"github.com/weft/weft/internal/sys"
)

// communicator is a communicator as C knows it.
type communicator struct {
	*comm.Comm
	handle  handle
	handler atomic.Pointer[errhandler] // nil until the program chooses one
	label   label
}

var comms table[communicator]

func predefineComms() { comms.handleKind = handleKind{"communicator", MPI_COMM_NULL, errs.Comm} }

func predefineComm(h handle, c *comm.Comm) {
	m := &communicator{Comm: c, handle: h}
	c.Attrs.Owner, comms.predefined[h] = m, m
	m.publish()
}

// places is what the front may know of the communicators.
var places struct {
	sync.Mutex
	list []place
}

func (m *communicator) publish() {
	setPlace(m.handle, place{m.handle, int32(m.Rank()), int32(m.Size())})
}

func setPlace(h handle, p place) {
	index := int(h - MPI_COMM_WORLD)
	if !h.predefined() {
		index = int(h.index()) + 2
	}
	places.Lock()
	defer places.Unlock()
	for len(places.list) <= index {
		places.list = append(places.list, place{})
		front.places.Store(sys.HeapAddress(unsafe.Pointer(&places.list[0])))
		front.placeCount.Store(uint64(len(places.list)))
	}
	places.list[index] = p
}

// begets gives a handle to a communicator that was made from m, if one was.
func (m *communicator) begets(c *comm.Comm, err error) (handle, error) {
	if c == nil || err != nil {
		return MPI_COMM_NULL, err
	}
	child := &communicator{Comm: c}
	c.Attrs.Owner = child
	child.handler.Store(m.handler.Load())
	comms.share(child, &child.handle)
	child.publish()
	return child.handle, nil
}

func (m *communicator) free() error {
	if err := m.Attrs.Clear(); err != nil {
		return err
	}
	if err := m.Free(); err != nil {
		return err
	}
	setPlace(m.handle, place{})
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

func tryCommRank(w *wordsCommRank) token {
	m := comms.get(w.comm)
	if m == nil || w.rank == nil {
		return declined
	}
	*w.rank = int32(m.Rank())
	return finished
}

func tryCommSize(w *wordsCommSize) token {
	m := comms.get(w.comm)
	if m == nil || w.size == nil {
		return declined
	}
	*w.size = int32(m.Size())
	return finished
}

func commGroup(m *communicator) handle { return addGroup(m.Group()) }

func commCompare(a, b *communicator) int { return int(a.Compare(b.Comm)) }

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
	if hints != nil {
		m.SetHints(hints)
	}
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
	if h != MPI_COMM_NULL {
		comms.get(h).SetHints(hints)
	}
	return h, err
}

func commInfo(m *communicator) handle {
	return infos.add(setFacts(m.Hints(), "mpi_memory_alloc_kinds", memoryKinds))
}

func setCommInfo(m *communicator, hints *info.Info) { m.SetHints(hints) }

func commName(m *communicator, space textSpace) int { return m.label.write(space, m.handle) }

func setCommName(m *communicator, name string) { m.label.set(name) }

func commIsInter(m *communicator) bool { return m.RemoteGroup() != nil }

func (m *communicator) remote() *group.Group {
	if !commIsInter(m) {
		reject(errs.Comm, "comm is no intercommunicator")
	}
	return m.RemoteGroup()
}

func commRemoteSize(m *communicator) int { return m.remote().Size() }

func commRemoteGroup(m *communicator) handle { return addGroup(m.remote()) }

func intercommCreate(m *communicator, leader int, peer *communicator, remoteLeader, tag int) (handle, error) {
	var bridge *comm.Comm
	if peer != nil {
		bridge = peer.Comm
	}
	return m.begets(m.CreateInter(leader, bridge, remoteLeader, tag))
}

func intercommMerge(m *communicator, high bool) (handle, error) { return m.begets(m.Merge(high)) }
