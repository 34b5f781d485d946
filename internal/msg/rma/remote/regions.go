package remote

import (
	"slices"
	"sort"
	"unsafe"

	"github.com/weft/weft/internal/msg/datatype"
)

// Regions is the memory that a rank lets others reach. The zero value is none.
type Regions struct {
	// In order of address, cut into leaves so that a change moves few of them.
	leaves [][]region
	empty  map[uintptr]int // how many regions without a byte start at each address
}

type region struct {
	start, end uintptr
	keep       unsafe.Pointer
}

const leafLimit = 512

// find returns the place of the first region that ends after an address, and that
// region. If there is none it returns nil, and the place after the last.
func (r *Regions) find(addr uintptr) (leaf, i int, found *region) {
	if len(r.leaves) == 0 {
		return 0, 0, nil
	}
	leaf = sort.Search(len(r.leaves)-1, func(i int) bool { return r.leaves[i][len(r.leaves[i])-1].end > addr })
	regions := r.leaves[leaf]
	if i = sort.Search(len(regions), func(i int) bool { return regions[i].end > addr }); i < len(regions) {
		found = &regions[i]
	}
	return leaf, i, found
}

// Add adds a region, and keeps it alive if it is Go memory. It reports false, and
// adds nothing, if that overlaps another.
func (r *Regions) Add(start uintptr, size int64, keep unsafe.Pointer) bool {
	if size == 0 {
		if r.empty == nil {
			r.empty = map[uintptr]int{}
		}
		r.empty[start]++
		return true
	}
	added := region{start, start + uintptr(size), keep}
	leaf, i, next := r.find(start)
	if next != nil && next.start < added.end {
		return false
	}
	if len(r.leaves) == 0 {
		r.leaves = [][]region{nil}
	}
	regions := slices.Insert(r.leaves[leaf], i, added)
	if r.leaves[leaf] = regions; len(regions) > leafLimit {
		r.leaves = slices.Replace(r.leaves, leaf, leaf+1, slices.Clone(regions[:leafLimit/2]), slices.Clone(regions[leafLimit/2:]))
	}
	return true
}

// Remove removes the region that starts at an address, and reports whether one did.
func (r *Regions) Remove(start uintptr) bool {
	if count := r.empty[start]; count > 0 {
		if r.empty[start]--; count == 1 {
			delete(r.empty, start)
		}
		return true
	}
	leaf, i, found := r.find(start)
	if found == nil || found.start != start {
		return false
	}
	if r.leaves[leaf] = slices.Delete(r.leaves[leaf], i, i+1); len(r.leaves[leaf]) == 0 {
		r.leaves = slices.Delete(r.leaves, leaf, leaf+1)
	}
	return true
}

// hold reports whether every byte of a range is in some region.
func (r *Regions) hold(start uintptr, size int64) bool {
	end := start + uintptr(size)
	for end >= start {
		_, _, found := r.find(start)
		if found == nil || found.start > start {
			return false
		}
		if start = found.end; start >= end {
			return true
		}
	}
	return false
}

// Touches reports whether any of some bytes are in a region.
func (r *Regions) Touches(start uintptr, size int64) bool {
	_, _, next := r.find(start)
	return size > 0 && next != nil && next.start < start+uintptr(size)
}

// Stray returns the first of some runs that is not wholly in the regions.
func (r *Regions) Stray(runs *datatype.Runs) (addr uintptr, stray bool) {
	last := (runs.Count - 1) * runs.Step
	if r.hold(uintptr(runs.At+min(last, 0)), max(last, -last)+runs.Length) {
		return 0, false
	}
	for i := range runs.Count {
		if addr := uintptr(runs.At + i*runs.Step); !r.hold(addr, runs.Length) {
			return addr, true
		}
	}
	return 0, false
}
