package pgas

import (
	"errors"
	"fmt"
	"hash/crc32"

	"github.com/weft/weft/internal/msg/comm"
	"github.com/weft/weft/internal/msg/group"
)

// Team is an ordered set of PEs, of which this one is a member.
type Team struct {
	pe      *PE
	comm    *comm.Comm
	members []int32 // their numbers in the world; nil for the world itself
	shares  []share // see Collect
}

// ErrShape is in the error that every PE gets for a split that describes no team.
var ErrShape = errors.New("no such team")

// Me is this PE's number in the team. Hot.
func (t *Team) Me() int { return t.comm.Rank() }

// Size is the number of members. Hot.
func (t *Team) Size() int { return t.comm.Peers() }

// InWorld returns a member's number in the world, or -1 if there is none such. Hot.
func (t *Team) InWorld(member int) int {
	switch {
	case uint(member) < uint(len(t.members)):
		return int(t.members[member])
	case uint(member) < uint(t.Size()):
		return member
	}
	return -1
}

// Resolve is InWorld with an error, for an access to an address.
func (t *Team) Resolve(member int, addr uintptr) (int, error) {
	if pe := t.InWorld(member); pe >= 0 {
		return pe, nil
	}
	return 0, t.errNoMember(member, addr)
}

func (t *Team) errNoMember(member int, addr uintptr) error {
	return fmt.Errorf("there is no PE %d for address %#x; the PEs are 0 to %d", member, addr, t.Size()-1)
}

// Translate returns a member's number in another team, or -1.
func (t *Team) Translate(member int, other *Team) int {
	if t.InWorld(member) < 0 {
		return -1
	}
	return max(other.comm.Group().RankOf(t.comm.Peer(member)), -1)
}

// subset makes a team of some members, who alone call it.
func (t *Team) subset(members []int) (*Team, error) { return t.taggedSubset(members, 0) }

// taggedSubset is subset for calls that may be under way at once, with different tags.
func (t *Team) taggedSubset(members []int, tag int) (*Team, error) {
	peers, inWorld := make([]int32, len(members)), make([]int32, len(members))
	for i, member := range members {
		peers[i], inWorld[i] = t.comm.Peer(member), int32(t.InWorld(member))
	}
	c, err := t.comm.CreateGroup(group.Of(peers), tag)
	if c == nil {
		return nil, err
	}
	return &Team{pe: t.pe, comm: c, members: inWorld}, nil
}

// progression lists evenly spaced members, or returns nil if they are not all different members.
func (t *Team) progression(start, stride, size int) (members []int) {
	if size < 1 || size > t.Size() || size > 1 && (stride == 0 || max(stride, -stride) >= t.Size()) ||
		t.InWorld(start) < 0 || t.InWorld(start+stride*(size-1)) < 0 {
		return nil
	}
	for i := range size {
		members = append(members, start+i*stride)
	}
	return members
}

// Split makes a team of evenly spaced members. All members call it, and the others get nil.
func (t *Team) Split(start, stride, size int) (*Team, error) {
	members := t.progression(start, stride, size)
	if members == nil {
		return nil, fmt.Errorf("%w: %d PEs from %d with a stride of %d are not among 0 to %d", ErrShape, size, start, stride, t.Size()-1)
	}
	return t.subset(members)
}

// Split2D lays the members out in rows of a width, and makes a team of each row and each
// column. All members call it.
func (t *Team) Split2D(width int) (row, column *Team, err error) {
	if width < 1 {
		return nil, nil, fmt.Errorf("%w: rows of %d PEs", ErrShape, width)
	}
	width = min(width, t.Size())
	x := t.Me() % width
	if row, err = t.Split(t.Me()-x, 1, min(width, t.Size()-(t.Me()-x))); err != nil {
		return nil, nil, err
	}
	column, err = t.Split(x, width, (t.Size()-x+width-1)/width)
	return row, column, err
}

// Destroy completes this PE's operations, and frees a team that a split made.
func (t *Team) Destroy() error {
	if t == t.pe.World || t == t.pe.Shared {
		return errors.New("a predefined team cannot be destroyed")
	}
	return errors.Join(t.pe.Quiet(), t.comm.Free())
}

// ActiveSet is how the older collectives name their PEs.
type ActiveSet struct {
	Start, LogStride, Size int
	// Sync, unless 0, is a symmetric address that keeps apart the collectives of different threads.
	Sync uintptr
}

// Whole reports whether the set has every PE. Hot.
func (p *PE) Whole(s *ActiveSet) bool {
	return s.Start == 0 && s.LogStride == 0 && s.Size == p.count
}

// Active returns the team of an active set, which its members make when they first use it.
func (p *PE) Active(s ActiveSet) (*Team, error) {
	if p.Whole(&s) && s.Sync == 0 {
		return p.World, nil
	}
	p.setsLock.Lock()
	t := p.sets[s]
	p.setsLock.Unlock()
	if t != nil {
		return t, nil
	}
	members := p.World.progression(s.Start, 1<<min(uint(s.LogStride), 32), s.Size)
	if members == nil {
		return nil, fmt.Errorf("the active set of %d PEs from PE %d with a stride of 2^%d is not among 0 to %d", s.Size, s.Start, s.LogStride, p.count-1)
	}
	name := s
	if s.Sync != 0 {
		if err := p.checkOwn(s.Sync, 8, true); err != nil {
			return nil, err
		}
		name.Sync -= p.find(s.Sync, 8).Start
	}
	t, err := p.World.taggedSubset(members, int(crc32.ChecksumIEEE(fmt.Append(nil, name))&comm.MaxTag))
	if t == nil && err == nil {
		err = fmt.Errorf("PE %d is not in the active set of %d PEs from PE %d with a stride of 2^%d", p.me, s.Size, s.Start, s.LogStride)
	}
	p.setsLock.Lock()
	defer p.setsLock.Unlock()
	p.sets[s] = t
	return t, err
}
