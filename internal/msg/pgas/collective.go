package pgas

import (
	"errors"
	"runtime"

	"github.com/weft/weft/internal/msg/comm"
	"github.com/weft/weft/internal/msg/datatype"
	"github.com/weft/weft/internal/msg/reduce"
	"github.com/weft/weft/internal/sys"
)

// The collectives run the plans of package coll. They write to a PE's memory only while it
// takes part, and so need no work arrays.

// Sync waits for all members.
func (t *Team) Sync() error { return t.comm.RunSoon(&comm.Collective{Kind: comm.Barrier}) }

// Barrier is Quiet and then Sync.
func (t *Team) Barrier() error {
	if err := t.pe.Quiet(); err != nil {
		return err
	}
	return t.Sync()
}

// TrySync is the hot twin of Sync.
func (t *Team) TrySync() comm.Token {
	k := comm.Collective{Kind: comm.Barrier}
	return t.comm.TryRun(&k)
}

// TryBarrier is the hot twin of Barrier. The exchange itself orders this PE's stores.
func (t *Team) TryBarrier() comm.Token {
	if !t.pe.settled() {
		return comm.Declined
	}
	return t.TrySync()
}

// Resume finishes a collective that a twin has begun.
func (t *Team) Resume() error { return t.comm.Resume(nil) }

func (t *Team) check(dest, destSize, source, sourceSize uintptr) error {
	if err := t.pe.checkOwn(dest, destSize, true); err != nil {
		return err
	}
	return t.pe.checkOwn(source, sourceSize, false)
}

func bytesAt(addr, size uintptr) comm.Buffer {
	return comm.Buffer{Addr: addr, Count: int64(size), Type: datatype.Byte}
}

// TryReduce is the hot twin of Reduce.
func (t *Team) TryReduce(dest, source, count uintptr, element *datatype.Type, op *reduce.Op) comm.Token {
	size := Bytes(count, uintptr(element.Size()))
	if t.pe.find(dest, size) == nil || !t.pe.Readable(source, size) || dest != source && overlap(dest, size, source, size) {
		return comm.Declined
	}
	k := comm.Collective{
		Kind: comm.Allreduce, InPlace: dest == source, Op: op,
		Send: comm.Buffer{Addr: source, Count: int64(count), Type: element}, Recv: comm.Buffer{Addr: dest, Count: int64(count), Type: element},
	}
	return t.comm.TryRun(&k)
}

// Reduce combines an array of each member, element by element. All get the same bits.
func (t *Team) Reduce(dest, source, count uintptr, element *datatype.Type, op *reduce.Op) error {
	size := Bytes(count, uintptr(element.Size()))
	if err := t.check(dest, size, source, size); err != nil {
		return err
	}
	k := comm.Collective{Kind: comm.Allreduce, Op: op, Recv: comm.Buffer{Addr: dest, Count: int64(count), Type: element}}
	k.Send = k.Recv
	if k.InPlace = overlap(dest, size, source, size); !k.InPlace {
		k.Send.Addr = source
	} else if dest != source {
		sys.Move(dest, source, int64(size))
	}
	return t.comm.Run(&k)
}

func overlap(a, aSize, b, bSize uintptr) bool { return a < b+bSize && b < a+aSize }

// Broadcast copies the root's source to every other member's dest, and if asked to its own.
func (t *Team) Broadcast(dest, source, size uintptr, root int, toRoot bool) error {
	if _, err := t.Resolve(root, source); err != nil {
		return err
	}
	if err := t.check(dest, size, source, size); err != nil {
		return err
	}
	k := comm.Collective{Kind: comm.Bcast, Root: root, Recv: bytesAt(dest, size)}
	if t.Me() == root {
		k.Recv.Addr = source
	}
	err := t.comm.Run(&k)
	if err == nil && t.Me() == root && toRoot && dest != source {
		sys.Move(dest, source, int64(size))
	}
	return err
}

// CollectEqual joins the members' sources, which have one size, in every dest.
func (t *Team) CollectEqual(dest, source, size uintptr) error {
	if err := t.check(dest, Bytes(size, uintptr(t.Size())), source, size); err != nil {
		return err
	}
	sys.Move(dest+uintptr(t.Me())*size, source, int64(size))
	return t.comm.RunSoon(&comm.Collective{Kind: comm.Allgather, InPlace: true, Recv: bytesAt(dest, size)})
}

// Exchange is an all-to-all, with so many elements for each member.
type Exchange struct {
	Dest, Source, Count, Width uintptr
	DestStride, SourceStride   int
}

// AllToAll sends block j of member i's source to block i of member j's dest.
func (t *Team) AllToAll(x *Exchange) error {
	if x.DestStride < 1 || x.SourceStride < 1 {
		return errors.New("a stride is less than 1")
	}
	all, block := Bytes(x.Count, uintptr(t.Size())), x.Count*x.Width
	destSize, sourceSize := strideSpan(all, x.Width, x.DestStride), strideSpan(all, x.Width, x.SourceStride)
	if err := t.check(x.Dest, destSize, x.Source, sourceSize); err != nil {
		return err
	}
	if x.DestStride == 1 && x.SourceStride == 1 && !overlap(x.Dest, destSize, x.Source, sourceSize) {
		return t.comm.Run(&comm.Collective{Kind: comm.Alltoall, Send: bytesAt(x.Source, block), Recv: bytesAt(x.Dest, block)})
	}
	packed := buffer(make([]byte, all*x.Width)[:block], datatype.Byte)
	copyPieces(packed.Addr, x.Source, x.Width, all, x.Width, uintptr(x.SourceStride)*x.Width)
	k := comm.Collective{Kind: comm.Alltoall, InPlace: true, Recv: packed}
	if err := t.comm.Run(&k); err != nil {
		return err
	}
	copyPieces(x.Dest, packed.Addr, x.Width, all, uintptr(x.DestStride)*x.Width, x.Width)
	runtime.KeepAlive(packed.Keep)
	return nil
}
