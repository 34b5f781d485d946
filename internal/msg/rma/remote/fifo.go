package remote

import "github.com/weft/weft/internal/sys"

// fifo is a queue in a ring that grows. The zero value is empty. If T has no pointers, all
// but reserve and push is hot.
type fifo[T any] struct {
	ring        []T // its length is a power of two
	first, size int
}

func (q *fifo[T]) len() int { return q.size }

func (q *fifo[T]) front() *T { return sys.Index(q.ring, q.first) }

func (q *fifo[T]) at(i int) *T { return sys.Index(q.ring, (q.first+i)&(len(q.ring)-1)) }

func (q *fifo[T]) hasRoom(n int) bool { return q.size+n <= len(q.ring) }

func (q *fifo[T]) reserve(n int) {
	for !q.hasRoom(n) {
		ring := make([]T, max(2*len(q.ring), 2))
		copy(ring[copy(ring, q.ring[q.first:]):], q.ring[:q.first])
		q.ring, q.first = ring, 0
	}
}

// add adds a zero value, for which there must be room, and returns it.
func (q *fifo[T]) add() *T {
	q.size++
	return q.at(q.size - 1)
}

func (q *fifo[T]) push() *T {
	q.reserve(1)
	return q.add()
}

func (q *fifo[T]) pop() {
	var zero T
	*q.front() = zero
	q.first, q.size = (q.first+1)&(len(q.ring)-1), q.size-1
}
