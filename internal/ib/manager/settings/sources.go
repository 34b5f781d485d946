package settings

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"

	"github.com/weft/weft/internal/ib/conf"
	"github.com/weft/weft/internal/ib/manager/sm"
	"github.com/weft/weft/internal/ib/manager/subnet"
	"github.com/weft/weft/internal/ib/plan/partition"
	"github.com/weft/weft/internal/ib/plan/qos"
	"github.com/weft/weft/internal/ib/plan/route"
	"github.com/weft/weft/internal/ib/topo"
)

// File is a file as it was read.
type File struct {
	Name string
	Text []byte
}

// Sources is what a policy is made from, in a form that can be stored. It holds no key.
type Sources struct {
	Engines                   string
	Partitions, Quirks, Roots *File  // nil if there is none
	LFTFile                   string // too large to keep
	NueLanes, FirstLane       int
	Torus, Routers            *File

	QoS       bool
	QoSValues map[string]string
	QoSPolicy *File

	Peers []uint64
	Amendments
}

// Amendments is what operators have changed in a running manager.
type Amendments struct {
	Changes []partition.Change
	Drained []topo.End
}

// Sources reads the files that the settings name. None may be missing, for that
// could open the fabric by mistake.
func (s *Settings) Sources() (*Sources, error) {
	var failure error
	read := func(path string) *File {
		if path == "" {
			return nil
		}
		text, err := conf.Read(path)
		failure = cmp.Or(failure, err)
		return &File{path, []byte(text)}
	}
	sources := &Sources{
		Engines: s.Engines, Partitions: read(s.PartitionFile), Quirks: read(s.QuirkFile), Roots: read(s.RootFile),
		LFTFile: s.LFTFile, NueLanes: s.NueLanes, FirstLane: s.FirstLane, QoS: s.QoS, Peers: s.Peers, Routers: read(s.RouterFile),
	}
	if sources.wantsTorus() {
		sources.Torus = read(s.TorusFile)
	}
	if s.QoS {
		sources.QoSValues, sources.QoSPolicy = s.qosValues(), read(s.QoSFile)
	}
	return sources, failure
}

func (s *Sources) engines() []string { return strings.Fields(strings.ReplaceAll(s.Engines, ",", " ")) }

func (s *Sources) wantsTorus() bool {
	return strings.Contains(strings.ToLower(s.Engines), "torus-2qos")
}

// CheckAfter refuses what a start accepts, but what in a running fabric can
// only be a slip, and would upset all of it.
func (s *Sources) CheckAfter(old *Sources) error {
	switch {
	case s.Partitions == nil && old.Partitions != nil:
		return fmt.Errorf("without %s, the fabric would be open to all", old.Partitions.Name)
	case s.Partitions.isBlank() && !old.Partitions.isBlank():
		return fmt.Errorf("%s defines no partition, so no host could reach another; if that is meant, put 'Default=0x7fff : ALL=limited;' there", s.Partitions.Name)
	case s.wantsTorus() && s.Torus == nil && (old.Torus != nil || !old.wantsTorus()):
		return errors.New("torus-2QoS needs a torus-2QoS.conf, which --torus_config names")
	}
	for _, name := range s.engines() {
		if err := route.CheckEngine(name); err != nil && !slices.Contains(old.engines(), name) {
			return err
		}
	}
	return nil
}

// isBlank reports whether there is a file, with nothing but comments.
func (f *File) isBlank() bool {
	if f == nil {
		return false
	}
	for range conf.Lines(f.Name, string(f.Text)) {
		return false
	}
	return true
}

// Policy parses the sources.
func (s *Sources) Policy() (policy *sm.Policy, err error) {
	policy = &sm.Policy{Peers: s.Peers}
	if policy.Routing, err = s.routing(); err != nil {
		return nil, err
	}
	if f := s.Quirks; f != nil {
		if policy.Quirks, err = subnet.ParseQuirks(f.Name, string(f.Text)); err != nil {
			return nil, err
		}
	}
	if f := s.Routers; f != nil {
		if policy.Routers, err = subnet.ParsePrefixRoutes(f.Name, string(f.Text)); err != nil {
			return nil, err
		}
	}
	if policy.QoS, err = s.qos(); err != nil {
		return nil, err
	}
	return s.Amend(policy)
}

// FilePartitions returns the partitions without the amendments.
func (s *Sources) FilePartitions() (*partition.Policy, error) {
	if f := s.Partitions; f != nil {
		return partition.Parse(f.Name, string(f.Text))
	}
	return partition.OpenPolicy(), nil
}

// Amend returns a copy of a policy with the partitions and drains of s.
func (s *Sources) Amend(policy *sm.Policy) (*sm.Policy, error) {
	inFile, err := s.FilePartitions()
	if err != nil {
		return nil, err
	}
	next := *policy
	next.Drained = s.Drained
	next.Partitions, err = inFile.With(s.Changes)
	return &next, err
}

func (s *Sources) routing() (options route.Options, err error) {
	options.Engines = s.engines()
	options.NueLanes, options.FirstLane = s.NueLanes, s.FirstLane
	if f := s.Roots; f != nil {
		options.Roots, err = route.ReadGUIDs(f.Name, strings.NewReader(string(f.Text)))
	}
	if f := s.Torus; f != nil && err == nil {
		options.Torus, err = route.ReadTorus(f.Name, strings.NewReader(string(f.Text)))
	}
	if s.LFTFile != "" && err == nil {
		options.File, err = readDump(s.LFTFile)
	}
	return options, err
}

func (s *Sources) qos() (settings *qos.Settings, err error) {
	if !s.QoS {
		return nil, nil
	}
	settings = &qos.Settings{Enabled: true}
	for _, name := range slices.Sorted(maps.Keys(s.QoSValues)) {
		err = cmp.Or(err, settings.Set(name, s.QoSValues[name]))
	}
	if f := s.QoSPolicy; f != nil && err == nil {
		settings.Policy, err = qos.ParsePolicy(f.Name, string(f.Text))
	}
	return settings, err
}

func readDump(path string) (*route.Dump, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close() //nolint:errcheck // only read
	return route.ReadDump(path, file)
}
