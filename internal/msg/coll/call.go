package coll

import (
	"unsafe"

	"github.com/weft/weft/internal/msg/datatype"
	"github.com/weft/weft/internal/msg/engine"
	"github.com/weft/weft/internal/msg/reduce"
	"github.com/weft/weft/internal/sys"
)

// Blocks is a buffer cut into one block, or one for each rank.
type Blocks struct {
	View   datatype.View
	Offset int64 // where the first block starts in the view's packed bytes
	Stride int64 // the size of a block; with a Table, of the largest
	Limit  int64 // the size of all together, which may cut the last ones short
	// Table, unless 0, is the first of an engine.Span for each block, for blocks
	// that differ in size or lie anywhere.
	Table sys.Ptr[engine.Span]
}

// Block returns one block as a buffer of its own. Hot.
func (b *Blocks) Block(i int) Blocks {
	var s engine.Span
	b.locate(&s, int32(i), 1)
	return Blocks{View: s.View, Offset: s.Offset, Stride: s.Size, Limit: s.Size}
}

// Dense reports whether none of so many blocks has gaps. Hot.
func (b *Blocks) Dense(blocks int) bool {
	if b.Table == 0 {
		return b.View.Dense()
	}
	for _, s := range sys.Slice[engine.Span](uintptr(b.Table), blocks) {
		if !s.View.Dense() {
			return false
		}
	}
	return true
}

func (b *Blocks) locate(s *engine.Span, block, count int32) {
	if b.Table != 0 {
		*s = *sys.At[engine.Span](uintptr(b.Table) + uintptr(block)*unsafe.Sizeof(*s))
		return
	}
	start := int64(block) * b.Stride
	s.View, s.Offset, s.Size = b.View, b.Offset+start, max(0, min(b.Limit-start, int64(count)*b.Stride))
}

// Call is one rank's arguments to a collective, already checked. It holds no
// pointer, so whoever makes it keeps its memory, datatypes and tables alive.
type Call struct {
	Kind Kind
	// InPlace says that In and Out overlap, for Alltoall and ReduceScatter.
	InPlace bool
	// Exact makes it an error for a block to be shorter than its room.
	Exact bool
	// Varied says that the call is a "v" or "w" form.
	Varied bool
	// Dense says that no block has gaps. It may be left false.
	Dense bool
	Root  int // 0 if there is none
	// A broadcast uses only Out. A buffer that a rank does not use is zero.
	In, Out Blocks
	// Kernel is a reduction's, or 0 if its operator is the program's own.
	Kernel reduce.Kernel
	Width  int64 // the packed size of the smallest unit that the operator takes
}

// NeedsOperator reports whether the call is a reduction that no kernel does. Hot.
func (c *Call) NeedsOperator() bool { return c.Kind >= Reduce && c.Kernel == 0 && c.Root != Bystander }

func (c *Call) handling() handling {
	switch {
	case c.Kind < Reduce:
	case c.InPlace || !c.In.View.Dense() || !c.Out.View.Dense():
		return staged
	case c.Kernel == 0 || c.Width > sys.CacheLine || c.Width&(c.Width-1) != 0:
		return unfused
	}
	return fused
}
