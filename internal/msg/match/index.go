package match

import "github.com/weft/weft/internal/sys"

// node files an entry in an index. Nodes with equal keys form a ring in order of
// insertion, and only the oldest is in its bucket's chain, so a flood under one
// key does not slow the search for another.
type node struct {
	key        Key
	chain      sys.Ptr[node]
	next, prev sys.Ptr[node]
}

// index is a hash table from a key to the oldest node with that key.
type index struct {
	buckets uintptr       // 0 until there is memory for them
	only    sys.Ptr[node] // the one bucket until then
	count   uint64
	keys    uint64
}

const bucketSize = 8

func (x *index) bucket(i uint64) *sys.Ptr[node] {
	if x.buckets == 0 {
		return &x.only
	}
	return sys.At[sys.Ptr[node]](x.buckets + uintptr(i)*bucketSize)
}

// find returns the place in a chain that holds key's oldest node, or else the chain's end.
func (x *index) find(key Key) *sys.Ptr[node] { return follow(x.bucket(key.hash(x.count)), key) }

// follow is find from a key's bucket. The busiest callers use it to save find's call.
func follow(place *sys.Ptr[node], key Key) *sys.Ptr[node] {
	for *place != 0 && place.Get().key != key {
		place = &place.Get().chain
	}
	return place
}

func (x *index) full() bool { return x.keys >= x.count/2 }

// insertAt adds n at the place of its key, in an index that has grown if it was full.
func (x *index) insertAt(place *sys.Ptr[node], n *node) {
	at, oldest := sys.PtrTo(n), *place
	if oldest == 0 {
		n.chain, n.next, n.prev, *place = 0, at, at, at
		x.keys++
		return
	}
	ring := oldest.Get()
	n.next, n.prev, ring.prev.Get().next, ring.prev = oldest, ring.prev, at, at
}

func (x *index) remove(n *node) { x.removeAt(x.find(n.key), n) }

// removeAt is remove for a caller that has found the place of n's key.
func (x *index) removeAt(place *sys.Ptr[node], n *node) {
	at := sys.PtrTo(n)
	if n.next == at {
		*place = n.chain
		x.keys--
		return
	}
	n.prev.Get().next, n.next.Get().prev = n.next, n.prev
	if *place == at {
		n.next.Get().chain = n.chain
		*place = n.next
	}
}

// grow doubles the buckets. Without memory the chains merely get longer.
func (x *index) grow(heap *sys.Heap) {
	count := max(64, 2*x.count)
	buckets := heap.Alloc(int64(count * bucketSize))
	if buckets == 0 {
		return
	}
	clear(sys.Slice[uintptr](buckets, int(count)))
	old := *x
	x.buckets, x.count = buckets, count
	for i := range max(old.count, 1) {
		for at := *old.bucket(i); at != 0; {
			n := at.Get()
			first := x.bucket(n.key.hash(count))
			at, n.chain, *first = n.chain, *first, at
		}
	}
	if old.buckets != 0 {
		heap.Free(old.buckets, int64(old.count*bucketSize))
	}
}
