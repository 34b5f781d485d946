package route

import "github.com/weft/weft/internal/ib/topo"

// queue is a binary heap that yields the lowest key first. It is hot,
// and container/heap would allocate for every item.
type queue []item

type item struct {
	key float64
	id  int32
}

func (q *queue) push(key float64, id int32) {
	h := append(*q, item{})
	i := len(h) - 1
	for ; i > 0 && key < h[(i-1)/2].key; i = (i - 1) / 2 {
		h[i] = h[(i-1)/2]
	}
	h[i] = item{key, id}
	*q = h
}

func (q *queue) pop() item {
	h := *q
	first, last := h[0], h[len(h)-1]
	// The gap sinks to the bottom, with no branch to mispredict, and rises to where last belongs.
	i := 0
	for child := 1; child < len(h)-1; i, child = child, 2*child+1 {
		child += int(bit(h[child+1].key < h[child].key))
		h[i] = h[child]
	}
	for ; i > 0 && last.key <= h[(i-1)/2].key; i = (i - 1) / 2 {
		h[i] = h[(i-1)/2]
	}
	h[i] = last
	*q = h[:len(h)-1]
	return first
}

// frontier yields the holes of a search in an order that is as good as the cheapest
// first. No step costs less than a hop, so holes whose offers are within a hop of each
// other cannot better them, and share a bucket that needs no sorting.
type frontier struct {
	perBucket float64 // one over its width; 0 leaves all to the heap
	first     [buckets]int32
	now, end  int // the buckets that may be in use
	entries   []bucketEntry
	dearest   queue // past the last bucket
}

const buckets = 1024

// bucketEntry is in a list, whose links count from 1.
type bucketEntry struct{ sw, next int32 }

// reset empties the frontier, and gives it buckets of a width, or none for 0.
func (f *frontier) reset(width float64) {
	clear(f.first[:f.end])
	f.perBucket, f.now, f.end, f.entries, f.dearest = 0, 0, 0, f.entries[:0], f.dearest[:0]
	if width > 0 {
		f.perBucket = 1 / width
	}
}

func (f *frontier) push(cost float64, sw topo.NodeID) {
	place := cost * f.perBucket
	if f.perBucket == 0 || place >= buckets {
		f.dearest.push(cost, int32(sw))
		return
	}
	b := int(place)
	f.entries = append(f.entries, bucketEntry{int32(sw), f.first[b]})
	f.first[b], f.end = int32(len(f.entries)), max(f.end, b+1)
}

// pop returns NoNode when it is empty.
func (f *frontier) pop() topo.NodeID {
	for ; f.now < f.end; f.now++ {
		if at := f.first[f.now]; at != 0 {
			entry := f.entries[at-1]
			f.first[f.now] = entry.next
			return topo.NodeID(entry.sw)
		}
	}
	if len(f.dearest) == 0 {
		return topo.NoNode
	}
	return topo.NodeID(f.dearest.pop().id)
}
