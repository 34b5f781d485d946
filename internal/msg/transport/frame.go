// Package transport holds what the transports between hosts have in common. Its
// folders are the transports: shm within a host, stream and verbs beyond it, which
// mesh connects and network chooses between.
package transport

import (
	"unsafe"

	"github.com/weft/weft/internal/msg/match"
)

// Header starts each frame. Its payload follows it.
type Header struct {
	Length  uint32
	Kind    uint8 // the engine's; 0 is a frame that the engine does not see
	Flags   Flags
	Credits uint16 // frames that the sender has taken from the receiver, for verbs
	Key     match.Key
}

// HeaderSize is the bytes in a Header.
const HeaderSize = int64(unsafe.Sizeof(Header{}))

// Flags qualify a frame.
type Flags uint8

const (
	// Leaving says that the sender has finalized, so its end is no failure.
	Leaving Flags = 1 << iota
	// Bulk says that a long payload follows, which its reader can take straight from a stream.
	Bulk
	// Free says that the frame only returns credits, and costs none.
	Free
)

// Frame is a frame that has arrived.
type Frame struct {
	Header
	Payload uintptr
	Peer    int32
}

// Target is memory that its rank has exposed, as its peers name it.
type Target struct {
	Addr uint64 // 0 if there is none
	Key  uint32
}
