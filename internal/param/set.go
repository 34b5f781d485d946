package param

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
)

// Set holds a value for every tunable. Several goroutines may read it, and change
// the values of tunables.
type Set struct {
	mu       sync.RWMutex
	settings map[*Info]setting
	ignored  []Ignored
}

type setting struct {
	value        any
	text, source string
}

// Ignored is a setting that was accepted and has no effect.
type Ignored struct {
	Name, Value, Source string
	Warning             string // set if the user probably expects an effect
}

// Defaults returns a set in which nothing has been changed.
func Defaults() *Set { return &Set{} }

// Clone returns a set that changes apart from s.
func (s *Set) Clone() *Set {
	s.mu.RLock()
	defer s.mu.RUnlock()
	return &Set{settings: maps.Clone(s.settings), ignored: slices.Clone(s.ignored)}
}

func (s *Set) find(info *Info) (setting, bool) {
	s.mu.RLock()
	defer s.mu.RUnlock()
	found, ok := s.settings[info]
	return found, ok
}

// Parsed returns what the Get of a tunable's Param does.
func (s *Set) Parsed(info *Info) any {
	if found, ok := s.find(info); ok {
		return found.value
	}
	value, _ := info.parse(info.Default) // declare has checked it
	return value
}

// Value returns a tunable's value as it was written, and where it came from.
func (s *Set) Value(info *Info) (text, source string) {
	if found, ok := s.find(info); ok {
		return found.text, found.source
	}
	return info.Default, "default"
}

// Ignored returns the settings that have no effect.
func (s *Set) Ignored() []Ignored { return s.ignored }

// Assign sets the tunable with that name, ours or Open MPI's. Source says where
// the user wrote it. A name that neither library knows is an error.
func (s *Set) Assign(name, value, source string) error {
	// The caller's strings may lie in memory that a C program frees.
	name, value = strings.Clone(canonical(name)), strings.Clone(strings.TrimSpace(value))
	source = strings.Clone(source)
	if isPortsName(name) {
		ports, err := changePorts(TCPPorts.Get(s), name, value)
		if err != nil {
			return fmt.Errorf("%s: %s cannot be %.60q: %w", source, name, value, err)
		}
		name, value = TCPPorts.Name, ports
	}
	if find(name) == nil && isOpenMPIs(name) {
		s.ignore(name, value, source)
		return nil
	}
	info, err := Lookup(name)
	if err != nil {
		return fmt.Errorf("%s: %w", source, err)
	}
	parsed, err := info.parse(value)
	if err != nil {
		return fmt.Errorf("%s: %s cannot be %.60q: %w", source, name, value, err)
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.settings == nil {
		s.settings = map[*Info]setting{}
	}
	s.settings[info] = setting{parsed, value, source}
	return nil
}

func takesEffect(name string) bool { return find(name) != nil || isPortsName(name) }

func (s *Set) ignore(name, value, source string) {
	ignored := Ignored{Name: name, Value: value, Source: source}
	switch {
	case slices.Contains(inert, name):
	case slip(name) != "":
		ignored.Warning = fmt.Sprintf("no tunable is named %q; did you mean %s?", name, slip(name))
	case source == CommandLine:
		ignored.Warning = fmt.Sprintf("%q has no effect in Weft", name)
	}
	s.ignored = append(s.ignored, ignored)
}

// CommandLine is the source of values that were given with --mca.
const CommandLine = "--mca"

// Environ returns variables that hand the values given with --mca to the ranks.
func (s *Set) Environ() (variables []string) {
	for _, info := range declared {
		if text, source := s.Value(info); source == CommandLine {
			variables = append(variables, info.Variable()+"="+text)
		}
	}
	return variables
}
