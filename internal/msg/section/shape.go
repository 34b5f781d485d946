// Package section deals with Fortran's array sections as buffers. The standard has a
// call see a section's elements as if they had been copied side by side.
package section

import (
	"bytes"
	"unsafe"

	"github.com/weft/weft/internal/msg/datatype"
	"github.com/weft/weft/internal/sys"
)

// MaxRank is the most dimensions that Fortran allows.
const MaxRank = 15

// Shape is where a section's bytes lie, from its first: runs that are repeated along each dimension.
type Shape struct {
	run, size  int64
	rank       int
	dimensions [MaxRank]dimension
}

type dimension struct{ count, step int64 }

// Of returns the shape of one element.
func Of(bytes int64) Shape { return Shape{run: bytes, size: bytes} }

// Repeat adds a dimension, or joins it to the last if it goes on where that ends.
func (s *Shape) Repeat(count, step int64) {
	s.size *= max(count, 0)
	switch last := &s.dimensions[max(s.rank-1, 0)]; {
	case count == 1:
	case s.rank == 0 && step == s.run:
		s.run *= count
	case s.rank > 0 && step == last.count*last.step:
		last.count *= count
	default:
		s.dimensions[s.rank] = dimension{count, step}
		s.rank++
	}
}

// Dense reports whether the section has no gaps, so that its address says all.
func (s *Shape) Dense() bool { return s.rank == 0 || s.size == 0 }

// Run is the number of bytes between gaps.
func (s *Shape) Run() int64 { return s.run }

// place returns the displacement of a byte.
func (s *Shape) place(offset int64) int64 {
	at, runs := offset%s.run, offset/s.run
	for _, d := range s.dimensions[:s.rank] {
		at, runs = at+runs%d.count*d.step, runs/d.count
	}
	return at
}

// Copies stand in for the sections of one call.
type Copies struct{ list []duplicate }

type duplicate struct {
	view   datatype.View
	layout *datatype.Type // keeps the view's alive
	data   []byte
	before []byte // what data was at the start, if the call may write it
}

// Add returns the address of a section's copy.
func (c *Copies) Add(s Shape, base uintptr, written bool) uintptr {
	layout, _ := s.Map(s.size, datatype.Byte) // its own bytes fit a section
	d := duplicate{view: layout.View(base, 1), layout: layout, data: make([]byte, s.size)}
	if written {
		d.before = make([]byte, s.size)
	}
	c.list = append(c.list, d)
	return address(d.data)
}

func address(data []byte) uintptr { return sys.HeapAddress(unsafe.Pointer(&data[0])) }

// Gather fills the copies.
func (c *Copies) Gather() {
	for _, d := range c.list {
		d.view.Pack(address(d.data), 0, int64(len(d.data)))
		copy(d.before, d.data)
	}
}

// Scatter writes back what has changed. The rest of a section is still the program's,
// which may have written it meanwhile.
func (c *Copies) Scatter() {
	const piece = 4096
	var current []byte
	for _, d := range c.list {
		for at := 0; at < len(d.before); at += piece {
			end := min(at+piece, len(d.before))
			before, after := d.before[at:end], d.data[at:end]
			if bytes.Equal(before, after) {
				continue
			}
			for before[0] == after[0] {
				before, after = before[1:], after[1:]
			}
			first := int64(end - len(after))
			for before[len(after)-1] == after[len(after)-1] {
				before, after = before[:len(after)-1], after[:len(after)-1]
			}
			if current == nil {
				current = make([]byte, piece)
			}
			if d.view.Pack(address(current), first, int64(len(after))); !bytes.Equal(current[:len(after)], before) {
				for i := range after {
					if after[i] == before[i] {
						after[i] = current[i]
					}
				}
			}
			d.view.Unpack(address(after), first, int64(len(after)))
		}
	}
}
