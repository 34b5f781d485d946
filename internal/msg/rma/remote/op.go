// Package remote reads and changes the memory of other ranks, without their help
// where it is mapped and through a Port where it is not. It knows nothing of
// windows or epochs, and trusts its caller but not the addresses that others send.
//
// Unless its comment says otherwise, a call needs the engine's lock.
package remote

import (
	"unsafe"

	"github.com/weft/weft/internal/msg/datatype"
	"github.com/weft/weft/internal/msg/reduce"
)

// Verb is what an operation does to its target.
type Verb uint8

// The verbs. Those from Read on are updates, which are atomic for each element.
const (
	Put     Verb = iota // copies Origin to it
	Get                 // copies it to Result
	Read                // leaves it alone
	Replace             // sets it to Origin
	Combine             // applies Kernel to Origin and it
	Swap                // sets its one element to Origin, if it equals Compare
	notice              // has the target hear the signal in Kernel, unless that is 0
)

// Op is one operation, on bytes [From, Size) of its streams. It keeps nothing alive.
type Op struct {
	Verb   Verb
	Fetch  bool // what Target held goes to Result; always so for Get
	Kernel reduce.Kernel
	Width  int64 // of an element that an update must not tear

	From, Size             int64
	Target, Origin, Result datatype.View
	Compare                uintptr
}

// Keep is the Go objects that an Op knows only by address.
type Keep struct {
	Memory [3]unsafe.Pointer
	Types  [3]*datatype.Type
}

// writes reports whether the verb has an operand. Hot.
func (v Verb) writes() bool { return v == Put || v >= Replace && v <= Swap }

// dense reports whether none of the operation's memory has gaps. Hot.
func (o *Op) dense() bool { return o.Target.Dense() && o.Origin.Dense() && o.Result.Dense() }

// Copy does a Put or a Get whose Target is in this process. It needs no lock. Hot.
func (o *Op) Copy() {
	if o.Verb == Put {
		datatype.Copy(o.Target, o.From, o.Origin, o.From, o.Size-o.From)
	} else {
		datatype.Copy(o.Result, o.From, o.Target, o.From, o.Size-o.From)
	}
}
