package coll

import (
	"github.com/weft/weft/internal/msg/datatype"
	"github.com/weft/weft/internal/msg/engine"
)

// rearrange does a step that moves many blocks. Its number is the block of its place b.
func (r *Run) rearrange(s *step) {
	number := s.b.block
	for i, sifted := int32(0), int32(0); i < max(s.a.count, s.dst.count); i++ {
		to, from := i, i
		switch {
		case s.action == mirror:
			if to = number - i; to < 0 {
				to += s.a.count
			}
		case s.action == unlist:
		case i&number == 0:
			continue
		case s.action == sift:
			to, sifted = sifted, sifted+1
		default:
			from, sifted = sifted, sifted+1
		}
		var dst, src engine.Span
		r.locate(&dst, &place{block: s.dst.block + to, count: 1, slot: s.dst.slot})
		r.locate(&src, &place{block: s.a.block + from, count: 1, slot: s.a.slot})
		datatype.Copy(dst.View, dst.Offset, src.View, src.Offset, min(src.Size, dst.Size))
	}
}
