package topo

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
)

const (
	switchGUIDBase = 0x0002_0000_0000_0000
	hostGUIDBase   = 0x0001_0000_0000_0000
)

// sketch is a generated fabric before it has GUIDs. Hosts take the first ports
// of their switch, and links take the rest in the order they were made.
type sketch struct {
	rng   *rand.Rand
	radix int   // grows to what the busiest switch needs
	hosts []int // by switch
	used  []int // ports, by switch
	links []sketchLink
	rate  Rate
	rails int // if above 1, so many switches in a row with hosts have the same ones
}

type sketchLink struct{ a, portA, b, portB int }

func shuffle[T any](rng *rand.Rand, s []T) {
	rng.Shuffle(len(s), func(i, j int) { s[i], s[j] = s[j], s[i] })
}

func (k *sketch) addSwitch(hosts int) int {
	k.hosts, k.used = append(k.hosts, hosts), append(k.used, hosts)
	return len(k.hosts) - 1
}

func (k *sketch) connect(a, b int) {
	if a != b {
		k.used[a]++
		k.used[b]++
		k.links = append(k.links, sketchLink{a, k.used[a], b, k.used[b]})
	}
}

// removeLinks drops a share of the links at random, sparing a spanning tree.
func (k *sketch) removeLinks(percent int) error {
	count := (len(k.links)*percent + 50) / 100
	if count == 0 {
		return nil
	}
	shuffle(k.rng, k.links)
	group := make([]int, len(k.hosts))
	for sw := range group {
		group[sw] = sw
	}
	find := func(sw int) int {
		for group[sw] != sw {
			sw, group[sw] = group[sw], group[group[sw]]
		}
		return sw
	}
	var tree, spare []sketchLink
	for _, link := range k.links {
		if a, b := find(link.a), find(link.b); a != b {
			group[a] = b
			tree = append(tree, link)
		} else {
			spare = append(spare, link)
		}
	}
	if count > len(spare) {
		return fmt.Errorf("removing %d%% of the links would split the fabric", percent)
	}
	k.links = append(tree, spare[:len(spare)-count]...)
	return nil
}

func (k *sketch) finish() (*Topology, error) {
	var b Builder
	var err error
	radix := uint8(max(k.radix, slices.Max(k.used), 1))
	host, leaves, rails := uint64(0), 0, max(k.rails, 1)
	for sw, hosts := range k.hosts {
		guid := switchGUIDBase + uint64(sw)
		err = errors.Join(err, b.Add(Node{GUID: guid, SystemGUID: guid, Desc: fmt.Sprint("S", sw), Kind: Switch, NumPorts: radix}))
		for port := range uint8(hosts) {
			end := End{hostGUIDBase + 2*host, 1}
			adapter := Node{GUID: end.Node, SystemGUID: end.Node, Desc: fmt.Sprint("H", host), Kind: Adapter, NumPorts: 1}
			if rails > 1 {
				adapter.Desc = fmt.Sprintf("H%d mlx5_%d", leaves/rails*k.hosts[0]+int(port), leaves%rails)
			}
			err = errors.Join(err,
				b.Add(adapter),
				b.SetPortGUID(end, end.Node+1),
				b.Link(end, End{guid, port + 1}, k.rate))
			host++
		}
		leaves += min(hosts, 1)
	}
	for _, l := range k.links {
		from, to := End{switchGUIDBase + uint64(l.a), uint8(l.portA)}, End{switchGUIDBase + uint64(l.b), uint8(l.portB)}
		err = errors.Join(err, b.Link(from, to, k.rate))
	}
	f := b.Freeze()
	t := &Topology{Fabric: f, LIDs: NewLIDs(f), Origin: f.Port(0, 0)}
	if host > 0 {
		t.Origin = f.Port(NodeID(f.Switches), 1)
	}
	return t, err
}
