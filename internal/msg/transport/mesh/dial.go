package mesh

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"strings"
	"time"

	"golang.org/x/sys/unix"
)

const (
	// headStart is how long one address is tried alone before the next joins in.
	headStart = 150 * time.Millisecond
	// dialTimeout allows for three lost SYN packets.
	dialTimeout = 7500 * time.Millisecond
	// dismissals is how often a caller tries again that was taken for a stranger.
	dismissals = 8
)

// Dial opens a channel to a process or a port, by whichever route answers first.
func (m *Mesh) Dial(ctx context.Context, to *Contact) (Channel, error) {
	m.mu.Lock()
	ways := routes(&m.card, &to.Card, m.proven[to.Machine])
	m.mu.Unlock()
	if len(ways) == 0 {
		return Channel{}, errors.New("it has no network address that this host could use; see tcp_include and tcp_exclude, and run `weft doctor`")
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	attempts := make(chan attempt)
	var failures []string
	for started := 0; len(failures) < len(ways); {
		var next <-chan time.Time
		if started < len(ways) {
			go m.try(ctx, ways[started], to, attempts)
			started, next = started+1, time.After(headStart)
		}
		select {
		case a := <-attempts:
			if a.err == nil {
				return m.adopt(a, to)
			}
			failures = append(failures, a.err.Error())
		case <-next:
		case <-ctx.Done():
			return Channel{}, context.Cause(ctx)
		}
	}
	return Channel{}, errors.New(strings.Join(failures, "; "))
}

// attempt is a connection whose listener has proved itself, or why there is none.
type attempt struct {
	conn  net.Conn
	proof Key
	err   error
}

func (m *Mesh) adopt(a attempt, to *Contact) (Channel, error) {
	c := Channel{a.conn}
	if err := send(c, a.proof); err != nil {
		return Channel{}, errors.Join(err, c.Close())
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	m.proven[to.Machine] = c.Remote()
	return c, nil
}

func (m *Mesh) try(ctx context.Context, way route, to *Contact, attempts chan<- attempt) {
	a := m.reachOut(ctx, way, to)
	for i := 0; i < dismissals && (errors.Is(a.err, io.EOF) || errors.Is(a.err, unix.ECONNRESET) || errors.Is(a.err, unix.EAGAIN)); i++ {
		time.Sleep(time.Millisecond << i)
		a = m.reachOut(ctx, way, to)
	}
	if a.err != nil {
		var op *net.OpError
		if errors.As(a.err, &op) {
			a.err = op.Err
		}
		a.err = fmt.Errorf("%s: %w", way.address, a.err)
	}
	select {
	case attempts <- a:
	case <-ctx.Done():
		if a.err == nil {
			_ = a.conn.Close()
		}
	}
}

func (m *Mesh) reachOut(ctx context.Context, way route, to *Contact) (a attempt) {
	dialer := net.Dialer{Timeout: dialTimeout, KeepAliveConfig: keepAlive}
	if a.conn, a.err = dialer.DialContext(ctx, way.network, way.address); a.err != nil {
		return a
	}
	conn := a.conn
	defer context.AfterFunc(ctx, func() { _ = conn.Close() })()
	if a.proof, a.err = greet(conn, m.config.Name, to); a.err != nil {
		_ = conn.Close()
	}
	return a
}
