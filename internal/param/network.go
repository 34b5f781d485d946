package param

import (
	"errors"
	"fmt"
	"net/netip"
	"slices"
	"strconv"
	"strings"
)

// The tunables of the transports.
var (
	Transports = declare(kind[Allowed]{"list", parseTransports}, Info{
		Name:    "transports",
		Default: "shm,verbs,tcp",
		Help:    "The transports that may be used, or after ^ those that may not. Each pair of ranks takes the best. Open MPI's sm, vader and openib work too.",
		OpenMPI: []string{"btl"},
	})
	DisplayTransports = declare(boolean, Info{
		Name:    "display_transports",
		Default: "false",
		Help:    "Whether ranks say which transport they have chosen.",
	})
	TCPInclude = declare(interfaces, Info{
		Name:    "tcp_include",
		Help:    "The only interfaces to use between hosts, by name or as 10.0.0.0/8.",
		OpenMPI: []string{"btl_tcp_if_include"},
	})
	TCPExclude = declare(interfaces, Info{
		Name:    "tcp_exclude",
		Help:    "Interfaces not to use between hosts.",
		OpenMPI: []string{"btl_tcp_if_exclude"},
	})
	TCPPorts = declare(kind[[2]int]{"range", parsePorts}, Info{
		Name: "tcp_ports",
		Help: "The TCP ports that ranks listen on, such as 50000-50999. By default the kernel chooses. Open MPI's btl_tcp_port_min_v4 and btl_tcp_port_range_v4 set it too.",
	})
	VerbsDevice = declare(kind[[]string]{"list", func(text string) ([]string, error) { return words(text), nil }}, Info{
		Name:    "verbs_device",
		Help:    "The RDMA ports to choose from, such as mlx5_0 or mlx5_0:1. By default ranks share out the fastest and nearest active ones.",
		OpenMPI: []string{"btl_openib_if_include"},
	})
	VerbsGIDIndex = declare(whole(-1, 255), Info{
		Name:    "verbs_gid_index",
		Default: "-1",
		Help:    "The GID to send from. With -1, RoCE takes the most routable, and InfiniBand uses LIDs alone.",
		OpenMPI: []string{"btl_openib_gid_index"},
	})
	VerbsPKey = declare(whole(0, 0xffff), Info{
		Name:    "verbs_pkey",
		Default: "0",
		Help:    "The partition to use, such as 0x8001. With 0, the port's first.",
		OpenMPI: []string{"btl_openib_pkey"},
	})
	VerbsServiceLevel = declare(whole(0, 15), Info{
		Name:    "verbs_service_level",
		Default: "0",
		Help:    "The service level of all packets.",
		OpenMPI: []string{"btl_openib_ib_service_level"},
	})
	VerbsTrafficClass = declare(whole(0, 255), Info{
		Name:    "verbs_traffic_class",
		Default: "0",
		Help:    "The traffic class of RoCE packets: four times the DSCP, plus the ECN bits.",
	})
	VerbsRDMAFrom = declare(size(unlimited), Info{
		Name:    "verbs_rdma_from",
		Default: "256KiB",
		Help:    "The size from which a message is registered and sent by RDMA. Smaller ones are copied through buffers.",
	})
)

// Allowed says which transports may be used.
type Allowed struct{ SharedMemory, Verbs, TCP bool }

// absentTransports are Open MPI's others. A rank always reaches itself.
var absentTransports = []string{"self", "ofi", "uct", "ugni", "usnic", "portals4", "smcuda", "scif"}

func words(list string) []string {
	return strings.FieldsFunc(list, func(r rune) bool { return r == ',' || r == ' ' || r == '\t' })
}

func parseTransports(text string) (Allowed, error) {
	list, negated := strings.CutPrefix(strings.ToLower(text), "^")
	negated = negated || list == ""
	a := Allowed{negated, negated, negated}
	for _, name := range words(list) {
		switch name = strings.TrimPrefix(name, "^"); name {
		case "shm", "sm", "vader":
			a.SharedMemory = !negated
		case "verbs", "openib":
			a.Verbs = !negated
		case "tcp":
			a.TCP = !negated
		default:
			if !slices.Contains(absentTransports, name) {
				return a, fmt.Errorf("%.20q is none of self, shm, verbs and tcp", name)
			}
		}
	}
	return a, nil
}

var interfaces = kind[[]string]{"list", func(text string) ([]string, error) {
	for _, word := range words(text) {
		if _, err := netip.ParsePrefix(word); err != nil && strings.Contains(word, "/") {
			return nil, fmt.Errorf("%.50q is no subnet such as 10.0.0.0/8", word)
		}
	}
	return words(text), nil
}}

// parsePorts returns the first port and their number.
func parsePorts(text string) ([2]int, error) {
	if text == "" {
		return [2]int{}, nil
	}
	from, to, _ := strings.Cut(strings.ReplaceAll(text, " ", ""), "-")
	first, badFirst := strconv.ParseUint(from, 10, 16)
	last, badLast := strconv.ParseUint(to, 10, 16)
	if badFirst != nil || badLast != nil || first == 0 || last < first {
		return [2]int{}, errors.New("want a range of ports such as 50000-50999")
	}
	return [2]int{int(first), int(last-first) + 1}, nil
}

// Open MPI gives a range of ports in two tunables.
const firstPortName, portCountName = "btl_tcp_port_min_v4", "btl_tcp_port_range_v4"

func isPortsName(name string) bool { return name == firstPortName || name == portCountName }

// changePorts returns a range, as text, after one of those has been set.
func changePorts(ports [2]int, name, value string) (string, error) {
	const firstUnprivileged, last = 1024, 65535
	n, err := whole(1, last).parse(value)
	if ports[0] == 0 {
		ports = [2]int{firstUnprivileged, last}
	}
	if name == firstPortName {
		ports[0] = n
	} else {
		ports[1] = n
	}
	return fmt.Sprintf("%d-%d", ports[0], min(ports[0]+ports[1]-1, last)), err
}

// whole is a number from least to most, in decimal or after 0x in hexadecimal.
func whole(least, most int) kind[int] {
	name := fmt.Sprintf("number from %d to %d", least, most)
	return kind[int]{name, func(text string) (int, error) {
		n, err := strconv.ParseInt(text, 0, 32)
		if err != nil || int(n) < least || int(n) > most {
			return 0, errors.New("want a " + name)
		}
		return int(n), nil
	}}
}
