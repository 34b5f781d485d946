package live

import (
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/weft/weft/internal/ib/judge/sim/host"
	"github.com/weft/weft/internal/ib/names"
	"github.com/weft/weft/internal/ib/topo"
)

// namePath tells a process which simulation it is in.
const namePath = "/sys/class/infiniband_mad/weft_sim"

func (s *Server) open(c *call, address, flags uint64) outcome {
	clear(s.recent) // the caller may be a new program, with other descriptors
	path, errno := c.text(address)
	if errno == unix.EPERM {
		return s.unreadable(c)
	}
	if path = filepath.Clean(path); !host.Covers(path) {
		return passOn
	}
	if path == namePath {
		return giveText(c, s.Name, flags)
	}
	port, alone, err := s.seat(c.getenv(NodeVariable, ibsimNodeVariable))
	if err != nil {
		s.warnOnce("%s: %v", NodeVariable, err)
		return result(0, unix.ENODEV)
	}
	s.closeAbandoned(port)
	switch entry := s.kernel.Lookup(port, alone, path); {
	case entry.Kind == host.Missing:
		return result(0, unix.ENOENT)
	case entry.Kind == host.Directory:
		return s.giveListing(c, entry.Names, flags)
	case flags&unix.O_DIRECTORY != 0:
		return result(0, unix.ENOTDIR)
	case entry.Kind != host.Text:
		return s.openDevice(c, entry, flags)
	case flags&unix.O_ACCMODE != unix.O_RDONLY:
		return result(0, unix.EACCES)
	default:
		return giveText(c, entry.Text, flags)
	}
}

// unreadable handles a process whose memory we may not read, and so whose paths
// we cannot see. It runs without the simulator, unless it might find real adapters.
func (s *Server) unreadable(c *call) outcome {
	name, _ := os.ReadFile(c.proc("comm"))
	s.warnOnce("%q cannot be simulated, as its memory may not be read: it is another user's, or "+
		"kernel.yama.ptrace_scope shields the children of an attached command", strings.TrimSpace(string(name)))
	if _, err := os.Stat("/dev/infiniband"); err == nil {
		return result(0, unix.EACCES)
	}
	return passOn
}

// seat returns the end port that a name stands for, and whether it is the only
// one of its node that the name asks for.
func (s *Server) seat(name string) (port topo.PortID, alone bool, err error) {
	if name == "" {
		return s.Topology.Origin, false, nil
	}
	place, known := s.places[name]
	if !known {
		if place, err = names.Find(s.Topology.Fabric, name); err != nil {
			return topo.NoPort, false, err
		}
		s.places[name] = place
	}
	return place.End(s.Topology.Fabric), place.Port != topo.NoPort, nil
}

func giveText(c *call, text string, flags uint64) outcome {
	file, err := unix.MemfdCreate("sysfs", unix.MFD_CLOEXEC)
	if err != nil {
		return failure(err)
	}
	if _, err := unix.Pwrite(file, []byte(text), 0); err != nil {
		_ = unix.Close(file)
		return failure(err)
	}
	return c.give(file, -1, flags)
}

// giveListing opens a real directory whose entries have the names, and no more.
func (s *Server) giveListing(c *call, entries []string, flags uint64) outcome {
	key := strings.Join(entries, "/")
	if s.listings[key] == "" {
		path := filepath.Join(s.scratch, "listings", strconv.Itoa(len(s.listings)))
		for _, name := range append(entries, ".") {
			if err := os.MkdirAll(filepath.Join(path, name), 0o700); err != nil {
				s.warnOnce("%v", err)
				return failure(err)
			}
		}
		s.listings[key] = path
	}
	directory, err := unix.Open(s.listings[key], unix.O_RDONLY|unix.O_DIRECTORY|unix.O_CLOEXEC, 0)
	if err != nil {
		return failure(err)
	}
	return c.give(directory, -1, flags)
}
