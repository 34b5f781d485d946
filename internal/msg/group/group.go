// Package group holds ordered sets of a job's processes.
package group

import (
	"math/bits"

	"github.com/weft/weft/internal/sys"
)

// Ranks that name no member, numbered as in the standard's ABI.
const (
	ProcNull  = -3
	Undefined = -32766
)

// Group is an ordered set of processes, each named by its rank in the job. It is
// immutable, and safe to share between threads.
//
// Evenly spaced members, such as a whole job or a row or column of a grid, take
// constant memory.
type Group struct {
	size          int
	first, stride int32
	listed        []int32 // nil if the members are evenly spaced
	index         []int32 // the inverse of listed: an open hash table of ranks plus one, at most half full
}

// Range returns the processes 0 to n-1, in that order.
func Range(n int) *Group { return &Group{size: n, stride: 1} }

// Of returns the given processes, which must be distinct, in the given order.
// It does not keep the slice.
func Of(processes []int32) *Group {
	g := Range(len(processes))
	if g.size > 0 {
		g.first = processes[0]
	}
	if g.size > 1 {
		g.stride = processes[1] - processes[0]
	}
	for rank, process := range processes {
		if g.At(rank) != process {
			g.list(processes)
			break
		}
	}
	return g
}

func (g *Group) list(processes []int32) {
	both := make([]int32, g.size+1<<bits.Len(uint(2*g.size-1)))
	g.listed, g.index = both[:copy(both, processes)], both[g.size:]
	for rank, process := range processes {
		*g.slot(process) = int32(rank + 1)
	}
}

// slot returns the place in the index that has a process, or else the one that would. Hot.
func (g *Group) slot(process int32) *int32 {
	const mixer = 0x9e3779b97f4a7c15
	for at := int(uint64(process) * mixer >> 32); ; at++ {
		if slot := sys.Index(g.index, at&(len(g.index)-1)); *slot == 0 || g.At(int(*slot-1)) == process {
			return slot
		}
	}
}

// Size is the number of members. Hot.
func (g *Group) Size() int { return g.size }

// At returns the process of a rank, which must be below Size. Hot.
func (g *Group) At(rank int) int32 {
	if g.listed != nil {
		return *sys.Index(g.listed, rank)
	}
	return g.first + int32(rank)*g.stride
}

// RankOf returns a process's rank in the group, or Undefined. Hot.
func (g *Group) RankOf(process int32) int {
	rank := int(process - g.first)
	if g.listed != nil {
		rank = int(*g.slot(process)) - 1
	} else if g.stride == -1 {
		rank = -rank
	} else if g.stride != 1 {
		rank = int(sys.Divide(int64(max(rank, -rank)), int64(max(g.stride, -g.stride))))
	}
	if uint(rank) >= uint(g.size) || g.At(rank) != process {
		return Undefined
	}
	return rank
}

// Contains reports whether a process is a member. Hot.
func (g *Group) Contains(process int32) bool { return g.RankOf(process) != Undefined }

// Members returns the processes in rank order, in a new slice.
func (g *Group) Members() []int32 {
	members := make([]int32, g.size)
	for rank := range members {
		members[rank] = g.At(rank)
	}
	return members
}
