package verbs

import (
	"errors"
	"fmt"
	"sync"
	"unsafe"

	"golang.org/x/sys/unix"

	"github.com/weft/weft/internal/msg/transport"
	"github.com/weft/weft/internal/sys"
)

const (
	// MaxPayload is the most that a frame carries.
	MaxPayload = 8 << 10

	bufferSize = MaxPayload + sys.CacheLine
	// All peers share the buffers, which with these numbers lock 3 MiB.
	receiveBuffers = 256
	sendBuffers    = 128
	// window is how many frames one peer can have unread, so that none takes all
	// buffers. If many together do, the hardware makes them try again.
	window = 32
	// depth is how many work requests a connection can have under way.
	depth = 64
	// spare buffers and places in a queue are kept for returning credits.
	spare = 8

	stackSize = 256 << 10
)

// Port is an open port, with the queues that all its connections share. But for
// Connect and Drain, one caller at a time.
type Port struct {
	Device
	GIDIndex int
	// Atomics says that the device has them.
	Atomics bool
	// Troubled is set when the port or a connection fails, for the caller to clear.
	Troubled bool

	c                             *library
	choice                        Choice
	address                       address
	pkeyIndex                     uint16
	reads                         uint8
	maxTransfer                   int64
	context, pd, channel, cq, srq uintptr
	memory                        []byte // a stack for C, and then the buffers
	stack, buffers                uintptr
	region                        uintptr
	lkey                          uint32

	slots     [sendBuffers]slot
	free      sys.Ptr[slot]
	freeCount int

	// Arguments and results of calls.
	send        ibvSendWR
	receive     ibvRecvWR
	entry       ibvSGE
	bad         uintptr
	completions [16]ibvWC
	next, count int
	reading     uintptr // the buffer of the frame that Next gave last
	failed      bool    // the queues themselves

	mu    sync.Mutex
	conns map[*Conn]bool
}

// Open opens the best port among those chosen.
func Open(choice Choice) (p *Port, err error) {
	all, err := Devices()
	if err != nil {
		return nil, err
	}
	p = &Port{choice: choice, conns: map[*Conn]bool{}}
	if p.Device, err = choice.pick(all); err != nil {
		return nil, err
	}
	err = eachDevice(func(c *library, name string, context uintptr) bool {
		if name == p.Name {
			p.c, p.context = c, context
		}
		return name == p.Name
	})
	if err != nil || p.c == nil {
		return nil, fmt.Errorf("%s went away: %w", p.Device, err)
	}
	for _, step := range []func() error{p.describe, p.makeQueues, p.makeBuffers} {
		if err := step(); err != nil {
			p.Close()
			return nil, err
		}
	}
	return p, nil
}

func (p *Port) describe() error {
	var device ibvDeviceAttr
	if err := p.c.do("querying "+p.Name, p.c.queryDevice, p.context, uintptr(unsafe.Pointer(&device))); err != nil {
		return err
	}
	port, err := p.c.port(p.context, p.Port)
	if err != nil {
		return err
	}
	p.reads = uint8(min(device.maxReads, device.maxInitReads, 16))
	p.Atomics = device.atomics != atomicsNone
	p.address = address{LID: port.lid, MTU: uint8(port.mtu), Ethernet: p.Ethernet, Reads: p.reads}
	p.maxTransfer = min(int64(port.maxSize), 1<<30)
	if err := p.findPKey(int(port.pkeys), p.choice.PKey); err != nil {
		return err
	}
	return p.findGID(int(port.gids), p.choice.GIDIndex)
}

func (p *Port) makeQueues() (err error) {
	c := p.c
	if p.pd, err = c.create("making a protection domain", c.allocPD, p.context); err != nil {
		return err
	}
	if p.channel, err = c.create("making a completion channel", c.createChannel, p.context); err != nil {
		return err
	}
	if err := unix.SetNonblock(p.Descriptor(), true); err != nil {
		return err
	}
	// Every work request holds a buffer, so this cannot overflow.
	if p.cq, err = c.create("making a completion queue", c.createCQ, p.context, receiveBuffers+sendBuffers, 0, p.channel, 0); err != nil {
		return err
	}
	p.srq, err = c.create("making a shared receive queue", c.createSRQ, p.pd, uintptr(unsafe.Pointer(&ibvSRQInitAttr{maxWR: receiveBuffers, maxSGE: 1})))
	return err
}

func (p *Port) makeBuffers() (err error) {
	const size = (receiveBuffers + sendBuffers) * bufferSize
	if p.memory, err = unix.Mmap(-1, 0, stackSize+size, unix.PROT_READ|unix.PROT_WRITE, unix.MAP_PRIVATE|unix.MAP_ANONYMOUS); err != nil {
		return err
	}
	// Before Linux 5.12, a fork would move the parent's pages away from the device.
	if err := errors.Join(unix.Mprotect(p.memory[:unix.Getpagesize()], unix.PROT_NONE), unix.Madvise(p.memory, unix.MADV_DONTFORK)); err != nil {
		return err
	}
	p.buffers = addressOf(&p.memory[stackSize])
	p.stack = p.buffers - sys.CacheLine
	if p.region, err = p.c.create("registering buffers", p.c.register, p.pd, p.buffers, size, accessLocalWrite); err != nil {
		return err
	}
	p.lkey = sys.At[ibvMR](p.region).lkey
	for i := range uintptr(receiveBuffers) {
		p.postReceive(p.buffers + i*bufferSize)
	}
	for i := range p.slots {
		p.slots[i].buffer = p.buffers + uintptr(receiveBuffers+i)*bufferSize
		p.freeSlot(&p.slots[i])
	}
	return p.Err()
}

// Err says whether the shared queues have failed.
func (p *Port) Err() error {
	if p.failed {
		return fmt.Errorf("the queues of %s have failed", p.Device)
	}
	return nil
}

// Close releases the port and its connections.
func (p *Port) Close() {
	p.mu.Lock()
	defer p.mu.Unlock()
	c := p.c
	for conn := range p.conns {
		c.release(c.destroyQP, conn.qp)
	}
	for i := range p.slots {
		c.release(c.deregister, p.slots[i].region)
	}
	p.conns = nil
	p.Drain()
	c.release(c.destroySRQ, p.srq)
	c.release(c.destroyCQ, p.cq)
	c.release(c.destroyChannel, p.channel)
	c.release(c.deregister, p.region)
	c.release(c.deallocPD, p.pd)
	c.release(c.closeDevice, p.context)
	_ = unix.Munmap(p.memory) // there may be none
}

// Descriptor becomes readable at the first completion after Arm.
func (p *Port) Descriptor() int { return int(sys.At[ibvCompChannel](p.channel).fd) }

// Arm asks for one event. The caller must poll once more afterwards.
func (p *Port) Arm() {
	if int32(p.call(p.ops().reqNotifyCQ, p.cq, 0, 0)) != 0 {
		p.failed = true
	}
}

// Drain takes the events that made the descriptor readable.
func (p *Port) Drain() {
	var cq, context uintptr
	for p.cq != 0 && p.c.do("", p.c.getEvent, p.channel, uintptr(unsafe.Pointer(&cq)), uintptr(unsafe.Pointer(&context))) == nil {
		_ = p.c.do("", p.c.ackEvents, cq, 1) // it returns nothing
	}
}

func (p *Port) ops() *ibvContext { return sys.At[ibvContext](p.context) }

func (p *Port) call(function, a, b, c uintptr) uintptr {
	return sys.CallC(p.stack, function, a, b, c, 0)
}

// payloadOffset puts a payload at the start of a cache line.
const payloadOffset = sys.CacheLine

func headerIn(buffer uintptr) uintptr { return buffer + payloadOffset - uintptr(transport.HeaderSize) }
