package launch

import (
	"errors"
	"io"

	"github.com/weft/weft/internal/job/link"
	"github.com/weft/weft/internal/job/tree"
)

// Serve runs this host's part of a run, for the launcher or daemon at the other end of a link.
func Serve(parent *link.Link) error {
	registerMessages()
	first, err := parent.Receive()
	if err != nil {
		return err
	}
	m, ok := first.(setup)
	if !ok {
		return errors.New("the launcher did not begin with its settings")
	}
	parent.SetPatience(m.Way.Patience)
	var stderr io.Writer = parent.Stderr
	if m.MergeOutput {
		stderr = parent.Stdout
	}
	n, err := newNode(m.ID, m.Settings, parent.Stdout, stderr)
	if err != nil {
		return err
	}
	n.parent, n.name = parent, m.Hosts[0].Name
	n.grow(m.ID+1, m.Hosts[1:])
	n.count(nil, n.measure())
	go n.heed()
	n.supervise()

	parent.Send(gone{})
	last := <-n.drain()
	_, _ = parent.Stdout.Close(), parent.Stderr.Close() // if they fail, so does the rest
	parent.Send(last)
	<-parent.Closed()
	return nil
}

// heed passes the parent's orders to the event loop. Without a parent, the run is over.
func (n *node) heed() {
	for {
		order, err := n.parent.Receive()
		if err != nil {
			n.post(func() { n.obey(stop{}) })
			return
		}
		n.post(func() {
			if !n.tree.Handle(tree.Parent, order) {
				n.obey(order)
			}
		})
	}
}
