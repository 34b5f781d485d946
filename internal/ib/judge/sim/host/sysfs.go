package host

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/weft/weft/internal/ib/mad"
	"github.com/weft/weft/internal/ib/topo"
)

// DeviceName is what a host calls its simulated adapter.
const DeviceName = "sim0"

// Kind says what a path leads to.
type Kind uint8

// The kinds of entry.
const (
	Missing Kind = iota
	Text
	Directory
	Umad // the device by which packets come and go
	Issm // the device that marks a port as a manager's while it is open
)

// Entry is what a path leads to.
type Entry struct {
	Kind  Kind
	Text  string
	Names []string    // in a directory
	Port  topo.PortID // of a device
}

// Covers reports whether a clean, absolute path belongs to InfiniBand. None that
// does may reach the real system, which may have real adapters.
func Covers(path string) bool {
	return strings.HasPrefix(path, "/sys/class/infiniband") || strings.HasPrefix(path+"/", "/dev/infiniband/")
}

// A directory's entries are made on demand, as they reflect the present.
type directory map[string]func() any // a directory, an Entry, or what prints as a file's text

// Lookup returns what a program sees at a path, on the host of an end port. If
// alone is set, the host has only that port of its adapter.
func (k *Kernel) Lookup(port topo.PortID, alone bool, path string) Entry {
	f := k.net.Fabric()
	ports := []topo.PortID{port}
	if node := f.Ports[port].Node; !alone && !f.IsSwitch(node) {
		const mostPorts = 9 // of libibumad
		ports = nil
		for num := range min(f.Nodes[node].NumPorts, mostPorts) {
			ports = append(ports, f.Port(node, num+1))
		}
	}
	var at any = directory{
		"sys": fixed(directory{"class": fixed(directory{
			"infiniband":     fixed(directory{DeviceName: func() any { return k.adapter(ports) }}),
			"infiniband_mad": func() any { return k.classFiles(ports) },
		})}),
		"dev": fixed(directory{"infiniband": func() any { return deviceFiles(ports) }}),
	}
	for name := range strings.SplitSeq(strings.TrimPrefix(path, "/"), "/") {
		dir, _ := at.(directory)
		if dir[name] == nil {
			return Entry{}
		}
		at = dir[name]()
	}
	switch found := at.(type) {
	case Entry:
		return found
	case directory:
		return Entry{Kind: Directory, Names: slices.Sorted(maps.Keys(found))}
	}
	return Entry{Kind: Text, Text: fmt.Sprintln(at)}
}

func fixed(value any) func() any { return func() any { return value } }

func deviceFiles(ports []topo.PortID) directory {
	dir := directory{}
	for i, port := range ports {
		dir["umad"+strconv.Itoa(i)] = fixed(Entry{Kind: Umad, Port: port})
		dir["issm"+strconv.Itoa(i)] = fixed(Entry{Kind: Issm, Port: port})
	}
	return dir
}

func (k *Kernel) classFiles(ports []topo.PortID) directory {
	dir := directory{"abi_version": fixed(5)}
	for name, device := range deviceFiles(ports) {
		dir[name] = fixed(directory{"ibdev": fixed(DeviceName), "port": fixed(k.net.Fabric().Ports[device().(Entry).Port].Num)})
	}
	return dir
}

// groups formats 64 bits as sysfs does.
func groups(v uint64) string {
	return fmt.Sprintf("%04x:%04x:%04x:%04x", v>>48, uint16(v>>32), uint16(v>>16), uint16(v))
}

func (k *Kernel) adapter(ports []topo.PortID) directory {
	f := k.net.Fabric()
	device, byNumber := k.net.Device(f.Ports[ports[0]].Node), directory{}
	for _, port := range ports {
		byNumber[strconv.Itoa(int(f.Ports[port].Num))] = func() any { return k.portFiles(port) }
	}
	kinds := map[mad.NodeType]string{mad.Adapter: "1: CA", mad.Switch: "2: switch", mad.Router: "3: router"}
	return directory{
		"node_type": fixed(kinds[device.Info.Type]), "node_desc": fixed(device.Desc),
		"node_guid": fixed(groups(device.Info.GUID)), "sys_image_guid": fixed(groups(device.Info.SystemGUID)),
		"hca_type": fixed("simulated"), "fw_ver": fixed("1.0"), "hw_rev": fixed(device.Info.Revision),
		"ports": fixed(byNumber),
	}
}

func (k *Kernel) portFiles(id topo.PortID) directory {
	port, info := k.net.Fabric().Ports[id], k.net.PortInfo(id)
	device := k.net.Device(port.Node)
	physical := map[uint32]string{mad.PhysPolling: "Polling", mad.PhysDisabled: "Disabled", mad.PhysLinkUp: "LinkUp"}
	laneRates := [...]float64{mad.SDR: 2.5, mad.DDR: 5, mad.QDR: 10, mad.FDR: 14, mad.EDR: 25, mad.HDR: 50, mad.NDR: 100, mad.XDR: 200}
	speed := info.Speed(&info)
	return directory{
		"lid": fixed(fmt.Sprintf("%#x", info.LID())), "sm_lid": fixed(fmt.Sprintf("%#x", info.Get(mad.PortSMLID))),
		"lid_mask_count": fixed(info.Get(mad.PortLMC)), "sm_sl": fixed(info.Get(mad.PortSMSL)),
		"state":      fixed(fmt.Sprintf("%d: %s", info.State(), strings.ToUpper(info.State().String()))),
		"phys_state": fixed(fmt.Sprintf("%d: %s", info.Get(mad.PortPhysState), physical[info.Get(mad.PortPhysState)])),
		"rate":       fixed(fmt.Sprintf("%v Gb/sec (%dX %v)", laneRates[speed]*float64(info.Lanes()), info.Lanes(), topo.Speed(speed))),
		"cap_mask":   fixed(fmt.Sprintf("%#08x", info.Get(mad.PortCapabilities))),
		"link_layer": fixed("InfiniBand"),
		"pkeys": func() any {
			return table(device.Keys(port.Num), func(key uint16) string { return fmt.Sprintf("%#04x", key) })
		},
		"gids": func() any {
			prefix := info.Prefix()
			if prefix == 0 {
				prefix = mad.DefaultPrefix
			}
			return table(device.GUIDs(port.Num), func(guid uint64) string { return groups(prefix) + ":" + groups(guid) })
		},
	}
}

func table[T any](entries []T, format func(T) string) directory {
	dir := make(directory, len(entries))
	for i, entry := range entries {
		dir[strconv.Itoa(i)] = func() any { return format(entry) }
	}
	return dir
}
