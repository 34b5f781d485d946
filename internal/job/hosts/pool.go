package hosts

import (
	"fmt"
	"net"
	"net/netip"
	"os"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/weft/weft/internal/param"
)

// Pool is the hosts that a run may use, each once.
type Pool struct {
	Hosts []Host // a host without slots has one a core
	Slurm bool   // daemons start through srun

	index map[string]int
	self  self
}

// NewPool returns the hosts that were listed with -H, or else in the hostfile, or
// else by Slurm, or else this one.
func NewPool(listed []Host, params *param.Set) (*Pool, error) {
	p := &Pool{index: map[string]int{}, self: thisHost()}
	method := strings.ToLower(param.LaunchMethod.Get(params))
	allocation, err := Allocation(os.Getenv)
	if err != nil {
		return nil, err
	}
	p.Slurm = allocation != nil && method != "ssh" && method != "rsh" && method != "^slurm"
	bare := 1
	if path := param.Hostfile.Get(params); len(listed) == 0 && path != "" {
		if listed, err = ReadFile(path); err != nil {
			return nil, err
		}
		// As in Open MPI, a hostfile's bare name stands for all cores, and -H's for one.
		bare, _ = strconv.Atoi(param.DefaultSlots.Get(params))
		bare = min(max(bare, 0), maxSlots)
	}
	switch {
	case len(listed) == 0 && allocation != nil:
		p.merge(allocation, 0)
	case len(listed) == 0:
		p.merge([]Host{{Name: p.self.name}}, 0)
	default:
		p.merge(listed, bare)
		if p.Slurm {
			return p, p.keepWithin(allocation)
		}
	}
	return p, nil
}

// merge adds up the entries for each host. A host that is named twice has a slot each time.
func (p *Pool) merge(entries []Host, bare int) {
	for _, entry := range entries {
		key := p.key(entry.Name)
		if i, seen := p.index[key]; seen {
			host := &p.Hosts[i]
			host.Slots = min(maxSlots, max(host.Slots, 1)+max(entry.Slots, bare, 1))
			if host.Limit += entry.Limit; entry.Limit == 0 || host.Limit == entry.Limit {
				host.Limit = 0
			}
			continue
		}
		if entry.Slots == 0 {
			entry.Slots = bare
		}
		entry.Local = key == ""
		p.index[key], p.Hosts = len(p.Hosts), append(p.Hosts, entry)
	}
}

// keepWithin gives each host the name and, if it has none, the slots that Slurm has for it.
func (p *Pool) keepWithin(allocation []Host) error {
	short := func(name string) string {
		name, _, _ = strings.Cut(strings.ToLower(name), ".")
		return name
	}
	granted := map[string]Host{}
	for _, host := range allocation {
		granted[short(host.Name)] = host
	}
	for i := range p.Hosts {
		host := &p.Hosts[i]
		grant, ok := granted[short(host.Name)]
		if !ok && !host.Local {
			return fmt.Errorf("%s: %.60q is not in this Slurm job (%.100s); set launch_method to ssh to use it anyway",
				host.Source, host.Name, os.Getenv("SLURM_JOB_NODELIST"))
		}
		if ok {
			host.Name, p.index[p.key(grant.Name)] = grant.Name, i
		}
		if host.Slots == 0 {
			host.Slots = grant.Slots
		}
	}
	return nil
}

// Indexes returns where some hosts are in the pool, each once.
func (p *Pool) Indexes(listed []Host) (indexes []int, err error) {
	seen := map[int]bool{}
	for _, host := range listed {
		i, ok := p.index[p.key(host.Name)]
		if !ok {
			return nil, fmt.Errorf("%.60q is not one of this job's hosts; list it with -H or in the hostfile", host.Name)
		}
		if !seen[i] {
			seen[i], indexes = true, append(indexes, i)
		}
	}
	return indexes, nil
}

// Remote reports whether the pool has another host than this one.
func (p *Pool) Remote() bool {
	return slices.ContainsFunc(p.Hosts, func(h Host) bool { return !h.Local })
}

// key is the same for all names of this host, and for spellings of another's.
func (p *Pool) key(name string) string {
	if name = strings.ToLower(name[strings.LastIndex(name, "@")+1:]); p.self.is(name) {
		return ""
	}
	return name
}

type self struct {
	name      string
	addresses func() []net.Addr
}

func thisHost() self {
	name, _ := os.Hostname()
	return self{name, sync.OnceValue(func() []net.Addr {
		addresses, _ := net.InterfaceAddrs() // without them, only loopback is known to be ours
		return addresses
	})}
}

// is reports whether a name in lower case is one of this host's. It asks no name server.
func (s self) is(name string) bool {
	if ip, err := netip.ParseAddr(name); err == nil {
		return ip.IsLoopback() || slices.ContainsFunc(s.addresses(), func(address net.Addr) bool {
			network, ok := address.(*net.IPNet)
			return ok && network.IP.Equal(ip.AsSlice())
		})
	}
	own := strings.ToLower(s.name)
	return name == "localhost" || name == "localhost.localdomain" || name == own || name == strings.ToLower(os.Getenv("SLURMD_NODENAME")) ||
		strings.HasPrefix(name, own+".") || strings.HasPrefix(own, name+".")
}
