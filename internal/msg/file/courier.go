package file

import (
	"github.com/weft/weft/internal/msg/comm"
	"github.com/weft/weft/internal/msg/engine"
	"github.com/weft/weft/internal/msg/match"
)

// A courier carries the messages of a collective access. Each call returns once this
// rank's part is done, so an algorithm is written once, as if it blocked.
type courier interface {
	collective(k *comm.Collective) error
	exchange(parcels []parcel) error
}

// parcel is a message to or from a rank of the file.
type parcel struct {
	span     engine.Span
	rank     int
	incoming bool
}

// direct is the courier of the program's own threads.
type direct struct{ file *File }

func (d direct) collective(k *comm.Collective) error { return d.file.comm.RunSoon(k) }

func (d direct) exchange(parcels []parcel) error {
	e, x := d.file.engine, exchange{comm: d.file.comm, parcels: parcels}
	e.Lock()
	defer e.Unlock()
	err := x.Start()
	for w := new(engine.Waiter); err == nil; err = e.Idle(w) {
		if advance, _ := x.Advance(true); advance == engine.Finished {
			break
		}
	}
	return err
}

// exchange is the Task that moves a list of parcels, all at once.
type exchange struct {
	comm     *comm.Comm
	parcels  []parcel
	requests []*engine.Request
}

func (x *exchange) Start() error {
	c := x.comm
	e := c.Process().Engine()
	for _, p := range x.parcels {
		t := engine.Transfer{Span: p.span, Key: match.Key{Context: c.Context(), Source: int32(c.Rank())}, Peer: c.Peer(p.rank)}
		var r *engine.Request
		if p.incoming {
			t.Key.Source = int32(p.rank)
			r = e.Receive(&t)
		} else {
			r = e.Send(&t, engine.Unsplit)
		}
		if r == nil {
			return e.Refusal()
		}
		x.requests = append(x.requests, r)
	}
	return nil
}

func (x *exchange) Advance(bool) (engine.Advance, error) {
	for ; len(x.requests) > 0; x.requests = x.requests[1:] {
		if x.requests[0].Pending() {
			return engine.Stalled, nil
		}
		x.comm.Process().Engine().Retire(x.requests[0])
	}
	return engine.Finished, nil
}

func (*exchange) Result() comm.Status { return statusOf(0) }
