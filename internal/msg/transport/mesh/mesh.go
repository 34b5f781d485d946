package mesh

import (
	"context"
	"fmt"
	"net"
	"net/netip"
	"os"
	"sync"
)

// Config describes a process and its job.
type Config struct {
	Name    Name
	Secret  Key
	Release string
	Ranks   int
	// Lookup returns the card of a rank of the job.
	Lookup func(rank int) ([]byte, error)

	Include, Exclude Filter
	FirstPort, Ports int // TCP ports to choose from; any if Ports is 0

	// Connected gets each new connection, in a goroutine of its own. There is no other
	// with that peer until Disconnected. The channel is closed when it returns.
	Connected func(peer int32, c Channel, dialled bool)
}

// Mesh is one process's listeners, and what it knows of others. Peers are numbered
// by their rank in the job, and those of other jobs follow. Any goroutine may call it.
type Mesh struct {
	config    Config
	closing   context.Context //nolint:containedctx // the lifetime of its goroutines
	stop      context.CancelFunc
	mu        sync.Mutex
	card      Card
	reach     Reach
	listeners []net.Listener
	pairings  map[int32]*pairing
	foreign   []Contact
	numbers   map[Name]int32
	proven    map[string]netip.Addr // by machine
	ports     map[int32]*Port
	lastPort  int32
}

// New returns a mesh that does not listen yet.
func New(config Config) *Mesh {
	host, _ := os.Hostname() // only for messages
	m := &Mesh{
		config: config, card: Card{Protocol: Protocol, Release: config.Release, Host: host, Machine: Machine()},
		pairings: map[int32]*pairing{}, numbers: map[Name]int32{}, proven: map[string]netip.Addr{}, ports: map[int32]*Port{},
	}
	m.closing, m.stop = context.WithCancel(context.Background())
	return m
}

// Closing ends when the mesh is closed.
func (m *Mesh) Closing() context.Context { return m.closing }

// Close stops listening and dialling.
func (m *Mesh) Close() {
	m.stop()
	m.mu.Lock()
	defer m.mu.Unlock()
	for _, l := range m.listeners {
		_ = l.Close() // it has nothing to flush
	}
}

// A job's secret stays in the job. Other jobs get the keys of the ranks that they meet.
func (m *Mesh) rankKey(rank int32) Key { return m.config.Secret.sign(forRank, rank) }

// Contact says how to reach this process, by the listeners that it has now.
func (m *Mesh) Contact() *Contact {
	m.mu.Lock()
	defer m.mu.Unlock()
	return &Contact{m.config.Name, m.rankKey(m.config.Name.Rank), m.card}
}

// Introduce returns a process's number, and gives it one if it is new.
func (m *Mesh) Introduce(c *Contact) (int32, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	number, known := m.numberOf(c.Name)
	switch {
	case c.Job == m.config.Name.Job && !known:
		return 0, fmt.Errorf("this job has no rank %d", c.Rank)
	case !known:
		number = int32(m.config.Ranks + len(m.foreign))
		m.foreign, m.numbers[c.Name] = append(m.foreign, *c), number
	case c.Job != m.config.Name.Job:
		m.foreign[int(number)-m.config.Ranks] = *c
	}
	return number, nil
}

// NumberOf returns a process's number, if it has one.
func (m *Mesh) NumberOf(name Name) (number int32, known bool) {
	m.locked(func() { number, known = m.numberOf(name) })
	return number, known
}

func (m *Mesh) numberOf(name Name) (int32, bool) {
	if name.Job == m.config.Name.Job {
		return name.Rank, uint(name.Rank) < uint(m.config.Ranks)
	}
	number, known := m.numbers[name]
	return number, known
}

// NameOf returns the name of a peer.
func (m *Mesh) NameOf(peer int32) Name {
	if c := m.foreigner(peer); c != nil {
		return c.Name
	}
	return Name{m.config.Name.Job, peer}
}

// Elsewhere reports whether a process of another job is on another machine.
func (m *Mesh) Elsewhere(peer int32) bool { return m.foreigner(peer).Machine != Machine() }

func (m *Mesh) foreigner(peer int32) *Contact {
	if int(peer) < m.config.Ranks {
		return nil
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	return new(m.foreign[int(peer)-m.config.Ranks])
}

func (m *Mesh) contactOf(peer int32) (*Contact, error) {
	if c := m.foreigner(peer); c != nil {
		return c, nil
	}
	text, err := m.config.Lookup(int(peer))
	if err != nil {
		return nil, err
	}
	card, _, err := parseCard(string(text))
	return &Contact{m.NameOf(peer), m.rankKey(peer), card}, err
}

// Describe names a peer and its host for a message. It may have to ask the launcher.
func (m *Mesh) Describe(peer int32) string {
	text := fmt.Sprintf("rank %d", m.NameOf(peer).Rank)
	if int(peer) >= m.config.Ranks {
		text += " of a connected job"
	}
	if c, _ := m.contactOf(peer); c != nil && c.Host != "" {
		text += " on " + c.Host
	}
	return text
}
