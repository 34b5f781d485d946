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
	wild    [shapes]int32 // receives in the index, for each shape that has a wildcard
	order   uint64
}

// Spare is a word that the receive's owner may use while it is not posted.
func (r *Receive) Spare() *uintptr { return (*uintptr)(&r.newer) }

// Post adds a receive after all others.
func (q *Receives) Post(r *Receive, heap *sys.Heap) {
	if q.push(&r.link); q.indexed {
		q.fileFrom(r, heap)
	}
}

// Append is Post without a call, and reports whether it could do that.
func (q *Receives) Append(r *Receive) bool {
	if !q.indexed {
		q.push(&r.link)
	}
	return !q.indexed
}

// fileFrom puts a receive, and all that are newer, in the index.
func (q *Receives) fileFrom(r *Receive, heap *sys.Heap) {
	for x := &q.index; r != nil; r = sys.At[Receive](uintptr(r.newer)) {
		if x.full() {
			x.grow(heap)
		}
		key := r.node.key
		q.order++
		r.order = q.order
		if key.Source|key.Tag < 0 {
			q.wild[key.shape()%shapes]++
		}
		x.insertAt(follow(x.bucket(key.hash(x.count)), key), &r.node)
	}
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
	if key := r.node.key; key.Source|key.Tag < 0 {
		q.wild[key.shape()%shapes]--
	}
	q.index.removeAt(place, &r.node)
	q.remove(&r.link)
	q.indexed = q.oldest != 0
}

func receiveOf(n sys.Ptr[node]) *Receive {
	return sys.At[Receive](uintptr(n) - unsafe.Offsetof(Receive{}.node))
}

// TakeOldest is Take without a call, if there is no index and the oldest receive asks for
// just this envelope. Otherwise it returns nil.
func (q *Receives) TakeOldest(envelope Key) *Receive {
	r := sys.At[Receive](uintptr(q.oldest))
	if q.indexed || r == nil || r.node.key != envelope {
		return nil
	}
	q.pop(&r.link)
	return r
}

// Take removes and returns the oldest receive that accepts an envelope, or nil.
func (q *Receives) Take(envelope Key, heap *sys.Heap) *Receive {
	if !q.indexed || q.wild[wildSource]|q.wild[wildTag]|q.wild[wildSource|wildTag] != 0 {
		return q.search(envelope, heap)
	}
	x := &q.index
	place := follow(x.bucket(envelope.hash(x.count)), envelope)
	if *place == 0 {
		return nil
	}
	r := receiveOf(*place)
	x.removeAt(place, &r.node)
	q.remove(&r.link)
	q.indexed = q.oldest != 0
	return r
}

// search is Take for a queue that has no index, or has wildcards in it.
func (q *Receives) search(envelope Key, heap *sys.Heap) *Receive {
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
		q.fileFrom(sys.At[Receive](uintptr(q.oldest)), heap)
		q.indexed = true
	}
	var oldest *Receive
	var found *sys.Ptr[node]
	for s := range shapes {
		if s != 0 && q.wild[s] == 0 {
			continue
		}
		x, pattern := &q.index, envelope.widen(s)
		if place := follow(x.bucket(pattern.hash(x.count)), pattern); *place != 0 {
			if r := receiveOf(*place); oldest == nil || r.order < oldest.order {
				oldest, found = r, place
			}
		}
	}
	if oldest != nil {
		q.unfile(found, oldest)
	}
	return oldest
}
