package checker

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/weft/weft/internal/msg/trail"
)

// Leak is something that the program has made and not freed.
type Leak struct {
	Noun  string // in the singular, without an article
	Call  trail.Call
	Bytes int64 // of memory
}

// Describe gives a line for the leaks of each kind and place, in alphabetical order.
func Describe(leaks []Leak, calls *trail.Trail) []string {
	type total struct{ count, bytes int64 }
	totals := map[Leak]total{}
	for _, l := range leaks {
		key := Leak{Noun: l.Noun, Call: l.Call}
		totals[key] = total{totals[key].count + 1, totals[key].bytes + l.Bytes}
	}
	var lines []string
	for l := range maps.Keys(totals) {
		t, what := totals[l], l.Noun
		if t.count > 1 {
			what += "s"
		}
		if t.bytes > 0 {
			what += fmt.Sprintf(" (%d bytes)", t.bytes)
		}
		lines = append(lines, fmt.Sprintf("%d %s from %s", t.count, what, calls.Describe(l.Call)))
	}
	slices.SortFunc(lines, func(a, b string) int {
		return strings.Compare(a[strings.IndexByte(a, ' '):], b[strings.IndexByte(b, ' '):])
	})
	return lines
}
