package live

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/weft/weft/internal/ib/conf"
	"github.com/weft/weft/internal/ib/judge/sim"
	"github.com/weft/weft/internal/ib/mad"
	"github.com/weft/weft/internal/ib/names"
	"github.com/weft/weft/internal/ib/topo"
)

// A fault is one thing that can be done to a running simulation. A first
// argument of PORT or NODE is looked up for it.
type fault struct {
	usage, help string
	apply       func(s *Server, at names.Place, rest []string) error
}

func simply(apply func(*sim.Network, names.Place)) func(*Server, names.Place, []string) error {
	return func(s *Server, at names.Place, _ []string) error { apply(s.net, at); return nil }
}

var faults = []fault{
	{"unplug PORT", "pull the cable", simply(func(n *sim.Network, at names.Place) { n.Unplug(at.Port) })},
	{"plug PORT [PORT]", "put the first cable back, or lay another", (*Server).plug},
	{"silence PORT", "keep the link up, and drop all that crosses it", simply(func(n *sim.Network, at names.Place) { n.Silence(at.Port, true) })},
	{"reboot NODE", "lose all settings, and train the links again", simply(func(n *sim.Network, at names.Place) { n.Reboot(at.Node) })},
	{"mute NODE [ATTRIBUTE]", "ignore all requests, or those for an attribute such as 0x15", (*Server).mute},
	{"mend NODE", "undo silence and mute", (*Server).mend},
	{"rename NODE TEXT", "change the node's description", (*Server).rename},
	{"count PORT COUNTER N", "add to a counter, named as by perfquery", (*Server).count},
	{"trap PORT NUMBER [TIMES]", "send a trap to the manager", (*Server).trap},
	{"chances LIST", "replace --faults; none ends them", (*Server).chances},
}

// FaultHelp lists what Fault takes.
func FaultHelp() string {
	var text strings.Builder
	for _, f := range faults {
		fmt.Fprintf(&text, "  %-26s%s\n", f.usage, f.help)
	}
	return text.String()
}

func (s *Server) fault(words []string) (err error) {
	i := slices.IndexFunc(faults, func(f fault) bool { return len(words) > 0 && strings.EqualFold(strings.Fields(f.usage)[0], words[0]) })
	if i < 0 {
		return errors.New("the fault is not one of:\n" + strings.TrimRight(FaultHelp(), "\n"))
	}
	f := faults[i]
	form := strings.Fields(f.usage)
	if len(words) > len(form) || len(words) < len(form)-strings.Count(f.usage, "[") {
		return errors.New("the form is: " + f.usage)
	}
	var at names.Place
	switch form[1] {
	case "PORT":
		at.Port, err = s.port(words[1])
	case "NODE":
		at, err = names.Find(s.Topology.Fabric, words[1])
	default:
		return f.apply(s, at, words[1:])
	}
	if err != nil {
		return err
	}
	return f.apply(s, at, words[2:])
}

// port returns a port that can take a cable. A host's name stands for its first.
func (s *Server) port(name string) (topo.PortID, error) {
	f := s.Topology.Fabric
	at, err := names.Find(f, name)
	switch {
	case err != nil:
		return topo.NoPort, err
	case !f.IsSwitch(at.Node):
		return at.End(f), nil
	case at.Port == topo.NoPort || f.Ports[at.Port].Num == 0:
		return topo.NoPort, fmt.Errorf("%s is a switch: name one of its ports, such as %s", f.NodeName(at.Node), f.PortName(f.Port(at.Node, 1)))
	}
	return at.Port, nil
}

func (s *Server) plug(at names.Place, rest []string) (err error) {
	first := s.Topology.Fabric.Ports[at.Port]
	other := first.Peer
	if len(rest) > 0 {
		if other, err = s.port(rest[0]); err != nil {
			return err
		}
	}
	if other == topo.NoPort || other == at.Port {
		return fmt.Errorf("name another port to cable %s to", s.Topology.Fabric.PortName(at.Port))
	}
	s.net.Plug(at.Port, other, first.Rate)
	return nil
}

func (s *Server) mute(at names.Place, rest []string) (err error) {
	device, attr := s.net.Device(at.Node), uint64(0)
	if len(rest) == 0 {
		device.PerfLie = sim.Mute(0)
	} else if attr, err = conf.Number(rest[0], 1, math.MaxUint16); err != nil {
		return err
	}
	device.Lie = sim.Mute(mad.Attr(attr))
	return nil
}

func (s *Server) mend(at names.Place, _ []string) error {
	f, device := s.net.Fabric(), s.net.Device(at.Node)
	device.Lie, device.PerfLie = nil, nil
	for _, port := range f.PortsOf(at.Node) {
		if id := f.Port(at.Node, port.Num); at.Port == topo.NoPort || at.Port == id {
			s.net.Silence(id, false)
		}
	}
	return nil
}

func (s *Server) rename(at names.Place, rest []string) error {
	if len(rest[0]) > mad.DataSize {
		return fmt.Errorf("a description holds %d bytes, and this has %d", mad.DataSize, len(rest[0]))
	}
	s.net.Rename(at.Node, rest[0])
	return nil
}

func (s *Server) count(at names.Place, rest []string) error {
	counter, err := mad.ParseCounter(rest[0])
	if err != nil {
		return err
	}
	amount, err := conf.Number(rest[1], 0, math.MaxUint32)
	s.net.Count(at.Port, counter, amount)
	return err
}

func (s *Server) trap(at names.Place, rest []string) error {
	const mostTraps = 100_000
	number, err := conf.Number(rest[0], 0, math.MaxUint16)
	times := uint64(1)
	if err == nil && len(rest) > 1 {
		times, err = conf.Number(rest[1], 1, mostTraps)
	}
	for ; err == nil && times > 0; times-- {
		s.net.Trap(at.Port, uint16(number))
	}
	return err
}

func (s *Server) chances(_ names.Place, rest []string) error {
	if strings.EqualFold(rest[0], "none") {
		rest[0] = ""
	}
	chances, seed, err := sim.ParseFaults(rest[0])
	switch {
	case err != nil:
		return err
	case chances.Liar != 0 || seed != 0:
		return errors.New("liar and seed can be given only at the start")
	}
	s.net.Faults = chances
	return nil
}

// check audits the fabric of the manager whom its ports name. No device holds the
// service levels of paths, so routes that need lanes cannot be judged for loops.
func (s *Server) check(lanes bool) (string, error) {
	f, manager := s.net.Fabric(), topo.NoPort
	for port := range f.EndPorts() {
		info := s.net.PortInfo(port)
		if info.LID() != 0 && uint32(info.LID()) == info.Get(mad.PortSMLID) && (manager == topo.NoPort || s.net.HasManager(port)) {
			manager = port
		}
	}
	if manager == topo.NoPort {
		return "", errors.New("no manager has set up the fabric")
	}
	report, err := s.net.Inspect(manager, nil)
	if err != nil {
		return "", err
	}
	loops := "no credit loop"
	if !lanes && report.Loop != nil {
		return "", fmt.Errorf("%w, on one lane; if the routes use more, give --lanes", report.Err())
	}
	if report.Loop != nil {
		report.Loop, loops = nil, "a credit loop unless lanes break it"
	}
	return fmt.Sprintf("the fabric of the manager on %s is up, with complete routes and %s; programs have sent %d packets",
		f.PortName(manager), loops, s.net.Sent()), report.Err()
}
