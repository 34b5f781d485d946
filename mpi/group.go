package mpi

import "github.com/weft/weft/internal/msg/group"

// A Group is an ordered set of a job's processes. It never changes, and needs no
// freeing. The zero Group is empty.
type Group struct{ members *group.Group }

// Group returns c's ranks, or an intercommunicator's local ones.
func (c *Comm) Group() Group { return Group{c.core.Group()} }

// RemoteGroup returns an intercommunicator's remote ranks. For any other
// communicator it is empty.
func (c *Comm) RemoteGroup() Group { return Group{c.core.RemoteGroup()} }

func (g Group) core() *group.Group {
	if g.members == nil {
		return group.Range(0)
	}
	return g.members
}

// Size is the number of members.
func (g Group) Size() int { return g.core().Size() }

// Include returns the members with the given ranks, in that order.
func (g Group) Include(ranks ...int) (Group, error) {
	members, err := g.core().Include(ranks)
	return Group{members}, (*Comm)(nil).report("Include", err)
}

// Exclude returns the members without the given ranks.
func (g Group) Exclude(ranks ...int) (Group, error) {
	members, err := g.core().Exclude(ranks)
	return Group{members}, (*Comm)(nil).report("Exclude", err)
}

// Union returns g's members, and then those of other that g lacks.
func (g Group) Union(other Group) Group { return Group{g.core().Union(other.core())} }

// Intersection returns g's members that are in other.
func (g Group) Intersection(other Group) Group { return Group{g.core().Intersection(other.core())} }

// Difference returns g's members that are not in other.
func (g Group) Difference(other Group) Group { return Group{g.core().Difference(other.core())} }

// Translate returns the rank in other of g's member with a rank, or [Undefined] if
// either has no such member.
func (g Group) Translate(rank int, other Group) int {
	if rank < 0 || rank >= g.Size() {
		return Undefined
	}
	return other.core().RankOf(g.members.At(rank))
}

// Compare says how alike two groups are.
func (g Group) Compare(other Group) Relation { return relation(g.core().Compare(other.core())) }

// A Relation says how alike two groups or communicators are.
type Relation int

// The relations, from most to least alike.
const (
	Identical Relation = iota // the same communicator, or groups of the same members in the same order
	Congruent                 // communicators with identical groups
	Similar                   // the same members in another order
	Unequal
)

func relation(r group.Relation) Relation { return Relation(r - group.Ident) }
