package engine

// drainLimit keeps one busy peer from holding up the others.
const drainLimit = 256

// Poll moves the messages that can move now, and reports whether any did. Hot.
func (e *Engine) Poll() (progress bool) {
	if e.fault.cause != none {
		return false
	}
	var far farPeers
	for i := 0; i < e.watched.count; {
		p := e.watched.at(i)
		if p.link.Peek() != nil && e.consume(p, drainLimit, false) {
			progress = true
		}
		if p.expected > 0 {
			far.add(p)
			i++
		} else {
			e.watched.drop(i, &p.inWatched)
		}
	}
	if e.wildcards > 0 {
		progress = e.pollWildcards() || progress
	}
	if e.blocked.count > 0 {
		progress = e.pushAll(&far) || progress
	}
	if e.net != nil {
		progress = e.pollFarIfDue(&far) || progress
	}
	if e.boredom++; e.boredom >= sweepAfter && !progress {
		progress = e.sweep(e.grace)
	}
	return progress
}

// pollWildcards takes one packet from each sender, starting after the one that
// was served last, so that none starves.
func (e *Engine) pollWildcards() (progress bool) {
	start, i := e.turn, e.turn
	for e.wildcards > 0 {
		if p := e.sender(i); p == nil {
			i = 0
		} else if i++; e.consume(p, 1, true) {
			e.turn, progress = i, true
		}
		if i == start {
			break
		}
	}
	return progress
}

func (e *Engine) pushAll(far *farPeers) (progress bool) {
	for i := 0; i < e.blocked.count; {
		p := e.blocked.at(i)
		progress = e.push(p) || progress
		if p.envelopes.first != 0 || p.transfers.first != 0 || p.lent.first != 0 {
			far.add(p)
			i++
		} else {
			e.blocked.drop(i, &p.inBlocked)
		}
	}
	return progress
}
