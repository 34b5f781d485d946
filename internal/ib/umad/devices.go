package umad

import (
	"errors"
	"fmt"
	"math/bits"
	"slices"
	"strings"
	"unsafe"

	"golang.org/x/sys/unix"

	"github.com/weft/weft/internal/ib/mad"
)

var errNoDevice = errors.New("no InfiniBand port found; is the ib_umad module loaded? " +
	"Without hardware, try --sim fat-tree:648")

// Device is a local InfiniBand port, as it was when it was found.
type Device struct {
	Name   string
	Port   int
	GUID   uint64
	LinkUp bool

	LID     uint16
	manager mad.Address
}

func (d Device) String() string {
	return fmt.Sprintf("%s port %d (GUID %#016x)", d.Name, d.Port, d.GUID)
}

const (
	nameLength = 20
	maxDevices = 128
	physLinkUp = 5
)

// cPort mirrors umad_port_t.
type cPort struct {
	_           [nameLength]byte
	number      int32
	lid         uint32
	_           uint32
	smLID, smSL uint32
	_           uint32
	physState   uint32
	_           [2]uint32
	_           uint64
	guid        uint64 // big-endian
	keyCount    uint32
	keys        *uint16
	linkLayer   [nameLength]byte
}

func (p *cPort) manager() mad.Address {
	const defaultKey = 0x7FFF
	index := slices.IndexFunc(unsafe.Slice(p.keys, p.keyCount), func(key uint16) bool { return key&defaultKey == defaultKey })
	return mad.Address{LID: uint16(p.smLID), SL: uint8(p.smSL), PKeyIndex: uint16(max(index, 0)), QP: 1}
}

// cDevice mirrors umad_ca_t.
type cDevice struct {
	_     [nameLength + 4 + 4 + 20 + 40 + 20]byte
	_     [2]uint64
	ports [10]*cPort
}

// devices lists the local ports, leaving out those that run Ethernet.
func (c *library) devices() []Device {
	var found []Device
	names := new([maxDevices][nameLength]byte)
	count, _ := c.call(c.caNames, uintptr(unsafe.Pointer(names)), maxDevices)
	for i := range min(count, maxDevices) {
		device := new(cDevice)
		if result, _ := c.call(c.getCA, uintptr(unsafe.Pointer(&names[i])), uintptr(unsafe.Pointer(device))); result < 0 {
			continue
		}
		for _, port := range device.ports {
			if port != nil && unix.ByteSliceToString(port.linkLayer[:]) != "Ethernet" {
				found = append(found, Device{
					Name:    unix.ByteSliceToString(names[i][:]),
					Port:    int(port.number),
					GUID:    bits.ReverseBytes64(port.guid),
					LinkUp:  port.physState == physLinkUp,
					LID:     uint16(port.lid),
					manager: port.manager(),
				})
			}
		}
		c.call(c.releaseCA, uintptr(unsafe.Pointer(device)))
	}
	return found
}

// find loads the library, and chooses a port.
func find(guid uint64) (*library, Device, error) {
	c, err := load()
	if err != nil {
		return nil, Device{}, err
	}
	device, err := choose(c.devices(), guid)
	return c, device, err
}

// choose picks the port with the given GUID or, for zero, the first with a link.
func choose(devices []Device, guid uint64) (Device, error) {
	if len(devices) == 0 {
		return Device{}, errNoDevice
	}
	var names []string
	for _, d := range devices {
		if d.GUID == guid || guid == 0 && d.LinkUp {
			return d, nil
		}
		names = append(names, d.String())
	}
	if guid == 0 {
		return devices[0], nil
	}
	return Device{}, fmt.Errorf("no local port has GUID %#016x; this host has %s", guid, strings.Join(names, ", "))
}
