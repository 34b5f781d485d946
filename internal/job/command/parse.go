// Package command turns the command line of weft run into a running job.
package command

import (
	"errors"
	"fmt"
	"strings"

	"github.com/agnivade/levenshtein"

	"github.com/weft/weft/internal/job/hosts"
	"github.com/weft/weft/internal/param"
)

// Line is a parsed command line.
type Line struct {
	Help, Version bool

	programs []*program
	params   *param.Set
	env      []string // for every program

	cpuSet, rankBy       string
	width                int
	threads, strictSlots bool
	inputRank            int
	mergeOutput, quiet   bool
	noLocal, preload     bool
}

// program is the part of a command line between colons.
type program struct {
	ranks int // 0 if not given
	args  []string
	env   []string
	dir   string
	path  string // directories to search first
	hosts []hosts.Host
}

// Parse reads mpirun's grammar, which no library has: long flags take one dash
// or two, some take two values, and colons separate programs. Flags that set
// tunables do so in params.
func Parse(args []string, params *param.Set) (*Line, error) {
	l := &Line{params: params}
	for {
		p := &program{}
		l.programs = append(l.programs, p)
		var err error
		if args, err = l.parseFlags(p, args); err != nil || l.Help || l.Version {
			return l, err
		}
		for ; len(args) > 0 && args[0] != ":"; args = args[1:] {
			p.args = append(p.args, args[0])
		}
		if len(p.args) == 0 {
			return nil, errors.New("no program to run; try `weft run -n 4 ./program`, or --help")
		}
		if len(args) == 0 {
			return l, nil
		}
		args = args[1:]
	}
}

// ParseFlags reads a line that has flags and no program.
func ParseFlags(args []string, params *param.Set) (*Line, error) {
	l := &Line{params: params, programs: []*program{{}}}
	rest, err := l.parseFlags(l.programs[0], args)
	if err == nil && len(rest) > 0 {
		err = fmt.Errorf("%.60q is no flag; hosts follow -H", rest[0])
	}
	return l, err
}

func (l *Line) parseFlags(p *program, args []string) (rest []string, err error) {
	for len(args) > 0 && strings.HasPrefix(args[0], "-") {
		if args[0] == "--" {
			return args[1:], nil
		}
		written, attached, hasValue := strings.Cut(args[0], "=")
		args = args[1:]
		f, err := findFlag(written)
		if err != nil {
			return nil, err
		}
		var values []string
		if hasValue {
			values = append(values, attached)
		}
		missing := len(strings.Fields(f.values)) - len(values)
		if missing < 0 {
			return nil, fmt.Errorf("%s takes no value", written)
		}
		if missing > len(args) {
			return nil, fmt.Errorf("%s needs %s", written, f.values)
		}
		values, args = append(values, args[:missing]...), args[missing:]
		if err := f.apply(use{l, p, written, values}); err != nil {
			return nil, err
		}
	}
	return args, nil
}

func findFlag(written string) (*flag, error) {
	name := strings.TrimPrefix(written[1:], "-")
	all := flags()
	best, limit := "", min(3, len(name)/3)
	for i := range all {
		for known := range strings.FieldsSeq(all[i].names) {
			if known == name {
				return &all[i], nil
			}
		}
	}
	for _, f := range all {
		for known := range strings.FieldsSeq(f.names) {
			if edits := levenshtein.ComputeDistance(name[:min(len(name), 60)], known); edits <= limit {
				best, limit = dashed(known), edits-1
			}
		}
	}
	if stem := strings.TrimRight(name, "0123456789"); stem == "n" || stem == "np" {
		best = "-n " + name[len(stem):]
	}
	if best != "" {
		return nil, fmt.Errorf("unknown flag %.60q; did you mean %s?", written, best)
	}
	return nil, fmt.Errorf("unknown flag %.60q; --help lists them", written)
}

func dashed(name string) string {
	if len(name) == 1 {
		return "-" + name
	}
	return "--" + name
}

// Usage lists the flags.
func Usage() string {
	var text strings.Builder
	for _, f := range flags() {
		if f.help != "" {
			fmt.Fprintf(&text, "  %-26s%s\n", dashed(strings.Fields(f.names)[0])+" "+f.values, f.help)
		}
	}
	return text.String()
}
