package launch

import (
	"crypto/rand"
	"errors"
	"fmt"
	"os"

	"golang.org/x/sys/unix"

	"github.com/weft/weft/internal/job/pmi"
	"github.com/weft/weft/internal/job/pmi/layout"
	"github.com/weft/weft/internal/job/pmi/wire"
)

// server is the launcher's side of package wire.
type server struct {
	address   string
	listener  int
	byAddress map[string]*rank
	worlds    []world // the nth is made of every rank's nth join
}

type world struct {
	segment int
	members int
	place   wire.Place
	cards   map[int]string
	waiting map[int][]func(string)
}

func (s *session) listen() (err error) {
	// Anyone can list bound addresses, so one must not give away the next.
	s.address, s.byAddress = "@weft/job/"+rand.Text(), make(map[string]*rank, len(s.ranks))
	for i := range s.ranks {
		s.ranks[i].address = "@weft/rank/" + rand.Text()
		s.byAddress[s.ranks[i].address] = &s.ranks[i]
	}
	if s.listener, err = unix.Socket(unix.AF_UNIX, unix.SOCK_SEQPACKET|unix.SOCK_CLOEXEC|unix.SOCK_NONBLOCK, 0); err != nil {
		return err
	}
	return errors.Join(
		unix.Bind(s.listener, &unix.SockaddrUnix{Name: s.address}),
		unix.Listen(s.listener, len(s.ranks)+unix.SOMAXCONN),
		s.watch(s.listener, listenerEvent))
}

// accept takes one connection, so that a flood of them cannot starve other events.
func (s *session) accept() {
	socket, from, err := unix.Accept4(s.listener, unix.SOCK_CLOEXEC|unix.SOCK_NONBLOCK)
	if err != nil {
		if !errors.Is(err, unix.EAGAIN) && !errors.Is(err, unix.ECONNABORTED) {
			s.fail(nil, 1, "cannot let a rank join: "+err.Error())
			release(s.listener)
		}
		return
	}
	var r *rank
	if name, ok := from.(*unix.SockaddrUnix); ok {
		r = s.byAddress[name.Name]
	}
	peer, err := unix.GetsockoptUcred(socket, unix.SOL_SOCKET, unix.SO_PEERCRED)
	// Root's ranks may have given up their privileges, and a user's may have gained them.
	if own := os.Geteuid(); r == nil || err != nil || int(peer.Uid) != own && peer.Uid != 0 && (own != 0 || r.joins > 0) {
		refuse(socket, "this process is not one of the launcher's ranks")
		return
	}
	// The address was free, so whoever joined from it before has ended.
	if s.receive(r); r.socket >= 0 {
		s.hangUp(r)
	}
	if err := s.welcome(r, socket, int(peer.Pid)); err != nil {
		refuse(socket, err.Error())
		s.fail(r, 1, "could not join: "+err.Error())
	}
}

func refuse(socket int, reason string) {
	_ = unix.Send(socket, wire.Message{Kind: wire.Refuse, Text: reason}.Encode(), unix.MSG_NOSIGNAL) // closing says no too
	release(socket)
}

func (s *session) welcome(r *rank, socket, pid int) error {
	if r.joins == len(s.worlds) {
		segment, err := unix.MemfdCreate("weft", unix.MFD_CLOEXEC)
		if err != nil {
			return fmt.Errorf("no shared memory: %w", err)
		}
		w := world{segment: segment, cards: map[int]string{}, waiting: map[int][]func(string){}}
		w.place = wire.Place{CPUs: s.Plan.CPUs, Universe: len(s.ranks), Map: layout.Single(len(s.ranks))}
		w.place.Job, w.place.Secret = pmi.NewIdentity()
		s.worlds = append(s.worlds, w)
		s.findDeserter()
	}
	leash, err := s.leashes.open()
	if err != nil {
		return err
	}
	defer release(leash)
	if err := errors.Join(tie(leash, pid), s.watch(socket, r.number)); err != nil {
		return err
	}
	w := &s.worlds[r.joins]
	w.place.Rank, w.place.AppNum, w.place.Home = r.number, r.app, s.Plan.Spots[r.number].Home
	err = wire.Send(socket, w.place.Message(), w.segment, leash)
	if err != nil && !errors.Is(err, unix.EPIPE) { // a rank that has died is dealt with as any other
		return err
	}
	if w.members++; w.members == len(s.ranks) {
		release(w.segment)
	}
	r.joins, r.socket, r.member, r.finalized = r.joins+1, socket, pid, false
	s.wrapped = s.wrapped || pid != r.pid
	return nil
}

// receive acts on all that a rank has said.
func (s *session) receive(r *rank) {
	for r.socket >= 0 {
		m, _, err := wire.Receive(r.socket)
		if errors.Is(err, unix.EAGAIN) {
			return
		}
		if err != nil {
			s.hangUp(r)
			return
		}
		answer := func(text string) {
			_ = wire.Send(r.socket, wire.Message{Kind: wire.Answer, Numbers: m.Numbers[:1], Text: text})
		}
		switch w := &s.worlds[r.joins-1]; {
		case m.Kind == wire.Hello:
		case m.Kind == wire.Resume:
			r.finalized = false
		case m.Kind == wire.Publish:
			w.cards[r.number] = m.Text
			for _, answer := range w.waiting[r.number] {
				answer(m.Text)
			}
		case m.Kind == wire.Lookup && len(m.Numbers) == 2:
			if card, ok := w.cards[m.Numbers[1]]; ok {
				answer(card)
			} else {
				w.waiting[m.Numbers[1]] = append(w.waiting[m.Numbers[1]], answer)
			}
		case m.Kind == wire.HostName && len(m.Numbers) == 2:
			name, _ := os.Hostname()
			answer(name)
		case m.Kind == wire.Finalize:
			r.finalized = true
		case m.Kind == wire.Abort && len(m.Numbers) == 1:
			s.fail(r, wire.AbortStatus(m.Numbers[0]), wire.DescribeAbort(m.Numbers[0], m.Text))
		default:
			s.fail(r, 1, fmt.Sprintf("wrote %.40q to the descriptor that links it to the launcher", m.Text))
			s.hangUp(r)
		}
	}
}

// hangUp notes that the process which joined as r has ended.
func (s *session) hangUp(r *rank) {
	release(r.socket)
	r.socket = -1
	if !r.finalized && r.failure == nil {
		s.fail(r, 1, "ended without finalizing")
		r.failure.provisional = true
	}
}

// findVanished looks for members that a wrapper has reaped, while a child that
// they forked keeps their socket open.
func (s *session) findVanished() {
	for i := range s.ranks {
		if r := &s.ranks[i]; r.socket >= 0 && r.member != r.pid && errors.Is(unix.Kill(r.member, 0), unix.ESRCH) {
			if s.receive(r); r.socket >= 0 {
				s.hangUp(r)
			}
		}
	}
}
