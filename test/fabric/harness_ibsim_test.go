package fabric

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/weft/weft/internal/ib/judge/verify"
	"github.com/weft/weft/internal/ib/topo"
)

var sockets atomic.Int32

// withIbsim starts a private ibsim on a generated fabric or the text of a file.
// Programs attach to H0 unless moved by on.
func (s *site) withIbsim(spec string) *site {
	s.t.Helper()
	s.needs("ibsim", "ibsim-run", "opensm", "ibnetdiscover", "ibdmchk")
	topology, err := topo.Generate(spec)
	if strings.Contains(spec, "\n") {
		topology, err = topo.Read("fabric", strings.NewReader(spec))
	}
	s.check(err)
	var text bytes.Buffer
	s.check(topology.Write(&text))
	s.write("fabric.net", text.String())

	socket := fmt.Sprintf("weft-test-%d-%d", os.Getpid(), sockets.Add(1))
	s.fabric, s.env = topology.Fabric, append(s.env, "IBSIM_SOCKNAME="+socket)
	ibsim := s.command("ibsim", "-s", "fabric.net")
	s.console, err = ibsim.StdinPipe()
	s.check(err)
	s.check(ibsim.Start())
	s.t.Cleanup(func() { _, _ = ibsim.Process.Kill(), ibsim.Wait() })
	s.await("ibsim's socket", func() bool {
		list, _ := os.ReadFile("/proc/net/unix")
		return bytes.Contains(list, []byte(socket+":out9"))
	})
	s.prefix = []string{"ibsim-run"}
	return s.on("H0")
}

// id returns ibsim's name for the node with the given description.
func (s *site) id(desc string) string {
	node := s.fabric.Nodes[slices.IndexFunc(s.fabric.Nodes, func(n topo.Node) bool { return n.Desc == desc })]
	return fmt.Sprintf("%c-%016x", desc[0], node.GUID)
}

func (s *site) on(host string) *site {
	moved := *s
	moved.env = append(slices.Clone(s.env), "SIM_HOST="+s.id(host))
	return &moved
}

func (s *site) tell(format string, args ...any) {
	_, err := fmt.Fprintf(s.console, format+"\n", args...)
	s.check(err)
}

func (s *site) once(flags ...string) {
	s.t.Helper()
	s.run(append([]string{weft, "sm", "-o", "-f", "weft.log"}, flags...)...)
}

func (s *site) opensmOnce(flags ...string) {
	s.t.Helper()
	s.run(append([]string{"opensm", "-o", "-f", filepath.Join(s.dir, "opensm.log")}, flags...)...)
}

// cabling returns what ibnetdiscover sees, which includes each port's LID.
func (s *site) cabling() string {
	return regexp.MustCompile(`(?m)^#.*`).ReplaceAllString(s.run("ibnetdiscover"), "")
}

func (s *site) tables() string { return s.run("dump_fts", "-n") }

func (s *site) awaitActive() {
	s.t.Helper()
	s.await("all links to be active", func() bool {
		links, _ := s.try("iblinkinfo", "-l")
		return strings.Contains(links, "Active") && !strings.Contains(links, "Init") && !strings.Contains(links, "Armed")
	})
}

// witness judges the fabric by what the stock tools read from it.
func (s *site) witness() {
	s.t.Helper()
	if links := s.run("iblinkinfo", "-l"); strings.Contains(links, "Init") || strings.Contains(links, "Armed") {
		s.t.Fatalf("not all links are active:\n%s", links)
	}
	seen, err := topo.Read("ibnetdiscover", strings.NewReader(s.cabling()))
	s.check(err)
	for p := range seen.Fabric.EndPorts() {
		if lid, _ := seen.LIDs.Of(p); lid == 0 {
			s.t.Fatalf("%s has no LID of its own", seen.Fabric.PortName(p))
		}
	}
	tables, sw := topo.NewTables(seen.Fabric, seen.LIDs.Top()), topo.NoNode
	for line := range strings.Lines(s.tables()) {
		var guid uint64
		var lid topo.LID
		var port uint8
		if _, rest, found := strings.Cut(line, " guid "); found {
			_, err = fmt.Sscanf(rest, "0x%x", &guid)
			s.check(err)
			sw = seen.Fabric.Find(guid)
		} else if _, err := fmt.Sscanf(line, "0x%x %d", &lid, &port); err == nil && lid <= seen.LIDs.Top() {
			tables.Set(sw, lid, port)
		}
	}
	s.check(verify.Check(seen.Fabric, seen.LIDs, tables).Err())
}
