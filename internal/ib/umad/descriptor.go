package umad

import (
	"fmt"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"

	"github.com/weft/weft/internal/ib/mad"
)

// header mirrors ib_user_mad_t. An old kernel's ends before pkeyIndex.
type header struct {
	_        uint32
	status   uint32
	_        [3]uint32
	qp, qkey [4]byte
	lid      [2]byte

	sl, pathBits, global, gidIndex, hopLimit, trafficClass uint8

	gid       mad.GID
	flowLabel [4]byte
	pkeyIndex uint16
	_         [6]byte
}

const maxHeader = int(unsafe.Sizeof(header{}))

// A buffer holds a header and then a packet.
type buffer struct {
	header
	_ [mad.PacketSize]byte
}

// descriptor is one opening of a port's device.
type descriptor struct {
	Device
	c          *library
	id         int
	headerSize int
	length     int32
}

func (d *descriptor) open(c *library, device Device) error {
	d.Device, d.c = device, c
	if d.id, _ = c.call(c.openPort, uintptr(cString(d.Name)), uintptr(d.Port)); d.id < 0 {
		return fmt.Errorf("opening %v: %w; a subnet manager needs access to /dev/infiniband", device, unix.Errno(-d.id))
	}
	// The header's size is settled only once a port is open.
	if d.headerSize, _ = c.call(c.size); d.headerSize > maxHeader {
		d.close()
		return fmt.Errorf("libibumad has an unknown header of %d bytes", d.headerSize)
	}
	return nil
}

// register returns an agent. For subnet administration the kernel cuts and
// joins multi-packet transfers.
func (d *descriptor) register(service Service) (int, error) {
	methods, transfers := new([2]uint64), uintptr(0)
	for _, m := range service.Requests {
		methods[m/64%2] |= 1 << (m % 64)
	}
	if service.Class == mad.ClassAdmin {
		transfers = 1
	}
	agent, _ := d.c.call(d.c.register, uintptr(d.id), uintptr(service.Class), uintptr(service.Version), transfers, uintptr(unsafe.Pointer(methods)))
	if agent < 0 {
		return 0, fmt.Errorf("registering for management class %#x: %w; does another subnet manager use this port?",
			uint8(service.Class), unix.Errno(-agent))
	}
	return agent, nil
}

// sendError is nil unless the device has gone. ENOSYS is what a killed simulator leaves.
func (d *descriptor) sendError(errno unix.Errno) error {
	if errno == unix.ENODEV || errno == unix.EIO || errno == unix.ENOSYS {
		return fmt.Errorf("sending on %v: %w", d.Device, errno)
	}
	return nil
}

// poll takes a signal for a timeout. A device that has gone is readable.
func (d *descriptor) poll(wait time.Duration) bool {
	milliseconds := (min(max(wait, 0), time.Minute) + time.Millisecond - 1) / time.Millisecond
	result, _ := d.c.call(d.c.poll, uintptr(d.id), uintptr(milliseconds))
	return result == 0
}

// close gives back a device that has no agent yet.
func (d *descriptor) close() { d.c.call(d.c.closePort, uintptr(d.id)) }
