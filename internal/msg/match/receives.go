package match

import (
	"unsafe"

	"github.com/weft/weft/internal/sys"
)

// Receive is the part of a posted receive that Receives uses.
type Receive struct {
	link
	node  node
	order uint64
}

// Key is the receive's pattern, which must not change while it is posted.
func (r *Receive) Key() *Key { return &r.node.key }

// Receives holds the receives that wait for a message. The zero value is empty.
type Receives struct {
	list
	indexed bool
	index   index
	filed   [shapes]int32 // receives of each shape in the index
	order   uint64
}

// Post adds a receive after all others.
func (q *Receives) Post(r *Receive, heap *sys.Heap) {
	q.push(&r.link)
	if q.indexed {
		q.file(r, heap)
	}
}

func (q *Receives) file(r *Receive, heap *sys.Heap) {
	q.order++
	r.order = q.order
	q.filed[r.node.key.shape()%shapes]++
	q.index.insert(&r.node, heap)
}

// Remove takes out a posted receive.
func (q *Receives) Remove(r *Receive) {
	q.remove(&r.link)
	if q.indexed {
		q.filed[r.node.key.shape()%shapes]--
		q.index.remove(&r.node)
		q.indexed = q.oldest != 0
	}
}

// Find returns the oldest receive that accepts an envelope, or nil.
func (q *Receives) Find(envelope Key, heap *sys.Heap) *Receive {
	if r := sys.At[Receive](uintptr(q.oldest)); r == nil || r.node.key.accepts(envelope) {
		return r
	}
	return q.search(envelope, heap)
}

func (q *Receives) search(envelope Key, heap *sys.Heap) *Receive {
	if !q.indexed {
		at := q.oldest
		for range scanLimit {
			r := sys.At[Receive](uintptr(at))
			if r == nil || r.node.key.accepts(envelope) {
				return r
			}
			at = r.newer
		}
		for at = q.oldest; at != 0; at = at.Get().newer {
			q.file(sys.At[Receive](uintptr(at)), heap)
		}
		q.indexed = true
	}
	var oldest *Receive
	for s := range shapes {
		if q.filed[s] == 0 {
			continue
		}
		if at := *q.index.find(envelope.widen(s)); at != 0 {
			r := sys.At[Receive](uintptr(at) - unsafe.Offsetof(oldest.node))
			if oldest == nil || r.order < oldest.order {
				oldest = r
			}
		}
	}
	return oldest
}
