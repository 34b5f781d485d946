package engine

import (
	"slices"

	"github.com/weft/weft/internal/msg/datatype"
)

// Requests yields every request that is in use.
func (e *Engine) Requests(yield func(*Request) bool) {
	for index := range e.requests.count {
		if r := e.requests.at(index); r.kind != unused && !yield(r) {
			return
		}
	}
}

// WorthAPass reports whether so many objects wait to learn if a request still needs
// them that going through Requests costs little for each.
func (e *Engine) WorthAPass(objects int) bool { return objects >= 2*int(e.requests.count) }

// Outlive keeps a datatype alive for as long as a pending request uses it. Hot code
// cannot Hold, so a face that gives it datatypes calls this before it drops one.
func (e *Engine) Outlive(t *datatype.Type) {
	if e.requests.active == 0 {
		e.dropped = nil
		return
	}
	if e.dropped = append(e.dropped, t); !e.WorthAPass(len(e.dropped)) {
		return
	}
	used := map[datatype.View]bool{}
	for r := range e.Requests {
		if r.kind <= receiving && r.Pending() && !r.span.View.Dense() {
			used[shapeOf(r.span.View)] = true
		}
	}
	e.dropped = slices.DeleteFunc(e.dropped, func(t *datatype.Type) bool {
		one, many := shapeOf(t.View(0, 1)), shapeOf(t.View(0, 2))
		needed := used[one] || used[many]
		// Duplicates of a datatype share its layouts, and one of them is enough.
		delete(used, one)
		delete(used, many)
		return !needed
	})
}

// MayUse reports whether a pending request may use a datatype. It says yes where finding out
// would take long. It takes the lock itself, always if the program has threads, since a call
// that holds the lock may have no request. Hot.
func (e *Engine) MayUse(t *datatype.Type, threads bool) bool {
	const most = 64 // requests
	if !threads && e.requests.active == 0 {
		return false
	}
	if !e.TryLock() {
		return true
	}
	one, many, used := shapeOf(t.View(0, 1)), shapeOf(t.View(0, 2)), e.requests.active != 0 && e.requests.count > most
	for index := uint32(0); e.requests.active != 0 && index < e.requests.count && !used; index++ {
		if r := e.requests.at(index); r.kind <= running && r.Pending() {
			shape := shapeOf(r.span.View)
			used = r.kind == running || !shape.Dense() && (shape == one || shape == many)
		}
	}
	e.Unlock()
	return used
}

func shapeOf(v datatype.View) datatype.View {
	v.Base = 0
	return v
}
