package route

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"

	"github.com/weft/weft/internal/lines"
)

const (
	axisNames = "xyz"
	axes      = len(axisNames)
	// maxPositions allows for a grid that is mostly empty, with a LID for each switch.
	maxPositions = 1 << 20
)

// Torus is a torus-2QoS.conf: the size of a grid, and switches that fix its place in the fabric.
type Torus struct {
	radix     [axes]int
	wraps     [axes]bool
	seeds     []seed
	portOrder []uint8
}

// seed is a switch, with its neighbours and its distance from the origin.
type seed struct {
	line     int
	guid     uint64
	around   [axes][2]uint64 // by direction; 0 if not given
	dateline [axes]int
}

// Directions along an axis.
const plus, minus = 0, 1

// ReadTorus parses a torus-2QoS.conf.
func ReadTorus(name string, r io.Reader) (*Torus, error) {
	t := &Torus{}
	err := lines.Read(name, r, func(number int, line string) error {
		line, _, _ = strings.Cut(strings.ToLower(line), "#")
		words := strings.Fields(line)
		if len(words) == 0 {
			return nil
		}
		return t.read(number, words[0], words[1:])
	})
	if err != nil {
		return nil, err
	}
	if t.seeds == nil {
		return nil, fmt.Errorf("%s: no line such as \"torus 6 6 6\" gives the size", name)
	}
	if last := len(t.seeds) - 1; last > 0 && t.seeds[last].guid == 0 {
		t.seeds = t.seeds[:last]
	}
	for _, s := range t.seeds {
		if err := t.check(&s); err != nil {
			return nil, fmt.Errorf("%s:%d: %w", name, s.line, err)
		}
	}
	return t, nil
}

// read takes one line. As in OpenSM, words after those that it needs are ignored.
func (t *Torus) read(number int, key string, args []string) error {
	if key == "torus" || key == "mesh" {
		if t.seeds != nil {
			return errors.New("the size is given twice")
		}
		t.seeds = []seed{{line: number}}
		return t.readSize(key == "torus", args)
	}
	if t.seeds == nil {
		return fmt.Errorf("the first word must be torus or mesh, not %.40q", key)
	}
	s, axis := &t.seeds[len(t.seeds)-1], strings.IndexByte(axisNames, key[0])
	args = append(args, "", "")
	switch {
	case axis >= 0 && (key[1:] == "p_link" || key[1:] == "m_link"):
		return s.readLink(&s.around[axis][strings.IndexByte("pm", key[1])], args)
	case axis >= 0 && key[1:] == "_dateline":
		position, err := strconv.ParseInt(args[0], 0, 32)
		if s.dateline[axis] = int(position); err != nil {
			return fmt.Errorf("%s needs a whole number, not %.40q", key, args[0])
		}
	case key == "next_seed":
		if s.guid != 0 {
			t.seeds = append(t.seeds, seed{line: number})
		}
	case key == "port_order":
		return t.readPortOrder(args)
	case key == "portgroup_max_ports" || key == "max_changes": // limits that Weft does not have
		if _, err := strconv.ParseUint(args[0], 0, 32); err != nil {
			return fmt.Errorf("%s needs a number, not %.40q", key, args[0])
		}
	default:
		return fmt.Errorf("%.40q is not a keyword of torus-2QoS.conf", key)
	}
	return nil
}

func (t *Torus) readSize(wraps bool, args []string) error {
	if len(args) < axes {
		return errors.New("three sizes are needed; give 1 for a dimension that is not there")
	}
	positions := 1
	for axis, word := range args[:axes] {
		digits := strings.TrimSuffix(strings.TrimSuffix(word, "t"), "m")
		radix, err := strconv.ParseUint(digits, 0, 16)
		if err != nil || radix == 0 {
			return fmt.Errorf("%.40q is not a size such as 6, or 6t for a ring or 6m for a line", word)
		}
		if positions *= int(radix); positions > maxPositions {
			return fmt.Errorf("the grid has more than %d positions", maxPositions)
		}
		// Two switches are neighbours only once.
		t.radix[axis], t.wraps[axis] = int(radix), radix > 2 && (wraps && digits == word || word == digits+"t")
	}
	return nil
}

func (s *seed) readLink(neighbour *uint64, args []string) error {
	from, err := parseGUID(args[0])
	if err == nil {
		*neighbour, err = parseGUID(args[1])
	}
	if err == nil && s.guid != 0 && s.guid != from {
		return fmt.Errorf("the links of a seed must all start at one switch, here %#x; is next_seed missing?", s.guid)
	}
	s.guid = from
	return err
}

func (t *Torus) readPortOrder(args []string) error {
	t.portOrder = nil
	for _, word := range args {
		if word == "" {
			break
		}
		port, err := strconv.ParseUint(word, 0, 8)
		if err != nil {
			return fmt.Errorf("%.40q is not a port number", word)
		}
		if !slices.Contains(t.portOrder, uint8(port)) {
			t.portOrder = append(t.portOrder, uint8(port))
		}
	}
	return nil
}

func (t *Torus) check(s *seed) error {
	for axis, around := range s.around {
		switch name := axisNames[axis]; {
		case t.radix[axis] == 1 && around != [2]uint64{}:
			return fmt.Errorf("the seed has a link along %c, whose size is 1", name)
		case t.radix[axis] > 1 && around == [2]uint64{}:
			return fmt.Errorf("the seed needs an %cp_link or an %[1]cm_link", name)
		case t.radix[axis] == 4 && t.wraps[axis] && (around[plus] == 0 || around[minus] == 0):
			return fmt.Errorf("the seed needs both %cp_link and %[1]cm_link, because a ring of four looks like a square", name)
		}
	}
	return nil
}
