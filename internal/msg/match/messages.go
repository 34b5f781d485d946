package match

import (
	"unsafe"

	"github.com/weft/weft/internal/sys"
)

// Message is the part of an unexpected message that Messages uses.
type Message struct {
	link
	nodes [shapes]node // one for each shape of pattern that could ask for it
}

// Key is the message's envelope, which must not change while it is queued.
func (m *Message) Key() *Key { return &m.nodes[0].key }

// Newer returns the message that was queued next, or nil.
func (m *Message) Newer() *Message { return sys.At[Message](uintptr(m.newer)) }

// Messages holds the messages that wait for a receive. The zero value is empty.
type Messages struct {
	list
	indexed uint8 // a bit for each shape
	indexes [shapes]index
}

// Oldest returns the message that has waited longest, or nil.
func (q *Messages) Oldest() *Message { return sys.At[Message](uintptr(q.oldest)) }

// Add queues a message after all others.
func (q *Messages) Add(m *Message, heap *sys.Heap) {
	q.push(&m.link)
	for s := shape(0); s < shapes && q.indexed>>s != 0; s++ {
		if q.indexed>>s&1 != 0 {
			q.file(m, s, heap)
		}
	}
}

func (q *Messages) file(m *Message, s shape, heap *sys.Heap) {
	x, n := &q.indexes[s%shapes], &m.nodes[s%shapes]
	if x.full() {
		x.grow(heap)
	}
	key := m.Key().widen(s)
	n.key = key
	x.insertAt(follow(x.bucket(key.hash(x.count)), key), n)
}

// Remove takes out a queued message.
func (q *Messages) Remove(m *Message) {
	q.remove(&m.link)
	for s := shape(0); s < shapes && q.indexed>>s != 0; s++ {
		if q.indexed>>s&1 != 0 {
			q.indexes[s].remove(&m.nodes[s])
		}
	}
	if q.oldest == 0 {
		q.indexed = 0
	}
}

// Find returns the oldest message that a pattern accepts, or nil.
func (q *Messages) Find(pattern *Key, heap *sys.Heap) *Message {
	if q.oldest == 0 {
		return nil
	}
	return q.search(pattern, heap)
}

func (q *Messages) search(pattern *Key, heap *sys.Heap) *Message {
	s := pattern.shape() % shapes
	if q.indexed>>s&1 == 0 {
		m := q.Oldest()
		for range scanLimit {
			if m == nil || pattern.Accepts(*m.Key()) {
				return m
			}
			m = m.Newer()
		}
		for m = q.Oldest(); m != nil; m = m.Newer() {
			q.file(m, s, heap)
		}
		q.indexed |= 1 << s
	}
	at := *q.indexes[s].find(*pattern)
	if at == 0 {
		return nil
	}
	return sys.At[Message](uintptr(at) - unsafe.Offsetof(Message{}.nodes) - uintptr(s)*unsafe.Sizeof(node{}))
}
