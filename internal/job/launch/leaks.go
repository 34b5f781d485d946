package launch

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/weft/weft/internal/job/inspect"
)

// leaked is what a rank under --check has not freed, a line for each kind and place.
type leaked struct {
	Job, Rank int
	Text      string
}

// leaks has the ranks that gave each line.
type leaks map[leak][]int

type leak struct {
	job  int
	line string
}

func (l *leaks) add(m leaked) {
	if *l == nil {
		*l = leaks{}
	}
	for line := range strings.SplitSeq(m.Text, "\n") {
		(*l)[leak{m.Job, line}] = append((*l)[leak{m.Job, line}], m.Rank)
	}
}

func (l leaks) describe() (lines []string) {
	for _, ranks := range l {
		slices.Sort(ranks)
	}
	sorted := slices.SortedFunc(maps.Keys(l), func(a, b leak) int {
		_, aWhat, _ := strings.Cut(a.line, " ") // after the count
		_, bWhat, _ := strings.Cut(b.line, " ")
		return cmp.Or(cmp.Compare(a.job, b.job), cmp.Compare(aWhat, bWhat), cmp.Compare(l[a][0], l[b][0]))
	})
	for _, key := range sorted {
		ranks := slices.Compact(l[key])
		who := rankName(key.job, ranks[0])
		if len(ranks) > 1 {
			who = strings.Replace(who, fmt.Sprint("rank ", ranks[0]), "each of ranks "+inspect.Ranges(ranks), 1)
		}
		lines = append(lines, fmt.Sprintf("--check: %s never freed %s", who, key.line))
	}
	return lines
}
