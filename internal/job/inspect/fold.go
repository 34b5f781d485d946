package inspect

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// A story is a few lines about a rank. Its peers, tags and sizes are kept apart from the
// words, so that the stories of ranks which differ only in those fold into one.
type story struct {
	who    Who
	size   int    // of its job
	verb   string // in the plural, and what follows it; the text holds a slot for each value
	text   string
	values []value
}

const slot = "\x00"

type value struct {
	unit   string // "rank", "tag" or "bytes"
	number int
}

// line adds a line, with values in its slots.
func (s *story) line(text string, values ...value) {
	s.text, s.values = s.text+"\n  "+text, append(s.values, values...)
}

// fold returns groups of stories that can be told as one, in the order of their first ranks.
func fold(stories []story) (groups [][]story) {
	type key struct {
		job        int
		verb, text string
	}
	places := map[key]int{}
	for _, s := range stories {
		k := key{s.who.Job, s.verb, s.text}
		if _, known := places[k]; !known {
			places[k], groups = len(groups), append(groups, nil)
		}
		if g := groups[places[k]]; len(g) == 0 || g[len(g)-1].who != s.who || !slices.Equal(g[len(g)-1].values, s.values) {
			groups[places[k]] = append(g, s)
		}
	}
	// Two or three ranks are easier to read one by one than as a formula.
	const few = 3
	var parts [][]story
	for _, g := range groups {
		if len(g) > few || !slices.ContainsFunc(g, func(s story) bool { return !slices.Equal(s.values, g[0].values) }) {
			parts = append(parts, g)
		} else {
			parts = slices.AppendSeq(parts, slices.Chunk(g, 1))
		}
	}
	order := map[Who]int{}
	for i, s := range stories {
		order[s.who] = i
	}
	slices.SortStableFunc(parts, func(a, b []story) int { return order[a[0].who] - order[b[0].who] })
	return parts
}

// tell returns the lines of a group.
func (j *Judge) tell(group []story) []string {
	first := group[0]
	var ranks []int
	for _, s := range group {
		ranks = append(ranks, s.who.Rank)
	}
	ranks = slices.Compact(ranks)
	text, relative, varied := first.text, false, false
	for i := range first.values {
		words, how := formula(group, i)
		text, relative, varied = strings.Replace(text, slot, words, 1), relative || how == byOffset, varied || how == atRandom
	}
	subject, verb := j.ranks(first.who.Job, ranks), first.verb
	if relative {
		subject = "each rank r of " + strings.TrimPrefix(strings.TrimPrefix(subject, "ranks "), "rank ")
	}
	if relative || len(ranks) == 1 {
		verb = Singular(verb)
	}
	lines := strings.Split(subject+" "+verb+text, "\n")
	if varied {
		if example := j.tell(group[:1]); len(example) > 1 {
			lines = append(lines, fmt.Sprintf("  such as rank %d: %s", first.who.Rank, strings.TrimSpace(example[1])))
		}
	}
	return lines
}

// Singular makes the verb that starts a phrase agree with one rank.
func Singular(phrase string) string {
	verb, rest, _ := strings.Cut(phrase, " ")
	return strings.TrimSpace(cmp.Or(map[string]string{"have": "has", "do": "does", "are": "is"}[verb], verb+"s") + " " + rest)
}

type variation int

const (
	constant variation = iota
	byOffset
	atRandom
)

// formula says what the stories of a group have in one slot.
func formula(group []story, i int) (string, variation) {
	v := group[0].values[i]
	same, offsets := true, []int(nil)
	for _, s := range group {
		offset := s.values[i].number - s.who.Rank
		if v.unit == "rank" && s.size > 0 { // the ends of a ring are neighbours too
			offset = (offset+s.size+s.size/2)%s.size - s.size/2
		}
		same, offsets = same && s.values[i] == v, append(offsets, offset)
	}
	slices.Sort(offsets)
	switch offsets = slices.Compact(offsets); {
	case same && v.unit == "bytes":
		return count(v.number, "byte"), constant
	case same:
		return v.unit + " " + strconv.Itoa(v.number), constant
	case v.unit == "bytes":
		return "various sizes", constant
	case len(offsets) > 2 || group[0].who == group[len(group)-1].who:
		return "various " + v.unit + "s", atRandom
	}
	var terms []string
	for _, offset := range offsets {
		terms = append(terms, strings.TrimSuffix(fmt.Sprintf("r%+d", offset), "+0"))
	}
	return v.unit + " " + strings.Join(terms, " or "), byOffset
}

func count(number int, noun string) string {
	if number == 1 {
		return "1 " + noun
	}
	return strconv.Itoa(number) + " " + noun + "s"
}

// fit tells as many groups as a number of lines hold. The fault is mostly with the odd ranks
// out, so the smallest groups come before all but the largest.
func (j *Judge) fit(groups [][]story, room int) (lines []string) {
	order := make([]int, len(groups))
	for i := range order {
		order[i] = i
	}
	slices.SortStableFunc(order, func(a, b int) int { return len(groups[a]) - len(groups[b]) })
	if last := len(order) - 1; last > 0 && len(groups[order[last]]) > len(groups[order[0]]) {
		order = slices.Concat(order[last:], order[:last])
	}
	told, left := make([][]string, len(groups)), map[Who]bool{}
	for _, i := range order {
		if room > 0 {
			told[i] = j.tell(groups[i])
			room -= len(told[i])
		}
		if room < 0 || told[i] == nil {
			told[i] = nil
			for _, s := range groups[i] {
				left[s.who] = true
			}
		}
	}
	if lines = slices.Concat(told...); len(left) > 0 {
		lines = append(lines, "there is more of the kind at "+count(len(left), "rank"))
	}
	return lines
}

// ranks names some of a job's ranks, which are in order.
func (j *Judge) ranks(job int, ranks []int) string {
	noun := "ranks "
	if len(ranks) == 1 {
		noun = "rank "
	}
	return noun + Ranges(ranks) + j.suffix(job)
}

// Name names processes that are in order.
func (j *Judge) Name(all []Who) string {
	var names []string
	for len(all) > 0 {
		job, ranks := all[0].Job, []int(nil)
		for ; len(all) > 0 && all[0].Job == job; all = all[1:] {
			ranks = append(ranks, all[0].Rank)
		}
		names = append(names, j.ranks(job, ranks))
	}
	return strings.Join(names, " and ")
}

func (j *Judge) suffix(job int) string {
	switch number := j.Jobs[job]; number {
	case 0:
		return " of another job"
	case 1:
		return ""
	default:
		return " of spawned job " + strconv.Itoa(number)
	}
}

// Ranges abbreviates ascending numbers, as in 0-3,8,10-20/2, where the last has a step of 2.
func Ranges(numbers []int) string {
	const most = 8
	var parts []string
	for rest := numbers; len(rest) > 0; {
		if len(parts) == most {
			return fmt.Sprintf("%s and %d more", strings.Join(parts, ","), len(rest))
		}
		run := 1
		for run < len(rest) && rest[run]-rest[run-1] == rest[1]-rest[0] {
			run++
		}
		switch {
		case run > 1 && rest[1]-rest[0] == 1:
			parts = append(parts, fmt.Sprintf("%d-%d", rest[0], rest[run-1]))
		case run > 3:
			parts = append(parts, fmt.Sprintf("%d-%d/%d", rest[0], rest[run-1], rest[1]-rest[0]))
		default:
			parts, run = append(parts, strconv.Itoa(rest[0])), 1
		}
		rest = rest[run:]
	}
	return strings.Join(parts, ",")
}
