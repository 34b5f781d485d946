package mesh

import (
	"context"
	"crypto/rand"
	"encoding/base64"
	"errors"
	"maps"
	"strings"
)

const portPrefix = "weft-port:"

// Port is where processes of other jobs call. Its name holds its key.
type Port struct {
	key     Key
	callers chan Channel
	closed  context.Context //nolint:containedctx // the port's lifetime
	close   context.CancelFunc
}

// OpenPort returns the name of a new port on the listeners that are open.
func (m *Mesh) OpenPort() string {
	c, p := m.Contact(), &Port{callers: make(chan Channel)}
	p.closed, p.close = context.WithCancel(m.closing)
	_, _ = rand.Read(p.key[:]) // never fails
	m.mu.Lock()
	defer m.mu.Unlock()
	m.lastPort--
	c.Rank, c.Key = m.lastPort, p.key

	m.ports[c.Rank] = p
	return portPrefix + base64.RawURLEncoding.EncodeToString(c.pack())
}

// ErrNoPort says that a name is not that of a port.
var ErrNoPort = errors.New("it is not the name of a port")

// ParsePort returns how to reach the port of a name.
func ParsePort(name string) (*Contact, error) {
	encoded, ours := strings.CutPrefix(strings.TrimSpace(name), portPrefix)
	text, err := base64.RawURLEncoding.DecodeString(encoded)
	if !ours || err != nil {
		return nil, ErrNoPort
	}
	c, err := ParseContact(unpack(text))
	if err == nil && c.Rank >= 0 {
		err = ErrNoPort
	}
	return &c, err
}

func (m *Mesh) port(name Name) *Port {
	m.mu.Lock()
	defer m.mu.Unlock()
	if name.Job != m.config.Name.Job {
		return nil
	}
	return m.ports[name.Rank]
}

// Port returns this process's open port of a name, or nil.
func (m *Mesh) Port(name string) *Port {
	if c, err := ParsePort(name); err == nil {
		if p := m.port(c.Name); p != nil && p.key.equals(c.Key) {
			return p
		}
	}
	return nil
}

// ClosePort turns a port's callers away, and reports whether it was open.
func (m *Mesh) ClosePort(name string) bool {
	p := m.Port(name)
	if p == nil {
		return false
	}
	p.close()
	m.mu.Lock()
	defer m.mu.Unlock()
	maps.DeleteFunc(m.ports, func(_ int32, other *Port) bool { return other == p })
	return true
}

func (p *Port) queue(c Channel) {
	select {
	case p.callers <- c:
	case <-p.closed.Done():
		_ = c.Close()
	}
}

// Accept returns the next caller.
func (p *Port) Accept(ctx context.Context) (Channel, error) {
	select {
	case c := <-p.callers:
		return c, nil
	case <-p.closed.Done():
		return Channel{}, errors.New("the port was closed")
	case <-ctx.Done():
		return Channel{}, context.Cause(ctx)
	}
}
