package comm

import (
	"unsafe"

	"github.com/weft/weft/internal/msg/coll"
	"github.com/weft/weft/internal/msg/engine"
	"github.com/weft/weft/internal/sys"
)

// Parts gives each block of one side of a "v" or "w" collective. Nothing of it is kept
// but the buffers.
type Parts struct {
	// List, unless nil, has a buffer for each of Comm.Blocks.
	List []Buffer
	// Otherwise the blocks have the side's datatype, and these arrays have the count of each,
	// and its distance in extents from the side's address. A ReduceScatter has only counts.
	Counts, Displacements Numbers
}

// NoParts marks the "v" form at a rank whose parts do not count.
var NoParts = new(Parts)

// Numbers is an array of 32-bit integers, or if Wide of 64-bit ones.
type Numbers struct {
	First unsafe.Pointer
	Wide  bool
}

// NumbersOf describes a slice.
func NumbersOf[T int | int64](values []T) Numbers {
	return Numbers{unsafe.Pointer(unsafe.SliceData(values)), true}
}

// At returns a number that is there. Hot.
func (n Numbers) At(i int) int64 {
	if n.Wide {
		return *(*int64)(unsafe.Add(n.First, 8*i))
	}
	return int64(*(*int32)(unsafe.Add(n.First, 4*i)))
}

// at returns a block of a side whose parts are complete. Hot.
func (p *Parts) at(whole *Buffer, i int) Buffer {
	if p.List != nil {
		return *sys.Index(p.List, i)
	}
	part := Buffer{Addr: whole.Addr, Count: p.Counts.At(i), Type: whole.Type}
	if whole.Type != nil {
		part.Addr += uintptr(p.Displacements.At(i) * whole.Type.Extent())
	}
	return part
}

// buffers returns those of the parts that Go memory may hang on.
func (p *Parts) buffers() []Buffer {
	if p == nil {
		return nil
	}
	return p.List
}

// tabulate checks the parts of one side, and describes them with the spans of a table. With
// a flaw of a buffer, it says which. Hot.
func (p *Parts) tabulate(blocks *coll.Blocks, whole *Buffer, table []engine.Span) (f flaw, part int) {
	if p.List != nil && len(p.List) != len(table) || p.List == nil && (p.Counts.First == nil || p.Displacements.First == nil) {
		return flawParts, 0
	}
	*blocks = coll.Blocks{Table: sys.PtrTo(unsafe.SliceData(table))}
	for i := range table {
		b := p.at(whole, i)
		if f := b.inspect(&table[i]); f != sound {
			return f, i
		}
		blocks.Stride = max(blocks.Stride, table[i].Size)
	}
	return sound, 0
}

// tableSize is the number of spans that describing a collective takes. Hot.
func (c *Comm) tableSize(k *Collective) int {
	if k.regular() {
		return 0
	}
	sends, receives := c.Blocks(k.Kind)
	return sends + receives
}

func (k *Collective) regular() bool { return k.SendParts == nil && k.RecvParts == nil }
