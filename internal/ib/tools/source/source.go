// Package source loads a fabric and its routes for `weft fabric`, from files, a
// generator or a running manager. It only ever reads.
package source

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/weft/weft/internal/ib/manager/api"
	"github.com/weft/weft/internal/ib/names"
	"github.com/weft/weft/internal/ib/plan/route"
	"github.com/weft/weft/internal/ib/tools/survey"
	"github.com/weft/weft/internal/ib/topo"
)

// Help describes what Open takes.
const Help = `FABRIC is one of:
  a file        from ibnetdiscover, for ibsim, opensm-subnet.lst, or a snapshot from export; - is standard input
  a directory   that holds OpenSM's dumps, such as /var/log
  sm            the running weft sm; or give its socket or URL
  a generator   such as fat-tree:648; see weft fabric gen --help`

// Source says where a network comes from.
type Source struct {
	Fabric string // see Help
	// Routes is a dump of forwarding tables. PathSL and SL2VL go with it, if its routes use lanes.
	Routes, PathSL, SL2VL string
	Names                 names.Map
	// CablingOnly leaves the tables of a directory unread.
	CablingOnly bool
	// Watch, if set, may wrap each file that is read, to show progress.
	Watch func(name string, size int64, r io.Reader) io.Reader
}

// Manager returns a client if the fabric is that of a running manager, or else nil.
func (s Source) Manager() (*api.Client, error) {
	info, err := os.Stat(s.Fabric)
	switch {
	case s.Fabric == "sm":
		return api.NewClient(os.Getenv("WEFT_SM_API"), "")
	case strings.Contains(s.Fabric, "://") || err == nil && info.Mode().Type() == fs.ModeSocket:
		return api.NewClient(s.Fabric, "")
	}
	return nil, nil
}

// Open loads the network. It has routes only if the source does, and only the LIDs that the source gives.
func (s Source) Open(ctx context.Context) (*survey.Network, error) {
	if s.Fabric == "-" && s.Routes == "-" {
		return nil, errors.New("standard input can hold the fabric or its routes, not both")
	}
	n, err := s.cabling(ctx)
	if err != nil {
		return nil, err
	}
	n.Name, n.Fabric = cmp.Or(n.Name, s.Fabric), s.Names.Apply(n.Fabric).WithNamesakes()
	switch {
	case (s.PathSL == "") != (s.SL2VL == "") || s.PathSL != "" && s.Routes == "":
		return nil, errors.New("--path-sl and --sl2vl go together, and with the tables of --routes")
	case s.Routes != "":
		return s.withDump(n)
	}
	return n, nil
}

func (s *Source) cabling(ctx context.Context) (*survey.Network, error) {
	if client, err := s.Manager(); err != nil {
		return nil, err
	} else if client != nil {
		return ask(ctx, client)
	}
	path := s.Fabric
	info, err := os.Stat(path)
	if topo.IsSpec(path) || err != nil && path != "-" {
		t, err := topo.Load(path)
		if err != nil {
			return nil, err
		}
		return survey.New(t.Fabric, t.LIDs, topo.Routing{}), nil
	}
	if path != "-" && info.IsDir() {
		if path, err = s.findDumps(); err != nil {
			return nil, err
		}
	}
	var n *survey.Network
	err = s.read(path, func(r io.Reader) (err error) {
		n, err = parse(path, r)
		return err
	})
	return n, err
}

func ask(ctx context.Context, client *api.Client) (*survey.Network, error) {
	answer, err := client.Call(ctx, http.MethodGet, "/v1/snapshot", nil)
	if refusal, ok := errors.AsType[*api.Error](err); ok && refusal.Status == http.StatusNotFound {
		return nil, fmt.Errorf("%w; from an older manager, save /v1/topology and /v1/routes, and give those files", err)
	} else if err != nil {
		return nil, err
	}
	n, err := survey.ReadSnapshot("the running manager", bytes.NewReader(answer))
	if err == nil {
		n.Origin = "those in force"
	}
	return n, err
}

func parse(name string, r io.Reader) (*survey.Network, error) {
	file := bufio.NewReader(r)
	head, _ := file.Peek(4096) // an error comes again when the file is read
	if regexp.MustCompile(`(?m)^[\s\x{feff}]*\{\s*"`).Match(head) {
		return survey.ReadSnapshot(name, file)
	}
	hasTables := bytes.Contains(head, []byte("Unicast lids")) || bytes.Contains(head, []byte("dump_ucast_routes"))
	if hasTables && !bytes.ContainsAny(head, `"{`) {
		return nil, fmt.Errorf("%s holds forwarding tables, and no cables; give ibnetdiscover's output as the fabric, and this file with --routes", name)
	}
	t, err := topo.Read(name, file)
	if err != nil {
		return nil, err
	}
	n := survey.New(t.Fabric, t.LIDs, topo.Routing{})
	n.Clashes = t.Clashes
	return n, nil
}

// findDumps returns the listing of a directory, and notes the other dumps beside it.
func (s *Source) findDumps() (listing string, err error) {
	find := func(name string) (string, fs.FileInfo) {
		path := filepath.Join(s.Fabric, name)
		if info, err := os.Stat(path); err == nil {
			return path, info
		}
		return "", nil
	}
	if listing, _ = find("opensm-subnet.lst"); listing == "" {
		return "", fmt.Errorf("%s holds no opensm-subnet.lst; OpenSM and Weft write their dumps when run with -D 0x43", s.Fabric)
	}
	if s.Routes != "" || s.CablingOnly {
		return listing, nil
	}
	var tables fs.FileInfo
	if s.Routes, tables = find("opensm-lfts.dump"); tables == nil {
		s.Routes, tables = find("opensm.fdbs")
	}
	// Levels that are older than the tables are left from another engine.
	if path, levels := find("opensm-path-sl.dump"); tables != nil && levels != nil && s.PathSL == "" && !levels.ModTime().Before(tables.ModTime()) {
		s.PathSL, s.SL2VL = path, filepath.Join(s.Fabric, "opensm-sl2vl.dump")
	}
	return listing, nil
}

func (s Source) read(path string, parse func(io.Reader) error) error {
	file := os.Stdin
	if path != "-" {
		var err error
		if file, err = os.Open(path); err != nil {
			return err
		}
		defer file.Close() //nolint:errcheck // only read
	}
	if info, err := file.Stat(); err == nil && s.Watch != nil {
		return parse(s.Watch(path, info.Size(), file))
	}
	return parse(file)
}

func (s Source) withDump(cabling *survey.Network) (*survey.Network, error) {
	f := cabling.Fabric
	var dump *route.Dump
	err := s.read(s.Routes, func(r io.Reader) (err error) {
		if dump, err = route.ReadDump(s.Routes, r); err != nil {
			return err
		}
		return dump.Covers(f)
	})
	if err != nil {
		return nil, err
	}
	lids := dump.Addresses(f, cabling.LIDs)
	routing := topo.Routing{Tables: dump.Tables(f, lids)}
	if s.PathSL != "" {
		routing.Lanes = topo.NewLanes(f)
		err = errors.Join(
			s.read(s.PathSL, func(r io.Reader) error { return routing.Lanes.ReadLevels(s.PathSL, r, f, lids) }),
			s.read(s.SL2VL, func(r io.Reader) error { return routing.Lanes.ReadMaps(s.SL2VL, r, f) }))
		if err != nil {
			return nil, err
		}
	}
	unaddressed := map[topo.PortID]bool{}
	for p := range f.EndPorts() {
		if base, _ := lids.Of(p); base == 0 {
			unaddressed[p] = true
		}
	}
	if err := address(f, lids, 0); err != nil {
		return nil, err
	}
	n := survey.New(f, lids, routing)
	n.Name, n.Origin, n.Unaddressed, n.Clashes = cabling.Name, "from "+s.Routes, unaddressed, cabling.Clashes
	return n, nil
}

// Addressed returns the network with a LID for every port. Adapters that had none
// get ranges of 2^lmc.
func Addressed(n *survey.Network, lmc uint8) (*survey.Network, error) {
	if n.Routed() {
		return n, nil
	}
	lids := topo.NewLIDs(n.Fabric)
	for p := range n.Fabric.EndPorts() {
		if base, own := n.LIDs.Of(p); base != 0 {
			_ = lids.Assign(p, base, own) // they fitted before
		}
	}
	if err := address(n.Fabric, lids, lmc); err != nil {
		return nil, err
	}
	addressed := survey.New(n.Fabric, lids, topo.Routing{})
	addressed.Name, addressed.Drained, addressed.Clashes = n.Name, n.Drained, n.Clashes
	return addressed, nil
}

// address gives the lowest free LIDs to the ports that have none.
func address(f *topo.Fabric, lids *topo.LIDs, lmc uint8) error {
	next := 1
	for p := range f.EndPorts() {
		own := lmc
		if f.IsSwitch(f.Ports[p].Node) {
			own = 0
		}
		for base, _ := lids.Of(p); base == 0; next++ {
			if next > int(topo.MaxLID) {
				return fmt.Errorf("%s gets no LID: a subnet has only %d", f.PortName(p), topo.MaxLID)
			}
			if next%(1<<own) == 0 && lids.Assign(p, topo.LID(next), own) == nil {
				base = topo.LID(next)
			}
		}
	}
	return nil
}
