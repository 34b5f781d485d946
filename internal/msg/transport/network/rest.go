package network

// Frames counts the frames that have come for the engine.
func (n *Network) Frames() uint32 { return n.reader.frames }

// AtRest reports whether the peers' hosts have acknowledged all that was sent to them, and
// no link is being connected or judged.
func (n *Network) AtRest() bool {
	for _, place := range n.links {
		if l := place.Get(); l != nil && (l.state == wanted || l.state == connecting || l.state == ended) {
			return false
		}
	}
	for l, conn := range n.open {
		if l.state == open && (!l.stream.Delivered() || conn != nil && (conn.Failed() || conn.Owes() || !conn.Delivered())) {
			return false
		}
	}
	return n.self == nil || n.self.Delivered()
}
