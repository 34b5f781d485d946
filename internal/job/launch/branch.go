package launch

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"sync"
	"time"

	"github.com/weft/weft/internal/job/link"
	"github.com/weft/weft/internal/job/output"
	"github.com/weft/weft/internal/job/tree"
)

// helperGrace is how long ssh or srun may take to exit after its daemons have.
const helperGrace = time.Second

// branch is a daemon below this node, with its subtree.
type branch struct {
	nodes   tree.Range
	hosts   []address
	link    *link.Link // nil until the daemon has answered
	abandon context.CancelFunc
	ready   bool
	ended   []int // the jobs that have, there
	gone    bool  // nothing more is expected of it but output

	done     chan struct{} // closes once its output is with the relay
	farewell farewell      // valid from then on
}

// grow starts daemons on hosts that are numbered from first on.
func (n *node) grow(first int, hosts []address) {
	registerMessages()
	for _, nodes := range n.tree.Adopt(tree.Range{First: first, Count: len(hosts)}, n.Fanout) {
		wanted, abandon := context.WithCancel(context.Background())
		b := &branch{nodes: nodes, hosts: hosts[nodes.First-first:][:nodes.Count], abandon: abandon, done: make(chan struct{})}
		n.branches[nodes.First] = b
		n.unready++
		var helper *link.Helper
		var err error
		if !n.Way.Slurm {
			if helper, err = n.Way.Shell(b.hosts[0].Name, link.RunRanks); err == nil {
				n.family.inherited[helper.PID] = true
			}
		}
		go func() {
			defer close(b.done)
			if err == nil {
				err = n.tend(wanted, b, helper)
			}
			if err != nil {
				n.post(func() { n.lose(b, err) })
			}
		}()
	}
}

// tend connects to a branch, and carries its messages and output until it ends.
// The error says why it could not connect.
func (n *node) tend(wanted context.Context, b *branch, helper *link.Helper) (err error) {
	var l *link.Link
	if helper == nil {
		l, err = n.Way.Enter(wanted, b.hosts[0].Door)
	} else {
		context.AfterFunc(wanted, func() { helper.End(0) })
		defer helper.End(helperGrace)
		l, err = n.Way.Connect(helper)
	}
	if err != nil {
		return err
	}
	context.AfterFunc(wanted, l.Close)
	defer l.Close()
	pipes, err := n.relay.Pipes(output.Source{Prompts: b.nodes.Has(1)})
	if err != nil {
		return err
	}
	var copying sync.WaitGroup
	defer copying.Wait()
	for i, stream := range []io.Reader{l.Stdout, l.Stderr} {
		copying.Go(func() { pump(os.NewFile(uintptr(pipes[i]), "output"), stream) })
	}
	l.Send(setup{n.Settings, b.nodes.First, b.hosts})
	n.post(func() { b.link = l })
	for ended := false; ; {
		message, err := l.Receive()
		switch m := message.(type) {
		case farewell:
			b.farewell = m
			return nil
		case gone:
			ended = true
		case nil:
			if errors.Is(err, link.ErrClosed) {
				err = errors.New("its daemon has ended, or the connection to it was closed")
			}
			if helper != nil {
				err = helper.Explain(err)
			}
			if ended {
				b.farewell.Lost = []string{fmt.Sprintf("the end of the output from %s was lost: %v", b.hosts[0].Name, err)}
			}
			n.post(func() { n.lose(b, err) })
			return nil
		}
		n.post(func() { n.fromBranch(b, message) })
	}
}

// pump copies a stream to its end, or for as long as it is wanted.
func pump(to io.WriteCloser, from io.Reader) {
	_, _ = io.Copy(to, from) // whoever watches either end reports its failure
	_ = to.Close()
}

func (n *node) fromBranch(b *branch, message any) {
	switch m := message.(type) {
	case ready:
		if m.Hosts[0].Node != b.nodes.First || m.Hosts[0].Err != "" {
			n.tell(m) // bad news does not wait for the rest
		} else {
			n.count(b, m.Hosts...)
		}
	case gone:
		b.gone = true
	default:
		if r, ok := m.(tree.Reached); ok && r.Stage == tree.Ended && n.Survive {
			b.ended = append(b.ended, r.Job)
		}
		if !n.tree.Handle(b.nodes.First, m) {
			n.report(m)
		}
	}
}

// lose notes that a branch's daemon is out of reach. That one ends the ranks of its
// subtree, if it lives, since it has lost this node too.
func (n *node) lose(b *branch, reason error) {
	if b.gone {
		return
	}
	if b.gone = true; b.ready {
		what := "was lost: " + reason.Error()
		if b.nodes.Count > 1 {
			what = fmt.Sprintf("was lost, with the %d more that were reached through it: %v", b.nodes.Count-1, reason)
		}
		n.tell(failure{Node: b.nodes.First, Rank: -1, Status: 1, What: what, Hosts: b.nodes.Count})
		n.writeOff(b)
		return
	}
	from := ""
	if n.parent != nil {
		from = " from " + n.name
	}
	unreached := make([]capacity, b.nodes.Count)
	for i := range unreached {
		unreached[i] = capacity{Node: b.nodes.First + i, Err: fmt.Sprintf("cannot start on host %s%s: %v", b.hosts[0].Name, from, reason)}
	}
	n.tell(ready{unreached})
	n.count(b)
}

// abandonUnlinked gives up on the daemons that have yet to answer.
func (n *node) abandonUnlinked() {
	for _, b := range n.branches {
		if b.link == nil {
			b.gone = true
			b.abandon()
		}
	}
}

func (n *node) branchesGone() bool {
	for _, b := range n.branches {
		if !b.gone {
			return false
		}
	}
	return true
}

// drain writes the last output of the subtree. The channel then gives its last words.
func (n *node) drain() <-chan farewell {
	drained := make(chan farewell, 1)
	go func() {
		last := farewell{Notes: n.notes}
		for _, b := range n.branches {
			if !b.gone {
				b.abandon()
			}
			<-b.done
			last = farewell{append(last.Notes, b.farewell.Notes...), append(last.Lost, b.farewell.Lost...)}
		}
		<-n.relay.Finish()
		drained <- last
	}()
	return drained
}
