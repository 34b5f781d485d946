// Package accord records the collectives that a rank calls on a communicator, and finds
// and words the first on which two ranks disagree.
//
// Every message of a collective carries a stamp: a digest of its sender's calls so far. A
// stamp that differs only raises a doubt. Ranks then exchange Accounts, and nothing is an
// error unless those show it.
package accord

import (
	"github.com/weft/weft/internal/msg/coll"
)

// Kind is a coll.Kind, or one of the calls below that are made of collectives.
type Kind uint8

// The calls that make and end communicators.
const (
	Dup Kind = Kind(coll.Exscan) + 1 + iota
	Create
	Split
	Merge
	Layout // its Size is the number of places
	SubGrid
	DistGraph
	Window
	File
	Disconnect
	kinds
)

var kindNames = [kinds]string{
	"Barrier", "Bcast", "Gather", "Scatter", "Allgather", "Alltoall", "Neighbor_allgather", "Neighbor_alltoall",
	"Reduce", "Allreduce", "Reduce_scatter", "Scan", "Exscan",
	"Comm_dup", "Comm_create", "Comm_split", "Intercomm_merge", "Cart_create", "Cart_sub", "Dist_graph_create",
	"Win_create", "File_open", "Comm_disconnect",
}

// Form qualifies a Kind.
type Form uint8

// The qualities.
const (
	Varied Form = 1 << iota // a "v" or "w" form
	Persistent
)

// Terms is what all ranks must give alike in a collective. What may differ is left at zero.
type Terms struct {
	// Size is the bytes of a block.
	Size int64
	// Root is a rank among all members, of both groups if there are two. A bystander, which
	// knows only that it is not the root, has the complement of its own.
	Root int32
	Kind Kind
	Form Form
	// Op is a reduce.Op's Number.
	Op uint8
}

func (t *Terms) bystander() bool { return t.Root < 0 }

// Word is all of Terms but the size. Hot code keeps it in a register: reading a struct back
// whole would wait for the stores before it, which are those of the last message.
type Word uint64

// WordOf packs a Word. Hot.
func WordOf(kind Kind, form Form, op uint8, root int32) Word {
	return Word(uint32(root)) | Word(kind)<<32 | Word(form)<<40 | Word(op)<<48
}

// With adds to the form.
func (w Word) With(form Form) Word { return w | WordOf(0, form, 0, 0) }

// subject is what two calls differ in.
type subject uint8

const (
	nothing subject = iota
	theKind
	theRoot
	theOperator
	theSize
	theCount // one rank has ended without the call
	thePast  // the call is forgotten
)

func (t *Terms) differ(other *Terms) subject {
	switch {
	case t.Kind != other.Kind || t.Form != other.Form:
		return theKind
	case t.Root == ^other.Root:
		return theRoot
	case t.bystander() || other.bystander():
		return nothing
	case t.Root != other.Root:
		return theRoot
	case t.Op != other.Op:
		return theOperator
	case t.Size != other.Size:
		return theSize
	}
	return nothing
}

func (t *Terms) name() string {
	name := kindNames[t.Kind%kinds]
	if t.Form&Varied != 0 {
		name += "v"
	}
	if t.Form&Persistent != 0 {
		name += "_init"
	}
	return name
}
