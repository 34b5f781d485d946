package pmi

import (
	"errors"
	"fmt"
	"sync"

	"golang.org/x/sys/unix"

	"github.com/weft/weft/internal/job/pmi/release"
	"github.com/weft/weft/internal/job/pmi/wire"
	"github.com/weft/weft/internal/msg/trail"
)

// maxQuestions that are open at once keep their answers within the socket's buffer.
const maxQuestions = 16

var errLauncherEnded = errors.New("the launcher has ended")

// own is Weft's launcher.
type own struct {
	// The socket is raw, since a collection would close an os.File. It stays
	// open until the process ends: so long, no child can pass for this rank.
	socket int

	listening sync.Once
	free      chan int // numbers for questions
	answers   [maxQuestions]chan wire.Message
	ended     chan struct{}
	status    int // of the run, if the launcher gave one before it ended
	orders
}

func joinOwn(socket int, address string) (*Client, error) {
	switch err := wire.Retry(func() error { return unix.Connect(socket, &unix.SockaddrUnix{Name: address}) }); {
	case errors.Is(err, unix.EISCONN):
		return nil, errors.New("this process has joined it before")
	case errors.Is(err, unix.ECONNREFUSED):
		return nil, fmt.Errorf("the launcher has ended, or is in another network namespace; unset %s to run alone", wire.LauncherVariable)
	case err != nil:
		return nil, err
	}
	m, fds, err := wire.Receive(socket)
	if err != nil {
		return nil, errLauncherEnded
	} else if m.Kind == wire.Refuse {
		return nil, errors.New(m.Text)
	}
	place, err := wire.ReadPlace(m)
	if err != nil {
		return nil, err
	} else if len(fds) != 2 {
		return nil, errors.New("too many open files")
	}
	// A wrapper such as taskset or numactl has the last word.
	if mask := unix.NewCPUSet(1 << 13); unix.SchedGetaffinityDynamic(0, mask) != nil || place.Home < 0 || !mask.IsSet(place.Home) {
		place.Home = -1
	}
	return newClient(place, fds[0], &own{socket: socket}), wire.Send(socket, wire.Message{Kind: wire.Hello, Text: release.Name()}, trail.Process().Share()...)
}

// listen starts to read answers and orders.
func (o *own) listen() {
	o.free, o.ended = make(chan int, maxQuestions), make(chan struct{})
	for i := range o.answers {
		o.answers[i] = make(chan wire.Message, 1)
		o.free <- i
	}
	o.watchSocket()
	go func() {
		defer close(o.ended)
		for {
			o.awaitMessage()
			m, _, err := wire.Receive(o.socket)
			switch {
			case err != nil || len(m.Numbers) == 0:
				return
			case m.Numbers[0] == wire.Order:
				o.obey(m)
			case m.Kind == wire.Abort:
				o.status = m.Numbers[0]
			case uint(m.Numbers[0]) < maxQuestions:
				o.answers[m.Numbers[0]] <- m
			}
		}
	}()
}

// ask returns the launcher's answer, without the question's number.
func (o *own) ask(kind wire.Kind, text string, numbers ...int) (m wire.Message, err error) {
	o.listening.Do(o.listen)
	question := <-o.free
	defer func() { o.free <- question }()
	if err := wire.Send(o.socket, wire.Message{Kind: kind, Numbers: append([]int{question}, numbers...), Text: text}); err != nil {
		return m, fmt.Errorf("cannot reach the launcher: %w", err)
	}
	select {
	case m = <-o.answers[question]:
	case <-o.ended:
		return m, errLauncherEnded
	}
	if m.Numbers = m.Numbers[1:]; m.Kind == wire.Refuse {
		return m, errors.New(m.Text)
	}
	return m, nil
}

func (o *own) publish(card []byte) error {
	return wire.Send(o.socket, wire.Message{Kind: wire.Publish, Text: string(card)})
}

// fence has nothing to do, since the launcher holds a lookup until it has the card.
func (*own) fence() error { return nil }

func (o *own) lookup(rank int) ([]byte, error) {
	m, err := o.ask(wire.Lookup, "", rank)
	return []byte(m.Text), err
}

func (o *own) hostName(host int) (string, error) {
	m, err := o.ask(wire.HostName, "", host)
	return m.Text, err
}

func (o *own) finalize(mayResume bool) error {
	m := wire.Message{Kind: wire.Finalize}
	if !mayResume {
		m.Numbers = []int{wire.EveryRank}
	}
	return wire.Send(o.socket, m)
}

func (o *own) resume() error { return wire.Send(o.socket, wire.Message{Kind: wire.Resume}) }

func (o *own) abort(code int, message string) bool {
	return wire.Send(o.socket, wire.Message{Kind: wire.Abort, Numbers: []int{code}, Text: message}) == nil
}
