package umad

import (
	"encoding/binary"
	"fmt"
	"slices"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"

	"github.com/weft/weft/internal/ib/mad"
)

const (
	managementQKey = 0x80010000
	// The kernel repeats a segment that is not acknowledged this often, two seconds apart.
	segmentRetries = 3
	batch          = 256
)

// Service names a class of general management, and the requests to be received.
type Service struct {
	Class    mad.Class
	Version  uint8
	Requests []mad.Method
}

// Admin is the service that a subnet manager gives.
var Admin = Service{mad.ClassAdmin, mad.AdminVersion, []mad.Method{mad.Get, mad.Set, mad.GetTable, mad.GetTrace, mad.GetMulti, mad.Delete}}

// Channel carries the messages of one class on queue pair 1. It has its own
// queue in the kernel, so a flood on one channel delays no other. Different
// goroutines may use different channels.
type Channel struct {
	descriptor
	agent    int
	out      []byte
	in       [batch]buffer
	messages []mad.Message
}

// Dial opens a channel on the port with the given GUID, or for zero on the first
// with a link, without announcing a manager.
func Dial(guid uint64, service Service) (*Channel, error) {
	c, device, err := find(guid)
	if err != nil {
		return nil, err
	}
	return openChannel(c, device, service)
}

// OpenChannel opens a channel on the port.
func (p *Port) OpenChannel(service Service) (*Channel, error) {
	return openChannel(p.c, p.Device, service)
}

func openChannel(c *library, device Device, service Service) (*Channel, error) {
	channel := &Channel{}
	if err := channel.open(c, device); err != nil {
		return nil, err
	}
	var err error
	if channel.agent, err = channel.register(service); err != nil {
		channel.close()
		return nil, err
	}
	return channel, nil
}

// Manager returns the address of subnet administration, as the port now has it.
func (c *Channel) Manager() mad.Address {
	if now, err := choose(c.c.devices(), c.GUID); err == nil {
		return now.manager
	}
	return c.manager
}

// Send sends a message at once. The kernel passes on the response to a request
// only within the given time. A message that it refuses is as good as lost, so
// only the end of the device is an error.
func (c *Channel) Send(m *mad.Message, patience time.Duration) error {
	const offMethod = 3
	c.out = append(append(c.out[:0], make([]byte, maxHeader)...)[:c.headerSize], m.Data...)
	h := (*header)(unsafe.Pointer(&c.out[0]))
	h.set(&m.Address)
	if c.headerSize == maxHeader {
		h.pkeyIndex = m.PKeyIndex
	}
	// With a timeout, the kernel would wait for a response to a response.
	timeout, retries := uintptr(0), uintptr(segmentRetries)
	if !mad.Method(m.Data[offMethod]).IsResponse() {
		timeout, retries = uintptr(max(patience.Milliseconds(), 1)), 0
	}
	_, errno := c.c.call(c.c.send, uintptr(c.id), uintptr(c.agent), uintptr(unsafe.Pointer(h)), uintptr(len(m.Data)), timeout, retries)
	if cap(c.out) > 1<<20 {
		c.out = nil
	}
	return c.sendError(errno)
}

// Receive returns the messages that have come, after waiting for up to the given
// time if there are none. They are valid until the next call.
func (c *Channel) Receive(wait time.Duration) ([]mad.Message, error) {
	clear(c.messages)
	c.messages = c.messages[:0]
	if !c.poll(wait) {
		return nil, nil
	}
	for i := range batch {
		h, data, errno := c.read(unsafe.Slice((*byte)(unsafe.Pointer(&c.in[i])), c.headerSize+mad.PacketSize))
		switch {
		case errno == 0:
			if h.status == 0 { // otherwise it is a request of ours that got no response
				c.messages = append(c.messages, mad.Message{Address: h.address(c.headerSize == maxHeader), Data: data})
			}
		case errno != unix.EAGAIN && errno != unix.EINTR:
			return nil, fmt.Errorf("receiving on %v: %w", c.Device, errno)
		default:
			return c.messages, nil
		}
	}
	return c.messages, nil
}

// read takes the next message. One that does not fit stays at the head of the
// kernel's queue, and so must be read whatever its length.
func (c *Channel) read(room []byte) (*header, []byte, unix.Errno) {
	h := (*header)(unsafe.Pointer(&room[0]))
	c.length = int32(len(room) - c.headerSize)
	_, errno := c.c.call(c.c.recv, uintptr(c.id), uintptr(unsafe.Pointer(h)), uintptr(unsafe.Pointer(&c.length)), 0)
	if size := c.headerSize + int(c.length); errno == unix.ENOSPC && size > len(room) {
		return c.read(make([]byte, size))
	} else if errno != 0 {
		return nil, nil, errno
	}
	return h, slices.Clip(room[c.headerSize:][:c.length]), 0
}

func (h *header) set(a *mad.Address) {
	binary.BigEndian.PutUint32(h.qp[:], a.QP)
	binary.BigEndian.PutUint32(h.qkey[:], managementQKey)
	binary.BigEndian.PutUint16(h.lid[:], a.LID)
	if h.sl, h.pathBits = a.SL, a.PathBits; a.Global {
		h.global, h.gidIndex, h.hopLimit, h.trafficClass, h.gid = 1, a.GIDIndex, a.HopLimit, a.TrafficClass, a.GID
		binary.BigEndian.PutUint32(h.flowLabel[:], a.FlowLabel)
	}
}

func (h *header) address(hasPKeyIndex bool) mad.Address {
	a := mad.Address{LID: binary.BigEndian.Uint16(h.lid[:]), QP: binary.BigEndian.Uint32(h.qp[:]), SL: h.sl, PathBits: h.pathBits}
	if hasPKeyIndex {
		a.PKeyIndex = h.pkeyIndex
	}
	if h.global != 0 {
		a.Global, a.GIDIndex, a.HopLimit, a.TrafficClass, a.GID = true, h.gidIndex, h.hopLimit, h.trafficClass, h.gid
		a.FlowLabel = binary.BigEndian.Uint32(h.flowLabel[:])
	}
	return a
}
