package network

import (
	"github.com/weft/weft/internal/msg/transport/verbs"
)

// Wire reads and writes the registered memory of one rank, without that rank's help.
// Poll completes its work.
type Wire struct {
	*verbs.Port
	Conn *verbs.Conn
	// Threshold is the size from which registering a buffer beats copying it.
	Threshold int64
}

// Register lets peers with a Wire reach memory until Conceal. It returns 0 if there is no
// device, or too little locked memory. It also reports whether the device has atomics.
func (n *Network) Register(addr uintptr, size int64) (region Exposure, atomics bool) {
	port, err := n.openPort()
	if err != nil {
		return 0, false
	}
	n.usePort(port)
	return port.Register(addr, size, verbs.Window), port.Atomics
}

// Wire returns the wire to a peer, which may be this rank, or nil if they do not use verbs.
// Unless settled, they are connecting, and it must be called again.
func (n *Network) Wire(peer int32) (w *Wire, settled bool) {
	var conn *verbs.Conn
	if l := n.Link(peer); peer == n.config.Name.Rank {
		conn = n.loopback()
	} else if l != nil && l.state < open {
		n.Reserve(l, 0)
		return nil, false
	} else if l != nil {
		conn = l.verbs.Get()
	}
	if conn == nil {
		return nil, true
	}
	return &Wire{n.port, conn, n.rdmaFrom}, true
}

// loopback is a connection whose two ends are one.
func (n *Network) loopback() *verbs.Conn {
	if port, err := n.openPort(); err == nil && n.self == nil {
		n.usePort(port)
		n.self, _ = port.Connect(0, func(mine []byte) ([]byte, error) { return mine, nil }) // then there is no wire
	}
	return n.self
}
