package verbs

import (
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"net/netip"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"unsafe"

	"github.com/weft/weft/internal/sys"
)

// ErrNoDevice says that the host has no RDMA hardware.
var ErrNoDevice = errors.New("this host has no RDMA device")

// Device describes a port of a device.
type Device struct {
	Name     string
	Port     int
	Active   bool
	Ethernet bool
	Gbits    float64
	nearby   bool // it is attached to the caller's NUMA node
}

func (d Device) String() string { return fmt.Sprintf("%s:%d", d.Name, d.Port) }

// Choice is what the user has chosen.
type Choice struct {
	Devices      []string // each "name" or "name:port"; any if there are none
	GIDIndex     int      // or -1
	PKey         int      // or 0 for the port's first
	ServiceLevel int
	TrafficClass int
	// Turn spreads a host's ranks over ports that are equally good.
	Turn int
}

// Devices lists the ports of all devices.
func Devices() (found []Device, err error) {
	err = eachDevice(func(c *library, name string, context uintptr) bool {
		var device ibvDeviceAttr
		_ = c.do("", c.queryDevice, context, uintptr(unsafe.Pointer(&device))) // then it has no ports
		for number := 1; number <= int(device.ports); number++ {
			port, _ := c.port(context, number) // then it is not active
			lanes := map[uint8]float64{1: 1, 2: 4, 4: 8, 8: 12, 16: 2}[port.width]
			rate := map[uint8]float64{1: 2.5, 2: 5, 4: 10, 8: 10, 16: 14, 32: 25, 64: 50, 128: 100}[port.speed]
			found = append(found, Device{name, number, port.state == portActive, port.linkLayer == linkLayerEthernet, lanes * rate, nearby(name)})
		}
		return false
	})
	return found, err
}

func nearby(device string) bool {
	node, _ := os.ReadFile("/sys/class/infiniband/" + device + "/device/numa_node") // then it is not near
	_, err := os.Stat(fmt.Sprintf("/sys/devices/system/cpu/cpu%d/node%s", sys.CPU(), strings.TrimSpace(string(node))))
	return err == nil
}

// eachDevice opens each device in turn, and closes it again unless visit keeps it.
func eachDevice(visit func(c *library, name string, context uintptr) (keep bool)) error {
	if present, _ := filepath.Glob("/sys/class/infiniband/*"); len(present) == 0 {
		return ErrNoDevice
	}
	c, err := load()
	if err != nil {
		return err
	}
	var count int32
	list, err := c.create("listing RDMA devices (is ib_uverbs loaded?)", c.deviceList, uintptr(unsafe.Pointer(&count)))
	if err != nil {
		return err
	}
	defer c.release(c.freeDeviceList, list)
	err = errors.New("libibverbs can use none of the RDMA devices; install their provider (Debian: ibverbs-providers), and give access to /dev/infiniband")
	opened := false
	for _, device := range sys.Slice[uintptr](list, int(count)) {
		name := c.text(c.deviceName, device)
		var context uintptr
		if context, err = c.create("opening "+name, c.openDevice, device); err != nil {
			continue
		}
		if opened = true; visit(c, name, context) {
			break
		}
		c.release(c.closeDevice, context)
	}
	if opened {
		return nil
	}
	return err
}

func (c *library) port(context uintptr, number int) (*ibvPortAttr, error) {
	attr := new(struct {
		ibvPortAttr
		_ [portAttrGrowth]byte
	})
	return &attr.ibvPortAttr, c.do("querying the port", c.queryPort, context, uintptr(number), uintptr(unsafe.Pointer(attr)))
}

// pick prefers InfiniBand, then speed, then nearness.
func (choice *Choice) pick(all []Device) (Device, error) {
	usable := slices.DeleteFunc(slices.Clone(all), func(d Device) bool {
		return !d.Active || len(choice.Devices) > 0 && !slices.Contains(choice.Devices, d.Name) && !slices.Contains(choice.Devices, d.String())
	})
	if len(usable) == 0 {
		if len(choice.Devices) > 0 {
			return Device{}, fmt.Errorf("verbs_device %s names no active port among %v", strings.Join(choice.Devices, ","), all)
		}
		return Device{}, fmt.Errorf("none of the RDMA ports %v is active; check the cable and the subnet manager", all)
	}
	one := map[bool]int{true: 1}
	better := func(a, b Device) int {
		return cmp.Or(one[a.Ethernet]-one[b.Ethernet], cmp.Compare(b.Gbits, a.Gbits), one[b.nearby]-one[a.nearby])
	}
	best := slices.MinFunc(usable, better)
	usable = slices.DeleteFunc(usable, func(d Device) bool { return better(d, best) != 0 })
	return usable[choice.Turn%len(usable)], nil
}

// findGID takes the chosen GID, or on Ethernet the most routable: RoCE v2 before v1,
// and an address before a link-local one.
func (p *Port) findGID(count, chosen int) error {
	best := 0
	for index := range count {
		var entry ibvGIDEntry
		if chosen >= 0 && index != chosen ||
			p.c.do("", p.c.queryGID, p.context, uintptr(p.Port), uintptr(index), uintptr(unsafe.Pointer(&entry)), 0, unsafe.Sizeof(entry)) != nil {
			continue
		}
		address, score := netip.AddrFrom16(entry.gid).Unmap(), 1
		if p.Ethernet && entry.kind == gidRoCEv2 {
			score += 4
		}
		if p.Ethernet && !address.IsLinkLocalUnicast() {
			score += 1 + map[bool]int{true: 1}[address.Is4()]
		}
		if score > best {
			best, p.GIDIndex, p.address.GID = score, index, entry.gid
		}
	}
	switch {
	case best > 0:
		return nil
	case chosen >= 0:
		return fmt.Errorf("%s has no GID of index %d", p.Device, chosen)
	}
	return fmt.Errorf("%s has no GID; give its network interface an address", p.Device)
}

func (p *Port) findPKey(count, chosen int) error {
	const fullMember = 0x8000
	if chosen == 0 {
		return nil
	}
	limited := false
	for index := range count {
		var raw [2]byte
		err := p.c.do("", p.c.queryPKey, p.context, uintptr(p.Port), uintptr(index), uintptr(unsafe.Pointer(&raw)))
		if pkey := int(binary.BigEndian.Uint16(raw[:])); err == nil && pkey == chosen|fullMember {
			p.pkeyIndex = uint16(index)
			return nil
		} else if pkey == chosen&^fullMember {
			limited = true
		}
	}
	if limited {
		return fmt.Errorf("%s is only a limited member of partition %#x, and two such cannot talk", p.Device, chosen)
	}
	return fmt.Errorf("%s is not in partition %#x", p.Device, chosen)
}
