package mpi

import (
	"sync"
	"unsafe"

	"github.com/weft/weft/internal/msg/comm"
	"github.com/weft/weft/internal/msg/errs"
)

// partList is the buffers of a "v" collective, reused from call to call.
type partList struct {
	buffers []comm.Buffer
	sides   [2]comm.Parts
	used    int
}

var partLists = sync.Pool{New: func() any { return new(partList) }}

func (l *partList) release() {
	clear(l.buffers)
	*l = partList{buffers: l.buffers[:0]}
	partLists.Put(l)
}

func (l *partList) side(parts comm.Parts) *comm.Parts {
	l.sides[l.used] = parts
	l.used++
	return &l.sides[l.used-1]
}

func partOf[T any](part []T, e *element) memory {
	return memory{unsafe.Pointer(unsafe.SliceData(part)), len(part), e}
}

// addParts appends a buffer for each rank, and returns those.
func addParts[T any](l *partList, name string, parts [][]T, ranks int, e *element) (*comm.Parts, error) {
	if len(parts) != ranks {
		return nil, errs.New(errs.Count, "len(%s) is %d, for %d ranks", name, len(parts), ranks)
	}
	for _, part := range parts {
		l.buffers = append(l.buffers, partOf(part, e).buffer())
	}
	return l.side(comm.Parts{List: l.buffers[len(l.buffers)-len(parts):]}), nil
}

// varying runs a gather or a scatter, between a rank's own block and a part for every rank.
func varying[T any](c *Comm, call call, mine []T, parts [][]T, root int) (Request, error) {
	own := memoryOf(mine)
	if err := c.admit(own.element); err != nil {
		return Request{}, c.fail(call.name, err)
	}
	k := comm.Collective{Root: root, Send: own.buffer(), Recv: own.buffer()}
	isRoot, isMember := c.roles(call.kind, root)
	if !isRoot {
		k.SendParts, k.RecvParts = nil, comm.NoParts
		if call.kind == comm.Scatter {
			k.SendParts, k.RecvParts = k.RecvParts, nil
		}
		return c.launch(call, &k, nil)
	}
	list := partLists.Get().(*partList)
	defer list.release()
	var err error
	if call.kind == comm.Scatter {
		k.SendParts, err = addParts(list, "send", parts, c.core.Peers(), own.element)
	} else {
		k.RecvParts, err = addParts(list, "recv", parts, c.core.Peers(), own.element)
	}
	for rank := 0; isMember && rank < len(parts) && err == nil; rank++ {
		part := partOf(parts[rank], own.element)
		switch itself := rank == c.Rank() && !c.isInter(); {
		case itself && part.count != own.count:
			err = errs.New(errs.Count, "this rank's own buffer has length %d, but its part has %d", own.count, part.count)
		case itself:
			k.InPlace, err = c.pair(own, part, true)
		case own.overlaps(part):
			err = errOverlap
		}
	}
	return c.launch(call, &k, err)
}

func alltoallv[T any](c *Comm, call call, send, recv [][]T) (Request, error) {
	e := elementOf[T]()
	list := partLists.Get().(*partList)
	defer list.release()
	var k comm.Collective
	err := c.admit(e)
	if err == nil {
		k.SendParts, err = addParts(list, "send", send, c.core.Peers(), e)
	}
	if err == nil {
		k.RecvParts, err = addParts(list, "recv", recv, c.core.Peers(), e)
	}
	same, apart := 0, 0
	for rank := 0; rank < len(send) && err == nil; rank++ {
		var inPlace bool
		if inPlace, err = c.pair(partOf(send[rank], e), partOf(recv[rank], e), false); inPlace {
			same++
		} else if len(send[rank])+len(recv[rank]) > 0 {
			apart++
		}
	}
	if k.InPlace = same > 0; same > 0 && apart > 0 {
		err = errOverlap
	}
	return c.launch(call, &k, err)
}
