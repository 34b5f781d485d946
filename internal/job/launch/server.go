package launch

import (
	"crypto/rand"
	"errors"
	"fmt"
	"os"

	"golang.org/x/sys/unix"

	"github.com/weft/weft/internal/job/inspect"
	"github.com/weft/weft/internal/job/pmi/wire"
	"github.com/weft/weft/internal/job/tree"
)

// server is a node's side of package wire.
type server struct {
	address   string
	listener  int
	byAddress map[string]*rank
	bySocket  map[int]*rank

	tickets    map[int]func(wire.Message) // of questions that are with the head
	lastTicket int
}

type world struct {
	segment int
	members int
}

func (n *node) listen() (err error) {
	n.address = n.newAddress()
	n.byAddress, n.bySocket, n.tickets = map[string]*rank{}, map[int]*rank{}, map[int]func(wire.Message){}
	if n.listener, err = unix.Socket(unix.AF_UNIX, unix.SOCK_SEQPACKET|unix.SOCK_CLOEXEC|unix.SOCK_NONBLOCK, 0); err != nil {
		return err
	}
	const backlog = 1 << 20 // the kernel takes what it can
	return errors.Join(unix.Bind(n.listener, &unix.SockaddrUnix{Name: n.address}), unix.Listen(n.listener, backlog), n.watch(n.listener))
}

// enrol gives ranks their addresses. Anyone can list those that are bound, so one
// must not give away the next.
func (n *node) enrol(ranks []*rank) {
	for _, r := range ranks {
		r.address = "@weft/rank/" + rand.Text()
		n.byAddress[r.address] = r
	}
}

// accept takes one connection, so that a flood of them cannot starve other events.
func (n *node) accept() {
	socket, from, err := unix.Accept4(n.listener, unix.SOCK_CLOEXEC|unix.SOCK_NONBLOCK)
	if err != nil {
		if !errors.Is(err, unix.EAGAIN) && !errors.Is(err, unix.ECONNABORTED) {
			n.tell(failure{Node: n.tree.ID, Rank: -1, Status: 1, What: "cannot let a rank join: " + err.Error()})
			release(n.listener)
			n.listener = -1
		}
		return
	}
	if n.serveAsker(socket, from) {
		return
	}
	var r *rank
	if name, ok := from.(*unix.SockaddrUnix); ok {
		r = n.byAddress[name.Name]
	}
	peer, err := unix.GetsockoptUcred(socket, unix.SOL_SOCKET, unix.SO_PEERCRED)
	// Root's ranks may have given up their privileges, and a user's may have gained them.
	if own := os.Geteuid(); r == nil || err != nil || int(peer.Uid) != own && peer.Uid != 0 && (own != 0 || r.joins > 0) {
		refuse(socket, "this process is not one of the launcher's ranks")
		return
	}
	// The address was free, so whoever joined from it before has ended.
	if n.receive(r); r.socket >= 0 {
		n.hangUp(r)
	}
	if err := n.welcome(r, socket, int(peer.Pid)); err != nil {
		refuse(socket, err.Error())
		n.fail(r, 1, "could not join: "+err.Error())
	}
}

func refuse(socket int, reason string) {
	_ = wire.Send(socket, wire.Message{Kind: wire.Refuse, Text: reason}) // closing says no too
	release(socket)
}

func (n *node) welcome(r *rank, socket, pid int) error {
	j := r.job
	if r.joins == len(j.worlds) {
		segment, err := unix.MemfdCreate("weft", unix.MFD_CLOEXEC)
		if err != nil {
			return fmt.Errorf("no shared memory: %w", err)
		}
		j.worlds = append(j.worlds, &world{segment: segment})
		n.report(opened{j.Number, len(j.worlds)})
	}
	leash, err := n.leashes.open()
	if err != nil {
		return err
	}
	defer release(leash)
	if err := errors.Join(tie(leash, pid), n.watch(socket)); err != nil {
		return err
	}
	w, place := j.worlds[r.joins], j.Place
	place.Rank, place.AppNum, place.CPUs, place.Home = r.number, j.Apps[r.app].Number, j.cpus, r.spot.Home
	if place.Job, place.Survives = j.identity(r.joins+1), n.Survive; r.joins > 0 {
		place.Parent = ""
	}
	if err = wire.Send(socket, place.Message(), w.segment, leash); err != nil && !errors.Is(err, unix.EPIPE) {
		return err // but a rank that has died is dealt with as any other
	}
	if w.members++; w.members == len(j.ranks) {
		release(w.segment)
	}
	n.attach(r, socket, pid)
	return nil
}

func (n *node) attach(r *rank, socket, pid int) {
	r.joins, r.socket, r.member, r.finalized = r.joins+1, socket, pid, false
	n.bySocket[socket] = r
	n.wrapped = n.wrapped || pid != r.pid
}

// receive acts on all that a rank has said.
func (n *node) receive(r *rank) {
	for r.socket >= 0 {
		m, fds, err := wire.Receive(r.socket)
		if m.Kind == wire.Hello {
			n.meet(r, fds)
		}
		if release(fds...); errors.Is(err, unix.EAGAIN) {
			return
		} else if err != nil {
			n.hangUp(r)
		} else if !n.serve(r, m) {
			n.fail(r, 1, fmt.Sprintf("wrote %.40q to the descriptor that links it to the launcher", string(m.Kind)+m.Text))
			n.hangUp(r)
		}
	}
}

// serve acts on a rank's message, and reports whether it made sense.
func (n *node) serve(r *rank, m wire.Message) bool {
	switch j := r.job; {
	case m.Kind == wire.Hello:
		n.report(hello{j.Number, r.number, m.Text})
		if r.joins == 1 {
			if j.unjoined--; j.unjoined == 0 {
				n.tree.Reach(tree.Reached{Job: j.Number, Stage: tree.Joined})
			}
		}
	case m.Kind == wire.Finalize:
		if len(m.Numbers) > 0 {
			n.depart(r, true)
		}
		if r.finalized = true; r.address == "" { // a spawner, which the launcher does not outlive
			n.ended(j, 1)
		}
	case m.Kind == wire.Resume:
		r.finalized = false
	case m.Kind == wire.Publish:
		r.published = true
		n.tree.Publish(j.Number, r.joins, r.number, m.Text)
	case m.Kind == inspect.Stalled:
		n.noteStall(r)
	case m.Kind == inspect.Mute:
		n.noteMute(r)
	case m.Kind == inspect.Tell:
		return n.hearLook(r, m)
	case m.Kind == wire.Leaks:
		n.tell(leaked{j.Number, r.number, n.symbols.Expand(m.Text)})
	case len(m.Numbers) == 0:
		return false
	case m.Kind == wire.Abort:
		n.fail(r, wire.AbortStatus(m.Numbers[0]), wire.DescribeAbort(m.Numbers[0], m.Text))
	default:
		return n.ask(r, m)
	}
	return true
}

// ask answers a rank's question, now or later.
func (n *node) ask(r *rank, m wire.Message) bool {
	j, joins, number := r.job, r.joins, m.Numbers[0]
	reply := func(a wire.Message) {
		if a.Numbers = append([]int{number}, a.Numbers...); r.socket >= 0 && r.joins == joins {
			_ = wire.Send(r.socket, a) // a rank that has died is dealt with as any other
		}
	}
	switch m.Numbers = m.Numbers[1:]; m.Kind {
	case wire.Lookup:
		if len(m.Numbers) != 1 || m.Numbers[0] < 0 || m.Numbers[0] >= j.Place.Map.Size() {
			return false
		}
		shelf := tree.Shelf{Job: j.Number, World: joins, Node: j.Nodes.At(j.Place.Map.Of(m.Numbers[0]))}
		n.tree.Lookup(shelf, m.Numbers[0], func(card string) { reply(wire.Message{Kind: wire.Answer, Text: card}) })
	case wire.Departures:
		if len(m.Numbers) != 1 {
			return false
		}
		r.heard = m.Numbers[0]
		return n.recount(r.heard, reply)
	case wire.HostName, wire.Spawn, wire.NamePublish, wire.NameLookup, wire.NameUnpublish:
		n.lastTicket++
		n.tickets[n.lastTicket] = reply
		n.tell(question{n.tree.ID, n.lastTicket, j.Number, r.app, m})
	default:
		return false
	}
	return true
}

// deliver takes the head's answer to the rank that asked.
func (n *node) deliver(a answer) {
	if a.Node != n.tree.ID {
		n.send(n.tree.Toward(a.Node), a)
		return
	}
	n.tickets[a.Ticket](a.Message)
	delete(n.tickets, a.Ticket)
}

// hangUp notes that the process which joined as r has ended.
func (n *node) hangUp(r *rank) {
	delete(n.bySocket, r.socket)
	release(r.socket)
	r.socket = -1
	if !r.finalized && !r.failed {
		n.died(r, failure{Status: 1, What: "ended without finalizing", Provisional: true})
	}
}

// findVanished looks for members that a wrapper has reaped, while a child that
// they forked keeps their socket open.
func (n *node) findVanished() {
	for _, r := range n.bySocket {
		if r.member != r.pid && errors.Is(unix.Kill(r.member, 0), unix.ESRCH) {
			if n.receive(r); r.socket >= 0 {
				n.hangUp(r)
			}
		}
	}
}

// order sends a rank what it has not asked for, and reports whether that went; see pmi.Client.Heed.
func (r *rank) order(m wire.Message) bool {
	m.Numbers = append([]int{wire.Order}, m.Numbers...)
	return r.socket >= 0 && wire.Send(r.socket, m) == nil
}
