// Package export writes a fabric for other programs. Whoever owns a node sets its
// description, so each format here keeps that as text.
package export

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"

	"github.com/weft/weft/internal/ib/tools/survey"
	"github.com/weft/weft/internal/ib/topo"
)

// Slurm writes topology.conf for the tree plugin, with some named hosts. Slurm
// wants to know which hosts are near each other, and slows down with each
// switch, so all spines over the same leaves become one, and a host is on one leaf.
func Slurm(w io.Writer, n *survey.Network, hosts []survey.Host) error {
	f := n.Fabric
	served := make([]int, f.Switches)
	for _, host := range hosts {
		for _, p := range host.Ports {
			served[f.PeerNode(p)]++
		}
	}
	members := make([][]string, f.Switches)
	for _, host := range hosts {
		// Hosts that share several rails all choose the same one.
		leaf := f.PeerNode(slices.MaxFunc(host.Ports, func(a, b topo.PortID) int {
			x, y := f.PeerNode(a), f.PeerNode(b)
			return (served[x]-served[y])*f.Switches + int(y-x)
		}))
		if name := host.Name[strings.LastIndex(host.Name, "@")+1:]; name != "" {
			members[leaf] = append(members[leaf], name)
		}
	}
	var groups []group
	for sw, names := range members {
		if slices.SortFunc(names, survey.CompareNames); names != nil {
			groups = append(groups, group{names[0], topo.NodeID(sw)})
		}
	}
	if groups == nil {
		return errors.New("no adapter's description starts with a host's name; --node-name-map can name them")
	}
	slices.SortFunc(groups, func(a, b group) int { return survey.CompareNames(a.name, b.name) })
	out := bufio.NewWriter(w)
	fmt.Fprintln(out, "# For TopologyPlugin=topology/tree, from `weft fabric export`.")
	for i := range groups {
		g := &groups[i]
		g.name = fmt.Sprint("leaf", i+1)
		fmt.Fprintf(out, "# %s is %#016x, %s\n", g.name, f.Nodes[g.sw].GUID, slurmComment(f.Nodes[g.sw].Desc))
		fmt.Fprintf(out, "SwitchName=%s Nodes=%s\n", g.name, Hostlist(members[g.sw]))
	}
	for level, tier := range n.Groups() {
		groups = writeTier(out, groups, tier, fmt.Sprintf("level%d-", level+1))
	}
	return out.Flush()
}

// group is one of Slurm's switches, and a real one in it.
type group struct {
	name string
	sw   topo.NodeID
}

func writeTier(out io.Writer, below []group, tier []int32, prefix string) (above []group) {
	children := map[int32][]string{}
	for _, g := range below {
		if children[tier[g.sw]] == nil {
			above = append(above, group{fmt.Sprint(prefix, len(above)+1), g.sw})
		}
		children[tier[g.sw]] = append(children[tier[g.sw]], g.name)
	}
	for _, g := range above {
		fmt.Fprintf(out, "SwitchName=%s Switches=%s\n", g.name, Hostlist(children[tier[g.sw]]))
	}
	return above
}

// slurmComment drops what could end the comment, or continue it into the next line.
func slurmComment(desc string) string {
	return strings.Map(func(r rune) rune {
		if r < ' ' || r > '~' || r == '\\' {
			return '?'
		}
		return r
	}, desc)
}

// Hostlist joins names as Slurm does, such as node[01-18],login1.
func Hostlist(names []string) string {
	var parts []string
	for len(names) > 0 {
		prefix := strings.TrimRight(names[0], "0123456789")
		first := names[0][len(prefix):]
		number, err := strconv.ParseUint(first, 10, 31)
		run := 1
		for err == nil && run < len(names) && names[run] == fmt.Sprintf("%s%0*d", prefix, len(first), number+uint64(run)) {
			run++
		}
		if parts = append(parts, names[0]); run > 1 {
			parts[len(parts)-1] = fmt.Sprintf("%s[%s-%s]", prefix, first, names[run-1][len(prefix):])
		}
		names = names[run:]
	}
	return strings.Join(parts, ",")
}
