package daemon

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/weft/weft/internal/ib/topo"
)

// summarise prints the state of the subnet. For a simulation it first checks
// that state against the devices themselves.
func (d *daemon) summarise() error {
	s, count, took := d.snapshot, d.manager.Counters(), time.Since(d.started)
	f := s.Fabric
	kinds, rates, links := map[topo.Kind]int{}, map[topo.Rate]int{}, 0
	for i := range f.Nodes {
		kinds[f.Nodes[i].Kind]++
	}
	for id, port := range f.Ports {
		if port.Peer > topo.PortID(id) {
			rates[port.Rate]++
			links++
		}
	}
	var byRate []string
	for _, rate := range slices.SortedFunc(maps.Keys(rates), func(a, b topo.Rate) int { return strings.Compare(a.String(), b.String()) }) {
		byRate = append(byRate, fmt.Sprintf(", %d at %v", rates[rate], rate))
	}
	if l, simulated := d.link.(*simLink); simulated && len(s.Problems) == 0 {
		if err := l.net.AuditLanes(l.port, s.Plan.Lanes); err != nil {
			return fmt.Errorf("the simulated fabric is not as the manager believes: %w", err)
		}
	}
	fmt.Fprintf(d.Stdout, "SUBNET UP in %v\n", took.Round(time.Millisecond))
	fmt.Fprintf(d.Stdout, "  nodes    %d switches, %d adapters, %d routers\n", kinds[topo.Switch], kinds[topo.Adapter], kinds[topo.Router])
	fmt.Fprintf(d.Stdout, "  links    %d active%s\n", links, strings.Join(byRate, ""))
	fmt.Fprintf(d.Stdout, "  LIDs     up to %d, LMC %d\n", s.LIDs.Top(), d.settings.Manager.LMC)
	fmt.Fprintf(d.Stdout, "  routes   %s, engine %s; verified complete and free of credit loops\n", s.Plan.Shape, s.Plan.Engine)
	fmt.Fprintf(d.Stdout, "  packets  %d sent, %d table blocks written, %d retries, %d ignored\n",
		count.Sent, count.Blocks, count.Retries, count.Stray+count.Malformed)
	if len(s.Problems) > 0 {
		fmt.Fprintf(d.Stdout, "  left out %d links or nodes, each named in a warning\n", len(s.Problems))
	}
	return nil
}
