// Package group holds ordered sets of a job's processes.
package group

import (
	"slices"
	"sync"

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

	indexOnce sync.Once
	index     map[int32]int32 // the inverse of listed, built when first needed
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
			g.listed = slices.Clone(processes)
			break
		}
	}
	return g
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

// RankOf returns a process's rank in the group, or Undefined.
func (g *Group) RankOf(process int32) int {
	if g.listed == nil {
		rank := int((process - g.first) / g.stride)
		if rank < 0 || rank >= g.size || g.At(rank) != process {
			return Undefined
		}
		return rank
	}
	g.indexOnce.Do(func() {
		g.index = make(map[int32]int32, g.size)
		for rank, member := range g.listed {
			g.index[member] = int32(rank)
		}
	})
	if rank, ok := g.index[process]; ok {
		return int(rank)
	}
	return Undefined
}

// Contains reports whether a process is a member.
func (g *Group) Contains(process int32) bool { return g.RankOf(process) != Undefined }

// Members returns the processes in rank order, in a new slice.
func (g *Group) Members() []int32 {
	members := make([]int32, g.size)
	for rank := range members {
		members[rank] = g.At(rank)
	}
	return members
}
