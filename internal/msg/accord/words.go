package accord

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"

	"github.com/weft/weft/internal/msg/reduce"
)

// Venue is a communicator as its program knows it.
type Venue struct {
	Name string // completes "collective call 3 on"
	// Noun, unless empty, is the window, file or team that it serves. The library makes
	// collectives of its own on those, so a call's number would mislead.
	Noun string
}

// Describe words the difference.
func (d *Difference) Describe(on Venue) string {
	a, b := &d.sides[0], &d.sides[1]
	if a.First+a.Rank > b.First+b.Rank {
		a, b = b, a
	}
	call := fmt.Sprintf("%scollective call %d on %s", [lanes]string{Requested: "nonblocking "}[d.Lane%lanes], d.Number, on.Name)
	if on.Noun != "" {
		call = "a call on " + on.Name
	}
	var what string
	var value func(*side) string
	switch d.subject {
	case thePast:
		return fmt.Sprintf("ranks disagree on a collective that is too far back to recall: %s and %s differ before %s", a.who(), b.who(), call)
	case theKind, theCount:
		what, value = "which collective to call", func(s *side) string { return d.deed(s, cmp.Or(on.Noun, "communicator")) }
	case theRoot:
		what, value = "the root of "+d.sides[0].called(), (*side).root
	case theOperator:
		what, value = "the operator of "+d.sides[0].called(), (*side).operator
	default:
		what, value = "the size of "+d.sides[0].called(), (*side).size
	}
	var places []string
	for _, s := range []*side{a, b} {
		// An entry has the place of only the first call that it stands for.
		if s.entry != nil && s.From == d.Number && s.label(s.Call).where != "" {
			places = append(places, fmt.Sprintf("%s at %s", s.who(), s.label(s.Call).where))
		}
	}
	if len(places) > 0 {
		call += "; " + strings.Join(places, ", ")
	}
	return fmt.Sprintf("ranks disagree on %s: %s %s and %s %s (%s)", what, a.who(), value(a), b.who(), value(b), call)
}

func (s *side) who() string {
	if s.Rank == s.JobRank && s.Second == 0 {
		return fmt.Sprintf("rank %d", s.Rank)
	}
	group := "the communicator"
	if s.Second != 0 {
		group = [...]string{"one group", "the other group"}[min(s.First, 1)&1]
	}
	return fmt.Sprintf("rank %d [%d of %s]", s.JobRank, s.Rank, group)
}

func (s *side) called() string { return cmp.Or(s.label(s.Call).name, s.name()) }

func (d *Difference) deed(s *side, noun string) string {
	a, b := &d.sides[0], &d.sides[1]
	switch {
	case s.entry == nil && s.Counts[d.Lane] >= d.Number:
		return "calls one"
	case s.entry == nil && s.End == Freed:
		return "frees the " + noun
	case s.entry == nil:
		return "finalizes"
	case a.entry != nil && b.entry != nil && a.called() == b.called():
		return fmt.Sprintf("is at the step %s of %s", s.name(), s.called())
	}
	return "calls " + s.called()
}

func (s *side) root() string {
	switch {
	case s.Second == 0:
		return "gives " + strconv.Itoa(int(s.Root))
	case s.bystander():
		return "gives MPI_PROC_NULL"
	case s.Root == s.First+s.Rank:
		return "gives MPI_ROOT"
	}
	return "gives " + strconv.Itoa(int(s.Root-(s.Second-s.First)))
}

func (s *side) operator() string {
	name := reduce.NameOfNumber(s.Op)
	if bare, predefined := strings.CutPrefix(name, "MPI_"); predefined && strings.HasPrefix(s.called(), "shmem") {
		name = strings.ToLower(strings.TrimPrefix(bare, "B"))
	}
	return "gives " + name
}

func (s *side) size() string {
	unit := "byte"
	if s.Kind == Layout {
		unit = "place"
	}
	if s.Size != 1 {
		unit += "s"
	}
	return fmt.Sprintf("gives %d %s", s.Size, unit)
}
