package comm

import (
	"slices"

	"github.com/weft/weft/internal/msg/engine"
	"github.com/weft/weft/internal/msg/group"
)

// revocation is a rank's part in telling all members of a communicator. Each tells those
// that are 1, 2, 4 and so on places further round the ring of the living, and does so
// again whenever that ring changes. It outlasts the communicator.
type revocation struct {
	process *Process
	context uint64
	members *group.Group
	reached map[int32]bool
	absent  map[int32]bool // that have freed the communicator, or never had it
}

// Revoke makes the operations on the communicator fail at all its ranks, those under way
// too, apart from Agree and Shrink. It does not wait.
func (c *Comm) Revoke() error {
	c.engine.Lock()
	defer c.engine.Unlock()
	if !c.usable {
		return c.explain(flawComm, 0)
	}
	c.revocation().spread()
	return c.engine.Err()
}

// Revoked reports whether this rank has heard that the communicator is revoked.
func (c *Comm) Revoked() bool {
	c.engine.Lock()
	defer c.engine.Unlock()
	c.engine.Progress()
	return c.engine.Barred(c.context)
}

func (c *Comm) revocation() *revocation {
	p := c.process
	if p.revocations == nil {
		p.revocations = map[uint64]*revocation{}
	}
	if p.revocations[c.context] == nil {
		p.revocations[c.context] = &revocation{p, c.context, c.whole.local, map[int32]bool{}, map[int32]bool{}}
		p.shutLanes(c.context)
	}
	return p.revocations[c.context]
}

func (p *Process) shutLanes(context uint64) {
	for lane := range uint64(laneMask + 1) {
		p.engine.Shut(context+lane, engine.Revoked, engine.NoPeer)
	}
	p.engine.Purge()
}

func (p *Process) hearRevocation(from int32, context uint64) {
	if p.revocations[context] != nil {
		return
	}
	c := p.owner(context)
	if c == nil {
		p.shutLanes(context) // it may yet be opened
		p.sendNotice(from, notice{Kind: absentNotice, Context: context}, nil, true)
		return
	}
	r := c.revocation()
	r.reached[from] = true
	r.spread()
}

func (r *revocation) bypass(process int32) {
	if r != nil {
		r.absent[process] = true
		r.spread()
	}
}

func (r *revocation) spread() {
	p := r.process
	ring := slices.DeleteFunc(r.members.Members(), func(process int32) bool { return r.absent[process] || p.gone(process) })
	own := slices.Index(ring, int32(p.site.Rank))
	for step := 1; step < len(ring); step *= 2 {
		if next := ring[(own+step)%len(ring)]; !r.reached[next] {
			r.reached[next] = true
			p.sendNotice(next, notice{Kind: revokeNotice, Context: r.context}, nil, true)
		}
	}
}
