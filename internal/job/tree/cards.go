package tree

import (
	"maps"
	"slices"
)

// A rank's card stays on its host until somebody asks for it. The question goes
// along the tree, and the answer brings all the cards that the host has by then.
// Nodes on the way keep them, and have one question open for a host at a time,
// so no link carries a host's cards twice once all are there.

// Shelf names the cards of one job's ranks on one node.
type Shelf struct {
	Job, World int // wrappers that run programs in turn make several worlds of a job
	Node       int
}

// Want asks for a shelf, once it has a rank's card.
type Want struct {
	Shelf Shelf
	Rank  int
}

// Cards answers Want.
type Cards struct {
	Shelf Shelf
	Cards map[int]string // by rank
}

type shelf struct {
	cards   map[int]string
	waiters []waiter
	asked   bool
}

// waiter is a neighbour, or a local rank if found is set.
type waiter struct {
	rank, neighbour int
	found           func(card string)
}

// Publish enters the card of a rank on this node.
func (n *Node) Publish(job, world, rank int, card string) {
	n.stock(Shelf{job, world, n.ID}, map[int]string{rank: card})
}

// Lookup calls found with a rank's card, now or from a later Publish or Handle.
func (n *Node) Lookup(where Shelf, rank int, found func(card string)) {
	n.want(where, rank, waiter{found: found})
}

func (n *Node) shelf(where Shelf) *shelf {
	if n.shelves[where] == nil {
		n.shelves[where] = &shelf{cards: map[int]string{}}
	}
	return n.shelves[where]
}

func (n *Node) want(where Shelf, rank int, w waiter) {
	s := n.shelf(where)
	if w.rank = rank; !n.serve(where, s, w) {
		s.waiters = append(s.waiters, w)
		n.ask(where, s)
	}
}

func (n *Node) stock(where Shelf, cards map[int]string) {
	s := n.shelf(where)
	maps.Copy(s.cards, cards)
	s.asked = false
	s.waiters = slices.DeleteFunc(s.waiters, func(w waiter) bool { return n.serve(where, s, w) })
	n.ask(where, s)
}

func (n *Node) serve(where Shelf, s *shelf, w waiter) bool {
	card, ok := s.cards[w.rank]
	if ok && w.found != nil {
		w.found(card)
	} else if ok {
		n.send(w.neighbour, Cards{where, maps.Clone(s.cards)})
	}
	return ok
}

func (n *Node) ask(where Shelf, s *shelf) {
	if len(s.waiters) > 0 && !s.asked && where.Node != n.ID {
		s.asked = true
		n.send(n.Toward(where.Node), Want{where, s.waiters[0].rank})
	}
}

// CardsHeld returns how many cards n has.
func (n *Node) CardsHeld() (count int) {
	for _, s := range n.shelves {
		count += len(s.cards)
	}
	return count
}
