package face

import (
	"sync/atomic"
	"unsafe"

	"github.com/weft/weft/internal/msg/group"
	"github.com/weft/weft/internal/sys"
)

// facts are an object's answers that never change, such as a communicator's rank. For these even the
// trampoline would be most of a call's time, so the front reads them by itself, also where the Go
// runtime is out of reach, as in a forked child. Package table says which call has which.
type facts struct{ first, second, third int64 }

func commFacts(m *communicator) facts {
	var inter flagCell
	inter.set(commIsInter(m))
	return facts{int64(commRank(m)), int64(commSize(m)), int64(inter)}
}

// groupFacts is hot, like typeFacts.
func groupFacts(g *group.Group) facts { return facts{int64(groupRank(g)), int64(groupSize(g)), 0} }

func typeFacts(t *typeObject) facts {
	lower, extent := typeExtent(t)
	return facts{typeSize(t), lower, extent}
}

// sheet and line mirror the structures of front/facts.h.
type sheet struct {
	first  atomic.Uintptr
	length atomic.Uint64
}

type line struct {
	handle handle
	facts  facts
}

// The sheets of the link.
const (
	commSheet = iota
	groupSheet
	typeSheet
	sheets
)

// publisher keeps a table's sheet, if it has one. The table's lock guards it.
type publisher[T any] struct {
	sheet    *sheet
	factsOf  func(*T) facts
	lines    []line
	outgrown [][]line // another thread may still be reading one
}

func (p *publisher[T]) publishIn(number int, factsOf func(*T) facts) {
	p.sheet, p.factsOf = &front.sheets[number], factsOf
	p.reserve(0)
	p.lines[0].handle = 1 // a line without facts names 0, which must not find this one
}

// reserve makes room for the predefined handles, and for so many others.
func (p *publisher[T]) reserve(slots uint32) {
	if p.sheet == nil || predefinedHandles+int(slots) <= len(p.lines) {
		return
	}
	longer := make([]line, predefinedHandles+2*max(slots, 2*resting))
	copy(longer, p.lines)
	p.lines, p.outgrown = longer, append(p.outgrown, p.lines)
	p.sheet.first.Store(sys.HeapAddress(unsafe.Pointer(&longer[0])))
	p.sheet.length.Store(uint64(len(longer)))
}

// lineOf returns the line that is for a handle. Hot.
func (p *publisher[T]) lineOf(h handle) *line {
	if !h.predefined() {
		h = handle(h.index()) + predefinedHandles
	}
	return sys.Index(p.lines, int(h))
}

func (p *publisher[T]) publish(h handle, object *T) {
	if p.sheet != nil {
		*p.lineOf(h) = line{h, p.factsOf(object)}
	}
}

// retract ends a handle's facts. Hot.
func (p *publisher[T]) retract(h handle) {
	if p.sheet != nil {
		p.lineOf(h).handle = 0
	}
}
