package tree

import (
	"maps"
	"slices"
)

// A rank's card stays on its host until somebody asks for it. The question goes
// along the tree. Nodes on the way keep the answer, and have one question open for a
// host at a time. The first brings one card, which is all that collectives between
// hosts need, and the next all that the host has by then. So once a host's cards are
// there, a link carries them at most twice.

// Shelf names the cards of one job's ranks on one node.
type Shelf struct {
	Job, World int // wrappers that run programs in turn make several worlds of a job
	Node       int
}

// Want asks for a rank's card, once there is one.
type Want struct {
	Shelf Shelf
	Rank  int
	All   bool // and for the rest of the shelf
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
	all             bool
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
	switch {
	case !ok:
	case w.found != nil:
		w.found(card)
	case w.all:
		n.send(w.neighbour, Cards{where, maps.Clone(s.cards)})
	default:
		n.send(w.neighbour, Cards{where, map[int]string{w.rank: card}})
	}
	return ok
}

func (n *Node) ask(where Shelf, s *shelf) {
	if len(s.waiters) > 0 && !s.asked && where.Node != n.ID {
		s.asked = true
		n.send(n.Toward(where.Node), Want{where, s.waiters[0].rank, s.waiters[0].all || len(s.cards) > 0})
	}
}

// CardsHeld returns how many cards n has.
func (n *Node) CardsHeld() (count int) {
	for _, s := range n.shelves {
		count += len(s.cards)
	}
	return count
}
