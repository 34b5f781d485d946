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

// Spare is a word that the receive's owner may use while it is not posted.
func (r *Receive) Spare() *uintptr { return (*uintptr)(&r.newer) }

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
	if q.indexed {
		q.unfile(q.index.find(r.node.key), r)
	} else {
		q.remove(&r.link)
	}
}

func (q *Receives) unfile(place *sys.Ptr[node], r *Receive) {
	q.remove(&r.link)
	q.filed[r.node.key.shape()%shapes]--
	q.index.removeAt(place, &r.node)
	q.indexed = q.oldest != 0
}

// Take removes and returns the oldest receive that accepts an envelope, or nil.
func (q *Receives) Take(envelope Key, heap *sys.Heap) *Receive {
	if !q.indexed {
		at := q.oldest
		for range scanLimit {
			r := sys.At[Receive](uintptr(at))
			if r == nil {
				return nil
			}
			if r.node.key.Accepts(envelope) {
				q.remove(&r.link)
				return r
			}
			at = r.newer
		}
	}
	return q.takeIndexed(envelope, heap)
}

func (q *Receives) takeIndexed(envelope Key, heap *sys.Heap) *Receive {
	if !q.indexed {
		for at := q.oldest; at != 0; at = at.Get().newer {
			q.file(sys.At[Receive](uintptr(at)), heap)
		}
		q.indexed = true
	}
	var oldest *Receive
	var found *sys.Ptr[node]
	for s := range shapes {
		if q.filed[s] == 0 {
			continue
		}
		if place := q.index.find(envelope.widen(s)); *place != 0 {
			r := sys.At[Receive](uintptr(*place) - unsafe.Offsetof(oldest.node))
			if oldest == nil || r.order < oldest.order {
				oldest, found = r, place
			}
		}
	}
	if oldest != nil {
		q.unfile(found, oldest)
	}
	return oldest
}
