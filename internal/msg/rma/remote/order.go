package remote

// Calls to a rank take effect in order, and after the RDMA that was posted before them,
// since both share a connection. But RDMA overtakes calls that their target has yet to
// serve, and a call overtakes a stream whose data has yet to leave.

// StartInOrder is Start for a Port whose ranks register their memory piecemeal: the
// operation's Target lies in r, unless that is not Valid. It goes by RDMA only if that
// overtakes no call, so a Flush to Ordered needs no answer from the target's processor.
func (p *Port) StartInOrder(rank int, o *Op, keep *Keep, r Registered) error {
	l := p.link(rank)
	if r.Valid && o.streams() && !l.served() { // a stream would wait for the target too
		if err := p.Flush(rank, Complete); err != nil {
			return err
		}
	}
	if l.served() {
		if started, err := p.tryDevice(l, o, keep, r); started || err != nil {
			return err
		}
	}
	_, err := p.Start(rank, o, keep)
	return err
}

// served reports whether the link's rank is known to have done all that it was called to do.
func (l *link) served() bool { return l.confirmed == l.started && l.streams.len() == 0 && !l.needsPing }

// OrderUpdates waits until no later update on a rank can overtake the puts so far.
func (p *Port) OrderUpdates(rank int) error { return p.endStreams(p.link(rank), Local) }
