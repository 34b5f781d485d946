package comm

import (
	"fmt"
	"os"
	"slices"
	"sync"
	"sync/atomic"

	hostmap "github.com/weft/weft/internal/job/pmi/layout"
	"github.com/weft/weft/internal/job/pmi/release"
	"github.com/weft/weft/internal/job/pmi/wire"
	"github.com/weft/weft/internal/msg/coll"
	"github.com/weft/weft/internal/msg/errs"
	"github.com/weft/weft/internal/msg/group"
	"github.com/weft/weft/internal/msg/transport/mesh"
	"github.com/weft/weft/internal/msg/transport/network"
	"github.com/weft/weft/internal/param"
)

// site is where a rank is, and how it reaches those that are elsewhere.
type site struct {
	wire.Place
	neighbours []int32 // the job's ranks on this host
	rings      bool    // messages to them go through shared memory
	cards      cards

	starting sync.Mutex
	network  atomic.Pointer[network.Network] // nil until it is needed
}

// cards is how the ranks of a job learn each other's addresses.
type cards interface {
	Publish(card []byte) error
	Fence() error
	Lookup(rank int) ([]byte, error)
}

// board is cards for ranks in one process, which all publish before any looks.
type board struct {
	cards [][]byte
	rank  int
}

func (b board) Publish(card []byte) error {
	b.cards[b.rank] = card
	return nil
}

func (board) Fence() error { return nil }

func (b board) Lookup(rank int) ([]byte, error) { return b.cards[rank], nil }

func newSite(place wire.Place, c cards) *site {
	return &site{Place: place, neighbours: place.Map.Ranks(place.Map.Of(place.Rank)), cards: c}
}

func (s *site) localRank() int { return slices.Index(s.neighbours, int32(s.Rank)) }

func (s *site) onHost(process int32) bool {
	_, found := slices.BinarySearch(s.neighbours, process)
	return found
}

// Hosts is the number of hosts that the job runs on.
func (p *Process) Hosts() int { return p.site.Map.Count() }

// foreign reports whether a process belongs to another job.
func (p *Process) foreign(process int32) bool { return int(process) >= p.site.Map.Size() }

// hostsOf says where a group's ranks are, or nil if they and the remote ones all share rings.
func (p *Process) hostsOf(local, remote *group.Group) coll.Hosts {
	s := p.site
	far := func(process int32) bool { return !s.onHost(process) || !s.rings && int(process) != s.Rank }
	switch {
	case s.rings && len(s.neighbours) == s.Map.Size() && s.network.Load() == nil, !anyOf(local, far) && (remote == nil || !anyOf(remote, far)):
		return nil
	case !s.rings || anyOf(local, p.foreign):
		// Ranks of different jobs could not agree on more.
		return coll.Apart(local.Size())
	}
	hostOf := make([]int, local.Size())
	for rank := range hostOf {
		hostOf[rank] = s.Map.Of(int(local.At(rank)))
	}
	hosts, _ := hostmap.New(hostOf)
	return hosts
}

func anyOf(g *group.Group, is func(process int32) bool) bool {
	for rank := range g.Size() {
		if is(g.At(rank)) {
			return true
		}
	}
	return false
}

// nameOf gives a process the name that all ranks know it by.
func (p *Process) nameOf(process int32) mesh.Name {
	if p.foreign(process) {
		return p.site.network.Load().NameOf(process)
	}
	return mesh.Name{Job: p.site.Job, Rank: process}
}

// worldOf returns the world, or if g has members of other jobs a stand-in for it, which
// has those and this rank.
func (p *Process) worldOf(g *group.Group) *Comm {
	if !anyOf(g, p.foreign) {
		return p.World
	}
	all := g.Union(p.Self.local).Members()
	slices.SortFunc(all, func(a, b int32) int { return p.nameOf(a).Compare(p.nameOf(b)) })
	world := p.closedComm(p.newMembers(group.Of(all), nil, slices.Index(all, p.Self.local.At(0))))
	world.context, world.usable = worldContext, true
	return world
}

// reachJob makes the rank known to those of its job that it shares no rings with.
func (p *Process) reachJob(wide bool) error {
	s := p.site
	if s.rings && len(s.neighbours) > 1 && s.localRank() == 0 && param.DisplayTransports.Get(p.params) {
		host, _ := os.Hostname() // only for the message
		fmt.Fprintf(os.Stderr, "weft: the %d ranks on %s reach each other by shm\n", len(s.neighbours), host)
	}
	if s.Map.Size() == 1 || s.rings && s.Map.Count() == 1 {
		return nil
	}
	n, err := p.listen(wide)
	if err != nil {
		return err
	}
	if err = s.cards.Publish([]byte(n.Contact().Card.Encode())); err == nil {
		err = s.cards.Fence()
	}
	if err != nil {
		return errs.New(errs.Other, "cannot tell the other ranks this one's address: %v", err)
	}
	return nil
}

// listen starts the network if need be, and lets peers connect: from this host, or if
// wide from any.
func (p *Process) listen(wide bool) (n *network.Network, err error) {
	s := p.site
	s.starting.Lock()
	defer s.starting.Unlock()
	if n = s.network.Load(); n == nil {
		if n, err = p.startNetwork(); err != nil {
			return nil, err
		}
		s.network.Store(n)
	}
	if err := n.Open(wide); err != nil {
		return nil, errs.New(errs.Other, "%v", err)
	}
	return n, nil
}

func (p *Process) startNetwork() (*network.Network, error) {
	s := p.site
	p.engine.Lock()
	defer p.engine.Unlock()
	if err := p.engine.Err(); err != nil {
		return nil, err
	}
	n, err := network.New(network.Config{
		Name: p.nameOf(int32(s.Rank)), Secret: s.Secret, Release: release.Name(), Ranks: s.Map.Size(), LocalRank: s.localRank(),
		Lookup: s.cards.Lookup, Params: p.params, Messages: os.Stderr, Survives: s.Survives,
	})
	if err != nil {
		return nil, errs.New(errs.Other, "%v", err)
	}
	p.engine.Attach(n)
	return n, nil
}

// setLeaving tells far peers whether this process may end, and if so waits until it can.
func (p *Process) setLeaving(leaving bool) error {
	n := p.site.network.Load()
	if n == nil {
		return nil
	}
	p.engine.Lock()
	defer p.engine.Unlock()
	if n.SetLeaving(leaving); !leaving {
		return nil
	}
	return p.engine.Deliver(func(int32) bool { return true })
}
