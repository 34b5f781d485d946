package launch

import (
	"errors"
	"io"
	"runtime"
	"sync"
	"time"

	"golang.org/x/sys/unix"

	"github.com/weft/weft/internal/job/link"
	"github.com/weft/weft/internal/job/output"
	"github.com/weft/weft/internal/job/pmi/wire"
	"github.com/weft/weft/internal/job/tree"
)

// node is the launcher's or a daemon's part of a run.
type node struct {
	Settings
	tree     *tree.Node
	head     *head      // of the launcher
	parent   *link.Link // of a daemon
	name     string     // of a daemon's host
	branches map[int]*branch
	census

	jobs    map[int]*job
	queue   []*rank // yet to be started
	running int
	forHead []any

	epoll   int
	inbox   inbox
	signals *signals
	relay   *output.Relay
	leashes *leashes
	family  *family
	starter
	server
	ending
	watching
	examiner
	obituaries
}

// inbox holds work that other goroutines have for the event loop.
type inbox struct {
	sync.Mutex
	work []func()
}

func newNode(id int, settings Settings, stdout, stderr io.Writer) (n *node, err error) {
	n = &node{Settings: settings, branches: map[int]*branch{}, jobs: map[int]*job{}}
	n.tree = tree.NewNode(id, n.send)
	if n.epoll, err = unix.EpollCreate1(unix.EPOLL_CLOEXEC); err != nil {
		return nil, err
	}
	if n.signals, err = catchSignals(); err != nil {
		return nil, err
	}
	if n.leashes, err = newLeashes(); err != nil {
		return nil, err
	}
	if n.family, err = adoptOrphans(); err != nil {
		return nil, err
	}
	options := output.Options{Stdout: stdout, Stderr: stderr, Tag: n.TagOutput}
	options.Failed = func() { n.post(n.outputFailed) }
	if n.relay, err = output.Start(options); err != nil {
		return nil, err
	}
	// Children inherit this thread's affinity, and are killed when it ends.
	runtime.LockOSThread()
	return n, errors.Join(n.watch(n.signals.pipe[0]), n.listen(), n.prepareStarter())
}

func (n *node) watch(fd int) error {
	return unix.EpollCtl(n.epoll, unix.EPOLL_CTL_ADD, fd, &unix.EpollEvent{Events: unix.EPOLLIN, Fd: int32(fd)})
}

// post has the event loop do some work. Any goroutine may call it.
func (n *node) post(work func()) {
	n.inbox.Lock()
	n.inbox.work = append(n.inbox.work, work)
	first := len(n.inbox.work) == 1
	n.inbox.Unlock()
	if first {
		n.signals.post(workPosted)
	}
}

func (n *node) doPosted() {
	n.inbox.Lock()
	posted := n.inbox.work
	n.inbox.work = nil
	n.inbox.Unlock()
	for _, work := range posted {
		work()
		n.consultHead()
	}
}

// send passes a message to a neighbour in the tree.
func (n *node) send(to int, message any) {
	switch b := n.branches[to]; {
	case to != tree.Parent:
		if b.link != nil && !b.gone {
			b.link.Send(message)
		}
	case n.head != nil:
		n.forHead = append(n.forHead, message)
	default:
		n.parent.Send(message)
	}
}

// tell sends a message to the head.
func (n *node) tell(message any) { n.send(tree.Parent, message) }

// consultHead hands the head its messages. They wait for this, so that its
// orders never find the node in the middle of something.
func (n *node) consultHead() {
	for len(n.forHead) > 0 {
		message := n.forHead[0]
		n.forHead = n.forHead[1:]
		n.head.hear(message)
	}
}

// supervise starts ranks between events, so that the first are served, and can
// fail, while the last have yet to start.
func (n *node) supervise() {
	events := make([]unix.EpollEvent, 64)
	for {
		if n.consultHead(); n.starting() {
			n.startNext()
			n.consultHead()
		}
		wait, over := n.advance(time.Now())
		if over {
			return
		} else if len(n.forHead) > 0 {
			wait = 0
		}
		if len(events) < len(n.bySocket)+2 {
			events = make([]unix.EpollEvent, 2*len(n.bySocket))
		}
		count, _ := unix.EpollWait(n.epoll, events, int((wait+time.Millisecond-1)/time.Millisecond)) // only a signal can fail it
		signalled := false
		for _, event := range events[:max(count, 0)] {
			switch fd := int(event.Fd); {
			case fd == n.signals.pipe[0]:
				signalled = true
			case fd == n.listener:
				n.accept()
			case n.bySocket[fd] != nil:
				n.receive(n.bySocket[fd])
			}
		}
		// Sockets come first, since they close in the order in which ranks die.
		if n.consultHead(); signalled {
			n.signals.each(n.handle)
		}
	}
}

func (n *node) starting() bool { return len(n.queue) > 0 && !n.stopping() }

// obey acts on an order from the head, and passes it on to those whom it concerns.
func (n *node) obey(order any) {
	switch m := order.(type) {
	case *jobSpec:
		n.startJob(m)
		return
	case answer:
		n.deliver(m)
		return
	}
	for id := range n.branches {
		n.send(id, order)
	}
	switch m := order.(type) {
	case opened:
		n.open(n.jobs[m.Job], m.Worlds)
	case cancel:
		n.cancel(n.jobs[m.Job])
	case forget:
		n.forget(n.jobs[m.Job])
	case survey:
		n.survey(m)
	case forward:
		n.forward(m)
	case stop:
		n.stop(m.Delay)
	case []wire.Departure:
		n.announce(m)
	case quit:
		n.quitting = true
		n.abandonUnlinked()
	}
}

// report passes a message from this node or below on to the head, unless the head has heard the like.
func (n *node) report(message any) {
	switch m := message.(type) {
	case opened:
		if !n.open(n.jobs[m.Job], m.Worlds) {
			return
		}
	case wire.Departure:
		if !n.isNews(m) {
			return
		}
	case stalled:
		if !n.stallIsNews() {
			return
		}
	case hello:
		j := n.jobs[m.Job]
		if j == nil || j.releases[m.Release] {
			return
		}
		j.releases[m.Release] = true
	}
	n.tell(message)
}
