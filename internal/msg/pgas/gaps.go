package pgas

import (
	"slices"
	"sort"
)

// gaps is the free parts of a heap, in order. The same calls give the same offsets at every PE.
type gaps []gap

type gap struct{ start, end uintptr }

func roundUp(n, unit uintptr) uintptr { return (n + unit - 1) &^ (unit - 1) }

// fit returns the lowest aligned offset with room for a size.
func (g gaps) fit(size, alignment uintptr) (offset uintptr, ok bool) {
	for _, free := range g {
		if offset = roundUp(free.start, alignment); offset+size <= free.end {
			return offset, true
		}
	}
	return 0, false
}

// after returns the index of the first gap that ends after an offset.
func (g gaps) after(offset uintptr) int {
	return sort.Search(len(g), func(i int) bool { return g[i].end > offset })
}

func (g gaps) isFree(offset, size uintptr) bool {
	i := g.after(offset)
	return i < len(g) && g[i].start <= offset && offset+size <= g[i].end
}

// take removes a stretch that is free.
func (g *gaps) take(offset, size uintptr) {
	i := g.after(offset)
	switch free, end := &(*g)[i], offset+size; {
	case free.start == offset && free.end == end:
		*g = slices.Delete(*g, i, i+1)
	case free.start == offset:
		free.start = end
	case free.end == end:
		free.end = offset
	default:
		*g = slices.Replace(*g, i, i+1, gap{free.start, offset}, gap{end, free.end})
	}
}

// give undoes take.
func (g *gaps) give(offset, size uintptr) {
	joined, first := gap{offset, offset + size}, g.after(offset)
	end := first
	if first > 0 && (*g)[first-1].end == joined.start {
		first--
		joined.start = (*g)[first].start
	}
	if end < len(*g) && (*g)[end].start == joined.end {
		joined.end = (*g)[end].end
		end++
	}
	*g = slices.Replace(*g, first, end, joined)
}
