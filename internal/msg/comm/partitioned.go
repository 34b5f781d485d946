package comm

import (
	"math/bits"
	"unsafe"

	"github.com/weft/weft/internal/msg/engine"
	"github.com/weft/weft/internal/msg/errs"
	"github.com/weft/weft/internal/msg/match"
	"github.com/weft/weft/internal/sys"
)

// A partitioned send is matched once, by an offer that goes out when it is made.
// Each partition then travels as a message of its own, as soon as it is ready, in a
// context that the offer names and with its number as its tag. The receiver may cut
// the same data into other partitions.

// offer describes a partitioned send to its receive.
type offer struct {
	context          uint64
	partitions, size int64 // the size is that of one partition
}

// MaxPartitions leaves room for the request that each partition may take.
const MaxPartitions = engine.MaxRequests / 2

// partitioned is what the two ends have in common.
type partitioned struct {
	engine *engine.Engine
	buffer Buffer
	whole  engine.Transfer
	own    offer // how this end cuts the data
}

// describe checks the arguments. The buffer's count is that of one partition.
func (p *partitioned) describe(c *Comm, d direction, b Buffer, partitions, rank, tag int) error {
	if f := c.check(&p.whole, d, &b, rank, tag); f != sound {
		return c.explainTransfer(f, &b, rank, tag)
	}
	high, count := bits.Mul64(uint64(b.Count), uint64(partitions))
	switch {
	case partitions < 0 || partitions > MaxPartitions:
		return errs.New(errs.Arg, "the number of partitions, %d, is not between 0 and %d", partitions, MaxPartitions)
	case rank == AnySource:
		return errs.New(errs.Rank, "a partitioned receive cannot take any source")
	case tag == AnyTag:
		return errs.New(errs.Tag, "a partitioned receive cannot take any tag")
	case high != 0 || int64(count) < 0:
		return errs.New(errs.Count, "%d partitions of %d elements are more than memory can hold", partitions, b.Count)
	}
	p.engine, p.own = c.engine, offer{partitions: int64(partitions), size: p.whole.Size}
	b.Count, p.whole.Key.Context = int64(count), c.context+partitionLane
	if p.buffer = b; b.inspect(&p.whole.Span) != sound {
		return b.Check()
	}
	return nil
}

// carrying returns the transfer of an offer.
func (p *partitioned) carrying(o *offer) (*engine.Transfer, Buffer) {
	t, b := p.whole, bufferOf(unsafe.Slice(o, 1))
	b.inspect(&t.Span)
	return &t, b
}

// piece returns the transfer of one of an offer's partitions, as far as the buffer holds it.
func (p *partitioned) piece(o *offer, partition int) *engine.Transfer {
	t := p.whole
	t.Key = match.Key{Context: o.context, Tag: int32(partition)}
	t.Offset = min(int64(partition)*o.size, p.whole.Size)
	t.Size = min(o.size, p.whole.Size-t.Offset)
	return &t
}

// obstruction says why the operation cannot succeed, or is nil. If the reason is not the
// peer's loss, it makes the partitions in a context fail too.
func (p *partitioned) obstruction(partitions uint64) error {
	err := p.engine.Obstruction(p.whole.Key.Context, p.whole.Peer)
	if errs.ClassOf(err) == errs.Revoked && partitions != 0 {
		p.engine.Shut(partitions, engine.Revoked, engine.NoPeer)
	}
	return err
}

func (p *partitioned) checkPartition(partition int) error {
	if uint64(partition) >= uint64(p.own.partitions) {
		return errs.New(errs.Arg, "partition %d is not one of the request's %d", partition, p.own.partitions)
	}
	return nil
}

// partitionedSend is a Task.
type partitionedSend struct {
	partitioned
	ready   []bool
	unready int
	sending int32 // partitions on their way
}

// PsendInit returns an inactive partitioned send. The buffer's count is that of one partition.
func (c *Comm) PsendInit(b Buffer, partitions, dest, tag int) (Request, error) {
	s := new(partitionedSend)
	if err := s.describe(c, outward, b, partitions, dest, tag); err != nil {
		return 0, err
	}
	s.ready = make([]bool, partitions)
	e := c.engine
	e.Lock()
	defer e.Unlock()
	s.own.context = c.process.newContext()
	t, memory := s.carrying(&s.own)
	r := e.Send(t, 0)
	if r == nil {
		return 0, e.Refusal()
	}
	memory.hold(e, r, &t.Span)
	e.Free(r)
	return c.process.launchLocked(c.context, s, true)
}

func (s *partitionedSend) Start() error {
	clear(s.ready)
	s.unready = len(s.ready)
	return nil
}

func (s *partitionedSend) Advance(bool) (engine.Advance, error) {
	err := s.obstruction(s.own.context)
	if s.whole.Peer != ProcNull && (s.unready > 0 && err == nil || s.sending > 0) {
		return engine.Stalled, nil
	}
	return engine.Finished, err
}

func (*partitionedSend) Result() Status { return emptyStatus }

// Pready sends partitions of a started partitioned send. If any of them cannot be
// marked, none is sent.
func (p *Process) Pready(id Request, partitions ...int) error {
	return p.withRequest(id, func(r *engine.Request) error {
		s, ok := p.engine.Task(r).(*partitionedSend)
		switch {
		case !ok:
			return errs.New(errs.Request, "the request is no partitioned send")
		case r.Inactive():
			return errs.New(errs.Request, "the request has not been started")
		}
		if err := s.mark(partitions); err != nil {
			return err
		}
		return s.send(partitions)
	})
}

// TryPready is the twin of Pready for one partition, and reports whether it did the job. Hot.
func (p *Process) TryPready(id Request, partition int) (sent bool) {
	e := p.engine
	if !e.TryLock() {
		return false
	}
	if r := e.Lookup(id); r != nil && r.Pending() {
		s, ok := e.HeldTask(r).(*partitionedSend)
		if sent = ok && uint(partition) < uint(len(s.ready)) && !s.ready[partition] && e.SendNow(s.piece(&s.own, partition), 0); sent {
			*sys.Index(s.ready, partition) = true
			s.unready--
			e.Interrupt() // a thread may wait for the request
		}
	}
	e.Unlock()
	return sent
}

func (s *partitionedSend) mark(partitions []int) error {
	for i, partition := range partitions {
		err := s.checkPartition(partition)
		if err == nil && s.ready[partition] {
			err = errs.New(errs.Arg, "partition %d has been marked ready already", partition)
		}
		if err != nil {
			for _, marked := range partitions[:i] {
				s.ready[marked] = false
			}
			return err
		}
		s.ready[partition] = true
	}
	return nil
}

func (s *partitionedSend) send(partitions []int) error {
	e := s.engine
	for _, partition := range partitions {
		if t := s.piece(&s.own, partition); !e.SendNow(t, 0) {
			r := e.NewSend(t, 0)
			if r == nil {
				return e.Refusal()
			}
			r.Detach(&s.sending)
			e.Start(r)
		}
		s.unready--
	}
	if s.unready == 0 {
		e.Progress() // which wakes a thread that waits for the request
	}
	return nil
}

// partitionedReceive is a Task.
type partitionedReceive struct {
	partitioned
	theirs   offer
	matching *engine.Request   // the receive of the offer, until that has come
	pieces   []*engine.Request // a receive for each of the sender's partitions
	arrived  int               // those before it have completed, and are retired
}

// PrecvInit returns an inactive partitioned receive. The buffer's count is that of one partition.
func (c *Comm) PrecvInit(b Buffer, partitions, source, tag int) (Request, error) {
	v := new(partitionedReceive)
	if err := v.describe(c, inward, b, partitions, source, tag); err != nil {
		return 0, err
	}
	e := c.engine
	e.Lock()
	defer e.Unlock()
	t, memory := v.carrying(&v.theirs)
	if v.matching = e.Receive(t); v.matching == nil {
		return 0, e.Refusal()
	}
	memory.hold(e, v.matching, &t.Span)
	return c.process.launchLocked(c.context, v, true)
}

// release lets an offer that is yet to come be taken and dropped, so that later
// sends and receives still pair up in order.
func (v *partitionedReceive) release() {
	if v.matching != nil {
		v.engine.Free(v.matching)
	}
}

func (v *partitionedReceive) Start() error {
	v.pieces, v.arrived = v.pieces[:0], 0
	return nil
}

func (v *partitionedReceive) Advance(bool) (engine.Advance, error) {
	e, advance, err := v.engine, engine.Stalled, v.obstruction(v.theirs.context)
	if v.matching != nil {
		if v.matching.Pending() {
			return advance, nil
		}
		e.RetireAny(v.matching)
		v.matching = nil
	}
	// If requests run out, the rest are posted as earlier ones are retired.
	for len(v.pieces) < int(v.theirs.partitions) && e.CanRequest() {
		v.pieces, advance = append(v.pieces, e.Receive(v.piece(&v.theirs, len(v.pieces)))), engine.Advanced
	}
	for ; v.arrived < len(v.pieces) && !v.pieces[v.arrived].Pending(); v.arrived++ {
		e.Retire(v.pieces[v.arrived])
	}
	if v.arrived < int(v.theirs.partitions) {
		return advance, nil
	}
	if sent := v.sent(); sent > v.whole.Size && err == nil {
		return engine.Finished, errs.New(errs.Truncate, "the partitioned message from rank %d with tag %d has %d bytes, and the buffer holds %d",
			v.whole.Key.Source, v.whole.Key.Tag, sent, v.whole.Size)
	}
	return engine.Finished, err
}

func (v *partitionedReceive) sent() int64 { return v.theirs.partitions * v.theirs.size }

func (v *partitionedReceive) Result() Status {
	if v.whole.Peer == ProcNull {
		return Status{Source: ProcNull, Tag: AnyTag}
	}
	return Status{Source: v.whole.Key.Source, Tag: v.whole.Key.Tag, Bytes: min(v.sent(), v.whole.Size)}
}

// has reports whether all the sender's partitions that overlap one of the receiver's have come.
func (v *partitionedReceive) has(partition int) bool {
	if v.matching != nil || v.theirs.size == 0 {
		return false
	}
	start := int64(partition) * v.own.size
	end := min(start+v.own.size, v.sent())
	for i := max(start/v.theirs.size, int64(v.arrived)); i*v.theirs.size < end; i++ {
		if i >= int64(len(v.pieces)) || v.pieces[i].Pending() {
			return false
		}
	}
	return true
}

// Parrived reports whether a partition of a partitioned receive can be read. That
// is so for every partition of an inactive one.
func (p *Process) Parrived(id Request, partition int) (arrived bool, err error) {
	err = p.withRequest(id, func(r *engine.Request) error {
		v, ok := p.engine.Task(r).(*partitionedReceive)
		if !ok {
			return errs.New(errs.Request, "the request is no partitioned receive")
		}
		err := v.checkPartition(partition)
		if err == nil && r.Pending() && !v.has(partition) {
			err = p.engine.Glance()
		}
		if err == nil && !r.Inactive() {
			err = v.obstruction(0)
		}
		arrived = err == nil && (!r.Pending() || v.has(partition))
		return err
	})
	return arrived, err
}
