package topo

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"strconv"
	"strings"
)

// SpecHelp describes the specifications that Generate takes.
const SpecHelp = `fat-tree:HOSTS[,radix=N][,levels=2|3][,taper=N][,rails=N]
torus:XxYxZ[,hosts=N]            any number of dimensions
mesh:XxYxZ[,hosts=N]
dragonfly:GROUP_SIZE[,hosts=N][,global=N]
random:SWITCHES[,hosts=N][,degree=N]
Each also takes remove=PERCENT, to leave out links between switches, seed=N and
rate=4xNDR.`

var generators = map[string]func(*sketch, *spec){
	"fat-tree":  fatTree,
	"torus":     func(k *sketch, s *spec) { grid(k, s, true) },
	"mesh":      func(k *sketch, s *spec) { grid(k, s, false) },
	"dragonfly": dragonfly,
	"random":    irregular,
}

// IsSpec reports whether source starts with the name of a generator and a colon.
func IsSpec(source string) bool {
	kind, _, colon := strings.Cut(source, ":")
	return colon && generators[strings.ToLower(kind)] != nil
}

// Load generates the topology that source specifies or, if it does not start
// with the name of a generator and a colon, reads the file of that name.
func Load(source string) (*Topology, error) {
	if IsSpec(source) {
		return Generate(source)
	}
	file, err := os.Open(source)
	if err != nil {
		if strings.Contains(source, ":") && errors.Is(err, os.ErrNotExist) {
			return nil, fmt.Errorf("%w, and it is not one of:\n%s", err, SpecHelp)
		}
		return nil, err
	}
	defer func() { _ = file.Close() }()
	return Read(source, file)
}

// Generate builds the topology that a specification such as fat-tree:648
// describes; see SpecHelp. Switches are named S0, S1, ... and hosts H0, H1, ...
// The same text always gives the same fabric. No LIDs are assigned.
func Generate(text string) (*Topology, error) {
	kind, rest, _ := strings.Cut(strings.ToLower(text), ":")
	generate := generators[kind]
	if generate == nil {
		return nil, fmt.Errorf("%q is not one of:\n%s", text, SpecHelp)
	}
	s := parseSpec(rest)
	k := &sketch{rng: rand.New(rand.NewPCG(uint64(s.option("seed", 1, 0, 1<<31-1)), 0))}
	remove := s.option("remove", 0, 0, 100)
	k.rate = s.rate()
	generate(k, s)
	for key := range s.options {
		s.fail("%s takes no option %q", kind, key)
	}
	if s.err == nil {
		s.err = k.removeLinks(remove)
	}
	var t *Topology
	if s.err == nil {
		t, s.err = k.finish()
	}
	if s.err != nil {
		return nil, fmt.Errorf("%s: %w", text, s.err)
	}
	return t, nil
}

// spec holds the arguments of a generator, and the first fault found in them.
type spec struct {
	size    string
	options map[string]string // those not yet used
	err     error
}

func parseSpec(text string) *spec {
	parts := strings.Split(text, ",")
	s := &spec{size: parts[0], options: map[string]string{}}
	for _, part := range parts[1:] {
		key, value, _ := strings.Cut(part, "=")
		s.options[strings.TrimSpace(key)] = value
	}
	return s
}

func (s *spec) fail(format string, args ...any) {
	if s.err == nil {
		s.err = fmt.Errorf(format, args...)
	}
}

func (s *spec) number(name, text string, least, most int) int {
	n, err := strconv.Atoi(strings.TrimSpace(text))
	if err != nil || n < least || n > most {
		s.fail("%s must be a whole number from %d to %d, not %q", name, least, most, text)
		return least
	}
	return n
}

func (s *spec) option(key string, standard, least, most int) int {
	text, given := s.options[key]
	if !given {
		return standard
	}
	delete(s.options, key)
	return s.number(key, text, least, most)
}

func (s *spec) rate() Rate {
	text, given := s.options["rate"]
	if !given {
		return Rate{4, EDR}
	}
	delete(s.options, "rate")
	rate, _ := ParseRate(strings.TrimSpace(text))
	if rate.Gbps() == 0 {
		s.fail("rate must be a width and a speed, such as 4xNDR, not %q", text)
	}
	return rate
}

// fits reports whether the arguments are good and a subnet can hold the nodes.
func (s *spec) fits(nodes, radix int) bool {
	if nodes > int(MaxLID) {
		s.fail("%d nodes need more than the %d LIDs of a subnet", nodes, MaxLID)
	}
	if radix > MaxPorts {
		s.fail("a switch would need %d ports, and can have %d", radix, MaxPorts)
	}
	return s.err == nil
}
