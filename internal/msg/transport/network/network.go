// Package network is one rank's links to the ranks that it shares no memory with. It
// connects each when it is first used, by the best transport that both ends have, and
// gives the engine one set of operations for all.
//
// Unless its comment says otherwise, a method needs the engine's lock.
package network

import (
	"errors"
	"fmt"
	"io"
	"sync"
	"unsafe"

	"golang.org/x/sys/unix"

	"github.com/weft/weft/internal/msg/transport"
	"github.com/weft/weft/internal/msg/transport/mesh"
	"github.com/weft/weft/internal/msg/transport/verbs"
	"github.com/weft/weft/internal/param"
	"github.com/weft/weft/internal/sys"
)

// Config describes a rank and its job.
type Config struct {
	Name      mesh.Name
	Secret    mesh.Key
	Release   string
	Ranks     int
	LocalRank int // among the job's ranks on this host
	Lookup    func(rank int) ([]byte, error)
	Params    *param.Set
	Messages  io.Writer
	// Survives says that a peer which has died will be given to Forsake.
	Survives bool
}

// Owner is the engine, as the network's goroutines see it.
type Owner interface {
	// Borrow runs fn with the lock, unless the engine has stopped, and then makes progress.
	Borrow(fn func()) bool
	// Fail stops the engine. It needs the lock.
	Fail(err error)
}

// Network is one rank's links.
type Network struct {
	*mesh.Mesh
	config   Config
	allowed  param.Allowed
	rdmaFrom int64
	owner    Owner
	heap     *sys.Heap

	links   []sys.Ptr[Link] // by peer; 0 until needed
	open    map[*Link]*verbs.Conn
	streams int   // open links that carry frames in their socket
	unsent  chain // links that Flush has work for
	needy   chain // links that Tend has work for
	flags   transport.Flags

	reader        reader
	checkedFrames uint32
	alarms        alarms

	port     *verbs.Port // nil until a link uses it
	self     *verbs.Conn
	retiring []*verbs.Conn
	openPort func() (*verbs.Port, error)

	setups sync.RWMutex // Close waits for those under way
	closed bool
	tried  sync.Map // the hosts that RDMA has reached, by their address
	warn   sync.Once
}

// New returns a network that neither listens nor has an owner yet. No lock is needed.
func New(config Config) (*Network, error) {
	p := config.Params
	n := &Network{
		config: config, allowed: param.Transports.Get(p), rdmaFrom: param.VerbsRDMAFrom.Get(p),
		links: make([]sys.Ptr[Link], config.Ranks), open: map[*Link]*verbs.Conn{},
	}
	if err := n.alarms.open(); err != nil {
		return nil, fmt.Errorf("cannot watch the network: %w", err)
	}
	ports := param.TCPPorts.Get(p)
	n.Mesh = mesh.New(mesh.Config{
		Name: config.Name, Secret: config.Secret, Release: config.Release, Ranks: config.Ranks, Lookup: config.Lookup,
		Include: param.TCPInclude.Get(p), Exclude: param.TCPExclude.Get(p), FirstPort: ports[0], Ports: ports[1],
		Connected: n.connected,
	})
	n.openPort = sync.OnceValues(func() (*verbs.Port, error) {
		if !n.allowed.Verbs {
			return nil, errRuledOut
		}
		return verbs.Open(VerbsChoice(p, config.LocalRank))
	})
	return n, nil
}

var errRuledOut = errors.New("the tunable transports rules out verbs")

// VerbsChoice is what the tunables choose for one of a host's ranks.
func VerbsChoice(p *param.Set, localRank int) verbs.Choice {
	return verbs.Choice{
		Devices: param.VerbsDevice.Get(p), GIDIndex: param.VerbsGIDIndex.Get(p), PKey: param.VerbsPKey.Get(p),
		ServiceLevel: param.VerbsServiceLevel.Get(p), TrafficClass: param.VerbsTrafficClass.Get(p), Turn: localRank,
	}
}

// Adopt gives the network its owner, before it listens.
func (n *Network) Adopt(owner Owner, heap *sys.Heap) { n.owner, n.heap = owner, heap }

// Open lets peers connect: from this host, or if wide from any. It opens a network port
// only if it must. No lock is needed.
func (n *Network) Open(wide bool) error {
	reach := mesh.Loopback
	if n.allowed.SharedMemory || !n.allowed.TCP {
		reach = mesh.Socket
	}
	if wide {
		reach |= mesh.Everywhere
	}
	if (wide || !n.allowed.SharedMemory) && !n.allowed.TCP {
		if _, err := n.openPort(); err != nil {
			return fmt.Errorf("no transport reaches the other ranks: the tunable transports (or btl) rules out TCP, and %w", err)
		}
	}
	return n.Listen(reach)
}

// Grow makes room for peers up to a number.
func (n *Network) Grow(peers int) {
	n.links = append(n.links, make([]sys.Ptr[Link], max(peers-len(n.links), 0))...)
}

// Link returns the link to a peer, or nil if there is no memory. It connects at its
// first use. Hot.
func (n *Network) Link(peer int32) *Link {
	place := sys.Index(n.links, int(peer))
	if *place == 0 {
		if *place = sys.Ptr[Link](n.heap.Alloc(int64(unsafe.Sizeof(Link{})))); *place != 0 {
			*place.Get() = Link{peer: peer}
		}
	}
	return place.Get()
}

// Abandon makes all links drop what they are given, once the engine has stopped.
func (n *Network) Abandon() {
	for l := range n.open {
		l.state = gone
	}
}

// Close releases everything, after Abandon and the last Await. No lock is needed.
func (n *Network) Close() {
	n.Mesh.Close()
	n.setups.Lock()
	defer n.setups.Unlock()
	n.closed = true
	for l := range n.open {
		l.stream.Close()
	}
	n.allowed.Verbs = false
	if port, _ := n.openPort(); port != nil {
		port.Close()
	}
	sys.Swap(&n.alarms.kicked, 1) // so that nothing writes to its descriptor again
	for _, fd := range []int{n.alarms.sockets, n.alarms.kick, n.alarms.timer} {
		_ = unix.Close(fd) // none holds data
	}
}
