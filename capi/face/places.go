package face

import (
	"sync"
	"unsafe"

	"github.com/weft/weft/internal/sys"
)

// place is this rank's place in a communicator. From it the front answers MPI_Comm_rank and
// MPI_Comm_size by itself, also where the Go runtime is out of reach, as in a forked child.
type place struct {
	comm       handle
	rank, size int32
}

var places struct {
	sync.Mutex
	list     []place
	outgrown [][]place // another thread may still be reading one
}

func (m *communicator) publish() {
	setPlace(m.handle, place{m.handle, int32(m.Rank()), int32(m.Size())})
}

func setPlace(h handle, p place) {
	index := int(h - MPI_COMM_WORLD)
	if !h.predefined() {
		index = int(h.index()) + 2
	}
	places.Lock()
	defer places.Unlock()
	if index >= len(places.list) {
		longer := make([]place, 2*index+2)
		copy(longer, places.list)
		places.list, places.outgrown = longer, append(places.outgrown, places.list)
		front.places.Store(sys.HeapAddress(unsafe.Pointer(&longer[0])))
		front.placeCount.Store(uint64(len(longer)))
	}
	places.list[index] = p
}
