package remote

// Ticket names a started operation.
type Ticket struct {
	port     *Port
	link     *link
	number   uint64
	fetch    bool
	streams  uint64 // for a stream, how many must have ended
	work     uint32 // for RDMA, the wire's own
	byDevice bool
}

// Fetches returns a ticket for all the fetches that TryStart has begun on a rank.
func (p *Port) Fetches(rank int) Ticket {
	l := p.link(rank)
	return Ticket{port: p, link: l, number: l.lastFetch, fetch: true}
}

// Done reports whether an operation's buffers are free again, and then if its target has
// refused it or an earlier one.
func (t Ticket) Done() (bool, error) {
	p, l := t.port, t.link
	if p.reap(l); t.fetch {
		p.ask(l, t.number)
	}
	switch {
	case p.failure != nil:
		return true, p.failure
	case t.byDevice:
		return l.device.wire.Conn.Done(t.work), nil
	case t.streams == 0 && !t.fetch:
		return l.sent >= t.number, nil
	case l.confirmed < t.number || l.streamed < t.streams:
		return false, nil
	default:
		return true, l.takeRefusal()
	}
}

// Linger reports whether the operation is a fetch that ends well within a moment.
func (t Ticket) Linger() bool {
	return t.fetch && t.port.linger(t.link, t.number) && t.link.refusal == nil
}
