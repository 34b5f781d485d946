package pgas

import (
	"fmt"

	"github.com/weft/weft/internal/msg/comm"
	"github.com/weft/weft/internal/msg/datatype"
	"github.com/weft/weft/internal/sys"
)

// share is what a member first tells the others in a Collect: its size, and its bytes if they
// fit a cache line with the envelope.
type share struct {
	size uintptr
	data [sharedBytes]byte
}

const sharedBytes = 32

func (s *share) addr() uintptr { return uintptr(sys.PtrTo(&s.data)) }

// announce gives every member all the shares.
func (t *Team) announce(source, size uintptr) error {
	if t.shares == nil {
		t.shares = make([]share, t.Size())
	}
	own := &t.shares[t.Me()]
	if own.size = size; size <= sharedBytes {
		sys.Move(own.addr(), source, int64(size))
	}
	return t.comm.RunSoon(&comm.Collective{Kind: comm.Allgather, InPlace: true, Recv: buffer(t.shares[:1], datatype.Byte)})
}

// Collect is CollectEqual for sizes that may differ. It returns their sum, which must not pass room.
func (t *Team) Collect(dest, room, source, size uintptr) (total uintptr, err error) {
	if err := t.pe.checkOwn(source, size, false); err != nil {
		return 0, err
	}
	if err := t.announce(source, size); err != nil {
		return 0, err
	}
	largest, allEqual := uintptr(0), true
	for i := range t.shares {
		n := t.shares[i].size
		total, largest, allEqual = total+n, max(largest, n), allEqual && n == size
	}
	if total > room {
		return 0, fmt.Errorf("%d bytes do not fit the %d at address %#x of PE %d", total, room, dest, t.pe.me)
	}
	if err := t.pe.checkOwn(dest, total, true); err != nil {
		return 0, err
	}
	switch {
	case largest <= sharedBytes:
		for i := range t.shares {
			sys.Move(dest, t.shares[i].addr(), int64(t.shares[i].size))
			dest += t.shares[i].size
		}
		return total, nil
	case allEqual:
		return total, t.CollectEqual(dest, source, size)
	}
	parts := make([]comm.Buffer, len(t.shares))
	for i := range t.shares {
		parts[i], dest = bytesAt(dest, t.shares[i].size), dest+t.shares[i].size
	}
	sys.Move(parts[t.Me()].Addr, source, int64(size))
	return total, t.comm.Run(&comm.Collective{Kind: comm.Allgather, InPlace: true, RecvParts: &comm.Parts{List: parts}})
}
