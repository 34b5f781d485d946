package fabric

import (
	"fmt"
	"os"
	"strings"
	"syscall"

	"github.com/weft/weft/internal/ib/topo"
	"github.com/weft/weft/test/built"
)

// needs skips the test unless the programs are installed.
func (s *site) needs(peers ...string) *site {
	s.t.Helper()
	built.Needs(s.t, peers...)
	return s
}

// withSim starts weft sim on a generated fabric or the text of a file. Programs
// attach to the first host unless moved by on.
func (s *site) withSim(spec string, flags ...string) *site {
	s.t.Helper()
	s.needs("opensm", "ibnetdiscover")
	topology, err := topo.Generate(spec)
	if strings.Contains(spec, "\n") {
		topology, err = topo.Read("fabric", strings.NewReader(spec))
		s.write("fabric.net", spec)
		spec = "fabric.net"
	}
	s.check(err)
	name := fmt.Sprintf("test-%d-%d", os.Getpid(), sockets.Add(1))
	s.fabric, s.env = topology.Fabric, append(s.env, "WEFT_SIM="+name, "WEFT_SIM_NODE=")
	server := s.command(append([]string{weft, "sim", "run", spec, "--name", name}, flags...)...)
	server.Stderr = os.Stderr
	greeting, err := server.StdoutPipe()
	s.check(err)
	s.check(server.Start())
	s.t.Cleanup(func() { _, _ = server.Process.Signal(syscall.SIGTERM), server.Wait() })
	_, err = greeting.Read(make([]byte, 256))
	s.check(err)
	s.prefix = []string{weft, "sim", "attach", "--"}
	return s
}

// outside returns the site without its simulation's prefix.
func (s *site) outside() *site {
	plain := *s
	plain.prefix = nil
	return &plain
}

func (s *site) fault(words ...string) {
	s.t.Helper()
	s.outside().run(append([]string{weft, "sim", "fault"}, words...)...)
}

// awaitUp waits until the simulated devices are all set up and routed.
func (s *site) awaitUp() {
	s.t.Helper()
	s.outside().run(weft, "sim", "check", "--wait", "30s")
}
