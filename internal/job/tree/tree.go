// Package tree is the shape and the traffic of a run's daemons, without any I/O.
//
// The launcher is node 0. Every other node heads a range of consecutive numbers,
// its own first, and shares the rest among its children. So a node routes by
// comparing numbers, and knows of no host outside its range.
package tree

import (
	"slices"
	"sort"
)

// Parent names the node above, where a child's number would stand.
const Parent = -1

// Range is consecutive nodes.
type Range struct{ First, Count int }

// Has reports whether node is in r.
func (r Range) Has(node int) bool { return r.First <= node && node < r.First+r.Count }

// Split cuts r into at most fanout ranges of nearly one size.
func (r Range) Split(fanout int) (parts []Range) {
	for left := min(fanout, r.Count); left > 0; left-- {
		count := (r.Count + left - 1) / left
		parts = append(parts, Range{r.First, count})
		r = Range{r.First + count, r.Count - count}
	}
	return parts
}

// List is a sequence of nodes. Those of a job are mostly one range.
type List []Range

// ListOf returns nodes as a List.
func ListOf(nodes []int) (l List) {
	for _, node := range nodes {
		if last := len(l) - 1; last >= 0 && l[last].First+l[last].Count == node {
			l[last].Count++
		} else {
			l = append(l, Range{node, 1})
		}
	}
	return l
}

// At returns the node at an index, or -1.
func (l List) At(index int) int {
	for _, r := range l {
		if 0 <= index && index < r.Count {
			return r.First + index
		}
		index -= r.Count
	}
	return -1
}

// Index returns where node is in l, or -1.
func (l List) Index(node int) (index int) {
	for _, r := range l {
		if r.Has(node) {
			return index + node - r.First
		}
		index += r.Count
	}
	return -1
}

// Meets reports whether any of l's nodes is in a range.
func (l List) Meets(other Range) bool {
	return slices.ContainsFunc(l, func(r Range) bool { return r.Has(other.First) || other.Has(r.First) })
}

// Node is one place in the tree.
type Node struct {
	ID       int
	send     func(to int, message any)
	children []Range // in ascending order
	tallies  map[Reached]int
	shelves  map[Shelf]*shelf
}

// NewNode returns a node without children. It sends to a child by its number, and
// to Parent. What node 0 sends to Parent is for the launcher itself.
func NewNode(id int, send func(to int, message any)) *Node {
	return &Node{ID: id, send: send, tallies: map[Reached]int{}, shelves: map[Shelf]*shelf{}}
}

// Adopt puts nodes below n, and returns the range of each new child.
func (n *Node) Adopt(nodes Range, fanout int) []Range {
	parts := nodes.Split(fanout)
	n.children = append(n.children, parts...)
	slices.SortFunc(n.children, func(a, b Range) int { return a.First - b.First })
	return parts
}

// Toward returns the neighbour through which another node is reached.
func (n *Node) Toward(node int) int {
	i := sort.Search(len(n.children), func(i int) bool { return node < n.children[i].First+n.children[i].Count })
	if i < len(n.children) && n.children[i].Has(node) {
		return n.children[i].First
	}
	return Parent
}

// Reached says that all of a job's ranks in a subtree have come to a stage.
type Reached struct {
	Job   int
	Stage Stage
}

// Stage is a point in a job's life.
type Stage int

// The stages.
const (
	Joined Stage = iota
	Ended
)

// Spread sends the start of a job to the children that lead to its nodes, and
// begins to count who has reached each stage.
func (n *Node) Spread(job int, nodes List, start any) {
	parts := 0
	if nodes.Index(n.ID) >= 0 {
		parts++
	}
	for _, child := range n.children {
		if nodes.Meets(child) {
			n.send(child.First, start)
			parts++
		}
	}
	n.tallies[Reached{job, Joined}], n.tallies[Reached{job, Ended}] = parts, parts
}

// Reach notes that n's own ranks, or a child's, have come to a stage. Once all
// have, it tells the parent.
func (n *Node) Reach(r Reached) {
	switch left := n.tallies[r]; left {
	case 0:
	case 1:
		delete(n.tallies, r)
		n.send(Parent, r)
	default:
		n.tallies[r] = left - 1
	}
}

// Handle acts on a message of this package from a neighbour, and reports whether it was one.
func (n *Node) Handle(from int, message any) bool {
	switch m := message.(type) {
	case Reached:
		n.Reach(m)
	case Want:
		n.want(m.Shelf, m.Rank, waiter{neighbour: from, all: m.All})
	case Cards:
		n.stock(m.Shelf, m.Cards)
	default:
		return false
	}
	return true
}

// Forget drops all that n holds for a job.
func (n *Node) Forget(job int) {
	delete(n.tallies, Reached{job, Joined})
	delete(n.tallies, Reached{job, Ended})
	for key := range n.shelves {
		if key.Job == job {
			delete(n.shelves, key)
		}
	}
}

// Messages returns a value of each type that nodes send to each other.
func Messages() []any { return []any{Reached{}, Want{}, Cards{}} }
