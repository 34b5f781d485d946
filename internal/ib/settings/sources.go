package settings

import (
	"cmp"
	"os"
	"strings"

	"github.com/weft/weft/internal/ib/conf"
	"github.com/weft/weft/internal/ib/partition"
	"github.com/weft/weft/internal/ib/route"
	"github.com/weft/weft/internal/ib/sm"
	"github.com/weft/weft/internal/ib/subnet"
)

// File is a file as it was read.
type File struct {
	Name string
	Text []byte
}

// Sources is what a policy is made from, in a form that can be stored.
type Sources struct {
	Engines                   string
	Partitions, Quirks, Roots *File  // nil if there is none
	LFTFile                   string // too large to keep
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
	sources := &Sources{s.Engines, read(s.PartitionFile), read(s.QuirkFile), read(s.RootFile), s.LFTFile}
	return sources, failure
}

// Policy parses the sources.
func (s *Sources) Policy() (policy *sm.Policy, err error) {
	policy = &sm.Policy{Partitions: partition.OpenPolicy()}
	policy.Routing.Engines = strings.Fields(strings.ReplaceAll(s.Engines, ",", " "))
	if f := s.Partitions; f != nil {
		policy.Partitions, err = partition.Parse(f.Name, string(f.Text))
	}
	if f := s.Quirks; f != nil && err == nil {
		policy.Quirks, err = subnet.ParseQuirks(f.Name, string(f.Text))
	}
	if f := s.Roots; f != nil && err == nil {
		policy.Routing.Roots, err = route.ReadGUIDs(f.Name, strings.NewReader(string(f.Text)))
	}
	if s.LFTFile != "" && err == nil {
		policy.Routing.File, err = readDump(s.LFTFile)
	}
	return policy, err
}

func readDump(path string) (*route.Dump, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close() //nolint:errcheck // only read
	return route.ReadDump(path, file)
}
