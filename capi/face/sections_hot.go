package face

import (
	"github.com/weft/weft/internal/msg/datatype"
	"github.com/weft/weft/internal/sys"
)

// A section that a program uses twice gets a datatype whose handle is never freed. The
// front puts that in the call's words, and the call then goes the way of C's.

const (
	knownSectionBits = 10
	mostKnownRank    = 7
	// A crowded part of the table sends further sections down the full path.
	sectionProbes = 8
)

// knownSection never changes once it has its handle.
type knownSection struct {
	handle         uint32
	rank           int8
	t              *datatype.Type
	count, element int64
	dimensions     [mostKnownRank]struct{ extent, step int64 }
}

var knownSections [1 << knownSectionBits]knownSection

// along returns a dimension's number of elements, and the bytes from one to the next. Hot.
func (d *descriptor) along(i int8) (extent, step int64) {
	dimension := &d.dimensions[uint8(i)%uint8(len(d.dimensions))]
	return dimension.upper - dimension.lower + 1, dimension.stride * max(d.span, d.element)
}

// dense may miss an odd section without gaps, which only costs time. Hot.
func (d *descriptor) dense() bool {
	bytes := d.element
	for i := range d.rank {
		extent, step := d.along(i)
		if step != bytes {
			return false
		}
		bytes *= extent
	}
	return true
}

// is compares all but the count and the datatype. Hot.
func (k *knownSection) is(d *descriptor) bool {
	for i := range d.rank {
		known := &k.dimensions[uint8(i)%mostKnownRank]
		if extent, step := d.along(i); known.extent != extent || known.step != step {
			return false
		}
	}
	return k.rank == d.rank && k.element == d.element
}

// findSection returns a section's place in the table, and its handle if it is there. Hot.
func findSection(d *descriptor, count int64, t *datatype.Type) (*knownSection, handle) {
	if d.rank > mostKnownRank {
		return nil, 0
	}
	const mixer = 0x9e3779b97f4a7c15
	hash := (uint64(count) ^ uint64(sys.PtrTo(t))) * mixer
	for i := range d.rank {
		extent, step := d.along(i)
		hash = (hash ^ uint64(extent)<<24 ^ uint64(step)) * mixer
	}
	for probe := range uint64(sectionProbes) {
		k := &knownSections[(hash>>(64-knownSectionBits)+probe)%uint64(len(knownSections))]
		if h := sys.LoadAcquire(&k.handle); h == 0 || k.t == t && k.count == count && k.is(d) {
			return k, handle(h)
		}
	}
	return nil, 0
}

// learnSection needs the lock of sectionTypes.
func learnSection(d *descriptor, count int64, t *datatype.Type, mapped *typeObject) {
	k, h := findSection(d, count, t)
	if k == nil || h != 0 {
		return
	}
	k.t, k.count, k.element, k.rank = t, count, d.element, d.rank
	for i := range d.rank {
		k.dimensions[i].extent, k.dimensions[i].step = d.along(i)
	}
	h = mapped.share()
	types.noteFreed(h) // it is no leak of the program's
	sys.StoreRelease(&k.handle, uint32(h))
}

type retypeWords struct {
	words   uintptr
	fortran *fortranCall
}

// countAndType is the two words after a buffer.
type countAndType struct {
	count    int64
	datatype handle
}

// tryRetype gives all of a call's sections their datatypes, or else changes nothing. Hot.
func tryRetype(w *retypeWords) token {
	var found [len(w.fortran.arrays)]struct {
		at     uintptr
		mapped handle
	}
	for at, n := uintptr(0), uint(0); w.fortran.role(at) != 0 && n < uint(len(found)); at++ {
		role := w.fortran.role(at)
		if role == roleNone {
			continue
		}
		if array := sys.At[descriptor](w.fortran.arrays[n]); !array.dense() {
			if role != roleTyped {
				return declined
			}
			found[n].at = w.words + (at+1)*wordSize
			given := sys.At[countAndType](found[n].at)
			t := types.get(given.datatype)
			if t == nil {
				return declined
			}
			if _, found[n].mapped = findSection(array, given.count, t.Type); found[n].mapped == 0 {
				return declined
			}
		}
		n++
	}
	for n := range found {
		if found[n].at != 0 {
			*sys.At[countAndType](found[n].at) = countAndType{1, found[n].mapped}
		}
	}
	return finished
}
