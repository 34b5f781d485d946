package subnet

import (
	"bufio"
	"fmt"

	"github.com/weft/weft/internal/ib/mad"
	"github.com/weft/weft/internal/ib/topo"
)

// The functions here write OpenSM's dump files. They leave errors to the
// writer's Flush.

// DumpLinks writes opensm-subnet.lst: each link, once from either end.
func (s *Snapshot) DumpLinks(w *bufio.Writer) {
	for id, port := range s.Fabric.Ports {
		if port.Peer == topo.NoPort {
			continue
		}
		s.dumpEnd(w, topo.PortID(id), 6)
		s.dumpEnd(w, port.Peer, 8)
		state := [...]string{mad.Down: "DWN", mad.Init: "INI", mad.Armed: "ARM", mad.Active: "ACT"}[s.Ports[id].State()]
		speed := [...]string{"??", "2.5", "5", "10", "FDR10", "14", "25", "50", "100", "200"}[port.Rate.Speed]
		fmt.Fprintf(w, "PHY=%dx LOG=%s SPD=%s\n", port.Rate.Width, state, speed)
	}
}

func (s *Snapshot) dumpEnd(w *bufio.Writer, id topo.PortID, vendorDigits int) {
	f := s.Fabric
	port := f.Ports[id]
	node := &s.Nodes[port.Node]
	if f.IsSwitch(port.Node) {
		id = f.Port(port.Node, 0)
	}
	kind := [...]string{mad.Adapter: "CA", mad.Switch: "SW", mad.Router: "Rt"}[node.Type]
	if id == s.Self {
		kind += "-SM"
	}
	lid, _ := s.LIDs.Of(id)
	fmt.Fprintf(w, "{ %s Ports:%02X SystemGUID:%016x NodeGUID:%016x PortGUID:%016x VenID:%0*X DevID:%04X Rev:%08X {%s} LID:%04X PN:%02X } ",
		kind, node.Ports, node.SystemGUID, node.GUID, f.Ports[id].GUID, vendorDigits, node.Vendor, node.Device, node.Revision,
		topo.DumpName(f.Nodes[port.Node].Desc), lid, port.Num)
}

// DumpRoutes writes opensm.fdbs: each switch's port for each LID, the length of
// that route, and whether a shorter one exists.
func (s *Snapshot) DumpRoutes(w *bufio.Writer) {
	f, tables := s.Fabric, s.Plan.Tables
	for sw := range topo.NodeID(f.Switches) {
		fmt.Fprintf(w, "dump_ucast_routes: Switch 0x%016x\nLID    : Port : Hops : Optimal\n", f.Nodes[sw].GUID)
		distance := distances(f, sw)
		for lid := topo.LID(1); lid <= s.LIDs.Top(); lid++ {
			owner := s.LIDs.Owner(lid)
			if owner == topo.NoPort {
				fmt.Fprintf(w, "0x%04X : UNREACHABLE\n", lid)
				continue
			}
			last, exit := f.Exit(owner)
			toHost := int(min(exit, 1))
			hops := toHost
			for at := sw; at != last; at = f.PeerNode(f.Port(at, tables.Get(at, lid))) {
				hops++
			}
			fmt.Fprintf(w, "0x%04X : %03d  : %02d   : ", lid, tables.Get(sw, lid), hops)
			if least := distance[last] + toHost; hops > least {
				fmt.Fprintf(w, "No %d hop path possible\n", least)
			} else {
				fmt.Fprintln(w, "yes")
			}
		}
	}
}

// DumpGroups writes opensm.mcfdbs: the ports by which each switch sends each multicast LID.
func (s *Snapshot) DumpGroups(w *bufio.Writer) {
	mlids := s.Multicast.LIDs()
	for sw := range topo.NodeID(s.Fabric.Switches) {
		title := fmt.Sprintf("\nSwitch 0x%016x\nLID    : Out Port(s)\n", s.Fabric.Nodes[sw].GUID)
		for _, mlid := range mlids {
			ports := s.Multicast.Ports(sw, mlid)
			if len(ports) == 0 {
				continue
			}
			fmt.Fprintf(w, "%s0x%04X :", title, mlid)
			for _, num := range ports {
				fmt.Fprintf(w, " 0x%03X ", num)
			}
			fmt.Fprintln(w)
			title = ""
		}
	}
}

// distances returns the number of links from one switch to each.
func distances(f *topo.Fabric, from topo.NodeID) []int {
	distance := make([]int, f.Switches)
	for queue := []topo.NodeID{from}; len(queue) > 0; queue = queue[1:] {
		for num := range f.Nodes[queue[0]].NumPorts {
			if n := f.PeerNode(f.Port(queue[0], num+1)); f.IsSwitch(n) && n != from && distance[n] == 0 {
				distance[n] = distance[queue[0]] + 1
				queue = append(queue, n)
			}
		}
	}
	return distance
}

// DumpTables writes opensm-lfts.dump, which the file engine loads.
func (s *Snapshot) DumpTables(w *bufio.Writer) { s.Plan.Tables.Dump(w, s.Fabric, s.LIDs, true) }
