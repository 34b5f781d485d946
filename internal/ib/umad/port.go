package umad

import (
	"encoding/binary"
	"fmt"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"

	"github.com/weft/weft/internal/ib/mad"
)

// Port is a local port, opened for subnet management. It is not safe for
// concurrent use.
type Port struct {
	descriptor
	// Admin receives the requests of subnet administration.
	Admin *Channel

	issm                int
	directed, lidRouted int // agents
	timeout             uintptr
	out, in             buffer
	outPacket, inPacket *mad.Packet
	queue               []mad.Datagram
	taken               int // since the queue was last sent, which a flood must not put off
}

// Open opens the port with the given GUID, or the first one with a link if that
// is zero, and announces a subnet manager on it. The kernel waits for each
// response for the given time.
func Open(guid uint64, timeout time.Duration) (*Port, error) {
	c, device, err := find(guid)
	if err != nil {
		return nil, err
	}
	p := &Port{issm: -1, timeout: uintptr(max(timeout.Milliseconds(), 1))}
	if err := p.open(c, device); err != nil {
		return nil, err
	}
	p.outPacket = (*mad.Packet)(unsafe.Add(unsafe.Pointer(&p.out), p.headerSize))
	p.inPacket = (*mad.Packet)(unsafe.Add(unsafe.Pointer(&p.in), p.headerSize))
	if err := p.attach(); err != nil {
		p.Close()
		return nil, fmt.Errorf("%v: %w", device, err)
	}
	return p, nil
}

func (p *Port) attach() (err error) {
	// Traps and requests can arrive as soon as issm is open, so register first.
	if p.directed, err = p.register(Service{mad.ClassDirected, 1, []mad.Method{mad.Get, mad.Set}}); err != nil {
		return err
	}
	if p.lidRouted, err = p.register(Service{mad.ClassLIDRouted, 1, []mad.Method{mad.Get, mad.Set, mad.Trap}}); err != nil {
		return err
	}
	if p.Admin, err = p.OpenChannel(Admin); err != nil {
		return err
	}
	path := new([256]byte)
	result, _ := p.c.call(p.c.issmPath, uintptr(cString(p.Name)), uintptr(p.Port), uintptr(unsafe.Pointer(path)), uintptr(len(path)))
	if result < 0 {
		return fmt.Errorf("finding the issm device: %w", unix.Errno(-result))
	}
	var errno unix.Errno
	if p.issm, errno = p.c.call(p.c.open, uintptr(unsafe.Pointer(path)), unix.O_RDWR|unix.O_NONBLOCK|unix.O_CLOEXEC); p.issm < 0 {
		return fmt.Errorf("opening %s: %w; does another subnet manager use this port?", unix.ByteSliceToString(path[:]), errno)
	}
	return nil
}

// Send queues a packet, which leaves before Receive next waits.
func (p *Port) Send(d *mad.Datagram) { p.queue = append(p.queue, *d) }

// flush sends what is queued. A packet that the kernel refuses is as good as
// lost, so only the end of the device is an error.
func (p *Port) flush() error {
	queue := p.queue
	p.queue = p.queue[:0]
	for i := range queue {
		if err := p.sendError(p.send(&queue[i])); err != nil {
			return err
		}
	}
	return nil
}

func (p *Port) send(d *mad.Datagram) unix.Errno {
	*p.outPacket = d.Packet
	binary.BigEndian.PutUint16(p.out.lid[:], d.LID)
	p.out.sl = d.SL
	agent := p.lidRouted
	if d.Class() == mad.ClassDirected {
		agent = p.directed
	}
	// The kernel delivers a response only while its request has time left.
	var timeout uintptr
	if d.Method() == mad.Get || d.Method() == mad.Set {
		timeout = p.timeout
	}
	_, errno := p.c.call(p.c.send, uintptr(p.id), uintptr(agent), uintptr(unsafe.Pointer(&p.out)), mad.PacketSize, timeout, 0)
	return errno
}

// Receive waits for a packet for up to the given time, and reports whether it
// stored one in d. If lost is set, d is a request of our own that is known to
// have no response coming. Nothing can interrupt the wait: ibsim's poll heeds
// neither signals nor other descriptors.
func (p *Port) Receive(d *mad.Datagram, wait time.Duration) (received, lost bool, err error) {
	// Waking a thread costs more than a packet does, so under load it works in batches,
	// as a network card does: it takes all that has come, sends all that is queued, and naps.
	const fullBatch, burst, nap = 64, 16, 50 * time.Microsecond
	if p.taken++; max(len(p.queue), p.taken) < fullBatch {
		if received, lost, err = p.take(d); received || err != nil {
			return received, lost, err
		}
	}
	sent := len(p.queue)
	p.taken = 0
	if err := p.flush(); err != nil {
		return false, false, err
	}
	if sent >= burst && !p.poll(0) {
		_ = unix.Nanosleep(&unix.Timespec{Nsec: int64(nap)}, nil) // a signal only shortens it
	}
	if !p.poll(wait) {
		return false, false, nil
	}
	return p.take(d)
}

// take is Receive for a packet that has come already.
func (p *Port) take(d *mad.Datagram) (received, lost bool, err error) {
	// For a timeout the kernel returns the packet's header alone.
	*p.inPacket, p.length = mad.Packet{}, mad.PacketSize
	agent, errno := p.c.call(p.c.recv, uintptr(p.id), uintptr(unsafe.Pointer(&p.in)), uintptr(unsafe.Pointer(&p.length)), 0)
	if errno == unix.EINTR || errno == unix.EAGAIN {
		return false, false, nil
	} else if agent < 0 {
		return false, false, fmt.Errorf("receiving on %v: %w", p.Device, errno)
	}
	d.Packet, d.LID, d.SL = *p.inPacket, binary.BigEndian.Uint16(p.in.lid[:]), p.in.sl
	return true, p.in.status != 0, nil
}

// Close withdraws the subnet manager from the port. The descriptors stay open
// until the process ends, because ibsim's shim crashes on a packet for a closed
// one, and another manager's question may still be on its way.
func (p *Port) Close() {
	if p.issm >= 0 {
		p.c.call(p.c.close, uintptr(p.issm))
	}
}
