// Package traffic reads and writes a job's traffic matrix: what each rank sent
// to each other, and where it ran. The profiler writes it, and `weft fabric load`
// lays it on a fabric's routes. docs/traffic.md describes the file.
package traffic

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"strconv"
	"strings"

	"github.com/weft/weft/internal/lines"
)

const (
	magic   = "weft-traffic"
	version = 1

	// MaxRanks and MaxFlows bound what a file can make a reader allocate.
	MaxRanks = 1 << 24
	MaxFlows = 1 << 27
)

// Matrix is the traffic of one job.
type Matrix struct {
	Hosts []string // by rank in MPI_COMM_WORLD, as the launcher named them
	Flows []Flow   // in any order; those of one pair add up
}

// Flow is the data that went from one rank to another.
type Flow struct {
	From, To        int32
	Bytes, Messages uint64
}

// Write prints the matrix in the newest version of the format.
func (m *Matrix) Write(w io.Writer) error {
	out := bufio.NewWriter(w)
	fmt.Fprintf(out, "%s %d\n# rank RANK HOST\n", magic, version)
	for rank, host := range m.Hosts {
		fmt.Fprintf(out, "rank %d %q\n", rank, host)
	}
	fmt.Fprintln(out, "# flow FROM TO BYTES MESSAGES")
	for _, f := range m.Flows {
		fmt.Fprintf(out, "flow %d %d %d %d\n", f.From, f.To, f.Bytes, f.Messages)
	}
	fmt.Fprintln(out, "end")
	return out.Flush()
}

type reader struct {
	Matrix
	begun, ended bool
}

// Read parses what Write printed. Errors start with name and the line.
func Read(name string, r io.Reader) (*Matrix, error) {
	var file reader
	number := 0
	err := lines.Read(name, r, func(at int, text string) error {
		if number = at; text[0] == '#' {
			return nil
		}
		return file.line(text)
	})
	switch {
	case err != nil:
		return nil, err
	case !file.begun:
		return nil, fmt.Errorf("%s: no line says %q; expected the traffic matrix that `weft run --profile` writes", name, magic)
	case !file.ended:
		return nil, fmt.Errorf(`%s:%d: no "end" follows this line; is the file cut off?`, name, number)
	}
	return &file.Matrix, nil
}

func (r *reader) line(text string) error {
	words := strings.Fields(withoutComment(text))
	switch keyword := strings.ToLower(words[0]); {
	case r.ended:
		return fmt.Errorf(`%.40q follows "end"`, text)
	case keyword == magic && !r.begun:
		if r.begun = true; len(words) != 2 || words[1] != strconv.Itoa(version) {
			return fmt.Errorf("this Weft reads version %d of the format, not %.40q", version, text)
		}
	case !r.begun: // a title
	case keyword == "rank" && len(words) >= 3:
		return r.rank(words[1], strings.Join(words[2:], " "))
	case keyword == "flow" && len(words) == 5:
		return r.flow(words[1:])
	case keyword == "end":
		if r.ended = true; len(r.Hosts) == 0 {
			return errors.New("the file lists no rank")
		}
	default:
		return fmt.Errorf(`expected "rank RANK HOST", "flow FROM TO BYTES MESSAGES" or "end", not %.60q`, text)
	}
	return nil
}

// withoutComment ends a line at a # that is not between quotes.
func withoutComment(text string) string {
	from := 0
	if at := strings.IndexAny(text, `"#`); at >= 0 {
		quoted, _ := strconv.QuotedPrefix(text[at:]) // rank reports those that do not match
		from = at + len(quoted)
	}
	rest, _, _ := strings.Cut(text[from:], "#")
	return text[:from+len(rest)]
}

func (r *reader) rank(number, host string) error {
	if number != strconv.Itoa(len(r.Hosts)) {
		return fmt.Errorf("expected rank %d, not %.20q", len(r.Hosts), number)
	}
	if len(r.Hosts) == MaxRanks {
		return fmt.Errorf("more than %d ranks", MaxRanks)
	}
	if host[0] == '"' {
		plain, err := strconv.Unquote(host)
		if err != nil {
			return fmt.Errorf("the quotes of %.40q do not match", host)
		}
		host = plain
	}
	r.Hosts = append(r.Hosts, host)
	return nil
}

func (r *reader) flow(words []string) error {
	var values [4]uint64
	for i, word := range words {
		value, err := strconv.ParseUint(word, 10, 64)
		if err != nil {
			return fmt.Errorf("%.30q is not a whole number of at most 64 bits", word)
		}
		if values[i] = value; i < 2 && value >= uint64(len(r.Hosts)) {
			return fmt.Errorf("no line above gives the host of rank %d", value)
		}
	}
	if len(r.Flows) == MaxFlows {
		return fmt.Errorf("more than %d flows", MaxFlows)
	}
	r.Flows = append(r.Flows, Flow{int32(values[0]), int32(values[1]), values[2], values[3]})
	return nil
}
