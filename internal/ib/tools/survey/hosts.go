package survey

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/weft/weft/internal/ib/topo"
)

// Host is a computer and its adapters.
type Host struct {
	// Name is the first word of its adapters' descriptions, which Linux sets to
	// "HOSTNAME DEVICE". It is empty if they name no host, and is otherwise safe in
	// a hostfile, a shell and Slurm's files.
	Name  string
	Ports []topo.PortID // in the order of their devices
}

// Hosts returns the hosts in the order of their names, and then each adapter
// that has none. The reduction engines inside switches are not hosts.
func (n *Network) Hosts() []Host { return n.hosts() }

func (n *Network) findHosts() (hosts []Host) {
	f, index := n.Fabric, map[string]int{}
	desc := func(p topo.PortID) string { return f.Nodes[f.Ports[p].Node].Desc }
	var unnamed []Host
	for _, p := range slices.SortedStableFunc(slices.Values(n.adapters), func(a, b topo.PortID) int { return CompareNames(desc(a), desc(b)) }) {
		name := hostName(desc(p))
		i, known := index[strings.ToLower(name)]
		switch {
		case f.Nodes[f.Ports[p].Node].Kind == topo.Router || strings.HasSuffix(desc(p), "Aggregation Node"):
		case name == "":
			unnamed = append(unnamed, Host{Ports: []topo.PortID{p}})
		case known:
			hosts[i].Ports = append(hosts[i].Ports, p)
		default:
			index[strings.ToLower(name)], hosts = len(hosts), append(hosts, Host{name, []topo.PortID{p}})
		}
	}
	return append(hosts, unnamed...)
}

// hostName returns nothing for what firmware says until the host has booted.
func hostName(desc string) string {
	name, _, _ := strings.Cut(strings.TrimSpace(desc), " ")
	lower := strings.ToLower(desc)
	for _, maker := range []string{"mellanox technologies", "qlogic infiniband", "infinipath", "connectx"} {
		if strings.Contains(lower, maker) {
			return ""
		}
	}
	if name == "" || name[0] == '-' || shortName(name) == "localhost" || strings.ContainsFunc(name, func(r rune) bool { return !IsPlain(r) }) {
		return ""
	}
	return name
}

// IsPlain reports whether a host's name may hold a character.
func IsPlain(r rune) bool {
	return 'a' <= r && r <= 'z' || 'A' <= r && r <= 'Z' || '0' <= r && r <= '9' || r == '.' || r == '_' || r == '-'
}

func shortName(name string) string {
	name, _, _ = strings.Cut(strings.ToLower(name), ".")
	return name
}

// FindHosts returns the host of each name, which may have a user before it and
// may differ in case or by a domain. The hosts keep the names as given.
func (n *Network) FindHosts(names []string) ([]Host, error) {
	all, whole, short := n.Hosts(), map[string]int{}, map[string][]int{}
	for i, host := range all {
		if host.Name != "" {
			whole[strings.ToLower(host.Name)] = i
			short[shortName(host.Name)] = append(short[shortName(host.Name)], i)
		}
	}
	found, taken := make([]Host, len(names)), map[int]string{}
	for i, given := range names {
		name := given[strings.LastIndex(given, "@")+1:]
		at, exact := whole[strings.ToLower(name)]
		if fits := short[shortName(name)]; !exact && len(fits) == 1 {
			at = fits[0]
		} else if !exact && len(fits) > 1 {
			return nil, fmt.Errorf("%.60q may be %s or %s; give its whole name", given, all[fits[0]].Name, all[fits[1]].Name)
		} else if !exact {
			example := "which names no host"
			if len(whole) > 0 {
				example = "whose hosts have names such as " + all[0].Name
			}
			return nil, fmt.Errorf("no adapter's description starts with %.60q in this fabric, %s; --node-name-map can name them", given, example)
		}
		if other := cmp.Or(taken[at], given); other != given {
			return nil, fmt.Errorf("%.60q and %.60q are the same host", other, given)
		}
		taken[at], found[i] = given, Host{given, all[at].Ports}
	}
	return found, nil
}
