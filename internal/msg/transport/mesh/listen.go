package mesh

import (
	"crypto/rand"
	"errors"
	"fmt"
	"net"
	"strconv"
	"sync/atomic"
	"time"

	"golang.org/x/sys/unix"
)

// Reach is a set of ways to be reached.
type Reach uint8

const (
	// Socket is an abstract Unix socket, which is no network port.
	Socket Reach = 1 << iota
	// Loopback is TCP from this host.
	Loopback
	// Everywhere is TCP from any host.
	Everywhere
)

const (
	socketPrefix = "@weft-rank-"
	// maxAddresses keeps a card within what launchers carry.
	maxAddresses = 6
	// maxStrangers is how many callers can have yet to say hello.
	maxStrangers = 512
)

// keepAlive ends a handshake with a host that is cut off.
var keepAlive = net.KeepAliveConfig{Enable: true, Idle: 3 * time.Second, Interval: time.Second, Count: 4}

// Listen opens those of the listeners that are not open yet.
func (m *Mesh) Listen(reach Reach) error {
	m.mu.Lock()
	defer m.mu.Unlock()
	missing := reach &^ m.reach
	if missing&Socket != 0 {
		name := socketPrefix + rand.Text()[:16]
		if _, err := m.listen("unix", name); err != nil {
			return err
		}
		m.card.Socket, m.reach = name, m.reach|Socket
	}
	switch {
	case missing&Everywhere != 0:
		interfaces, err := Interfaces(m.config.Include, m.config.Exclude)
		if err != nil {
			return fmt.Errorf("listing network interfaces: %w", err)
		}
		m.card.Addresses = nil
		for _, i := range interfaces[:min(len(interfaces), maxAddresses)] {
			m.card.Addresses = append(m.card.Addresses, i.Address)
		}
		return m.listenTCP("", Everywhere|Loopback)
	case missing&Loopback != 0:
		return m.listenTCP(loopback.String(), Loopback)
	}
	return nil
}

func (m *Mesh) listenTCP(host string, gives Reach) error {
	return FindPort(m.config.FirstPort, m.config.Ports, int(m.config.Name.Rank), func(port int) error {
		l, err := m.listen("tcp", net.JoinHostPort(host, strconv.Itoa(port)))
		if err == nil {
			m.card.Port, m.reach = l.Addr().(*net.TCPAddr).AddrPort().Port(), m.reach|gives
		}
		return err
	})
}

// FindPort calls listen with each of count ports, from the turn-th on, until one is
// free. Without a count it leaves the choice to the kernel.
func FindPort(first, count, turn int, listen func(port int) error) error {
	if count == 0 {
		return listen(0)
	}
	for i := range count {
		if err := listen(first + (turn+i)%count); !errors.Is(err, unix.EADDRINUSE) {
			return err
		}
	}
	return fmt.Errorf("TCP ports %d to %d are all taken; each rank of a host needs one (see tcp_ports)", first, first+count-1)
}

func (m *Mesh) listen(network, address string) (net.Listener, error) {
	config := net.ListenConfig{KeepAliveConfig: keepAlive}
	config.SetMultipathTCP(false)
	l, err := config.Listen(m.closing, network, address)
	if err == nil {
		m.listeners = append(m.listeners, l)
		go m.serve(l)
	}
	return l, err
}

func (m *Mesh) serve(l net.Listener) {
	// The oldest caller makes way, so silent strangers cannot keep a rank out.
	strangers := make([]*stranger, maxStrangers)
	for i := 0; m.closing.Err() == nil; i = (i + 1) % maxStrangers {
		conn, err := l.Accept()
		if err != nil {
			time.Sleep(10 * time.Millisecond) // for a descriptor to come free
			continue
		}
		strangers[i].dismiss()
		strangers[i] = &stranger{conn: conn}
		go m.answer(strangers[i])
	}
}

func (m *Mesh) keyOf(name Name) (Key, bool) {
	if p := m.port(name); p != nil {
		return p.key, true
	}
	return m.rankKey(name.Rank), name == m.config.Name
}

func (m *Mesh) answer(s *stranger) {
	var h hello
	key, ok := hear(s.conn, &h, m.keyOf)
	if !ok || !s.settled.CompareAndSwap(false, true) || !challenge(s.conn, &h, &key) {
		_ = s.conn.Close()
		return
	}
	if p := m.port(h.To); p != nil {
		p.queue(Channel{s.conn})
		return
	}
	m.consider(h.From, Channel{s.conn})
}

// stranger is a caller, until it is settled whether it has the key.
type stranger struct {
	conn    net.Conn
	settled atomic.Bool
}

func (s *stranger) dismiss() {
	if s != nil && s.settled.CompareAndSwap(false, true) {
		_ = s.conn.Close()
	}
}
