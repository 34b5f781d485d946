package route

// queue is a binary heap that yields the lowest key first. It is the hottest
// structure in routing, and container/heap would allocate for every item.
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
