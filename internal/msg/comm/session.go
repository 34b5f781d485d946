package comm

import (
	"hash/fnv"
	"strings"

	"github.com/weft/weft/internal/msg/errs"
	"github.com/weft/weft/internal/msg/group"
)

// The sets of processes that a session can make groups of.
const (
	WorldSet = "mpi://WORLD"
	SelfSet  = "mpi://SELF"
)

// Sets names them all.
var Sets = [...]string{WorldSet, SelfSet}

// Set returns the members of a named set of processes.
func (p *Process) Set(name string) (*group.Group, error) {
	for i, c := range [len(Sets)]*Comm{p.World, p.Self} {
		if strings.EqualFold(name, Sets[i]) {
			return c.local, nil
		}
	}
	return nil, errs.New(errs.Arg, "there is no process set %.80q; there are %s", name, strings.Join(Sets[:], " and "))
}

// SplitBySet is Split into the ranks that are in the same set of processes. With a
// name of no set, all get nil.
func (c *Comm) SplitBySet(name string, key int) (*Comm, error) {
	switch {
	case strings.EqualFold(name, WorldSet):
		return c.splitBy(func(process int32) bool { return !c.process.foreign(process) }, key)
	case strings.EqualFold(name, SelfSet):
		return c.Split(c.whole.rank, key)
	}
	return c.Split(Undefined, key)
}

// maxStringTag leaves room for a final zero in the ABI's MPI_MAX_STRINGTAG_LEN.
const maxStringTag = 1023

// numberTag turns a string tag into one that keeps concurrent constructions apart.
func numberTag(tag string) (int, error) {
	if len(tag) > maxStringTag {
		return 0, errs.New(errs.Arg, "the tag has %d bytes; the limit is %d", len(tag), maxStringTag)
	}
	sum := fnv.New32a()
	sum.Write([]byte(tag))
	return int(sum.Sum32() & MaxTag), nil
}

// FromGroup returns the communicator of a group, whose members alone call it, or
// nil outside it. The tag tells apart calls that are under way at once.
func (p *Process) FromGroup(g *group.Group, tag string) (*Comm, error) {
	number, err := numberTag(tag)
	if err != nil {
		return nil, err
	}
	return p.worldOf(g).CreateGroup(g, number)
}

// InterFromGroups returns an intercommunicator between two groups. The remote group
// and its leader count only at the local leader.
func (p *Process) InterFromGroups(local *group.Group, leader int, remote *group.Group, remoteLeader int, tag string) (*Comm, error) {
	if remote != nil && remote.Size() == 0 {
		return nil, nil
	}
	side, err := p.FromGroup(local, tag)
	if side == nil {
		return nil, err
	}
	defer func() { _ = side.Free() }() // it cannot fail for a communicator just made
	// The leader tells the others if its arguments are bad.
	world, meeting := p.World, Undefined
	if remote != nil && uint(remoteLeader) < uint(remote.Size()) {
		other := remote.At(remoteLeader)
		world = p.worldOf(group.Of([]int32{other}))
		meeting = world.local.RankOf(other)
	}
	number, _ := numberTag(tag)
	return side.CreateInter(leader, world, meeting, number)
}

// NewSendBuffer returns space for the buffered sends of a session's communicators.
func (p *Process) NewSendBuffer() *SendBuffer { return &SendBuffer{process: p} }

// ShareSendBuffer makes a new communicator use a session's space when it has none
// of its own.
func (c *Comm) ShareSendBuffer(s *SendBuffer) { c.sessionBuffer = s }
