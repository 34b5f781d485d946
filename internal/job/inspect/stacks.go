package inspect

import (
	"slices"
	"strings"
)

// Tree is the stacks of many ranks, merged from their outermost frames.
type Tree struct {
	frame    string
	ranks    []Who
	children []*Tree
}

// Add merges in one of a rank's stacks, innermost frame first. Ranks must come in order.
func (t *Tree) Add(who Who, stack []string) {
	for _, frame := range slices.Backward(stack) {
		at := slices.IndexFunc(t.children, func(child *Tree) bool { return child.frame == frame })
		if at < 0 {
			at, t.children = len(t.children), append(t.children, &Tree{frame: frame})
		}
		if t = t.children[at]; len(t.ranks) == 0 || t.ranks[len(t.ranks)-1] != who {
			t.ranks = append(t.ranks, who)
		}
	}
}

// Lines draws the tree. Where stacks part, each branch is indented below the names of its ranks.
func (t *Tree) Lines(name func([]Who) string) []string { return t.draw(nil, "", name) }

func (t *Tree) draw(lines []string, indent string, name func([]Who) string) []string {
	for _, branch := range t.children {
		lines = append(lines, indent+name(branch.ranks)+":", indent+"  "+branch.frame)
		for len(branch.children) == 1 && len(branch.children[0].ranks) == len(branch.ranks) {
			branch = branch.children[0]
			lines = append(lines, indent+"  "+branch.frame)
		}
		lines = branch.draw(lines, indent+"  ", name)
	}
	return lines
}

// OwnGoroutines returns the stacks of the program's goroutines, as many as a message can hold.
func OwnGoroutines() string {
	const most = 32 << 20
	return withDump(func(text string, _ bool) string {
		return strings.Join(slices.DeleteFunc(strings.Split(text[:min(len(text), most)], "\n\n"), servant), "\n\n")
	})
}
