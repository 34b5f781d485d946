package place

import (
	"fmt"
	"strconv"
	"strings"
)

// Policy is what the user asked of a placement. Its zero value leaves all to Weft.
type Policy struct {
	Spread  Unit // ranks go round these in turn; Node fills the cores in order
	PerUnit int  // if set, each unit of Spread gets so many consecutive ranks
	Width   int  // if set, the cores that each rank gets
	Bind    Unit // what a rank is confined to; Node is nothing
	Threads bool // hardware threads count as cores
	Fill    bool // neighbouring ranks are neighbours in the machine

	// These are for whoever shares the ranks among hosts.
	NoOversubscribe bool
	Balance         bool // all hosts get the same number
	Cycle           bool // consecutive ranks go round the hosts
}

func parseUnit(name string) (Unit, bool) {
	switch unit := Unit(name); unit {
	case Thread, Core, L2Cache, L3Cache, NUMA, Socket, Node:
		return unit, true
	case "package":
		return Socket, true
	case "l1cache":
		return Core, true
	case "board", "slot":
		return Node, true
	}
	return "", false
}

func words(text string) []string {
	return strings.FieldsFunc(strings.ToLower(text), func(r rune) bool { return r == ':' || r == ',' })
}

// SetBindTo reads a value of --bind-to.
func (p *Policy) SetBindTo(text string) error {
	for i, word := range words(text) {
		unit, isUnit := parseUnit(word)
		switch {
		case i == 0 && isUnit:
			p.Bind = unit
		case i == 0 && word == "none":
			p.Bind = Node
		case i == 0 && word == "auto":
		case i > 0 && (word == "overload-allowed" || word == "overload" || word == "if-supported"):
		default:
			return fmt.Errorf("cannot bind to %.40q: want auto, none, hwthread, core, l2cache, l3cache, numa or socket", text)
		}
	}
	return nil
}

// SetMapBy reads a value of --map-by.
func (p *Policy) SetMapBy(text string) error {
	rest := words(text)
	if len(rest) > 0 && rest[0] == "ppr" {
		ok := false
		if len(rest) >= 3 {
			p.PerUnit, _ = strconv.Atoi(rest[1])
			p.Spread, ok = parseUnit(rest[2])
		}
		if !ok || p.PerUnit < 1 || p.PerUnit > maxCPUs {
			return fmt.Errorf("cannot map by %.40q: want ppr:N:UNIT, such as ppr:2:socket", text)
		}
		rest = rest[3:]
	} else if len(rest) > 0 {
		if unit, ok := parseUnit(rest[0]); ok || rest[0] == "auto" {
			p.Balance, p.Cycle = rest[0] == "node", rest[0] == "node"
			p.Spread, rest = unit, rest[1:]
		}
	}
	p.Threads = p.Threads || p.Spread == Thread
	for _, word := range rest {
		switch width, isWidth := strings.CutPrefix(word, "pe="); {
		case isWidth:
			if p.Width, _ = strconv.Atoi(width); p.Width < 1 {
				return fmt.Errorf("cannot map by %.40q: PE must be a number from 1", text)
			}
		case word == "hwtcpus":
			p.Threads = true
		case word == "nooversubscribe":
			p.NoOversubscribe = true
		case word == "span":
			p.Balance = true
		case word == "oversubscribe" || word == "corecpus":
		default:
			return fmt.Errorf("cannot map by %.40q: want auto, slot, node, hwthread, core, l2cache, l3cache, numa, socket or ppr:N:UNIT, and then perhaps :PE=n", text)
		}
	}
	return nil
}

// SetRankBy reads a value of --rank-by. Call it after SetMapBy.
func (p *Policy) SetRankBy(text string) error {
	name := strings.ToLower(text)
	switch unit, ok := parseUnit(name); {
	case name == "fill" || name == "slot" || unit == Core || unit == Thread:
		p.Fill, p.Cycle = true, false
	case name == "node":
		p.Cycle = true
	case ok && (unit == Node || unit == p.Spread && p.PerUnit == 0):
	default:
		return fmt.Errorf("cannot rank by %.40q: want fill, slot, core, hwthread, node or the unit of --map-by", text)
	}
	return nil
}

// cell is what counts as one core.
func (p Policy) cell() Unit {
	if p.Threads {
		return Thread
	}
	return Core
}

// Slots returns how many ranks fill the machine.
func (p Policy) Slots(m *Machine) int {
	if p.PerUnit > 0 {
		return p.PerUnit * m.Count(p.Spread)
	}
	return max(1, min(m.Count(p.cell()), m.Quota())/max(1, p.Width))
}
